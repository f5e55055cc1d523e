"""Creation functions. Within a trace they give lazy tensors, and sizes may be symbolic."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base import dims, dtypes
from .._base.dims import Dim, Size
from .._base.dtypes import DType, DTypeLike
from .._base.scalars import Symbolic
from .._graph import shapes
from .._graph.values import recording
from .._primitives import elementwise, movement, sizes
from .._primitives.convert import scalar_array
from .._tensor.base import Tensor, check_device
from .._tensor.convert import Operand, result_dtype, to_tensor, value_in
from .._tensor.eager import eager
from .._tensor.lazy import lazy
from .._tensor.registry import apply, composite, operation
from .data_types import astype
from .manipulation import broadcast_to, reshape
from .searching import where

__all__ = [
    "arange",
    "asarray",
    "empty",
    "empty_like",
    "eye",
    "from_dlpack",
    "full",
    "full_like",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]

#: A diagonal that is outside every matrix, yet leaves room in int64.
_FAR = 2**62


def _dtype_or(dtype: DTypeLike | None, default: DType) -> DType:
    return default if dtype is None else dtypes.as_dtype(dtype)


@composite
def asarray(
    obj: object,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: str | None = None,
    copy: bool | None = None,
) -> Tensor:
    """A tensor from an array, a data frame, nested lists or a scalar; on its memory if possible."""
    check_device(device)
    target = None if dtype is None else dtypes.as_dtype(dtype)
    if not isinstance(obj, Tensor):
        return to_tensor(obj, target, copy)
    if target is None or target == obj.dtype:
        return obj.copy() if copy else obj
    if copy is False:
        raise ValueError(f"{obj.dtype} cannot become {target} without a copy")
    return astype(obj, target)


@composite
def from_dlpack(x: object, /, *, device: str | None = None, copy: bool | None = None) -> Tensor:
    """A tensor on the memory of another library's array."""
    source: Any = x
    return asarray(
        x if isinstance(x, Tensor) else np.from_dlpack(source, copy=copy), device=device, copy=copy
    )


@composite
def full(
    shape: Size | Sequence[Size],
    fill_value: Operand,
    *,
    dtype: DTypeLike | None = None,
    device: str | None = None,
) -> Tensor:
    """A tensor filled with one value."""
    check_device(device)
    target, shape = _dtype_or(dtype, result_dtype(fill_value)), shapes.shape_of(shape)
    if isinstance(fill_value, Tensor):
        return broadcast_to(astype(fill_value, target, copy=False), shape).copy()
    if recording.get():
        return lazy(movement.expand(value_in(fill_value, target), shape))
    return eager(np.full(shape, scalar_array(fill_value, target), target))


