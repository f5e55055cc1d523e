"""Utility functions."""

import operator

from .._base import dims, dtypes
from .._graph import shapes
from .._graph.shapes import Axes, axes_of, axis_of
from .._primitives import movement, reductions
from .._tensor.base import Tensor
from .._tensor.registry import apply, operation
from .data_types import astype
from .manipulation import broadcast_to, concat

__all__ = ["all", "any", "diff"]


@operation
def any(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Whether some element is not zero."""
    return apply(reductions.reduce_any, astype(x, dtypes.bool), axes_of(axis, x.ndim), keepdims)


@operation
def all(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Whether no element is zero."""
    return ~any(~astype(x, dtypes.bool), axis=axis, keepdims=keepdims)


@operation
def diff(
    x: Tensor,
    /,
    n: int = 1,
    axis: int = -1,
    *,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """The `n`th differences of neighbours along an axis, after joining `prepend` and `append`."""
    if operator.index(n) < 0:
        raise ValueError(f"the order {n} is negative")
    axis = axis_of(axis, x.ndim)
    edge = shapes.replaced(x.shape, axis, 1)
    pieces = [each for each in (prepend, x, append) if each is not None]
    x = concat([each if each.ndim else broadcast_to(each, edge) for each in pieces], axis=axis)
    if n and dims.at_least(n, x.shape[axis]).settle():
        return apply(movement.slice_axis, x, axis, 0, 0)
    for _ in range(n):
        later, earlier = (
            apply(movement.slice_axis, x, axis, *ends) for ends in ((1, None), (None, -1))
        )
        x = later != earlier if x.dtype == dtypes.bool else later - earlier
    return x
