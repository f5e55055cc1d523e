"""Manipulation functions. Those that move no data return views."""

from collections.abc import Sequence

import numpy as np

from .._base import dims, dtypes
from .._base.dims import Shape, Size
from .._graph import shapes
from .._graph.shapes import Axes, axes_of, axis_of
from .._graph.values import Value
from .._primitives import movement, reductions, sizes
from .._primitives.elementwise import compare
from .._primitives.emit import ints
from .._tensor.base import Tensor
from .._tensor.convert import result_dtype, value_in
from .._tensor.eager import EagerTensor
from .._tensor.lazy import lazy
from .._tensor.registry import composite, operation
from .._tensor.views import Broadcast, Index, Permute, Reshape

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "concat",
    "expand_dims",
    "flip",
    "moveaxis",
    "permute_dims",
    "repeat",
    "reshape",
    "roll",
    "squeeze",
    "stack",
    "tile",
    "unstack",
]


def broadcast_shapes(*shapes_: Sequence[Size]) -> Shape:
    """The shape that all the given shapes broadcast to."""
    return shapes.broadcast(*map(shapes.shape_of, shapes_))


@composite
def broadcast_to(x: Tensor, /, shape: Size | Sequence[Size]) -> Tensor:
    """A read-only view of `x` stretched to `shape`."""
    target = shapes.shape_of(shape)
    shapes.check_stretch(x.shape, target)
    return x._view(Broadcast(target))


@composite
def broadcast_arrays(*arrays: Tensor) -> tuple[Tensor, ...]:
    """The tensors in one shape. Those that had to stretch are read-only views."""
    shape = shapes.broadcast(*[x.shape for x in arrays])
    return tuple(
        x if dims.same_shape(x.shape, shape) else x._view(Broadcast(shape)) for x in arrays
    )


@composite
def reshape(x: Tensor, /, shape: Size | Sequence[Size], *, copy: bool | None = None) -> Tensor:
    """`x` in another shape, of which one size may be -1. A view where NumPy's is."""
    result = x._view(Reshape(shapes.reshaped(x.shape, shape)))
    if (
        copy is False
        and isinstance(x, EagerTensor)
        and x.size
        and not np.may_share_memory(x._array, result._numpy())
    ):
        raise ValueError(f"this strided tensor cannot take shape {result.shape} without a copy")
    return result.copy() if copy else result


@composite
def expand_dims(x: Tensor, /, axis: int | Sequence[int] = 0) -> Tensor:
    """A view of `x` with axes of length 1 at these positions of the result."""
    ndim = x.ndim + (len(axis) if isinstance(axis, Sequence) else 1)
    added, old = axes_of(axis, ndim), iter(x.shape)
    return x._view(Reshape(shapes.shape_of([1 if i in added else next(old) for i in range(ndim)])))


@composite
def squeeze(x: Tensor, /, axis: int | Sequence[int]) -> Tensor:
    """A view of `x` without these axes, which have length 1."""
    axes = axes_of(axis, x.ndim)
    if any(shapes.differ(x.shape[i], 1) for i in axes):
        raise ValueError(f"axis {axis} of shape {x.shape} does not have length 1")
    return x._view(Reshape(shapes.reduced(x.shape, axes, keepdims=False)))


@composite
def permute_dims(x: Tensor, /, axes: Sequence[int]) -> Tensor:
    """A view of `x` with its axes in this order."""
    order = axes_of(axes, x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"axes {axes} do not name each axis of shape {x.shape}")
    return x._view(Permute(order))


@composite
def moveaxis(x: Tensor, source: int | Sequence[int], destination: int | Sequence[int], /) -> Tensor:
    """A view of `x` with axes moved, and the others in their order."""
    old, new = axes_of(source, x.ndim), axes_of(destination, x.ndim)
    if len(old) != len(new):
        raise ValueError(f"cannot move axes {source} to {destination}: their numbers differ")
    moved = dict(zip(new, old, strict=True))
    others = (axis for axis in range(x.ndim) if axis not in old)
    return x._view(
        Permute(tuple([moved[i] if i in moved else next(others) for i in range(x.ndim)]))
    )


@composite
def flip(x: Tensor, /, *, axis: Axes = None) -> Tensor:
    """A view of `x` reversed along some axes, or along all."""
    axes = axes_of(axis, x.ndim)
    return x._view(
        Index(tuple([slice(None, None, -1 if i in axes else None) for i in range(x.ndim)]))
    )


