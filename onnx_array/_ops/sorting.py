"""Sorting functions."""

from .._base import dtypes
from .._base.dims import Size
from .._graph.shapes import axis_of
from .._graph.values import Value
from .._primitives import movement, reductions, strings
from .._tensor.base import Tensor
from .._tensor.lazy import lazy
from .._tensor.registry import apply, operation
from .creation import arange
from .data_types import astype
from .histograms import histogram, if_dense
from .manipulation import concat, repeat

__all__ = ["argsort", "sort"]


def _keys(x: Tensor) -> list[Value]:
    """Real numbers that put `x` in order, the least significant first."""
    dtypes.require_kind(x.dtype, "biufcs")
    if x.dtype == dtypes.string:
        return strings.ranks(x._read())
    if dtypes.kind(x.dtype) != "c":
        return [x._read()]
    real_nan, imag_nan = (astype(part != part, dtypes.int32) for part in (x.real, x.imag))
    return [key._read() for key in (x.imag, x.real, 2 * real_nan + imag_nan)]


@operation
def argsort(
    x: Tensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> Tensor:
    """The indices that sort `x`, always stably.

    NaN is largest. Complex values go by real part first, and strings by code point.
    """
    axis = axis_of(axis, x.ndim)
    if x.dtype == dtypes.bool and x.ndim == 1:
        groups = [
            apply(movement.flat_nonzero, mask) for mask in ((x, ~x) if descending else (~x, x))
        ]
        return apply(movement.with_shape, concat(groups), x.shape)
    minor, *major = _keys(x)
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
    if dtypes.kind(x.dtype) not in "biuf":
        order = argsort(x, axis=axis, descending=descending)
        return apply(movement.gather_elements, x, order, axis)

    def by_comparing() -> Tensor:
        return lazy(reductions.top_k(x._read(), x.shape[axis], axis, descending)[0])

    def by_counting(lowest: Tensor, slots: Size) -> Tensor:
        values = astype(arange(slots + 1), x.dtype) + lowest
        ascending = apply(movement.with_shape, repeat(values, histogram(x, lowest, slots)), x.shape)
        return ascending[::-1] if descending else ascending

    return if_dense(x, x.size, by_counting, by_comparing) if x.ndim == 1 else by_comparing()
