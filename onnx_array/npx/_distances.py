"""Distances between two sets of points.

Every metric subtracts coordinates first, and so stays accurate for close points that lie far from
the origin, where |a|^2 + |b|^2 - 2ab cancels.
"""

import math
from collections.abc import Callable

from .._base import dims, dtypes
from .._base.dims import Size
from .._ops.control import scan
from .._ops.creation import arange
from .._ops.data_types import astype
from .._ops.elementwise import maximum, sqrt, square
from .._ops.manipulation import reshape
from .._ops.searching import where
from .._ops.statistical import mean, sum
from .._primitives import movement, reductions
from .._tensor.base import Tensor
from .._tensor.registry import apply, operation

#: From points in the shapes (n, d, 1) and (d, m), their (n, m) distances.
Metric = Callable[[Tensor, Tensor], Tensor]

#: The differences are taken about this many at a time, which stay in the cache.
_BLOCK = 2**15


def _sqeuclidean(a: Tensor, b: Tensor) -> Tensor:
    return sum(square(a - b), axis=1)


def _chebyshev(a: Tensor, b: Tensor) -> Tensor:
    return maximum(apply(reductions.reduce_extreme, "ReduceMax", abs(a - b), [1], False), 0)


def _canberra(a: Tensor, b: Tensor) -> Tensor:
    size = abs(a) + abs(b)
    return sum(abs(a - b) / where(size == 0, 1, size), axis=1)


def _between_directions(a: Tensor, b: Tensor) -> Tensor:
    """1 - cos for unit vectors, without the cancellation."""
    return (_sqeuclidean(a, b) / 2).clip(max=2)


_METRICS: dict[str, Metric] = {
    "braycurtis": lambda a, b: sum(abs(a - b), axis=1) / sum(abs(a + b), axis=1),
    "canberra": _canberra,
    "chebyshev": _chebyshev,
    "cityblock": lambda a, b: sum(abs(a - b), axis=1),
    "correlation": _between_directions,
    "cosine": _between_directions,
    "euclidean": lambda a, b: sqrt(_sqeuclidean(a, b)),
    "hamming": lambda a, b: mean(a != b, axis=1),
    "sqeuclidean": _sqeuclidean,
}


def _metric(name: str, p: float | None) -> Metric:
    if name == "minkowski":
        order = 2 if p is None else p
        if not order > 0:
            raise ValueError(f"p must be positive, not {p}")
        if same := {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}.get(order):
            return _METRICS[same]
        return lambda a, b: sum(abs(a - b) ** order, axis=1) ** (1 / order)
    if name not in _METRICS:
        raise ValueError(f"the metric is one of {sorted([*_METRICS, 'minkowski'])}, not {name!r}")
    if p is not None:
        raise TypeError(f"only the minkowski metric takes p, and this one is {name}")
    return _METRICS[name]


def _points(x: Tensor, metric: str) -> Tensor:
    """The rows of `x` as `metric` compares them."""
    dtypes.require_kind(x.dtype, "biuf")
    x = astype(x, dtypes.float64)
    if metric == "correlation":
        x = x - mean(x, axis=1, keepdims=True)
    if metric in ("correlation", "cosine"):
        x = x / sqrt(sum(square(x), axis=1, keepdims=True))
    return x


@operation
def cdist(xa: Tensor, xb: Tensor, metric: str = "euclidean", *, p: float | None = None) -> Tensor:
    """`scipy.spatial.distance.cdist`: the float64 distance from each row of `xa` to each of `xb`.

    The metrics are braycurtis, canberra, chebyshev, cityblock, correlation, cosine, euclidean,
    hamming, minkowski (of order `p`, by default 2) and sqeuclidean.
    """
    distances = _metric(metric, p)
    message = f"takes two matrices with as many columns, not shapes {xa.shape} and {xb.shape}"
    if xa.ndim != 2 or xb.ndim != 2:
        raise ValueError(message)
    d = xa.shape[1]
    xb = apply(movement.checked_shape, xb, (xb.shape[0], d), ValueError, message)
    a, b = _points(xa, metric), _points(xb, metric)

    # A block of `a` lies along the last axis, where kernels are quick: it is usually the longer.
    def from_some(points: Tensor) -> Tensor:
        columns = points.T.copy()
        return _in_blocks(lambda rows: distances(rows[:, :, None], columns), b, points.size).T

    return _in_blocks(from_some, a, d)


def _in_blocks(function: Callable[[Tensor], Tensor], x: Tensor, cost: Size) -> Tensor:
    """`function(x)`, a few rows at a time, for one that takes `cost` elements for each row."""
    n, most_rows = x.shape[0], dims.maximum(_BLOCK // dims.maximum(cost, 1), 1)
    if dims.is_static((n, most_rows)) and n <= most_rows:
        return function(x)
    # The blocks have one size, so the last may repeat the last row.
    count = (n + most_rows - 1) // most_rows
    rows = dims.maximum(n - 1, 0) // dims.maximum(count, 1) + 1
    blocks = reshape(arange(count * rows).clip(max=n - 1), (count, rows))
    stacked: Tensor = scan(lambda _, block: (None, function(x[block])), None, blocks)[1]
    joined = reshape(stacked, (count * rows, stacked.shape[2]))
    return apply(movement.with_shape, joined[:n], (n, stacked.shape[2]))
