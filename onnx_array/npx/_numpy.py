"""NumPy's functions whose arguments or defaults differ from the standard's."""

from collections.abc import Sequence
from typing import Any

from .._base import dtypes
from .._base.dtypes import DTypeLike
from .._base.scalars import Scalar
from .._ops import creation, elementwise, manipulation, searching, statistical
from .._ops.data_types import astype
from .._ops.indexing import take
from .._ops.manipulation import reshape
from .._primitives import sizes
from .._tensor.arguments import is_concrete
from .._tensor.base import Tensor
from .._tensor.convert import Operand, as_tensor, result_dtype, value_in
from .._tensor.registry import apply, composite, operation
from ._arguments import Integers, along_axes, along_axis, only, reshaped_along


@composite
def copy(x: Tensor) -> Tensor:
    """A tensor with the same elements that shares nothing with `x`."""
    return x.copy()


@operation
def reciprocal(x: Tensor, /) -> Tensor:
    """1 / x in the dtype of `x`, so 0 for most integers."""
    return astype(elementwise.reciprocal(x), x.dtype)


@composite
def amax(x: Tensor, axis: Integers | None = None, keepdims: int = False) -> Tensor:
    """The largest element along some axes, or of all. NaN if there is one."""
    return along_axes(axis, x.ndim, lambda a: statistical.max(x, axis=a, keepdims=bool(keepdims)))


@composite
def amin(x: Tensor, axis: Integers | None = None, keepdims: int = False) -> Tensor:
    """The smallest element along some axes, or of all. NaN if there is one."""
    return along_axes(axis, x.ndim, lambda a: statistical.min(x, axis=a, keepdims=bool(keepdims)))


@composite
def argmax(x: Tensor, axis: Integers | None = None, keepdims: int = False) -> Tensor:
    """The index of the first largest element along an axis, or in the flattened `x`."""
    return along_axis(axis, x.ndim, lambda a: searching.argmax(x, axis=a, keepdims=bool(keepdims)))


@composite
def argmin(x: Tensor, axis: Integers | None = None, keepdims: int = False) -> Tensor:
    """The index of the first smallest element along an axis, or in the flattened `x`."""
    return along_axis(axis, x.ndim, lambda a: searching.argmin(x, axis=a, keepdims=bool(keepdims)))


@composite
def cumsum(x: Tensor, axis: Integers | None = None) -> Tensor:
    """The running sums along an axis, or of the flattened `x`."""
    x = reshape(x, -1) if axis is None or not x.ndim else x
    return along_axis(axis, x.ndim, lambda a: statistical.cumulative_sum(x, axis=a))


@composite
def arange(
    start_or_stop: Operand,
    stop_or_step: Operand | None = None,
    step: Operand | None = None,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """`numpy.arange(start, stop, step)`, whose bounds may be tensors of one element."""
    start, stop, by = map(_number, (start_or_stop, stop_or_step, 1 if step is None else step))
    result = creation.arange(start, stop, by, dtype=dtype)
    if is_concrete(by):
        return result
    is_moving = creation.full((), by) != 0
    return apply(sizes.check, result, is_moving, ValueError, "the step cannot be zero")


def _number(bound: Operand | None) -> Any:
    """The Python or symbolic number that a tensor of one element holds."""
    if not isinstance(bound, Tensor):
        return bound
    dtypes.require_kind(bound.dtype, "biuf")
    bound = reshape(bound, ())
    if is_concrete(bound):
        return bound.item()
    if dtypes.kind(bound.dtype) == "f":
        return Scalar("Value", (value_in(bound, dtypes.float64),))
    return sizes.as_size(bound._read())


@composite
def identity(n: Integers, dtype: DTypeLike | None = None) -> Tensor:
    """The identity matrix with `n` rows."""
    return creation.eye(only(n, "n"), dtype=dtype)


@operation
def clip(x: Tensor, a_min: Operand | None = None, a_max: Operand | None = None) -> Tensor:
    """`x` limited to the range from `a_min` to `a_max`, in the dtype that they promote to."""
    bounds = [bound for bound in (a_min, a_max) if bound is not None]
    return elementwise.clip(astype(x, result_dtype(x, *bounds)), a_min, a_max)


@composite
def compress(condition: Tensor, x: Tensor, axis: Integers | None = None) -> Tensor:
    """The slices along an axis, or the flattened elements, for which a vector is true.

    A short `condition` counts as false beyond its end.
    """
    if condition.ndim != 1:
        raise ValueError(f"the condition is a vector, not a tensor of shape {condition.shape}")
    (kept,) = searching.nonzero(condition)
    return along_axis(axis, x.ndim, lambda a: take(x, kept, axis=a))


def _tensors(given: Sequence[object], ndim: int = 0) -> list[Tensor]:
    """Tensors that came one by one or as one sequence, with at least `ndim` axes each."""
    if len(given) == 1 and isinstance(given[0], (list, tuple)):
        given = given[0]
    if not given:
        raise ValueError("needs at least one tensor")
    return [manipulation.expand_dims(x, range(ndim - x.ndim)) for x in map(as_tensor, given)]


@composite
def concat(*x: object, axis: Integers | None = 0) -> Tensor:
    """Tensors, given one by one or as one sequence, joined along an axis."""
    pieces = _tensors(x)
    return along_axis(axis, pieces[0].ndim, lambda a: manipulation.concat(pieces, axis=a))


@composite
def hstack(*x: object) -> Tensor:
    """Tensors joined along their second axis; vectors and scalars end to end."""
    pieces = _tensors(x, ndim=1)
    return manipulation.concat(pieces, axis=0 if pieces[0].ndim == 1 else 1)


@composite
def vstack(*x: object) -> Tensor:
    """Tensors joined along their first axis; vectors and scalars as rows."""
    return manipulation.concat(_tensors(x, ndim=2))


@composite
def expand_dims(x: Tensor, axis: Integers) -> Tensor:
    """A view of `x` with axes of length 1 at these positions of the result."""
    ndim = x.ndim + (len(axis) if isinstance(axis, Sequence) else 1)
    return reshaped_along(axis, ndim, x, manipulation.expand_dims)


@composite
def squeeze(x: Tensor, axis: Integers | None = None) -> Tensor:
    """A view of `x` without these axes of length 1, or without all such axes."""
    if axis is None:
        return x.squeeze()
    return reshaped_along(axis, x.ndim, x, manipulation.squeeze)


@composite
def transpose(x: Tensor, perm: Sequence[int] | None = None) -> Tensor:
    """A view of `x` with its axes in the order `perm`, or reversed."""
    return x.transpose(perm)
