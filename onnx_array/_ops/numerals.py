"""Numbers as strings and back, as NumPy writes and reads them.

The runtime's Cast writes floats with eight digits, and reads "12abc" as 12.
"""

import math
from fractions import Fraction
from functools import cache

import numpy as np

from .._base import dtypes
from .._base.dtypes import Array, DType
from .._base.splitting import exact_product
from .._primitives import elementwise, movement, reductions, sizes, strings
from .._primitives.casts import cast
from .._primitives.convert import convert
from .._primitives.emit import constant, emit, failure
from .._tensor.base import Tensor
from .._tensor.convert import Operand, result_dtype, value_in
from .._tensor.lazy import lazy
from .._tensor.registry import apply

_INTEGER = r"\s*[+-]?\d+\s*"
_UNSIGNED = r"\s*(\+?\d+|-0+)\s*"
_FLOAT = r"(?i)\s*[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)\s*"

#: The power of ten from which NumPy writes a float with an exponent.
_SCIENTIFIC_FROM = {dtypes.float16: 3, dtypes.float32: 6, dtypes.float64: 16}
_TENS = 10 ** np.arange(19)
_LOWEST_POWER, _HIGHEST_POWER = -324, 308


def parsed(x: Tensor, dtype: DType) -> Tensor:
    """Strings as numbers, in a model that fails on one that is none. As bool, "" is false."""
    if dtype == dtypes.bool:
        return x != ""
    if dtypes.kind(dtype) == "c":
        raise TypeError(f"strings do not become {dtype}; cast them to a real dtype first")
    kind = "i" if dtype in dtypes.NARROW_INTEGERS else dtypes.kind(dtype)
    readers = {"i": (_INTEGER, dtypes.int64), "u": (_UNSIGNED, dtypes.uint64)}
    pattern, wide = readers.get(kind, (_FLOAT, dtypes.float64))
    message = f"a string is not a decimal number of type {dtype}; replace it first, with where"
    x = _checked(x, apply(strings.matches, x, pattern), ValueError, message)
    message = f"a string holds a number outside the normal range of {dtype}"
    label, code = failure(OverflowError, message), dtypes.TABLE[wide].code
    number: Tensor = lazy(emit("Cast", [x._read()], wide, x.shape, label, to=code))
    if kind in "iu" and dtype != wide:
        fits = apply(cast, apply(cast, number, dtype), wide) == number
        number = _checked(number, fits, OverflowError, message)
    return apply(convert, number, dtype)


def _checked(x: Tensor, ok: Tensor, error: type[Exception], message: str) -> Tensor:
    return apply(sizes.check, x, ~apply(reductions.any_element, ~ok), error, message)


def spelled(x: Tensor) -> Tensor:
    """Numbers as the shortest strings from which they are read back."""
    if dtypes.kind(x.dtype) == "c":
        raise TypeError(f"{x.dtype} does not become string; cast real and imag one by one")
    if x.dtype == dtypes.bool:
        return _where(x, "True", "False")
    if dtypes.kind(x.dtype) in "iu" or x.dtype in dtypes.NARROW_INTEGERS:
        return _text(x)
    dtype = x.dtype if x.dtype in _SCIENTIFIC_FROM else dtypes.float32
    x = apply(cast, x, dtypes.float64)
    size = abs(x)
    is_ordinary = (size > 0) & (size < math.inf)
    digits, power = _shortest(_where(is_ordinary, size, 1.0), dtype)
    is_positional = (size >= 1e-4) & (size < 10.0 ** _SCIENTIFIC_FROM[dtype])
    special = _where(size == 0, "0.0", _where(x == x, "inf", "nan"))
    sign = _where((x < 0) | (1 / x < 0), "-", "")
    return sign + _where(is_ordinary, _laid_out(digits, power, is_positional), special)


def _where(condition: Tensor, a: Operand, b: Operand) -> Tensor:
    dtype = result_dtype(a, b)
    return apply(elementwise.where, condition, value_in(a, dtype), value_in(b, dtype))


def _text(integers: Tensor) -> Tensor:
    return apply(cast, integers, dtypes.string)


def _pick(table: Array, index: Tensor) -> Tensor:
    return apply(movement.gather, constant(table), index, 0)


def _floor(x: Tensor) -> Tensor:
    return apply(elementwise.unary, "Floor", x)


