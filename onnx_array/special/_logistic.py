"""The logistic function, and the terms of entropies."""

import math

import numpy as np

from .._ops.elementwise import exp, isnan, log, log1p, maximum, minimum, sign
from .._ops.elementwise.steps import indicator
from .._ops.searching import where
from .._tensor.base import Tensor
from ._common import real_function

__all__ = ["entr", "expit", "log_expit", "logit", "xlog1py", "xlogy"]

#: The reciprocal of this, and this over any positive number, are finite in float32 too.
_SMALL = 2.0**-60


@real_function
def expit(x: Tensor, /) -> Tensor:
    """The logistic function, 1 / (1 + exp(-x))."""
    # The Sigmoid kernel gives 0 in the left tail, and exp(-x) would overflow before it ends.
    odds = exp(-abs(x))
    return maximum(odds, indicator(x > 0, x)) / (1 + odds)


@real_function
def log_expit(x: Tensor, /) -> Tensor:
    """log(expit(x)), accurate in both tails."""
    return minimum(x, 0.0) - log1p(exp(-abs(x)))


@real_function
def logit(p: Tensor, /) -> Tensor:
    """log(p / (1 - p)), the inverse of `expit`."""
    lead, smaller = 2 * p - 1, minimum(p, 1 - p)
    # Dividing by a subnormal number would overflow, so its logarithm is taken in two parts.
    size = log1p(abs(lead) / maximum(smaller, _SMALL)) - log(minimum(smaller, _SMALL) / _SMALL)
    return sign(lead) * size


@real_function
def xlogy(x: Tensor, y: Tensor, /) -> Tensor:
    """x * log(y), or 0 where `x` is 0 and `y` is a number."""
    return where((x == 0) & ~isnan(y), 0.0, x * log(y))


@real_function
def xlog1py(x: Tensor, y: Tensor, /) -> Tensor:
    """x * log1p(y), or 0 where `x` is 0 and `y` is a number."""
    return where((x == 0) & ~isnan(y), 0.0, x * log1p(y))


@real_function
def entr(x: Tensor, /) -> Tensor:
    """-x * log(x); 0 at 0, and -inf for a negative `x`."""
    least = float(np.finfo(x.dtype).smallest_subnormal)
    return where(x < 0, -math.inf, -x * log(maximum(x, least)))