@composite
def unstack(x: Tensor, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    """A view of each slice of `x` along an axis of fixed length."""
    rows = moveaxis(x, axis, 0)
    return tuple(rows[i, ...] for i in range(len(rows)))


def _promoted(arrays: Sequence[Tensor]) -> list[Value]:
    if not arrays:
        raise ValueError("needs at least one tensor")
    dtype = result_dtype(*arrays)
    return [value_in(x, dtype) for x in arrays]


@operation
def concat(arrays: Sequence[Tensor], /, *, axis: int | None = 0) -> Tensor:
    """The tensors joined along an axis; with None, flattened and then joined."""
    pieces = _promoted(arrays)
    if axis is None:
        return lazy(movement.concat(list(map(movement.flatten, pieces)), 0))
    return lazy(movement.concat(pieces, axis_of(axis, pieces[0].ndim)))


@operation
def stack(arrays: Sequence[Tensor], /, *, axis: int = 0) -> Tensor:
    """Tensors of one shape joined along a new axis."""
    first, *others = _promoted(arrays)
    axis = axis_of(axis, first.ndim + 1)
    pieces = [first]
    for x in others:
        message = f"shapes {first.shape} and {x.shape} must be equal"
        pieces.append(movement.checked_shape(x, first.shape, ValueError, message))
    return lazy(movement.concat([movement.unsqueeze(x, [axis]) for x in pieces], axis))


@operation
def roll(x: Tensor, /, shift: Size | Sequence[Size], *, axis: Axes = None) -> Tensor:
    """`x` with its elements shifted along axes, or along its flattened form, wrapping around."""
    if axis is None:
        return reshape(roll(reshape(x, -1), shift, axis=0), x.shape)
    shifts, axes = shapes.sizes_of(shift), tuple(axis) if isinstance(axis, Sequence) else (axis,)
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"shifts {shift} and axes {axis} differ in number")
    value = x._read()
    for by, each in zip(
        shifts * len(axes), axes * len(shifts) if len(axes) == 1 else axes, strict=False
    ):
        along = axis_of(each, x.ndim)
        cut = -by % dims.maximum(x.shape[along], 1)
        halves = [
            movement.slice_axis(value, along, *bounds) for bounds in ((cut, None), (None, cut))
        ]
        value = movement.with_shape(movement.concat(halves, along), x.shape)
    return lazy(value)


def _counted(x: Value, count: Size) -> Value:
    return sizes.require(x, dims.at_least(count, 0), ValueError, f"cannot repeat {count} times")


@operation
def tile(x: Tensor, repetitions: Size | Sequence[Size], /) -> Tensor:
    """`x` repeated whole, so many times along each of the last axes."""
    counts = shapes.sizes_of(repetitions)
    value = movement.unsqueeze(x._read(), range(len(counts) - x.ndim))
    for count in counts:
        value = _counted(value, count)
    return lazy(movement.tile(value, (1,) * (value.ndim - len(counts)) + counts))


@operation
def repeat(x: Tensor, repeats: Size | Tensor, /, *, axis: int | None = None) -> Tensor:
    """Each element repeated in place: all equally often, or each as often as its own count."""
    value = movement.flatten(x._read()) if axis is None else x._read()
    axis = axis_of(axis or 0, value.ndim)
    length = value.shape[axis]
    if isinstance(repeats, Tensor):
        dtypes.require_kind(repeats.dtype, "iu")
        counts = movement.expand(value_in(repeats, dtypes.int64), (length,))
        return lazy(movement.gather(value, _repeated_positions(counts), axis))
    column = movement.unsqueeze(_counted(value, repeats), [axis + 1])
    copies = movement.expand(column, shapes.replaced(value.shape, axis, length, repeats))
    return lazy(movement.reshape(copies, shapes.replaced(value.shape, axis, length * repeats)))


def _repeated_positions(counts: Value) -> Value:
    """Each position of the vector `counts`, as often as it says."""
    is_valid = ~lazy(reductions.reduce_any(compare("Less", counts, ints(0)), [0], False))
    counts = sizes.check(counts, is_valid._read(), ValueError, "a count of repeats is negative")
    total = dims.maximum(sizes.as_size(reductions.reduce_sum(counts, [0], False)), 0)
    ends = reductions.cumulate(counts, "CumSum", 0)
    steps = movement.scatter_elements(
        movement.expand(ints(0), (total + 1,)), ends, movement.expand(ints(1), ends.shape), 0, "add"
    )
    return reductions.cumulate(movement.slice_axis(steps, 0, 0, total), "CumSum", 0)
