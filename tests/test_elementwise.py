"""Special values, ranges, half precision and graph sizes of the elementwise functions."""

import itertools
import math

import numpy as np
import pytest

import onnx_array as xp
from scripts.measure_precision import UNARY

from .routes import assert_same, eager
from .table.elementwise import floor_divide, nextafter

nan, inf = np.nan, np.inf
FLOATS = [xp.float32, xp.float64]
EDGES = [nan, *(sign * x for x in (0.0, 0.5, 1.0, 2.0, 3.0, 2000.0, inf) for sign in (1, -1))]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def pairs_of(values, dtype):
    return np.array(list(itertools.product(values, values)), dtype).T


def assert_close_with_signs(actual, expected, has_sign=True):
    """Near in value and, where `has_sign`, equal in sign, be it that of a zero."""
    assert_same(abs(actual), abs(expected), ulps=16)
    counts = has_sign & ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual) & counts, np.signbit(expected) & counts)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", [*UNARY, "floor", "ceil", "trunc", "round"])
def test_real_special_values(route, name, dtype):
    info = np.finfo(dtype)
    x = np.array([*EDGES, info.max, -info.max, info.tiny, -info.tiny], dtype)
    # The standard leaves the sign of sign(-0.0) open.
    assert_close_with_signs(route(getattr(xp, name), x), getattr(np, name)(x), name != "sign")


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(
    "reference",
    [np.atan2, np.copysign, floor_divide, np.hypot, np.logaddexp, nextafter, np.pow, np.remainder],
    ids=lambda reference: reference.__name__,
)
def test_real_special_pairs(route, reference, dtype):
    x, y = pairs_of([*EDGES, np.finfo(dtype).max, np.finfo(dtype).min], dtype)
    name = {"arctan2": "atan2", "power": "pow"}.get(reference.__name__, reference.__name__)
    assert_close_with_signs(route(getattr(xp, name), x, y), reference(x, y))


@pytest.mark.parametrize("exponent", [-2, -1, -0.5, 0.5, 1, 2, 3, 4, 2.5])
def test_a_constant_exponent_keeps_the_special_cases(route, exponent):
    x = np.array(EDGES)
    assert_close_with_signs(route(lambda x: x**exponent, x), np.pow(x, np.full_like(x, exponent)))


def complex_of(real, imag):
    return np.stack([real, imag], axis=-1).view(np.result_type(real, 1j))[..., 0]


def tanh(z):
    """At infinity the standard gives the zero the sign of b, and C that of sin(2 * b)."""
    return np.tanh(complex_of(z.real, np.where(np.isinf(z.real), np.copysign(0, z.imag), z.imag)))


#: NumPy's expm1 and log1p miss special cases.
COMPLEX_REFERENCES = {
    "tanh": tanh,
    "tan": lambda z: complex_of(
        *[part(tanh(complex_of(z.imag, z.real))) for part in (np.imag, np.real)]
    ),
    "expm1": lambda z: complex_of(np.exp(z).real - 1, np.exp(z).imag),
    "log1p": lambda z: np.log(complex_of(1 + z.real, z.imag)),
}


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", [name for name in UNARY if name not in ("sign", "reciprocal")])
def test_complex_special_values(route, name, dtype):
    a, b = pairs_of(EDGES, dtype)
    z = complex_of(a, b)
    actual, expected = (
        route(getattr(xp, name), z),
        COMPLEX_REFERENCES.get(name, getattr(np, name))(z),
    )
    # Signs are left open beside NaN and for an infinite angle.
    angle = a if name in ("sin", "cos", "tan") else b
    is_periodic = name.startswith(("exp", "sin", "cos", "tan"))
    has_sign = ~np.isnan(z) & (np.isfinite(angle) | (not is_periodic))
    assert_close_with_signs(actual.real, expected.real, has_sign & (name != "log1p" or z != 0))
    assert_close_with_signs(actual.imag, expected.imag, has_sign)


KNOWN = {
    "large logaddexp": (xp.logaddexp, np.float32([150, 151]), np.float32(151.31326)),
    "cos": (xp.cos, [54321.125], math.cos(54321.125)),
    "sin of pi": (xp.sin, [[math.pi, math.pi]], [math.sin(math.pi)] * 2),
    "cos of a 0-d huge angle": (xp.cos, [6381956970095103 * 2.0**797], -4.687165924254628e-19),
    "complex step": (lambda x: xp.tanh(x + 1e-200j).imag, [30.0], 1e-200 / math.cosh(30) ** 2),
    "large quotient": (xp.divide, [1.5e308 + 1.5e308j, 1.5e308 - 1.5e308j], 1j),
    "tiny quotient": (xp.divide, [5e-324j, 5e-324 + 5e-324j], 0.5 + 0.5j),
    "quotient by infinity": (xp.divide, [1 + 2j, complex(inf, 1)], 0j),
    "direction of a huge number": (xp.sign, [1.5e308 + 1.5e308j], (1 + 1j) / math.sqrt(2)),
    "powers of zero": (xp.pow, [[0j, 0j], [0j, 2.5 + 1j]], [1 + 0j, 0j]),
    "powers of j": (xp.pow, [[[1j], [-1j]], [2, 1001]], [[-1, 1j], [-1, -1j]]),
}


