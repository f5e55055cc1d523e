"""Measure the error of the elementwise functions against mpmath, as a Markdown table.

python -m scripts.measure_precision [arguments for each cell] [function ...]
"""

import functools
import sys
from itertools import takewhile

import numpy as np
from mpmath import mp, mpf

import onnx_array as xp

ANALYTIC = "sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh"
UNARY = [*ANALYTIC.split(), "asinh", "acosh", "atanh", "reciprocal", "abs", "sign"]
BINARY = ["multiply", "divide", "pow", "atan2", "hypot", "logaddexp"]
REAL_ONLY = ["atan2", "hypot", "logaddexp"]
#: mpmath's formulas for these cancel at extreme complex arguments.
CANCELLING = ["expm1", "log1p", "asin", "acos", "atan", "asinh", "acosh", "atanh", "tan", "tanh"]
DTYPES = [np.dtype(name) for name in ("float32", "float64", "complex64", "complex128")]

#: The functions that mpmath has under another name, or not at all.
REFERENCES = {
    "log2": lambda x: mp.log(x, 2),
    "reciprocal": lambda x: 1 / x,
    "abs": abs,
    "multiply": lambda x, y: x * y,
    "divide": lambda x, y: x / y,
    "pow": mp.power,
    "logaddexp": lambda x, y: max(x, y) + mp.log1p(mp.exp(min(x, y) - max(x, y))),
}


def denominators(number):
    """The denominators of the best fractions for `number`."""
    previous, current = 0, 1
    while True:
        yield current
        number = 1 / mp.frac(number)
        previous, current = current, int(number) * current + previous


@functools.cache
def quarter_turns(dtype):
    """The floats nearest to multiples of pi / 2: the first ones, and a close one in each binade."""
    info = np.finfo(dtype)
    with mp.workprec(1500):
        angles = [n * mp.pi / 2 for n in range(1, 65)]
        for exponent in range(4 - info.nmant, info.maxexp - info.nmant):
            spacing = mpf(2) ** exponent
            counts = denominators(spacing / (mp.pi / 2))
            angles.append(spacing * max(takewhile(lambda n: n < 2 ** (info.nmant + 1), counts)))
        return np.array([float(angle) for angle in angles])


def reals(rng, dtype, count):
    """Numbers of every magnitude, and many where functions have zeros, poles or overflow."""
    info = np.finfo(dtype)
    size = count // 8

    def spread(low, high):
        return rng.choice([-1, 1], size) * 2 ** rng.uniform(low, high, size)

    turns = quarter_turns(info.dtype)
    groups = [
        spread(info.minexp - info.nmant, info.maxexp),
        spread(-40, 60),
        spread(-6, 6),
        rng.uniform(-2, 2, size),
        1 + spread(-info.nmant, 0),
        np.log(float(info.max)) + spread(-8, 1),
        np.where(rng.random(size) < 0.5, info.max, info.tiny * 16) * abs(spread(-6, 0)),
        np.where(rng.random(size) < 0.3, rng.choice(turns[:64], size), rng.choice(turns, size)),
    ]
    return rng.permutation(np.concatenate(groups) * rng.choice([-1, 1], 8 * size))


def numbers(rng, dtype, count):
    """Real or complex arguments. The parts are independent, or similar in size."""
    real = reals(rng, dtype, count)
    if dtype.kind == "f":
        return real.astype(dtype)
    turned = real * np.exp(2j * np.pi * rng.random(real.size))
    independent = real + 1j * reals(rng, dtype, count)
    return np.where(rng.random(real.size) < 0.3, turned, independent).astype(dtype)


def arguments(name, dtype, count):
    """Seeded finite arguments for a function."""
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        x, y = numbers(rng, dtype, count), numbers(rng, dtype, count)
        is_matched = rng.random(x.size) < 0.5
        if name == "pow":
            # Few independent pairs have a result in range.
            growth = rng.uniform(-1, 1, x.size) * np.log(np.finfo(dtype).max)
            y = np.where(is_matched, growth / np.log(abs(x) if dtype.kind == "f" else x), y)
            y = np.where(abs(y) < 1e6, y, np.sign(y)) if dtype.kind == "c" else y
        elif name == "logaddexp":
            # The result is near zero where the exponentials nearly add up to 1.
            low = -(2 ** rng.uniform(-10, 9.4, x.size))
            high = np.log1p(-np.exp(low)) * (1 + 2 ** rng.uniform(-70, 0, x.size))
            x, y = np.where(is_matched, low, x), np.where(is_matched, high, y)
        else:
            y = np.where(is_matched, x * rng.normal(size=x.size), y)
        arrays = [each.astype(dtype) for each in ([x, y] if name in BINARY else [x])]
    # mpmath has no signed zero to choose the side of a branch cut.
    parts = [part for a in arrays for part in ([a.real, a.imag] if dtype.kind == "c" else [a])]
    keep = np.all([np.isfinite(part) & (part != 0) for part in parts], axis=0)
    return [each[keep] for each in arrays]


def exact(name, arrays):
    """mpmath's results."""
    function = REFERENCES.get(name) or getattr(mp, name)
    results = []
    for row in zip(*[each.tolist() for each in arrays], strict=True):
        row = list(map(mp.convert, row))
        lost = 2 * max(abs(mp.mag(x)) for x in row) if name in CANCELLING and row[0].imag else 0
        with mp.workprec(240 + lost):
            results.append(function(*row))
    return results


def errors(actual, expected):
    """Each error in units of the last place of the exact modulus, or 0 where that is not normal."""
    info = np.finfo(actual.dtype)
    found = np.zeros(actual.size)
    for i, (a, b) in enumerate(zip(actual.tolist(), expected, strict=True)):
        is_in_domain = actual.dtype.kind == "c" or not b.imag
        if is_in_domain and float(info.tiny) <= abs(b) <= float(info.max):
            error = mp.ldexp(abs(a - b), info.nmant + 1 - mp.frexp(abs(b))[1])
            found[i] = np.inf if mp.isnan(error) else error
    return found


def cases():
    """Each function's name with each dtype that it takes."""
    return [
        (name, dtype)
        for name in UNARY + BINARY
        for dtype in DTYPES
        if dtype.kind == "f" or name not in REAL_ONLY
    ]


def largest_error(name, dtype, count):
    """The largest error of the eager function, in ULP."""
    arrays = arguments(name, dtype, count)
    actual = np.asarray(getattr(xp, name)(*map(xp.asarray, arrays)))
    return errors(actual, exact(name, arrays)).max()


def main(count="10000", *names):
    """Print the table."""
    print("| Function |", " | ".join(map(str, DTYPES)), "|\n|---|" + "--:|" * len(DTYPES))
    for name in names or UNARY + BINARY:
        cells = [
            f"{largest_error(name, dtype, int(count)):.1f}" if (name, dtype) in cases() else "-"
            for dtype in DTYPES
        ]
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
