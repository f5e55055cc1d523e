"""The error function and the normal distribution."""

import math

import numpy as np

from .._base import dtypes
from .._ops.elementwise import exp, log, log1p, maximum, minimum, round, sign, sqrt
from .._ops.elementwise.promotion import kernel
from .._ops.elementwise.steps import clamp, indicator, unit_sign
from .._ops.searching import where
from .._tensor.base import Tensor
from ._coefficients import ERF, ERFCINV, ERFCX, ERFCX_FLOAT32
from ._common import in_float64, rational, real_function

__all__ = ["erf", "erfc", "erfcinv", "erfcx", "erfinv", "log_ndtr", "ndtr", "ndtri"]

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
    return clamp(kernel("Tanh", exponent), -1.0, 1.0)


def _gaussian(x: Tensor, factor: float) -> Tensor:
    """exp(factor * x ** 2) for a bounded `x` and a power of two, with no rounding of the square."""
    head = round(x * 128) * (1 / 128)
    return exp(head * head * factor) * exp((x - head) * (x + head) * factor)


def _bounded_erfcx(x: Tensor) -> Tensor:
    return rational(ERFCX_FLOAT32 if x.dtype == dtypes.float32 else ERFCX, x)


def _positive_erfcx(x: Tensor) -> Tensor:
    # From here on it is a constant over x, and the polynomials would soon overflow.
    far = 1 / math.sqrt(np.finfo(x.dtype).eps)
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
    return abs(2 * indicator(x < 0, x) * _gaussian(clamp(x, -limit, 0.0), 1.0) - right)


@real_function
def ndtr(x: Tensor, /) -> Tensor:
    """The distribution function of the standard normal distribution."""
    size = minimum(abs(x), _UNDERFLOW)
    tail = 0.5 * _bounded_erfcx(size * math.sqrt(0.5)) * _gaussian(size, -0.5)
    return abs(indicator(x > 0, x) - tail)


@real_function
def log_ndtr(x: Tensor, /) -> Tensor:
    """log(ndtr(x)), accurate in both tails."""
    scaled = 0.5 * _positive_erfcx(abs(x) * math.sqrt(0.5))
    tail = scaled * _gaussian(minimum(abs(x), _UNDERFLOW), -0.5)
    return where(x > 0, log1p(-tail), log(scaled) - 0.5 * x * x)


def _erfcinv_of_exp(s: Tensor) -> Tensor:
    """erfcinv(exp(-s))."""
    # Only an infinite s passes the limit, and then the result is infinite.
    return s * rational(ERFCINV, sqrt(minimum(s, 750.0) + 1) - 1)


@real_function
@in_float64
def erfinv(y: Tensor, /) -> Tensor:
    """The inverse of `erf`."""
    return unit_sign(y) * _erfcinv_of_exp(abs(log1p(-abs(y))))


@real_function
@in_float64
def erfcinv(y: Tensor, /) -> Tensor:
    """The inverse of `erfc`."""
    return sign(1 - y) * _erfcinv_of_exp(abs(log(minimum(y, 2 - y))))


@real_function
def ndtri(p: Tensor, /) -> Tensor:
    """The inverse of `ndtr`: the quantiles of the standard normal distribution."""
    return 0 - math.sqrt(2) * erfcinv(2 * p)
