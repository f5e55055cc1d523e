"""Reductions, running sums and order statistics."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from ..._base import dims, dtypes
from ..._base.dtypes import DTypeLike
from ..._graph.shapes import Axes, axes_of, axis_of
from ..._ops import elementwise as ew
from ..._ops import searching, statistical, utility
from ..._ops.creation import full, ones_like, zeros
from ..._ops.indexing import take
from ..._ops.manipulation import broadcast_to, concat, expand_dims, moveaxis
from ..._ops.searching import where
from ..._ops.sorting import sort
from ..._primitives import movement, sizes
from ..._tensor.base import Tensor
from ..._tensor.convert import Operand, as_tensor, result_dtype
from ..._tensor.registry import apply, operation
from .table import SPELLINGS, alike, spells

alike(np, searching, "argmax argmin count_nonzero")
alike(np, statistical, "cumulative_prod cumulative_sum max min prod sum")
alike(np, utility, "all any diff")
SPELLINGS.update({np.amax: statistical.max, np.amin: statistical.min})


def _cast(a: Tensor, dtype: DTypeLike | None) -> Tensor:
    return a if dtype is None else a.astype(dtype, copy=False)


@spells(np.mean)
def _mean(
    a: Tensor, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    return _cast(_cast(a, dtype).mean(axis, keepdims=keepdims), dtype)


def _spread(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def spread(
        a: Tensor,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        correction: float = 0,
    ) -> Tensor:
        if ddof and correction:
            raise ValueError("ddof and correction mean the same; give one of them")
        return function(_cast(a, dtype), axis=axis, correction=ddof + correction, keepdims=keepdims)

    return spread


SPELLINGS.update({np.std: _spread(statistical.std), np.var: _spread(statistical.var)})


@spells(np.ptp)
def _ptp(a: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)


@spells(np.average)
def _average(
    a: Tensor, axis: Axes = None, weights: Tensor | None = None, keepdims: bool = False
) -> Tensor:
    if weights is None:
        return a.mean(axis, keepdims=keepdims)
    if weights.ndim != a.ndim:
        if weights.ndim != 1 or not isinstance(axis, int):
            raise TypeError(f"weights of shape {weights.shape} need one axis of {a.shape}")
        weights = weights[(..., *[None] * (a.ndim - 1 - axis_of(axis, a.ndim)))]
    dtype = dtypes.promote(a.dtype, weights.dtype, float)
    weights = broadcast_to(_cast(weights, dtype), a.shape)
    return _per_weight(*[terms.sum(axis, keepdims=keepdims) for terms in (a * weights, weights)])


@operation
def _per_weight(total: Tensor, weight: Tensor) -> Tensor:
    return apply(sizes.check, total / weight, weight.all(), ZeroDivisionError, "weights sum to 0")


@spells(np.cumsum)
def _cumsum(a: Tensor, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    return a.cumsum(axis, dtype)


@spells(np.cumprod)
def _cumprod(a: Tensor, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    return a.cumprod(axis, dtype)


@operation
def _bincount(x: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    dtypes.require_kind(x.dtype, "biu")
    if x.ndim != 1 or (weights is not None and weights.shape != x.shape):
        raise ValueError(f"takes a vector, and weights of its shape; it has shape {x.shape}")
    x = _cast(x, dtypes.int64)
    x = apply(sizes.check, x, (x >= 0).all(), ValueError, "cannot count negative numbers")
    terms = ones_like(x) if weights is None else _cast(weights, dtypes.float64)
    length = sizes.as_size(concat([x + 1, full((1,), minlength)]).max()._read())
    return apply(movement.scatter_elements, zeros(length, dtype=terms.dtype), x, terms, 0, "add")


SPELLINGS[np.bincount] = _bincount


def _nan_as(a: Tensor, value: Operand) -> Tensor:
    return where(ew.isnan(a), value, a) if dtypes.kind(a.dtype) in "fc" else a


@spells(np.nansum)
def _nansum(
    a: Tensor, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    return _nan_as(a, 0).sum(axis, dtype=dtype, keepdims=keepdims)


def _mean_of_numbers(terms: Tensor, a: Tensor, axis: Axes, ddof: float, keepdims: bool) -> Tensor:
    """The sum of `terms` where `a` is not NaN, over the count of those places less `ddof`."""
    is_number = ~ew.isnan(a)
    total = where(is_number, terms, 0.0).sum(axis, keepdims=keepdims)
    count = is_number.sum(axis, keepdims=keepdims) - ddof
    return _cast(total / where(count > 0, count, math.nan), total.dtype)


@spells(np.nanmean)
def _nanmean(a: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return _mean_of_numbers(a, a, axis, 0, keepdims)


@spells(np.nanvar)
def _nanvar(a: Tensor, axis: Axes = None, ddof: float = 0, keepdims: bool = False) -> Tensor:
    squares = ew.square(abs(a - _nanmean(a, axis, keepdims=True)))
    return _mean_of_numbers(squares, a, axis, ddof, keepdims)


@spells(np.nanstd)
def _nanstd(a: Tensor, axis: Axes = None, ddof: float = 0, keepdims: bool = False) -> Tensor:
    return ew.sqrt(_nanvar(a, axis, ddof, keepdims))


def _nan_extreme(function: Callable[..., Tensor], loser: float) -> Callable[..., Tensor]:
    def extreme(a: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
        result = function(_nan_as(a, loser), axis=axis, keepdims=keepdims)
        if dtypes.kind(a.dtype) != "f":
            return result
        return where(ew.isnan(a).all(axis, keepdims=keepdims), math.nan, result)

    return extreme


SPELLINGS[np.nanmax] = _nan_extreme(statistical.max, -math.inf)
SPELLINGS[np.nanmin] = _nan_extreme(statistical.min, math.inf)


@operation
def _neighbours(a: Tensor, q: Tensor, axis: Axes, keepdims: bool) -> tuple[Tensor, Tensor, Tensor]:
    """The elements on either side of each quantile, and how far between them it lies."""
    q = apply(sizes.check, q, ((q >= 0) & (q <= 1)).all(), ValueError, "q is out of range")
    axes = axes_of(axis, a.ndim)
    a = moveaxis(_cast(a, dtypes.promote(a.dtype, float)), axes, range(len(axes)))
    count, rest = math.prod(a.shape[: len(axes)]), a.shape[len(axes) :]
    ordered = sort(a.reshape((count, *rest)), axis=0)
    # NaN sorts last, and spoils every quantile. It also stands in when there are no elements.
    ordered = concat([ordered, full((1, *rest), math.nan, dtype=a.dtype)])
    last = dims.maximum(count - 1, 0)
    is_spoiled = ew.isnan(ordered[last])
    if keepdims:
        ordered = expand_dims(ordered, tuple(each + 1 for each in axes))
        is_spoiled = expand_dims(is_spoiled, axes)
    position = _cast(q, dtypes.float64) * full((), last)
    below, above = (
        take(ordered, _cast(rounded(position), dtypes.int64), axis=0)
        for rounded in (ew.floor, ew.ceil)
    )
    share = (position - ew.floor(position))[(..., *[None] * is_spoiled.ndim)]
    return where(is_spoiled, math.nan, below), above, share


@spells(np.median)
def _median(a: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    below, above, _ = _neighbours(a, as_tensor(0.5), axis, keepdims)
    return where(below == above, below, (below + above) / 2)


@spells(np.quantile)
def _quantile(a: Tensor, q: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    below, above, share = _neighbours(a, as_tensor(q), axis, keepdims)
    share = _cast(share, result_dtype(below, q))
    step = above - below
    return where(share < 0.5, below + step * share, above - step * (1 - share))


@spells(np.percentile)
def _percentile(a: Tensor, q: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return _quantile(a, cast(Tensor, q) / 100, axis, keepdims)
