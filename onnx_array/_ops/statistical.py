"""Statistical functions."""

import math

from .._base import dims, dtypes
from .._base.dims import Size
from .._base.dtypes import DTypeLike
from .._base.scalars import Symbolic
from .._graph import shapes
from .._graph.shapes import Axes, axes_of, axis_of
from .._graph.values import Value, current_scope
from .._primitives import control, reductions
from .._tensor.base import Tensor
from .._tensor.lazy import lazy
from .._tensor.registry import apply, operation
from .creation import full, ones
from .data_types import astype
from .elementwise import sqrt
from .manipulation import concat, expand_dims, moveaxis, reshape
from .searching import ordered_and_filled, where

__all__ = ["cumulative_prod", "cumulative_sum", "max", "mean", "min", "prod", "std", "sum", "var"]

_CUMPROD_OPSET = 26


def _accumulable(x: Tensor, dtype: DTypeLike | None) -> Tensor:
    """`x` in the dtype of its sum or product."""
    dtypes.require_kind(x.dtype, "biufc")
    widest = {"b": dtypes.int64, "i": dtypes.int64, "u": dtypes.uint64}
    target = widest.get(dtypes.kind(x.dtype), x.dtype) if dtype is None else dtypes.as_dtype(dtype)
    dtypes.require_kind(target, "biufc")
    return astype(x, target)


@operation
def sum(
    x: Tensor, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    """The sum. Integers add exactly, in 64 bits by default, and wrap."""
    return apply(reductions.reduce_sum, _accumulable(x, dtype), axes_of(axis, x.ndim), keepdims)


@operation
def prod(
    x: Tensor, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    """The product. Integers multiply exactly, in 64 bits by default, and wrap."""
    x, axes = _accumulable(x, dtype), axes_of(axis, x.ndim)
    if dtypes.kind(x.dtype) == "f" or not axes:
        return apply(reductions.reduce, "ReduceProd", x, axes, keepdims)
    # ReduceProd takes integers through float64.
    rows = apply(reductions.merge_to_last, x, axes)
    last = cumulative_prod(rows, axis=-1, dtype=x.dtype, include_initial=True)[..., -1]
    return expand_dims(last, axis=axes) if keepdims else last


def _running_axis(x: Tensor, axis: int | None) -> int:
    if axis is None and x.ndim > 1:
        raise ValueError(f"needs an axis for a tensor of shape {x.shape}")
    return axis_of(axis or 0, x.ndim)


def _with_initial(x: Tensor, initial: int, axis: int) -> Tensor:
    return concat([full(shapes.replaced(x.shape, axis, 1), initial, dtype=x.dtype), x], axis=axis)


@operation
def cumulative_sum(
    x: Tensor,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running sums along an axis, after a zero if `include_initial`."""
    x = _accumulable(x if x.ndim else reshape(x, 1), dtype)
    axis = _running_axis(x, axis)
    sums = apply(reductions.cumulate, x, "CumSum", axis)
    return _with_initial(sums, 0, axis) if include_initial else sums


@operation
def cumulative_prod(
    x: Tensor,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running products along an axis, after a one if `include_initial`."""
    x = _accumulable(x if x.ndim else reshape(x, 1), dtype)
    axis = _running_axis(x, axis)
    if current_scope().opset >= _CUMPROD_OPSET and dtypes.kind(x.dtype) != "c":
        products = apply(reductions.cumulate, x, "CumProd", axis)
    else:
        rows = moveaxis(x, axis, 0)

        def step(pair: list[Value]) -> list[Value]:
            return [(lazy(pair[0]) * lazy(pair[1]))._read()] * 2

        start = ones(rows.shape[1:], dtype=x.dtype)
        products = moveaxis(lazy(control.scan(step, [start._read()], [rows._read()])[1]), 0, axis)
    return _with_initial(products, 1, axis) if include_initial else products


@operation
def max(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The largest element, or NaN if there is one."""
    axes = axes_of(axis, x.ndim)
    return lazy(reductions.reduce_extreme("ReduceMax", ordered_and_filled(x, axes), axes, keepdims))


@operation
def min(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The smallest element, or NaN if there is one."""
    axes = axes_of(axis, x.ndim)
    return lazy(reductions.reduce_extreme("ReduceMin", ordered_and_filled(x, axes), axes, keepdims))


def _averageable(x: Tensor) -> tuple[Tensor, dtypes.DType]:
    """`x` in the dtype in which it is averaged, and the dtype of its mean."""
    dtypes.require_kind(x.dtype, "biufc")
    dtype = dtypes.promote(x.dtype, float)
    return astype(x, dtypes.widened(dtype)), dtype


def _count(x: Tensor, axis: Axes) -> Size:
    return dims.size_of(tuple(x.shape[i] for i in axes_of(axis, x.ndim)))


@operation
def mean(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The arithmetic mean; NaN for no elements. Integers average in float64."""
    x, dtype = _averageable(x)
    return astype(sum(x, axis=axis, keepdims=keepdims) / _count(x, axis), dtype)


@operation
def var(
    x: Tensor, /, *, axis: Axes = None, correction: float | Symbolic = 0.0, keepdims: bool = False
) -> Tensor:
    """The variance, with the count less `correction` as divisor; NaN unless that is positive."""
    x, dtype = _averageable(x)
    axes = axes_of(axis, x.ndim)
    # Spelt as a caller would, the mean is shared with theirs.
    is_leading = sorted(axes) == list(range(len(axes)))
    deviation = x - mean(x, axis=axis, keepdims=keepdims or not is_leading)
    squares = deviation.real * deviation.real
    if dtypes.kind(dtype) == "c":
        squares = squares + deviation.imag * deviation.imag
    divisor: Size | Tensor = _count(x, axis)
    if isinstance(correction, Symbolic) or correction:
        freedom = full((), _count(x, axis), dtype=dtypes.float64) - correction
        divisor = astype(where(freedom > 0, freedom, math.nan), squares.dtype)
    return astype(sum(squares, axis=axis, keepdims=keepdims) / divisor, dtypes.real_of(dtype))


@operation
def std(
    x: Tensor, /, *, axis: Axes = None, correction: float | Symbolic = 0.0, keepdims: bool = False
) -> Tensor:
    """The standard deviation: the square root of `var`."""
    x, dtype = _averageable(x)
    return astype(
        sqrt(var(x, axis=axis, correction=correction, keepdims=keepdims)), dtypes.real_of(dtype)
    )
