"""Classifying floats, their signs, and rounding them to integers."""

import numpy as np

from ..._base import dtypes
from ..._primitives import casts, elementwise
from ..._tensor.base import Tensor
from ..._tensor.convert import Operand, result_dtype
from ..._tensor.registry import apply, operation
from ..creation import full_like
from ..data_types import finfo
from ..searching import where
from .complex_parts import from_parts, is_complex
from .promotion import binary, in_one_dtype, kernel, unary, working_dtype
from .steps import clamp, indicator, unit_sign

__all__ = [
    "ceil",
    "copysign",
    "floor",
    "isfinite",
    "isinf",
    "isnan",
    "nextafter",
    "round",
    "signbit",
    "trunc",
]


def _is_exact(x: Tensor) -> bool:
    return dtypes.kind(x.dtype) in "biu"


def _classify(op: str, x: Tensor) -> Tensor:
    if is_complex(x):
        return _classify(op, x.real) | _classify(op, x.imag)
    return (
        full_like(x, False, dtype=dtypes.bool)
        if _is_exact(x)
        else apply(elementwise.classify, op, x)
    )


@unary("biufc")
def isnan(x: Tensor, /) -> Tensor:
    """Whether an element, or either part of it, is NaN."""
    return _classify("IsNaN", x)


@unary("biufc")
def isinf(x: Tensor, /) -> Tensor:
    """Whether an element, or either part of it, is infinite."""
    return _classify("IsInf", x)


@unary("biufc")
def isfinite(x: Tensor, /) -> Tensor:
    """Whether an element is neither NaN nor infinite."""
    if is_complex(x):
        return isfinite(x.real) & isfinite(x.imag)
    return full_like(x, True, dtype=dtypes.bool) if _is_exact(x) else abs(x) < np.inf


def _bits(x: Tensor) -> Tensor:
    return apply(casts.bitcast, x, np.dtype(f"i{x.dtype.itemsize}"))


@unary("f")
def signbit(x: Tensor, /) -> Tensor:
    """Whether the sign bit is set. Needs opset 26."""
    return _bits(x) < 0


@binary("f")
def copysign(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The magnitude of `x1` with the sign bit of `x2`. Needs opset 26."""
    magnitude, sign = _bits(x1), _bits(x2)
    limits = np.iinfo(sign.dtype)
    return apply(casts.bitcast, (magnitude & limits.max) | (sign & limits.min), x1.dtype)


@operation
def nextafter(x1: Operand, x2: Operand, /) -> Tensor:
    """The float that follows `x1` in the direction of `x2`."""
    dtype = working_dtype(result_dtype(x1, x2), "f")
    info = finfo(dtype)

    def step(start: Tensor, goal: Tensor) -> Tensor:
        heading = kernel("Sign", goal - start)
        side = unit_sign(start + heading * indicator(start == 0, start))
        size = clamp(abs(start), 0, info.max)
        # Scaled up, the step from a tiny number is not rounded itself.
        scale = 1 + indicator(size < 1, size) * 2.0**64
        # Just over half a spacing rounds to the neighbour, on either side of a power of two.
        relative = size * scale * (info.eps / 2 * (1 + info.eps))
        distance = kernel("Max", relative, scale * info.smallest_normal * info.eps)
        outwards = heading * side * indicator(~isinf(start), start)
        return where(start == goal, goal, side * (size * scale + outwards * distance) / scale)

    return in_one_dtype(step, dtype, x1, x2)


@unary("biuf")
def floor(x: Tensor, /) -> Tensor:
    """The largest integer that is not above `x`."""
    return x if _is_exact(x) else kernel("Floor", x)


@unary("biuf")
def ceil(x: Tensor, /) -> Tensor:
    """The smallest integer that is not below `x`."""
    return x if _is_exact(x) else kernel("Ceil", x)


@unary("biuf")
def trunc(x: Tensor, /) -> Tensor:
    """`x` rounded towards zero."""
    return x if _is_exact(x) else floor(abs(x)) * clamp(x, -1, 1)


@unary("biufc")
def round(x: Tensor, /) -> Tensor:
    """The nearest integer; of two, the even one."""
    if is_complex(x):
        return from_parts(round(x.real), round(x.imag))
    return x if _is_exact(x) else kernel("Round", x)
