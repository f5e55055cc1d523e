"""Trigonometric functions of float32 and float64, and their inverses.

For float64 the only kernel that every runtime has is Sin. It reduces large arguments exactly, but
loses its relative accuracy near the first few multiples of pi.
"""

import math

from ..._base import dtypes
from ..._tensor.base import Tensor
from ..searching import where
from .blocks import clamp, indicator, polynomial, square_root, unit_sign
from .coefficients import ATAN_FLOAT64, HUGE_QUARTER_TURN, PI_PIECES
from .promotion import kernel

#: Below this, a count of half turns times a piece of pi is exact.
_REDUCIBLE = 2.0**27


def _minus_half_turns(x: Tensor, count: Tensor) -> Tensor:
    for piece in PI_PIECES:
        x = x - count * piece
    return x


def _alternating(count: Tensor) -> Tensor:
    """(-1) ** count."""
    half = count * 0.5
    return 1 - 4 * (half - kernel("Floor", half))


def sin(x: Tensor) -> Tensor:
    """The sine."""
    if x.dtype == dtypes.float32:
        return kernel("Sin", x)
    count = kernel("Floor", x * (1 / math.pi) + 0.5) * indicator(abs(x) < _REDUCIBLE, x)
    return _alternating(count) * kernel("Sin", _minus_half_turns(x, count))


def cos(x: Tensor) -> Tensor:
    """The cosine. In float64 it is the sine of one of three angles, each exact in its range."""
    if x.dtype == dtypes.float32:
        return kernel("Cos", x)
    size, sine = abs(x), kernel("Sin", abs(x))
    is_small, is_huge = indicator(size < _REDUCIBLE, x), indicator(size >= 2.0**1023, x)
    is_large = 1 - is_small - is_huge
    huge_angle, huge_sine, huge_cosine = HUGE_QUARTER_TURN
    count = kernel("Floor", size * (1 / math.pi)) * is_small
    # Small: x less an odd multiple of pi / 2. Large: 2 * x. Huge: x less the huge angle.
    angle = _minus_half_turns(size, count + 0.5 * is_small) + size * is_large - huge_angle * is_huge
    top = sine * (huge_cosine * is_huge) - kernel("Sin", angle)
    bottom = is_small * _alternating(count) - sine * (2 * is_large) + huge_sine * is_huge
    return clamp(top / bottom, -1, 1)


def tan(x: Tensor) -> Tensor:
    """The tangent. The float32 kernel is slower than this."""
    return sin(x) / cos(x)


def atan(x: Tensor) -> Tensor:
    """The inverse tangent. In float64, a series about the nearest multiple of pi / 4."""
    if x.dtype == dtypes.float32:
        return kernel("Atan", x)
    x = clamp(x, -(2.0**60), 2.0**60)
    # That multiple points along (run, rise).
    rise = kernel("Round", clamp(x * (0.5 / math.tan(math.pi / 8)), -1, 1))
    run = indicator(abs(x) < math.tan(3 * math.pi / 8), x)
    back = (rise - x * run) / (run + x * rise)
    return rise * (2 - run) * (math.pi / 4) - back * polynomial(back * back, ATAN_FLOAT64)


def atan2(y: Tensor, x: Tensor) -> Tensor:
    """The angle of the point (x, y)."""
    # The quotient of two zeros or two infinities is NaN.
    slope = where(abs(y) == abs(x), indicator(abs(y) > 0, y), abs(y / x))
    side = unit_sign(x)
    return unit_sign(y) * ((1 - side) * (math.pi / 2) + side * atan(slope))


def asin(x: Tensor) -> Tensor:
    """The inverse sine."""
    if x.dtype == dtypes.float32:
        return kernel("Asin", x)
    return atan(x / square_root((1 - x) * (1 + x)))


def acos(x: Tensor) -> Tensor:
    """The inverse cosine."""
    if x.dtype == dtypes.float32:
        return kernel("Acos", x)
    return 2 * atan(square_root((1 - x) / (1 + x)))