@composite
def zeros(
    shape: Size | Sequence[Size], *, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """A tensor of zeros, or of empty strings."""
    target = _dtype_or(dtype, dtypes.float64)
    return full(shape, "" if target == dtypes.string else 0, dtype=target, device=device)


@composite
def ones(
    shape: Size | Sequence[Size], *, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """A tensor of ones."""
    return full(shape, 1, dtype=_dtype_or(dtype, dtypes.float64), device=device)


@composite
def empty(
    shape: Size | Sequence[Size], *, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """A tensor to be filled in. It holds zeros, so that both modes agree."""
    return zeros(shape, dtype=dtype, device=device)


@composite
def full_like(
    x: Tensor, /, fill_value: Operand, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """`full` with the shape, and by default the dtype, of `x`."""
    return full(x.shape, fill_value, dtype=_dtype_or(dtype, x.dtype), device=device)


@composite
def zeros_like(
    x: Tensor, /, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """`zeros` with the shape, and by default the dtype, of `x`."""
    return zeros(x.shape, dtype=_dtype_or(dtype, x.dtype), device=device)


@composite
def ones_like(x: Tensor, /, *, dtype: DTypeLike | None = None, device: str | None = None) -> Tensor:
    """`ones` with the shape, and by default the dtype, of `x`."""
    return full_like(x, 1, dtype=dtype, device=device)


@composite
def empty_like(
    x: Tensor, /, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """`empty` with the shape, and by default the dtype, of `x`."""
    return zeros_like(x, dtype=dtype, device=device)


@composite
def arange(
    start: float | Symbolic,
    /,
    stop: float | Symbolic | None = None,
    step: float | Symbolic = 1,
    *,
    dtype: DTypeLike | None = None,
    device: str | None = None,
) -> Tensor:
    """Evenly spaced values from `start` up to, and without, `stop`."""
    check_device(device)
    first, last, by = bounds = _bounds(start, stop, step)
    is_integral = all(isinstance(bound, (int, Dim)) for bound in bounds)
    target = _dtype_or(dtype, dtypes.int64 if is_integral else dtypes.float64)
    if not isinstance(by, Symbolic) and by == 0:
        raise ValueError("the step cannot be zero")
    if is_integral:
        length = dims.maximum(-((first - last) // by), 0)
    elif any(isinstance(bound, Symbolic) for bound in bounds):
        steps = elementwise.unary("Ceil", value_in((last - first) / by, dtypes.float64))
        length = dims.maximum(sizes.as_size(steps), 0)
    else:
        length = max(math.ceil((last - first) / by), 0)
    if not is_integral or dtypes.kind(target) not in "iu":
        return _arange(length, first * 1.0, by * 1.0, target)
    if isinstance(length, int) and length and not isinstance(first + by, Dim):
        scalar_array([first, first + (length - 1) * by], target)
    if dims.same_shape((first, by), (0, 1)):
        return _arange(length, None, None, target)
    # int64 wraps, so it also serves for uint64.
    first, by = (n if isinstance(n, Dim) else sizes.wrapped(n) for n in (first, by))
    return _arange(length, first, by, target)


def _bounds(start: Any, stop: Any, step: Any) -> tuple[Any, Any, Any]:
    if start is None:
        raise TypeError(
            "takes a number, not None. array_api_compat.size gives None for a tensor with a "
            "dynamic size; if a library asked for that, give the placeholder a fixed size"
        )
    return (0, start, step) if stop is None else (start, stop, step)


@operation
def _arange(length: Size, start: Operand | None, step: Operand | None, dtype: DType) -> Tensor:
    if start is None or step is None:
        return astype(apply(movement.iota, length), dtype)
    return astype(apply(movement.iota, length) * step + start, dtype)


@operation
def linspace(
    start: Operand,
    stop: Operand,
    /,
    num: Size,
    *,
    dtype: DTypeLike | None = None,
    device: str | None = None,
    endpoint: bool = True,
) -> Tensor:
    """`num` evenly spaced values from `start` to `stop`."""
    check_device(device)
    natural = dtypes.promote(result_dtype(start, stop), float)
    wide = dtypes.promote(natural, dtypes.float64)
    first, last = (full((), end, dtype=wide) for end in (start, stop))
    index = _positions(num)
    intervals = dims.maximum(num - 1 if endpoint else num, 1)
    # Halves, because the span itself may overflow.
    half = index * ((last / 2 - first / 2) / intervals)
    result = where(index == 0, first, where(index == intervals, last, (first / 2 + half) * 2))
    target = _dtype_or(dtype, natural)
    return astype(result // 1 if dtypes.kind(target) in "iu" else result, target)


def _positions(length: Size) -> Tensor:
    """0 to `length` - 1, for a length that a user gave."""
    length = dims.as_size(length)
    message = f"the size {length} is negative"
    is_valid = dims.at_least(length, 0)
    if is_valid.settle() is False:
        raise ValueError(message)
    return apply(sizes.require, apply(movement.iota, length), is_valid, ValueError, message)


@operation
def eye(
    n_rows: Size,
    n_cols: Size | None = None,
    /,
    *,
    k: Size = 0,
    dtype: DTypeLike | None = None,
    device: str | None = None,
) -> Tensor:
    """A matrix with ones on the diagonal `k` and zeros elsewhere."""
    check_device(device)
    rows, columns = _positions(n_rows), _positions(n_rows if n_cols is None else n_cols)
    return astype(rows[:, None] == columns - _diagonal(k), _dtype_or(dtype, dtypes.float64))


def _diagonal(k: Size) -> Tensor:
    """The number of a diagonal, brought near enough that no sum with it overflows."""
    k = dims.as_size(k)
    offset = full((), max(-_FAR, min(k, _FAR)) if isinstance(k, int) else k, dtype=dtypes.int64)
    return where(offset < -_FAR, -_FAR, where(offset > _FAR, _FAR, offset))


def _triangle(x: Tensor, k: Size, is_upper: bool) -> Tensor:
    if x.ndim < 2:
        raise ValueError(f"takes matrices, not a tensor of shape {x.shape}")
    if dtypes.kind(x.dtype) in "fc" or x.dtype == dtypes.int64:
        return apply(movement.triangle, x, _diagonal(k), is_upper)
    rows, columns = _positions(x.shape[-2])[:, None], _positions(x.shape[-1]) - _diagonal(k)
    return where(rows <= columns if is_upper else rows >= columns, x, zeros((), dtype=x.dtype))


@operation
def tril(x: Tensor, /, *, k: Size = 0) -> Tensor:
    """Matrices with zeros above the diagonal `k`."""
    return _triangle(x, k, is_upper=False)


@operation
def triu(x: Tensor, /, *, k: Size = 0) -> Tensor:
    """Matrices with zeros below the diagonal `k`."""
    return _triangle(x, k, is_upper=True)


@composite
def meshgrid(*arrays: Tensor, indexing: str = "xy") -> tuple[Tensor, ...]:
    """Coordinate grids from coordinate vectors, in Cartesian ("xy") or matrix ("ij") order."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing is 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [arrays[axis].size for axis in axes]
    return tuple(
        broadcast_to(
            reshape(x, [x.size if i == axis else 1 for i in range(len(axes))]), shape
        ).copy()
        for x, axis in zip(arrays, axes, strict=True)
    )
