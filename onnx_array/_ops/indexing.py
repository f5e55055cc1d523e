"""Indexing functions."""

from .._base import dtypes
from .._graph import shapes
from .._graph.shapes import axis_of
from .._primitives import movement
from .._tensor.base import Tensor
from .._tensor.registry import apply, operation
from .manipulation import broadcast_to, reshape

__all__ = ["take", "take_along_axis"]


@operation
def take(x: Tensor, indices: Tensor, /, *, axis: int | None = None) -> Tensor:
    """The slices of `x` at `indices` along an axis, or the elements of its flattened form."""
    dtypes.require_kind(indices.dtype, "iu")
    if axis is None:
        x, axis = reshape(x, -1), 0
    return apply(movement.gather, x, indices, axis_of(axis, x.ndim))


@operation
def take_along_axis(x: Tensor, indices: Tensor, /, *, axis: int = -1) -> Tensor:
    """One element along `axis` for each index. The other axes broadcast."""
    dtypes.require_kind(indices.dtype, "iu")
    if x.ndim != indices.ndim:
        raise ValueError(f"shapes {x.shape} and {indices.shape} must have as many axes")
    axis = axis_of(axis, x.ndim)
    others = shapes.broadcast(*[shapes.replaced(each.shape, axis, 1) for each in (x, indices)])
    x, indices = (
        broadcast_to(each, shapes.replaced(others, axis, each.shape[axis])) for each in (x, indices)
    )
    return apply(movement.gather_elements, x, indices, axis)
