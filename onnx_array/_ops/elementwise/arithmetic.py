"""Arithmetic, and choosing between numbers."""

import numpy as np

from ..._base import dtypes
from ..._primitives import elementwise
from ..._tensor.base import Tensor
from ..._tensor.convert import Operand, result_dtype
from ..._tensor.lazy import lazy
from ..._tensor.registry import apply, operation
from ..data_types import astype
from ..searching import where
from .complex_parts import Parts, from_parts, is_complex, on_parts
from .floating import floor, isfinite, isinf
from .promotion import binary, in_one_dtype, kernel, known_number, unary
from .steps import clamp, indicator, rescaling, square_root, unit_sign

__all__ = [
    "abs",
    "add",
    "clip",
    "divide",
    "floor_divide",
    "hypot",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "positive",
    "reciprocal",
    "remainder",
    "sign",
    "square",
    "subtract",
]


@binary("biufcs")
def add(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 + x2. Strings are joined."""
    if x1.dtype == dtypes.string:
        return kernel("StringConcat", x1, x2)
    if is_complex(x1):
        return from_parts(x1.real + x2.real, x1.imag + x2.imag)
    return x1 | x2 if x1.dtype == dtypes.bool else kernel("Add", x1, x2)


@binary("iufc")
def subtract(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 - x2."""
    if is_complex(x1):
        return from_parts(x1.real - x2.real, x1.imag - x2.imag)
    return kernel("Sub", x1, x2)


@operation
def multiply(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 * x2. A real factor scales each part of a complex one."""
    dtype = result_dtype(x1, x2)
    dtypes.require_kind(dtype, "biufc")

    def body(a: Tensor, b: Tensor) -> Tensor:
        if not is_complex(a):
            return a & b if dtype == dtypes.bool else kernel("Mul", a, b)
        if _is_real(x1):
            return from_parts(a.real * b.real, a.real * b.imag)
        if _is_real(x2):
            return from_parts(a.real * b.real, a.imag * b.real)
        return from_parts(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)

    return in_one_dtype(body, dtype, x1, x2)


@operation
def divide(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 / x2. Integers divide in float64."""
    dtype = result_dtype(x1, x2)
    dtypes.require_kind(dtype, "biufc")

    def body(a: Tensor, b: Tensor) -> Tensor:
        if not is_complex(a):
            return kernel("Div", a, b)
        if _is_real(x2):
            return from_parts(a.real / b.real, a.imag / b.real)
        return on_parts(_quotient if dtype == dtypes.complex64 else _rescaled_quotient, a, b)

    return in_one_dtype(body, dtypes.promote(dtype, float), x1, x2)


def _is_real(x: Operand) -> bool:
    return result_dtype(x).kind != "c"


def _quotient(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> Parts:
    """(a + bj) / (c + dj) by Smith's method, in which one of `p` and `q` is 1 or -1."""
    size = maximum(abs(c), abs(d))
    limited = clamp(size, 2.0**-1000, 2.0**1000)
    p, q = (clamp(part / limited, -1, 1) for part in (c, d))
    # Dividing by zero divides each part by zero.
    p = p + indicator(size == 0, p)
    divisor = c * p + d * q
    return (a * p + b * q) / divisor, (b * p - a * q) / divisor


def _rescaled_quotient(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> Parts:
    """`_quotient` for parts that may be at either end of float64's range."""
    top, bottom = (square_root(rescaling(abs(x) + abs(y))) for x, y in ((a, b), (c, d)))
    real, imag = _quotient(a * top, b * top, c * bottom, d * bottom)
    return real * (bottom / top), imag * (bottom / top)


@unary("iufc")
def reciprocal(x: Tensor, /) -> Tensor:
    """1 / x."""
    return 1 / x


@unary("iufc")
def negative(x: Tensor, /) -> Tensor:
    """-x."""
    if is_complex(x):
        return from_parts(-x.real, -x.imag)
    return 0 - x if dtypes.kind(x.dtype) == "u" else kernel("Neg", x)


@unary("iufc")
def positive(x: Tensor, /) -> Tensor:
    """A copy of `x`."""
    return x


@unary("iufc")
def square(x: Tensor, /) -> Tensor:
    """x * x."""
    return x * x


@binary("f")
def hypot(x1: Tensor, x2: Tensor, /) -> Tensor:
    """sqrt(x1 ** 2 + x2 ** 2), without overflow or underflow on the way."""
    a, b = astype(x1, dtypes.float64), astype(x2, dtypes.float64)
    if x1.dtype == dtypes.float32:
        length = astype(square_root(a * a + b * b), x1.dtype)
    else:
        scale = rescaling(abs(a) + abs(b))
        length = square_root(square(a * scale) + square(b * scale)) / scale
    return where(isinf(x1) | isinf(x2), np.inf, length)


@unary("biufc")
def abs(x: Tensor, /) -> Tensor:
    """The absolute value, or the modulus."""
    if is_complex(x):
        return hypot(x.real, x.imag)
    return x if dtypes.kind(x.dtype) in "bu" else kernel("Abs", x)


@unary("iufc")
def sign(x: Tensor, /) -> Tensor:
    """-1, 0 or 1; for a complex number, x / abs(x)."""
    return on_parts(_direction, x) if is_complex(x) else kernel("Sign", x)


def _direction(a: Tensor, b: Tensor) -> Parts:
    scale = rescaling(abs(a) + abs(b))
    # Adding zero drops the sign of a zero.
    a, b = a * scale + 0.0, b * scale + 0.0
    modulus = maximum(square_root(a * a + b * b), 2.0**-1000)
    return a / modulus, b / modulus


def _divmod(x1: Tensor, x2: Tensor) -> tuple[Tensor, Tensor]:
    if dtypes.kind(x1.dtype) != "f":
        quotient, rest = elementwise.divmod_(x1._read(), x2._read())
        return lazy(quotient), lazy(rest)
    truncated = apply(elementwise.fmod, x1, x2)
    is_short = (truncated != 0) & ((truncated < 0) != (x2 < 0))
    modulus = abs(where(is_short, truncated + x2, truncated)) * unit_sign(x2)
    # This lies within rounding of an integer.
    nearly = (x1 - truncated) / x2 - astype(is_short, x1.dtype)
    whole = floor(nearly)
    whole = whole + astype(nearly - whole > 0.5, x1.dtype)
    # The standard asks for floor(x1 / x2) at infinities, where Python and NumPy differ.
    is_plain = isfinite(x1) & isfinite(x2) & (x2 != 0) & (whole != 0)
    ratio = x1 / x2
    return where(is_plain, whole, where(whole == 0, ratio * 0, ratio)), modulus


@binary("iuf")
def floor_divide(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 // x2. An integer divided by zero gives 0."""
    return _divmod(x1, x2)[0]


@binary("iuf")
def remainder(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 % x2, with the sign of `x2`. An integer modulo zero gives 0."""
    return _divmod(x1, x2)[1]


@binary("biuf")
def maximum(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The larger of the two, or NaN if either is."""
    return x1 | x2 if x1.dtype == dtypes.bool else kernel("Max", x1, x2)


@binary("biuf")
def minimum(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The smaller of the two, or NaN if either is."""
    return x1 & x2 if x1.dtype == dtypes.bool else kernel("Min", x1, x2)


@operation
def clip(x: Tensor, /, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`x` limited to the range from `min` to `max`. Bounds of its own kind keep its dtype."""
    dtypes.require_kind(x.dtype, "biuf")
    if x.dtype in (dtypes.float32, dtypes.float64):
        low, high = known_number(min), known_number(max)
        if low is not None and high is not None and low <= high:
            return clamp(x, low, high)
    result = x
    for limit, bound, is_lower in ((maximum, min, True), (minimum, max, False)):
        if bound is not None:
            result = limit(result, _reachable(bound, x.dtype, is_lower))
    kinds = {dtypes.kind(each.dtype).replace("u", "i") for each in (x, result)}
    return astype(result, x.dtype) if len(kinds) == 1 else result


def _reachable(bound: Operand, dtype: dtypes.DType, is_lower: bool) -> Operand:
    """An integer bound that lies outside `dtype`, and so limits nothing, moved to its edge."""
    if dtypes.kind(dtype) not in "iu" or type(bound) is not int:
        return bound
    limits = np.iinfo(dtype)
    return max(bound, limits.min) if is_lower else min(bound, limits.max)
