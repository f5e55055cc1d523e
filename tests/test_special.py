"""`onnx_array.special` against mpmath, and at the edges against SciPy.

`python -m tests.test_special` prints the largest errors, on ten times as many points.
"""

import itertools

import mpmath as mp
import numpy as np
import pytest
import scipy.special

import onnx_array as xp

from .routes import eager, exported


class Draw:
    """Seeded arguments, `count` at a time."""

    def __init__(self, count):
        self.count, self.rng = count, np.random.default_rng(0)

    def even(self, low, high):
        return self.rng.uniform(low, high, self.count)

    def powers(self, low, high):
        return 10 ** self.even(low, high)

    def signed(self, low, high):
        return self.powers(low, high) * self.rng.choice([-1, 1], self.count)

    def line(self, reach):
        return [np.r_[self.even(-3, 3), self.even(-reach, reach), self.signed(-300, 0)]]

    def probabilities(self):
        near = [self.powers(-307, 0), 1 - self.powers(-15, 0), 0.5 + self.signed(-16, -1)]
        return np.concatenate([self.even(0, 1), *near])

    def gamma_line(self):
        poles = np.round(self.even(-30, 2)) + self.signed(-13, -1)
        return [np.r_[self.even(-30, 30), poles, self.signed(-300, 12), self.powers(12, 300)]]

    def beta(self):
        """Any x for moderate and thin parameters, and x out to the tails for large ones."""
        a, b = self.powers(0, 10), self.powers(0, 10)
        spread = np.sqrt(a * b / (a + b) ** 3)
        bulk = np.clip(a / (a + b) + spread * self.signed(-1, 1.6), 1e-12, 1 - 1e-12)
        a, b = (np.r_[self.powers(-2, 2.5), self.powers(-20, 3), c] for c in (a, b))
        x = self.rng.choice(self.probabilities(), 2 * self.count)
        return [a, b, np.r_[x, bulk]]

    def gamma(self):
        a = self.powers(0, 4)
        bulk = abs(a + np.sqrt(a) * self.signed(-1, 1.6))
        x = np.r_[self.powers(-3, 3), self.powers(-300, 0), self.powers(-2, 1), bulk]
        return [np.r_[self.powers(-2, 2), self.powers(-3, 1), self.powers(-20, 0), a], x]

    def student(self):
        df = np.r_[self.powers(-3, 3), self.powers(0, 18), self.powers(-2, 0.5)]
        return [df, np.r_[self.signed(-5, 4), self.even(-38, 5), self.signed(0, 300)]]


def beta_integral(a, b, x, y):
    """The textbook continued fraction (DLMF 8.17.22), by Lentz's method. y is 1 - x."""
    if x * (a + b + 2) > a + 1:
        return 1 - beta_integral(b, a, y, x)
    value, c, d = 1, 1, 0
    for k in itertools.count(1):
        m = k // 2
        term = (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) * x / ((a + k - 1) * (a + k))
        c, d = 1 + term / c, 1 / (1 + term * d)
        value *= c * d
        if abs(c * d - 1) < 1e-55:
            return x**a * y**b / (a * mp.beta(a, b) * value)


def stdtr(df, t):
    tail = beta_integral(df / 2, mp.mpf(0.5), df / (df + t * t), t * t / (df + t * t)) / 2
    return 1 - tail if t > 0 else tail


def erfcinv(y):
    start = scipy.special.erfcinv(float(y))
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / y), start, solver="newton", tol=1e-60)


def log_ndtr(x):
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x))


#: For each function: its value in mpmath, and where to try it.
FUNCTIONS = {
    "betainc": (lambda a, b, x: beta_integral(a, b, x, 1 - x), Draw.beta),
    "betaincc": (lambda a, b, x: beta_integral(b, a, 1 - x, x), Draw.beta),
    "digamma": (mp.digamma, Draw.gamma_line),
    "entr": (lambda x: -x * mp.log(x), lambda d: [np.r_[d.probabilities(), d.powers(0, 300)]]),
    "erf": (mp.erf, lambda d: d.line(7)),
    "erfc": (mp.erfc, lambda d: d.line(27)),
    "erfcinv": (erfcinv, lambda d: [2 * d.probabilities()]),
    "erfcx": (
        lambda x: mp.erfc(x) * mp.exp(x * x),
        lambda d: [np.r_[*d.line(26), d.powers(0, 20)]],
    ),
    "erfinv": (mp.erfinv, lambda d: [np.r_[2 * d.probabilities() - 1, d.signed(-300, 0)]]),
    "expit": (lambda x: 1 / (1 + mp.exp(-x)), lambda d: d.line(750)),
    "gammainc": (lambda a, x: mp.gammainc(a, 0, x, regularized=True), Draw.gamma),
    "gammaincc": (lambda a, x: mp.gammainc(a, x, regularized=True), Draw.gamma),
    "gammaln": (lambda x: mp.loggamma(x).real, Draw.gamma_line),
    "log_expit": (lambda x: -mp.log1p(mp.exp(-x)), lambda d: d.line(800)),
    "log_ndtr": (log_ndtr, lambda d: [np.r_[*d.line(38), -d.powers(0, 20)]]),
    "logit": (lambda p: mp.log(p / (1 - p)), lambda d: [d.probabilities()]),
    "ndtr": (mp.ncdf, lambda d: d.line(38)),
    "ndtri": (lambda p: -mp.sqrt(2) * erfcinv(2 * p), lambda d: [d.probabilities()]),
    "stdtr": (stdtr, Draw.student),
    "xlog1py": (lambda x, y: x * mp.log1p(y), lambda d: [d.signed(-9, 9), d.signed(-290, 0)]),
    "xlogy": (lambda x, y: x * mp.log(y), lambda d: [d.signed(-9, 9), d.powers(-300, 300)]),
}
#: These cross zero between floats, so below this size their error is taken as absolute.
FLOORS = {"digamma": 0.01, "gammaln": 0.01}


