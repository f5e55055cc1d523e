"""The error function and the normal distribution."""

import math

import numpy as np

from .._base import dtypes
from .._ops.elementwise import clip, exp, log, maximum, minimum, round, sign, sqrt
from .._ops.elementwise.promotion import kernel
from .._tensor.base import Tensor
from ._coefficients import ERF, ERFCINV, ERFCX, ERFCX_FLOAT32
from ._common import in_float64, indicator, rational, real_function

__all__ = ["erf", "erfc", "erfcinv", "erfcx", "ndtr", "ndtri"]

#: From here on erf is 1 in float64.
_SATURATION = 6.0
#: From here on exp(-x ** 2 / 2) is 0 in float64.
_UNDERFLOW = 40.0


@real_function
def erf(x: Tensor, /) -> Tensor:
    """The error function."""
    if x.dtype == dtypes.float32:
        return kernel("Erf", x)
    exponent = x * rational(ERF, minimum(x * x, _SATURATION**2))
    return clip(kernel("Tanh", exponent), -1.0, 1.0)


def _gaussian(x: Tensor, factor: float) -> Tensor:
    """exp(factor * x ** 2) for a bounded `x` and a power of two, with no rounding of the square."""
    head = round(x * 128) * (1 / 128)
    return exp(head * head * factor) * exp((x - head) * (x + head) * factor)


def _bounded_erfcx(x: Tensor) -> Tensor:
    return rational(ERFCX_FLOAT32 if x.dtype == dtypes.float32 else ERFCX, x)


def _positive_erfcx(x: Tensor) -> Tensor:
    # From here on it is a constant over x, and the polynomials would soon overflow.
    far = float(np.finfo(x.dtype).eps) ** -0.5
    return _bounded_erfcx(minimum(x, far)) * (far / maximum(x, far))


@real_function
def erfc(x: Tensor, /) -> Tensor:
    """1 - erf(x), accurate where that is tiny."""
    size = minimum(abs(x), _UNDERFLOW)
    return abs(2 * indicator(x < 0, x) - _bounded_erfcx(size) * _gaussian(size, -1.0))


@real_function
def erfcx(x: Tensor, /) -> Tensor:
    """exp(x ** 2) * erfc(x), which does not underflow."""
    right = _positive_erfcx(abs(x))
    limit = math.sqrt(math.log(np.finfo(x.dtype).max)) + 1
    return abs(2 * indicator(x < 0, x) * _gaussian(clip(x, -limit, 0.0), 1.0) - right)


@real_function
def ndtr(x: Tensor, /) -> Tensor:
    """The distribution function of the standard normal distribution."""
    size = minimum(abs(x), _UNDERFLOW)
    tail = 0.5 * _bounded_erfcx(size * math.sqrt(0.5)) * _gaussian(size, -0.5)
    return abs(indicator(x > 0, x) - tail)


def _erfcinv_of_exp(s: Tensor) -> Tensor:
    """erfcinv(exp(-s))."""
    # The limit passes only for an infinite s, which then stays infinite.
    return s * rational(ERFCINV, sqrt(minimum(s, 750.0) + 1) - 1)


@real_function
@in_float64
def erfcinv(y: Tensor, /) -> Tensor:
    """The inverse of `erfc`."""
    return sign(1 - y) * _erfcinv_of_exp(abs(log(minimum(y, 2 - y))))


@real_function
def ndtri(p: Tensor, /) -> Tensor:
    """The inverse of `ndtr`: the quantiles of the standard normal distribution."""
    return 0 - math.sqrt(2) * erfcinv(2 * p)
