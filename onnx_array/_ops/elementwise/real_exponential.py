"""Exponentials, logarithms and hyperbolic functions of float32 and float64.

Most hyperbolic kernels are missing for float64 and slow for float32, so both are built here.
"""

import math

import numpy as np

from ..._base import dtypes
from ..._tensor.base import Tensor
from ..data_types import astype, finfo
from . import coefficients
from .promotion import kernel
from .steps import clamp, indicator, polynomial, square_root, unit_sign

#: From here on 1 is lost beside x, while x * x is still finite.
_LARGE = 2.0**60
#: The logarithm of the smallest normal float64.
LOWEST_EXPONENT = -1022 * math.log(2)


def exp(x: Tensor) -> Tensor:
    """e ** x."""
    return kernel("Exp", x)


def log(x: Tensor) -> Tensor:
    """The natural logarithm."""
    return kernel("Log", x)


def expm1(x: Tensor) -> Tensor:
    """A series for the part of `x` within 1/2 of zero, joined to the exponential of the rest."""
    near = clamp(x, -0.5, 0.5)
    series = coefficients.COTH_FLOAT32 if x.dtype == dtypes.float32 else coefficients.COTH_FLOAT64
    head = near / (polynomial(near * near, series) - near * 0.5)
    return head - (1 + head) * (1 - exp(x - near))


def log1p(x: Tensor) -> Tensor:
    """The logarithm of the rounded 1 + x, corrected to first order for that rounding."""
    inner = clamp(x, finfo(x).eps / 2 - 1, _LARGE)
    rounding = inner - (1 + inner - 1)
    # Subtracting twice keeps the sign of a zero.
    return rounding / (1 + inner) - (0 - log(1 + x))


def log_in_base(x: Tensor, base: int) -> Tensor:
    """A logarithm that is a whole number at each power of `base`, which is 2 or 10."""
    factor = math.log2(math.e) if base == 2 else math.log10(math.e)
    if x.dtype == dtypes.float32:
        return astype(log(astype(x, dtypes.float64)) * factor, x.dtype)
    most = int(LOWEST_EXPONENT * -factor)
    whole = kernel("Round", clamp(log(x) * factor, -most, most))
    return whole + log(x / base**whole) * factor


def _half_exp(excess: Tensor) -> Tensor:
    """exp(1 + excess) / 2, which overflows no sooner than it must."""
    return exp(excess) * (math.e / 2)


def cosh(x: Tensor) -> Tensor:
    """The hyperbolic cosine."""
    half = _half_exp(abs(x) - 1)
    return half + 0.25 / half


def sinh(x: Tensor) -> Tensor:
    """A series for the part of `x` within 1 of zero, plus the growth beyond it."""
    near = clamp(x, -1, 1)
    series = coefficients.SINH_FLOAT32 if x.dtype == dtypes.float32 else coefficients.SINH_FLOAT64
    half, half_at_one = _half_exp(abs(x - near)), np.array(math.e / 2, x.dtype)
    growth = (half - 0.25 / half) - float(half_at_one - 0.25 / half_at_one)
    return near * (polynomial(near * near, series) + growth)


def tanh(x: Tensor) -> Tensor:
    """The Tanh kernel, kept from tiny arguments, where it underflows, and from passing 1."""
    if x.dtype == dtypes.float32:
        tiny = clamp(x, -1 / _LARGE, 1 / _LARGE)
        return tiny - clamp(kernel("Tanh", tiny - x), -1, 1)
    # Doubling the argument damps the kernel's error, which is largest near 1.
    half = kernel("Tanh", x * 0.5)
    return (half + half) / (1 + half * half)


def _log1p_of_sum(x: Tensor, rest: Tensor) -> Tensor:
    """log1p(x + rest), for a finite `rest` that stands for `x` itself once that is large."""
    is_large = indicator(x >= _LARGE, x)
    return log1p(x + rest * (1 - is_large)) + is_large * math.log(2)


def asinh(x: Tensor) -> Tensor:
    """The inverse hyperbolic sine."""
    limited = clamp(x, -_LARGE, _LARGE)
    square = limited * limited
    return unit_sign(x) * _log1p_of_sum(abs(x), square / (1 + square_root(1 + square)))


def acosh(x: Tensor) -> Tensor:
    """The inverse hyperbolic cosine."""
    limited = clamp(x - 1, -1, _LARGE)
    return _log1p_of_sum(x - 1, square_root(limited * (limited + 2)))


def atanh(x: Tensor) -> Tensor:
    """The inverse hyperbolic tangent."""
    size = abs(x)
    return unit_sign(x) * 0.5 * log1p((size + size) / (1 - size))