def largest_error(name, dtype, count):
    """Eagerly and exported, relative to the exact value or to the least normal number."""
    exact, draw = FUNCTIONS[name]
    with np.errstate(over="ignore"):
        arguments = np.array(draw(Draw(count))).astype(dtype)
    # Rounding puts some arguments on an edge, and edges have their own test.
    is_inside = np.isfinite(getattr(scipy.special, name)(*arguments))
    arguments = arguments[
        :, is_inside & (np.isfinite(arguments) & ~np.isin(arguments, [0, 1])).all(0)
    ]
    with mp.workdps(80):
        expected = np.array([float(exact(*map(mp.mpf, row))) for row in arguments.T.tolist()])
    scale = np.maximum(abs(expected), FLOORS.get(name, np.finfo(dtype).smallest_normal))
    results = [route(getattr(xp.special, name), *arguments) for route in (eager, exported)]
    assert {result.dtype for result in results} == {np.dtype(dtype)}
    return np.max(abs(np.array(results) - expected) / scale)


def test_every_function_is_measured():
    assert {*FUNCTIONS, "psi"} == set(xp.special.__all__)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 2e-6)])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_accuracy(name, dtype, tolerance):
    assert largest_error(name, dtype, count=25) < tolerance


EDGES = [np.nan, -np.inf, -1e100, -2.0, -1.0, -0.0, 0.0, 0.5, 1.0, 2.0, np.inf]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_edges_are_scipys(name, route):
    count = len(FUNCTIONS[name][1](Draw(1)))
    edges = EDGES + [1e-300, 1e300] * (count == 1)
    arguments = np.array(list(itertools.product(edges, repeat=count))).T
    expected = getattr(scipy.special, name)(*arguments)
    actual = route(getattr(xp.special, name), *arguments)
    np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=1e-320)


def test_integers_and_python_numbers_become_floats(route):
    df = np.arange(1, 4)
    result = route(lambda df: xp.special.stdtr(df, -2), df)
    np.testing.assert_allclose(result, scipy.special.stdtr(df, -2), rtol=1e-14, strict=True)


def test_complex_input_is_refused():
    with pytest.raises(TypeError, match=r"erf: takes .* not complex128"):
        xp.special.erf(xp.asarray(1j))


@pytest.mark.parametrize("a", [3e8, 1e15, 1e100, 1e300])
def test_huge_parameters(a):
    assert float(xp.special.betainc(a, a, 0.5)) == pytest.approx(0.5, rel=1e-13)
    assert xp.special.betainc(a, a, xp.asarray([0.4, 0.6])).tolist() == [0, 1]
    at_mean = 0.5 + 1 / (3 * np.sqrt(2 * np.pi * a))
    result = xp.special.gammainc(a, a * xp.asarray([0.9, 1, 1.1]))
    np.testing.assert_allclose(result, [0, at_mean, 1], rtol=1e-13)


def test_a_tail_in_proportion_to_a_tiny_parameter():
    x = np.array([1e-5, 0.5, 5.0])
    np.testing.assert_allclose(
        xp.special.gammaincc(1e-300, x), 1e-300 * scipy.special.exp1(x), 1e-12
    )


def test_the_heaviest_tails_still_end():
    assert xp.special.stdtr(1e-300, xp.asarray([-np.inf, 1.0, np.inf])).tolist() == [0, 0.5, 1]


if __name__ == "__main__":
    for name in FUNCTIONS:
        errors = [f"{largest_error(name, dtype, 400):.0e}" for dtype in (np.float64, np.float32)]
        print(f"| `{name}` | {' | '.join(errors)} |", flush=True)


def test_the_incomplete_gamma_functions_take_a_subnormal_parameter(route):
    a, x = np.meshgrid([5e-324, 1e-310, 1e-290], [1e-300, 0.5, 3.0, 40.0])
    lower, upper = route(lambda a, x: (xp.special.gammainc(a, x), xp.special.gammaincc(a, x)), a, x)
    np.testing.assert_allclose(lower, 1, rtol=1e-12)
    np.testing.assert_allclose(upper, a * scipy.special.exp1(x), rtol=1e-12, atol=5e-324)


def test_the_incomplete_beta_function_takes_subnormal_parameters(route):
    a, b = np.array([5e-324, 1e-310, 1e-310, 2.0]), np.array([1.5e-323, 1e-310, 2.0, 1e-300])
    last = 1e-300 * (np.log(2) - 0.5)
    result = route(lambda a, b: xp.special.betainc(a, b, 0.5), a, b)
    np.testing.assert_allclose(result, [0.75, 0.5, 1, last], rtol=1e-12)


@pytest.mark.parametrize("name", ["betainc", "gammaincc", "stdtr"])
def test_loops_run_in_blocks_on_operands_that_broadcast(name):
    rng = np.random.default_rng(0)
    x, a = rng.uniform(size=(200, 200)), 10 ** rng.uniform(-4, 2, 200)
    a[0], x[0, 0] = 1e12, 0.5
    ours, theirs = getattr(xp.special, name), getattr(scipy.special, name)
    for first in (a, a[:, None], a[1]):
        arguments = [first, *[a] * (name == "betainc"), x]
        for function in (ours, xp.jit(ours)):
            result = function(*map(xp.asarray, arguments))
            np.testing.assert_allclose(result, theirs(*arguments), rtol=1e-10, atol=1e-300)
    assert xp.jit(lambda x: ours(*[x + 1] * (len(arguments) - 1), x)).is_row_wise(x)
