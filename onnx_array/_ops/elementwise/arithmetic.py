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
from .blocks import indicator, square_root
from .complex_parts import from_parts, is_complex
from .floating import floor, is_negative, isfinite, isinf
from .promotion import binary, in_one_dtype, kernel, unary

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


@binary("biufc")
def multiply(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 * x2."""
    if is_complex(x1):
        return from_parts(
            x1.real * x2.real - x1.imag * x2.imag, x1.real * x2.imag + x1.imag * x2.real
        )
    return x1 & x2 if x1.dtype == dtypes.bool else kernel("Mul", x1, x2)


@operation
def divide(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 / x2. Integers divide in float64."""
    dtype = result_dtype(x1, x2)
    dtypes.require_kind(dtype, "biufc")
    return in_one_dtype(_divide, dtypes.promote(dtype, float), x1, x2)


def _divide(x1: Tensor, x2: Tensor) -> Tensor:
    if not is_complex(x1):
        return kernel("Div", x1, x2)
    a, b, c, d = x1.real, x1.imag, x2.real, x2.imag
    # Smith's method, turned so that |c| >= |d|.
    turn = abs(c) < abs(d)
    a, b, c, d = where(turn, b, a), where(turn, -a, b), where(turn, d, c), where(turn, -c, d)
    ratio = where(d == 0, d, d / c)
    scale = c + d * ratio
    return from_parts((a + b * ratio) / scale, (b - a * ratio) / scale)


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


def power_of_two_scale(size: Tensor) -> Tensor:
    """An exact factor that takes the float64 `size` to where its square is a normal number."""
    grow, shrink = (indicator(mask, size) for mask in (size < 2.0**-400, size > 2.0**400))
    return (1 + grow * 2.0**600) / (1 + shrink * 2.0**600)


@binary("f")
def hypot(x1: Tensor, x2: Tensor, /) -> Tensor:
    """sqrt(x1 ** 2 + x2 ** 2), without overflow or underflow on the way."""
    a, b = astype(x1, dtypes.float64), astype(x2, dtypes.float64)
    if x1.dtype == dtypes.float32:
        length = astype(square_root(a * a + b * b), x1.dtype)
    else:
        scale = power_of_two_scale(abs(a) + abs(b))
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
    if is_complex(x):
        modulus = where(x == 0, 1, abs(x))
        return from_parts(x.real / modulus, x.imag / modulus)
    return kernel("Sign", x)


def _divmod(x1: Tensor, x2: Tensor) -> tuple[Tensor, Tensor]:
    if dtypes.kind(x1.dtype) != "f":
        quotient, rest = elementwise.divmod_(x1._read(), x2._read())
        return lazy(quotient), lazy(rest)
    truncated = apply(elementwise.fmod, x1, x2)
    is_short = (truncated != 0) & ((truncated < 0) != (x2 < 0))
    zero = where(is_negative(x2), -0.0, 0.0)
    modulus = where(
        truncated == 0, astype(zero, x1.dtype), where(is_short, truncated + x2, truncated)
    )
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
