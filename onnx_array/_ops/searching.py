"""Searching functions."""

from collections.abc import Sequence
from typing import overload

from .._base import dims, dtypes
from .._graph.shapes import Axes, axes_of, axis_of
from .._graph.values import Value
from .._primitives import control, elementwise, movement, reductions, sizes, strings
from .._primitives.emit import ints
from .._tensor.base import Tensor
from .._tensor.convert import Operand, result_dtype, value_in
from .._tensor.lazy import lazy
from .._tensor.registry import apply, operation
from .data_types import astype
from .manipulation import reshape

__all__ = ["argmax", "argmin", "count_nonzero", "nonzero", "searchsorted", "where"]


def ordered_and_filled(x: Tensor, axes: Sequence[int]) -> Value:
    """`x`, provided that it has a largest element along `axes`."""
    dtypes.require_kind(x.dtype, "biuf")
    value = x._read()
    for axis in axes:
        message = (
            f"axis {axis} of shape {x.shape} is empty, so it has no largest or smallest element"
        )
        value = sizes.require(value, dims.at_least(x.shape[axis], 1), ValueError, message)
    return value


def _position(op: str, x: Tensor, axis: int | None, keepdims: bool) -> Tensor:
    if axis is None:
        found = _position(op, reshape(x, -1), 0, keepdims=False)
        return reshape(found, (1,) * x.ndim) if keepdims else found
    axis = axis_of(axis, x.ndim)
    return lazy(reductions.arg_extreme(op, ordered_and_filled(x, [axis]), axis, keepdims))


@operation
def argmax(x: Tensor, /, *, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The index of the first largest element, or of the first NaN."""
    return _position("ArgMax", x, axis, keepdims)


@operation
def argmin(x: Tensor, /, *, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The index of the first smallest element, or of the first NaN."""
    return _position("ArgMin", x, axis, keepdims)


@operation
def count_nonzero(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The number of elements that are not zero."""
    # Floats sum faster than integers, and count exactly up to their precision.
    exact = dtypes.float32 if sizes.surely(dims.at_least(2**24, x.size)) else dtypes.float64
    ones = astype(astype(x, dtypes.bool), exact)
    count = apply(reductions.reduce, "ReduceSum", ones, axes_of(axis, x.ndim), keepdims)
    return astype(count, dtypes.int64)


@operation
def nonzero(x: Tensor, /) -> tuple[Tensor, ...]:
    """The indices of the elements that are not zero, one tensor for each axis."""
    if not x.ndim:
        raise ValueError("a 0-d tensor has no indices; reshape it to (1,)")
    return tuple(apply(movement.nonzero, astype(x, dtypes.bool)))


@overload
def where(condition: Tensor, /) -> tuple[Tensor, ...]: ...
@overload
def where(condition: Tensor, x1: Operand, x2: Operand, /) -> Tensor: ...
@operation
def where(
    condition: Tensor, x1: Operand | None = None, x2: Operand | None = None, /
) -> Tensor | tuple[Tensor, ...]:
    """`x1` where `condition` holds, and `x2` elsewhere. Without them `nonzero`, as in NumPy."""
    if x1 is None and x2 is None:
        return nonzero(condition)
    if x1 is None or x2 is None:
        raise TypeError("takes both x1 and x2, and neither can be None")
    dtype = result_dtype(x1, x2)
    mask = value_in(condition, dtypes.bool)
    return lazy(elementwise.where(mask, value_in(x1, dtype), value_in(x2, dtype)))


@operation
def searchsorted(
    x1: Tensor, x2: Operand, /, *, side: str = "left", sorter: Tensor | None = None
) -> Tensor:
    """Where each of `x2` would be inserted to keep the vector `x1` sorted. NaN sorts last."""
    if side not in ("left", "right"):
        raise ValueError(f"side is 'left' or 'right', not {side!r}")
    if x1.ndim != 1:
        raise ValueError(f"searches a vector, not a tensor of shape {x1.shape}")
    dtype = result_dtype(x1, x2)
    dtypes.require_kind(dtype, "biufs")
    if sorter is not None:
        dtypes.require_kind(sorter.dtype, "iu")
        message = f"a sorter of shape {sorter.shape} does not fit shape {x1.shape}"
        x1 = x1[apply(movement.checked_shape, sorter, x1.shape, ValueError, message)]
    table = astype(x1, dtype)
    wanted = x2 if isinstance(x2, Tensor) else lazy(value_in(x2, dtype))
    if dtype == dtypes.string:
        table, wanted = map(lazy, strings.ranks(table._read(), wanted._read()))
    is_nan = wanted != wanted

    # Each answer lies between `low` and `low + span`; all share one span.
    def halve(state: list[Value]) -> list[Value]:
        span, low = map(lazy, state)
        half = (span + 1) >> 1
        probe = apply(movement.gather, table, low + (half - 1), 0)
        is_before = (
            ~(wanted <= probe) & (probe == probe) if side == "left" else (probe <= wanted) | is_nan
        )
        return [
            x._read()
            for x in (span > half, span - half, low + astype(is_before, dtypes.int64) * half)
        ]

    span = sizes.size_value(x1.shape[0])
    start = [span, movement.expand(ints(0), wanted.shape)]
    return lazy(control.loop((lazy(span) > 0)._read(), halve, start)[1])
