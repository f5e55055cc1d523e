"""The regularized incomplete beta integral, for positive finite parameters in float64.

The continued fraction and its prefactor follow DiDonato and Morris, "Significant digit computation
of the incomplete beta function ratios" (1992): written in the distance from the mean, they lose no
digits when a parameter is large.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from .._base import dtypes
from .._ops.control import cond, while_loop
from .._ops.creation import asarray, zeros
from .._ops.elementwise import exp, expm1, log, log1p, minimum, sign, sqrt
from .._ops.manipulation import broadcast_arrays
from .._ops.searching import where
from .._primitives.reductions import anywhere
from .._tensor.base import Tensor
from .._tensor.registry import apply
from ._coefficients import ATANH, GAUSS_LEGENDRE
from ._common import rational
from ._gamma import digamma, stirling_error
from ._normal import ndtr

_NEGLIGIBLE = 1e-17
#: Near the mean the fraction takes about min(a, b) ** (1/3) terms, so from here on it is left out.
_ALMOST_NORMAL = 1e8
#: With a smaller `a`, the integral is too close to 1 to give its complement by subtraction.
_THIN = 0.25
#: Limits that keep a product or quotient of normal numbers normal.
_TINY, _HUGE = 1e-290, 1e290


class Point(NamedTuple):
    """The parameters `a` and `b` and a limit `x`, with each difference formed before rounding."""

    a: Tensor
    b: Tensor
    x: Tensor
    #: 1 - x.
    y: Tensor
    #: The logarithms, which are read only where `x` or `y` is small.
    log_x: Tensor
    log_y: Tensor
    #: a - (a + b) * x.
    gap: Tensor

    def mirrored(self) -> "Point":
        """The point whose integral is 1 less this one's."""
        return Point(self.b, self.a, self.y, self.x, self.log_y, self.log_x, -self.gap)


def _deviance(point: Point) -> Tensor:
    """a * log(a / p) - gap for p = (a + b) * x. The terms cancel when p is near `a`."""
    a, b, x, _, log_x, _, gap = point
    w = gap / (a + (a + b) * x)
    near = w * (gap + 2 * a * w * w * rational(ATANH, w * w))
    scale = minimum(1 + b / a, _HUGE)
    log_ratio = log(where(x > _TINY, x * scale, scale)) + where(x > _TINY, 0.0, log_x)
    return where(abs(w) < 0.5, near, -a * log_ratio - gap)


def _prefactor(a: Tensor, b: Tensor, deviance: Tensor) -> Tensor:
    """x ** a * y ** b / beta(a, b)."""
    scale = sqrt(a / math.tau) / sqrt(a + b) * sqrt(b)
    return (
        scale * exp(stirling_error(a + b) - stirling_error(a) - stirling_error(b)) * exp(-deviance)
    )


def _saddle_point(point: Point, deviance: Tensor) -> Tensor:
    """The integral near the mean, for large parameters (Lugannani and Rice, to second order)."""
    a, b, *_, gap = point
    variance, skew = a * (b / (a + b)), (b - a) / (a + b)
    correction = (skew / 3 + gap / variance * (3 + skew * skew) / 48) / sqrt(math.tau * variance)
    return ndtr(-sign(gap) * sqrt(2 * deviance)) + exp(-deviance) * correction


def _series(step: Callable[..., tuple[Tensor, ...]], first: Tensor, *state: Tensor) -> Tensor:
    """`first` plus the terms from `term, *state = step(m, term, *state)`, for m = 1, 2, ..."""

    def is_open(carry: tuple[Tensor, ...]) -> Tensor:
        return apply(anywhere, abs(carry[2]) > _NEGLIGIBLE * abs(carry[1]))

    def add_term(carry: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        count, total, *rest = carry
        term, *rest = step(count + 1, *rest)
        return count + 1, total + term, term, *rest

    start: tuple[Tensor, ...] = (zeros((), dtype=dtypes.float64), first, first, *state)
    return while_loop(is_open, add_term, start)[1]


def _fraction(point: Point, is_skipped: Tensor) -> Tensor:
    """The integral over its prefactor, summed by Steed's method. `point` is a `_near_side`."""
    a, b, x, *_, gap = point
    p = (a + b) * x

    def step(m: Tensor, term: Tensor, ratio: Tensor) -> tuple[Tensor, Tensor]:
        inverse = 1 / (a + (2 * m - 1))
        shared = m * (b - m) * x * inverse
        numerator = shared * ((a + (m - 1)) * inverse) * (p + (m - 1) * x)
        denominator = m + shared + (a + m) / (a + (2 * m + 1)) * (gap + 1 + m * (2 - x))
        tail = numerator * ratio
        ratio = 1 / (denominator + tail)
        return -tail * ratio * term, ratio

    first = (a + 1) / (a * (gap + 1))
    return _series(step, where(is_skipped, 0.0, first), first)


def _thin_complement(point: Point, is_thin: Tensor) -> Tensor:
    """1 less the integral, from its logarithm, each of whose terms is in proportion to `a`."""
    a, b, x = point.a, point.b, where(is_thin, point.x, 0.0)

    def step(m: Tensor, _: Tensor, power: Tensor) -> tuple[Tensor, Tensor]:
        power = power * ((m + 1 - b) * x) / (m + 1)
        return power / (a + m + 1), power

    first = (1 - b) * x
    series = _series(step, first / (a + 1), first)
    # A difference of gammaln would cancel, so digamma is integrated over the short interval.
    nodes, weights = map(asarray, GAUSS_LEGENDRE)
    steps = 1 + a[..., None] * nodes
    slope = (digamma(b[..., None] + steps) - digamma(steps)) @ weights
    return -expm1(a * (point.log_x + slope) - log1p(a / b) + log1p(a * series))


def _near_side(point: Point) -> tuple[Tensor, Point]:
    """Whether to mirror `point`, and the outcome: the side where the fraction converges quickly."""
    point = Point(*broadcast_arrays(*point))
    # With a factor of 1 it would be quickest, but could start by dividing by 0.
    is_mirrored = point.gap < 0.75 * (point.x - point.y)
    pairs = zip(point.mirrored(), point, strict=True)
    return is_mirrored, Point(*[where(is_mirrored, *pair) for pair in pairs])


def _patched(result: Tensor, mask: Tensor, compute: Callable[[], Tensor]) -> Tensor:
    """`result`, with `compute()` where `mask` holds. That runs only if it is needed."""
    patched: Tensor = cond(
        apply(anywhere, mask), lambda: where(mask, compute(), result), lambda: result
    )
    return patched


def integral(point: Point, *, is_b_moderate: bool = False) -> Tensor:
    """The integral up to `point`. The graph is smaller if `b` is known to be near 1."""
    is_mirrored, near = _near_side(point)
    deviance = _deviance(near) + _deviance(near.mirrored())
    is_central = (minimum(near.a, near.b) > _ALMOST_NORMAL) & (deviance < 0.5)
    tail = minimum(_prefactor(near.a, near.b, deviance) * _fraction(near, is_central), 1.0)
    result = where(is_mirrored, 1 - tail, tail)
    if is_b_moderate:
        return result
    is_thin = is_mirrored & (near.a < _THIN)
    result = _patched(result, is_thin, lambda: _thin_complement(near, is_thin))
    return _patched(result, is_central, lambda: _saddle_point(point, deviance))
