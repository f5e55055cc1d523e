"""Sorting functions."""

from .._base import dtypes
from .._graph.shapes import axis_of
from .._primitives import movement, reductions
from .._primitives.emit import parts
from .._tensor.base import Tensor
from .._tensor.lazy import lazy
from .._tensor.registry import apply, operation

__all__ = ["argsort", "sort"]


@operation
def argsort(
    x: Tensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> Tensor:
    """The indices that sort `x`, always stably. NaN is largest; complex values go by real part."""
    dtypes.require_kind(x.dtype, "biufc")
    axis = axis_of(axis, x.ndim)
    minor, *major = reversed(parts(x._read()))
    order = reductions.top_k(minor, x.shape[axis], axis, descending)[1]
    for keys in major:
        keys = movement.gather_elements(keys, order, axis)
        again = reductions.top_k(keys, x.shape[axis], axis, descending)[1]
        order = movement.gather_elements(order, again, axis)
    return lazy(order)


@operation
def sort(x: Tensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Tensor:
    """`x` sorted along an axis, in the order of `argsort`."""
    axis = axis_of(axis, x.ndim)
    if dtypes.kind(x.dtype) in "biuf":
        return lazy(reductions.top_k(x._read(), x.shape[axis], axis, descending)[0])
    return apply(movement.gather_elements, x, argsort(x, axis=axis, descending=descending), axis)
