"""The beta, gamma and Student's t distributions, all from the beta integral."""

import math

from .._base.splitting import exact_product
from .._ops.creation import full_like
from .._ops.elementwise import isfinite, log, log1p, maximum, minimum
from .._ops.elementwise.steps import clamp, indicator
from .._ops.searching import where
from .._tensor.base import Tensor
from ._beta_integral import Point, integral
from ._common import in_float64, real_function

__all__ = ["betainc", "betaincc", "gammainc", "gammaincc", "stdtr"]

#: A smaller parameter is raised to this, as its reciprocal would overflow.
_TINY = 2.0**-900


def _share(parameter: Tensor) -> Tensor:
    """What undoes that in the tail which is in proportion to a tiny parameter."""
    return minimum(parameter / _TINY, 1.0)


def _gap(a: Tensor, b: Tensor, x: Tensor) -> Tensor:
    """a - (a + b) * x, with the rounding of the sum and of the product put back."""
    total = a + b
    product, lost = exact_product(total, x)
    sum_error = minimum(a, b) - (total - maximum(a, b))
    error = lost + sum_error * x
    gap: Tensor = (a - product) - where(isfinite(error), error, 0.0)
    return gap


def _beta_tail(a: Tensor, b: Tensor, x: Tensor, is_upper: bool) -> Tensor:
    is_at_0, is_at_1 = (a == 0) | (b == math.inf), (b == 0) | (a == math.inf)
    is_valid = (a >= 0) & (b >= 0) & (x >= 0) & (x <= 1) & ~(is_at_0 & is_at_1)
    is_inner = is_valid & ~is_at_0 & ~is_at_1 & (x > 0) & (x < 1)
    # At either end of x, and where all the mass lies at one end, the answer is 0 or 1.
    is_covered = (x == 1) | (is_at_0 & (x > 0))
    edge = where(is_valid, indicator(is_covered ^ is_upper, x), math.nan)
    a, b, x = (where(is_inner, each, 0.5) for each in (a, b, x))
    # Of two tiny parameters only the ratio matters.
    grow = where(maximum(a, b) < 2.0**-400, 2.0**300, 1.0)
    a, b = a * grow, b * grow
    share, a, b = _share(a if is_upper else b), maximum(a, _TINY), maximum(b, _TINY)
    point = Point(a, b, x, 1 - x, log(x), log1p(-x), _gap(a, b, x))
    return where(is_inner, share * integral(point.mirrored() if is_upper else point), edge)


@real_function
@in_float64
def betainc(a: Tensor, b: Tensor, x: Tensor, /) -> Tensor:
    """The regularized incomplete beta function: the distribution function of Beta(a, b)."""
    return _beta_tail(a, b, x, is_upper=False)


@real_function
@in_float64
def betaincc(a: Tensor, b: Tensor, x: Tensor, /) -> Tensor:
    """1 - betainc(a, b, x), accurate where that is tiny."""
    return _beta_tail(a, b, x, is_upper=True)


def _gamma_tail(a: Tensor, x: Tensor, is_upper: bool) -> Tensor:
    is_covered, is_clear = (a == 0) | (x == math.inf), (x == 0) | (a == math.inf)
    is_valid = (a >= 0) & (x >= 0) & ~(is_covered & is_clear)
    is_inner = is_valid & ~is_covered & ~is_clear
    edge = where(is_valid, indicator(is_covered ^ is_upper, x), math.nan)
    a, x = (where(is_inner, each, 0.5) for each in (a, x))
    share, a = _share(a) if is_upper else 1.0, maximum(a, _TINY)
    # Far out the tail is 0. For a huge `a`, all that matters is which side of it `x` is on.
    shrink = where(a > 1e200, 2.0**-400, 1.0)
    a, x = a * shrink, minimum(x * shrink, 1e4 * (a * shrink + 1))
    # Gamma(a) is the limit of b * Beta(a, b), to the last bit for this `b`.
    b = 1e25 * (a + 1)
    point = Point(a, b, x / b, 1 - x / b, log(x) - log(b), -x / b, a - x)
    return where(is_inner, share * integral(point.mirrored() if is_upper else point), edge)


@real_function
@in_float64
def gammainc(a: Tensor, x: Tensor, /) -> Tensor:
    """The regularized lower incomplete gamma function: the distribution function of Gamma(a)."""
    return _gamma_tail(a, x, is_upper=False)


@real_function
@in_float64
def gammaincc(a: Tensor, x: Tensor, /) -> Tensor:
    """1 - gammainc(a, x), accurate where that is tiny."""
    return _gamma_tail(a, x, is_upper=True)


@real_function
@in_float64
def stdtr(df: Tensor, t: Tensor, /) -> Tensor:
    """The distribution function of Student's t distribution with `df` degrees of freedom."""
    # Beyond these limits the distribution is its own limit, to the last bit.
    n, size = clamp(df, 1e-30, 1e30), minimum(abs(t), 1e150)
    total = n + size * size
    x, y = n / total, size * size / total
    gap = n / 2 * ((size - 1) * (size + 1) / total)
    point = Point(n / 2, full_like(n, 0.5), x, y, log(n) - 2 * log(abs(t)), log(y), gap)
    tail = integral(point, is_b_moderate=True) / 2
    return where(df > 0, where(t > 0, 1 - tail, tail), math.nan)