@pytest.mark.parametrize("name", KNOWN)
def test_known_value(route, name):
    function, arguments, expected = KNOWN[name]
    assert_same(route(function, *map(np.asarray, arguments)), np.asarray(expected), ulps=4)


def test_rare_elements_are_mended_in_a_large_array(route):
    x = np.random.default_rng(0).normal(size=(30_000, 4))
    x[[5, 20_000], [1, 3]] = 6381956970095103 * 2.0**797
    expected = np.where(x > 1e9, -4.687165924254628e-19, np.cos(x))
    assert_same(route(xp.cos, x), expected, ulps=8)
    y = x[0]
    assert_same(route(xp.logaddexp, x, y), np.logaddexp(x, y), ulps=8, atol=1e-15)


def test_a_real_operand_acts_on_each_part_alone(route):
    results = route(lambda z: (z * 2, 2 * z, z / 0.5), np.array(complex(inf, 1)))
    assert_same(results, [np.array(complex(inf, 2))] * 3)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_results_stay_in_range(route, dtype):
    x = np.linspace(-25, 25, 200_001, dtype=dtype)
    peaks = (np.pi / 2 * np.arange(200)[:, None] + x[::500] * 1e-9).astype(dtype)
    for result in route(lambda x, y: (xp.tanh(x), xp.sin(y), xp.cos(y)), x, peaks):
        assert abs(result).max() == 1
    tiny = x * dtype.type(1e-5)
    assert route(xp.cosh, tiny).min() == route(xp.cosh, tiny * 1e-4).min() == 1
    assert route(xp.expm1, x * 4).min() == -1
    assert abs(route(xp.atan, x**21)).max() == dtype.type(np.pi / 2)
    assert route(xp.acos, x / 25).max() == dtype.type(np.pi)
    assert route(xp.asin, x / 25).max() == dtype.type(np.pi / 2)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(("function", "base"), [(xp.log2, 2), (xp.log10, 10)])
def test_logarithms_of_powers_are_whole(route, function, base, dtype):
    most = int(math.log(np.finfo(dtype).max, base)) - 1
    exponents = range(-most, most + 1)
    powers = np.array([2.0**n if base == 2 else float(f"1e{n}") for n in exponents], dtype)
    assert_same(route(function, powers), np.array(exponents, dtype))


def in_float32(function, dtype):
    """`function` with inputs and results in float32, which the plain runtime can feed and fetch."""
    return lambda *xs: xp.astype(function(*[xp.astype(x, dtype) for x in xs]), xp.float32)


@pytest.mark.parametrize("dtype", [xp.float16, xp.bfloat16], ids=str)
def test_half_precision_rounds_after_each_operation(route, dtype):
    def chain(x, y):
        return ((x + y) - x) * y / (x * x + y) + abs(x) % y - x // y

    x, y = (np.random.default_rng(0).normal(size=(2, 2000)) * [[40], [1]]).astype(dtype)
    actual = route(in_float32(chain, dtype), x.astype(np.float32), y.astype(np.float32))
    assert_same(actual, chain(x, y).astype(np.float32))


@pytest.mark.parametrize("dtype", [xp.float16, xp.bfloat16], ids=str)
@pytest.mark.parametrize("name", UNARY)
def test_half_precision_is_within_one_place_everywhere(name, dtype):
    x = np.arange(2**16, dtype=np.uint16).view(dtype)
    actual, expected = eager(getattr(xp, name), x), getattr(np, name)(x.astype(float)).astype(dtype)
    assert actual.dtype == dtype
    steps = abs(actual.view(np.int16).astype(int) - expected.view(np.int16))
    assert np.all((steps <= 1) | (actual == expected) | (np.isnan(actual) & np.isnan(expected)))


@pytest.mark.parametrize("dtype", [xp.float16, xp.bfloat16], ids=str)
@pytest.mark.parametrize("goal", [-inf, inf])
def test_nextafter_of_every_half(route, dtype, goal):
    x = np.arange(2**16, dtype=np.uint16).view(dtype)
    actual = route(in_float32(lambda x: xp.nextafter(x, goal), dtype), x.astype(np.float32))
    assert_same(actual, nextafter(x, np.full_like(x, goal)).astype(np.float32))


@pytest.mark.parametrize(
    ("function", "nodes"),
    [
        *[(each, 1) for each in (xp.exp, xp.log, xp.sqrt, xp.abs, xp.sin, xp.cos)],
        (lambda x: xp.maximum(x, 0), 1),
        (lambda x: xp.clip(x, -1, 6), 1),
        (lambda x: x**2, 1),
        (lambda x: x**-1, 1),
        (lambda x: x**2.5, 1),
        (lambda x: x**3, 2),
        (xp.tanh, 5),
        (xp.log1p, 9),
    ],
)
def test_common_functions_are_few_nodes(function, nodes):
    model = xp.export(lambda x: function(x), xp.placeholder(("N",), xp.float32))
    assert len(model.graph.node) <= nodes
