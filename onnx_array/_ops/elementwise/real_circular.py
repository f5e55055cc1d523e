"""Trigonometric functions of float32 and float64, and their inverses.

For float64 the only kernel that every runtime has is Sin, and that loses its relative accuracy near
multiples of pi. So it is only given angles that were reduced here.
"""

import math
from functools import partial

import numpy as np

from ..._base import dtypes
from ..._base.splitting import halves
from ..._tensor.base import Tensor
from ..creation import asarray
from ..data_types import astype
from ..manipulation import stack
from ..searching import where
from .coefficients import ATAN_FLOAT64, INVERSE_PI_DIGITS, PI_PIECES
from .promotion import kernel
from .steps import clamp, indicator, patched, polynomial, square_root, unit_sign

#: Below this, a count of half turns times a piece of pi is exact.
_REDUCIBLE = 2.0**27
_DIGIT_BITS = 26
#: The digits of 1 / pi that matter for one angle, counted from the first of them.
_PLACES = np.arange(8)


def _alternating(count: Tensor) -> Tensor:
    """(-1) ** count."""
    half = count * 0.5
    return 1 - 4 * (half - kernel("Floor", half))


def _sine(x: Tensor, lead: float) -> Tensor:
    """sin(x + lead * pi) in float64."""
    count = kernel("Floor", x * (1 / math.pi) + (lead + 0.5))
    half_turns, angle = count - lead if lead else count, x
    for piece in PI_PIECES:
        angle = angle - half_turns * piece
    is_huge = (abs(x) >= _REDUCIBLE) & (abs(x) < math.inf)
    result = _alternating(count) * kernel("Sin", angle)
    return patched(result, is_huge, partial(_sine_of_huge, lead=lead), x)


def _sine_of_huge(x: Tensor, lead: float) -> Tensor:
    """`_sine` of a vector, by Payne and Hanek's method: x / pi modulo 2, from exact products."""
    # Earlier digits would only add even integers.
    exponent = kernel("Log", abs(x)) * (1 / math.log(2))
    first = kernel("Floor", clamp((exponent - 54) / _DIGIT_BITS, 0, math.inf))
    places = astype(first, dtypes.int64)[:, None] + _PLACES
    digits = asarray(INVERSE_PI_DIGITS, dtype=x.dtype)[places]
    weighted = digits * 2.0 ** (-_DIGIT_BITS * (_PLACES + 1))
    shifted = stack(halves(x * (2.0**-_DIGIT_BITS) ** first))
    terms = shifted[..., None] * weighted
    # The terms are cut at fixed bits, so that each layer adds up without rounding.
    layers = []
    for unit in (2.0, 2.0**-45, 2.0**-90):
        layers.append(kernel("Round", terms / unit) * unit)
        terms = terms - layers[-1]
    coarse, fine, rest = (layer.sum(axis=(0, 2)) for layer in (*layers[1:], terms))
    count = kernel("Round", coarse + lead)
    return _alternating(count) * kernel("Sin", (coarse + (lead - count) + fine + rest) * math.pi)


def sin(x: Tensor) -> Tensor:
    """The sine."""
    return kernel("Sin", x) if x.dtype == dtypes.float32 else _sine(x, 0)


def cos(x: Tensor) -> Tensor:
    """The cosine."""
    return kernel("Cos", x) if x.dtype == dtypes.float32 else _sine(x, 0.5)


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
