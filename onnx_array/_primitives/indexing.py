"""Reading and replacing the part of a value that an index selects."""

from collections.abc import Sequence
from typing import TypeAlias

from .._base import dims, dtypes
from .._base.dims import Size
from .._graph import shapes
from .._graph.values import Value
from . import movement
from .emit import constant
from .sizes import require, size_value

#: One integer or slice for each axis, with None for each new axis.
BasicKey: TypeAlias = "tuple[Size | slice | None, ...]"


def is_whole(item: object) -> bool:
    """Whether `item` is the slice `:`."""
    return isinstance(item, slice) and item.start is item.stop is item.step is None


def _new_axes(key: BasicKey) -> list[int]:
    kept = [item for item in key if item is None or isinstance(item, slice)]
    return [axis for axis, item in enumerate(kept) if item is None]


def _select(x: Value, axis: int, item: "Size | slice") -> Value:
    if isinstance(item, slice):
        return movement.slice_axis(x, axis, item.start, item.stop, item.step or 1)
    if isinstance(item, int) and dims.same(x.shape[axis], 1):
        movement.check_index(item, 1)
        return movement.squeeze(x, [axis])
    return movement.gather(x, size_value(item), axis)


def select(x: Value, key: BasicKey) -> Value:
    """x[key]."""
    axis = 0
    for item in key:
        if item is not None:
            x = x if is_whole(item) else _select(x, axis, item)
            axis += isinstance(item, slice)
    return movement.unsqueeze(x, _new_axes(key))


def replace(x: Value, key: BasicKey, new: Value) -> Value:
    """`x` with `new`, which has the shape of x[key], in place of x[key]."""
    steps = []
    axis = 0
    for item in key:
        if item is not None:
            if not is_whole(item):
                steps.append((x, axis, item))
                x = _select(x, axis, item)
            axis += isinstance(item, slice)
    new = movement.squeeze(new, _new_axes(key))
    for outer, axis, item in reversed(steps):
        new = _splice(outer, axis, item, new)
    return new


def _splice(x: Value, axis: int, item: "Size | slice", new: Value) -> Value:
    size = x.shape[axis]
    if not isinstance(item, slice):
        message = f"index {item} is out of range for an axis of length {size}"
        new = movement.unsqueeze(new, [axis])
        for in_range in (dims.at_least(item, -size), dims.at_least(size - 1, item)):
            new = require(new, in_range, IndexError, message)
        start = shapes.clamped(item, 0, size)
    elif item.step is None:
        start = shapes.clamped(item.start, 0, size)
    else:
        positions = _select(movement.iota(size), 0, item)
        positions = movement.unsqueeze(positions, [i for i in range(x.ndim) if i != axis])
        return movement.scatter_elements(x, movement.expand(positions, new.shape), new, axis)
    before = movement.slice_axis(x, axis, None, start)
    after = movement.slice_axis(x, axis, start + new.shape[axis], None)
    return movement.with_shape(movement.concat([before, new, after], axis), x.shape)


def select_many(x: Value, indices: Sequence[Value], axes: Sequence[int], in_front: bool) -> Value:
    """NumPy's advanced indexing, by integers or masks that each start at one of `axes`.

    The indices' axes come first if `in_front`, and otherwise where the first of them stands.
    """
    positions: list[Value] = []
    picked: list[int] = []
    merged = 0
    for index, start in zip(indices, axes, strict=True):
        axis = start - merged
        if index.dtype == dtypes.bool:
            covered = x.shape[axis : axis + index.ndim]
            index = checked_mask(index, covered)
            x = movement.reshape(
                x, (*x.shape[:axis], dims.size_of(covered), *x.shape[axis + len(covered) :])
            )
            if len(indices) == 1 and not in_front:
                return movement.compress(x, movement.flatten(index), axis)
            index = movement.flat_nonzero(index)
            merged += len(covered) - 1
        positions.append(index)
        picked.append(axis)
    if len(picked) == 1 and not in_front:
        return movement.gather(x, positions[0], picked[0])
    try:
        rank = len(shapes.broadcast(*[index.shape for index in positions]))
    except ValueError as error:
        raise IndexError(f"the indices' {error}") from None
    x = movement.transpose(x, [*picked, *[axis for axis in range(x.ndim) if axis not in picked]])
    result = movement.gather_nd(x, positions)
    lead = 0 if in_front else picked[0]
    order = [*range(rank, rank + lead), *range(rank), *range(rank + lead, result.ndim)]
    return movement.transpose(result, order)


def checked_mask(mask: Value, covered: dims.Shape) -> Value:
    """`mask`, provided that each axis has the length of the one that it selects from, or 0."""
    message = f"a mask of shape {mask.shape} cannot select from axes of shape {covered}"
    if mask.ndim != len(covered):
        raise IndexError(message)
    for have, want in zip(mask.shape, covered, strict=True):
        mask = require(mask, dims.equal(have * (have - want), 0), IndexError, message)
    return mask


def whole_mask(mask: Value, covered: dims.Shape) -> Value:
    """`mask` in the shape `covered`. One that has an axis of length 0 is false everywhere."""
    mask = checked_mask(mask, covered)
    if dims.same_shape(mask.shape, covered):
        return mask
    missing = dims.maximum(dims.size_of(covered) - dims.size_of(mask.shape), 0)
    padding = movement.expand(constant(False), (missing,))
    return movement.reshape(movement.concat([movement.flatten(mask), padding], 0), covered)