def _log(x: Tensor) -> Tensor:
    return apply(elementwise.unary, "Log", x)


def _two_to(exponent: Tensor) -> Tensor:
    return apply(elementwise.binary, "Pow", constant(2.0), exponent)


@cache
def _scales() -> tuple[Array, Array]:
    """5 ** (17 - p) for each power of ten p, as two floats that add up to it."""
    exact = [Fraction(5) ** (17 - p) for p in range(_LOWEST_POWER - 1, _HIGHEST_POWER + 1)]
    return np.array(exact, float), np.array([each - Fraction(float(each)) for each in exact], float)


def _shortest(x: Tensor, dtype: DType) -> tuple[Tensor, Tensor]:
    """The fewest digits, and the power of ten of the last, that read as the positive `x`."""
    info = np.finfo(dtype)
    # The distances to the neighbours in `dtype`.
    exponent = _floor(_log(x) / math.log(2) - 1e-9)
    exponent = exponent + (x / _two_to(exponent) >= 2)
    above = _two_to(exponent.clip(info.minexp) - info.nmant)
    is_boundary = (x == _two_to(exponent)) & (exponent > info.minexp)

    # x * 10 ** (17 - power) has 18 digits, or just over, which `whole` holds; `part` is the rest.
    power = _floor(_log(x) / math.log(10) - 1e-9)
    row = apply(cast, power, dtypes.int64) - (_LOWEST_POWER - 1)
    scale, correction = (_pick(table, row) for table in _scales())
    shift = _two_to(17 - power)
    product, lost = exact_product(x * shift, scale)
    error = lost + x * shift * correction
    whole = apply(cast, product, dtypes.int64) + apply(cast, _floor(error + 1e-9), dtypes.int64)
    part = error - _floor(error + 1e-9)

    # The integers from `low` to `high` read as x. A midpoint does if the last bit of x is 0.
    reach = above * shift * scale / 2
    slack = _where(_floor(x / above / 2) == x / above / 2, 1e-11, -1e-11)
    high = whole + _steps(reach, part + slack)
    low = whole - _steps(_where(is_boundary, reach / 2, reach), slack - part)

    # Drop as many digits as leave a multiple between them.
    dropped = apply(movement.expand, constant(0), x.shape)
    for more in (16, 8, 4, 2, 1):
        tried = (dropped + more).clip(max=len(_TENS) - 1)
        dropped = _where(high - high % _pick(_TENS, tried) >= low, tried, dropped)
    unit = _pick(_TENS, dropped)
    digits, rest = whole // unit, whole % unit
    excess = 2 * rest - unit + 2 * part
    digits = digits + _where(abs(excess) < 1e-11, digits % 2 == 1, excess > 0)
    digits = digits + (digits * unit < low) - apply(cast, digits * unit > high, dtypes.int64)
    return digits, apply(cast, power, dtypes.int64) - 17 + dropped


def _steps(large: Tensor, small: Tensor) -> Tensor:
    """floor(large + small) as an integer, for a `small` that the sum would round away."""
    whole = _floor(large)
    return apply(cast, whole, dtypes.int64) + apply(
        cast, _floor(large - whole + small), dtypes.int64
    )


def _laid_out(digits: Tensor, power: Tensor, is_positional: Tensor) -> Tensor:
    """digits * 10 ** power, as in "0.025" or "2.5e-07"."""
    exponent = power + _length(digits) - 1
    places = _where(is_positional, -power, exponent - power)
    unit = _pick(_TENS, places.clip(0, len(_TENS) - 1))
    head, tail = digits // unit * _pick(_TENS, (-places).clip(0)), digits % unit
    zeros = np.array(["0" * count for count in range(len(_TENS))], dtypes.string)
    fraction = "." + _pick(zeros, (places - _length(tail)).clip(0)) + _text(tail)
    marker = _where(exponent < 0, "e-", "e+") + _where(abs(exponent) < 10, "0", "")
    scientific = _where(places > 0, fraction, "") + marker + _text(abs(exponent))
    return _text(head) + _where(is_positional, fraction, scientific)


def _length(integers: Tensor) -> Tensor:
    """The number of decimal digits."""
    estimate = _floor(_log(apply(cast, integers.clip(1), dtypes.float64)) / math.log(10) + 0.5)
    power = apply(cast, estimate, dtypes.int64)
    return power + (integers.clip(1) >= _pick(_TENS, power))
