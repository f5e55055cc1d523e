"""The logarithm of the gamma function, and its derivative."""

import math

from .._ops.elementwise import isinf, log, maximum, minimum, round
from .._ops.elementwise.promotion import kernel
from .._ops.elementwise.steps import indicator
from .._ops.searching import where
from .._tensor.base import Tensor
from ._coefficients import DIGAMMA, GAMMALN, STIRLING
from ._common import in_float64, rational, real_function

__all__ = ["digamma", "gammaln", "psi"]

#: Where Stirling's series takes over.
_ASYMPTOTIC = 8.0
_LOG_SQRT_TAU = math.log(math.tau) / 2


def _stirling(x: Tensor) -> Tensor:
    return (x - 0.5) * (log(x) - 1) + (_LOG_SQRT_TAU - 0.5)


def _stirling_series(x: Tensor) -> Tensor:
    inverse = 1 / x
    return inverse * rational(STIRLING, inverse * inverse)


def _moderate_gammaln(x: Tensor) -> Tensor:
    return (x - 1) * (x - 2) * rational(GAMMALN, x - 0.5)


def stirling_error(x: Tensor) -> Tensor:
    """gammaln(x) less Stirling's formula, for a positive float64 `x`."""
    shift = indicator(x < 0.5, x)
    moderate = _moderate_gammaln(x + shift) - shift * log(x) - _stirling(x)
    return where(x < _ASYMPTOTIC, moderate, _stirling_series(x))


def _offset(x: Tensor) -> Tensor:
    """`x` less the nearest integer."""
    return x - (round(x) + 0.0)  # Adding 0 keeps the sign of a zero `x`.


def _sin_pi(offset: Tensor) -> Tensor:
    """sin(pi * offset) up to a quarter turn, where the Sin kernel is accurate."""
    return kernel("Sin", math.pi * offset)


@real_function
@in_float64
def gammaln(x: Tensor, /) -> Tensor:
    """The logarithm of the absolute value of the gamma function."""
    y = maximum(x, 1 - x)
    right = where(y < _ASYMPTOTIC, _moderate_gammaln(y), _stirling(y) + _stirling_series(y))
    # The limit keeps inf - inf from the poles that are far out.
    reflected = -log(abs(_sin_pi(_offset(x))) / math.pi) - minimum(right, 1e300)
    return where(isinf(x), x, where(x < 0.5, reflected, right + 0.0))


@real_function
@in_float64
def digamma(x: Tensor, /) -> Tensor:
    """The derivative of `gammaln`. `psi` is another name for it."""
    y = maximum(x, 1 - x)
    inverse, offset = 1 / y, _offset(x)
    reflection = math.pi * _sin_pi(0.5 - abs(offset)) / _sin_pi(offset)
    result = log(y) - inverse * rational(DIGAMMA, inverse) - where(x < 0.5, reflection, 0.0)
    return where((x < 0) & (offset == 0), math.nan, result)


psi = digamma
