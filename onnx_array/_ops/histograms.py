"""Integers that lie close together, which a table sorts and finds faster than comparing does."""

from collections.abc import Callable

from .._base import dims, dtypes
from .._base.dims import Size
from .._primitives import movement, reductions, sizes
from .._tensor.base import Tensor
from .._tensor.registry import apply
from .control import cond
from .creation import full, ones, zeros
from .data_types import astype
from .manipulation import concat


def if_dense(
    x: Tensor, limit: Size, dense: Callable[[Tensor, Size], Tensor], otherwise: Callable[[], Tensor]
) -> Tensor:
    """`dense(lowest, slots)` if the vector `x` holds integers that span at most `limit` slots.

    The choice is made when the model runs.
    """
    if dtypes.kind(x.dtype) not in "biu":
        return otherwise()
    filled = concat([x, zeros(1 - dims.minimum(x.shape[0], 1), dtype=x.dtype)])
    lowest, highest = (
        apply(reductions.reduce_extreme, op, filled, [0], False)
        for op in ("ReduceMin", "ReduceMax")
    )
    last = slot_of(highest, lowest, limit)
    slots = dims.maximum(sizes.as_size(last._read()), 0) + 1
    fits = (full((), x.size) > 0) & (last < limit)
    result: Tensor = cond(fits, lambda: dense(lowest, slots), otherwise)
    return result


def slot_of(x: Tensor, lowest: Tensor, slots: Size) -> Tensor:
    """How far above `lowest` each integer is, or `slots` if it lies outside the table."""
    # What lies below wraps around to the top.
    offsets = astype(x, dtypes.uint64) - astype(lowest, dtypes.uint64)
    return astype(offsets.clip(max=full((), slots, dtype=dtypes.uint64)), dtypes.int64)


def histogram(x: Tensor, lowest: Tensor, slots: Size) -> Tensor:
    """How many of the vector `x` fall in each slot, and in the one after them."""
    empty, each = zeros(slots + 1, dtype=dtypes.int64), ones(x.shape, dtype=dtypes.int64)
    return apply(movement.scatter_elements, empty, slot_of(x, lowest, slots), each, 0, "add")
