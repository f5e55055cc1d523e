"""The methods that NumPy users reach for."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._base import dtypes
from .._base.dtypes import DTypeLike
from .._graph.shapes import Axes, axis_of
from .._tensor.base import Tensor
from .._tensor.views import Part
from . import elementwise as ew
from . import indexing, manipulation, searching, sorting, statistical, utility
from .data_types import astype
from .linear_algebra import matmul, matrix_transpose, tensordot
from .operators import operators


def _unpacked(args: tuple[Any, ...]) -> Any:
    """The sizes or axes that NumPy's methods take either one by one or as a sequence."""
    return args[0] if len(args) == 1 else args


def _with_axis(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def method(self: Tensor, axis: Axes = None, **options: Any) -> Tensor:
        return function(self, axis=axis, **options)

    method.__doc__ = function.__doc__
    return method


def _total(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def method(
        self: Tensor, axis: Axes = None, dtype: DTypeLike | None = None, **options: Any
    ) -> Tensor:
        return function(self, axis=axis, dtype=dtype, **options)

    method.__doc__ = function.__doc__
    return method


def _moment(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def method(
        self: Tensor, axis: Axes = None, dtype: DTypeLike | None = None, **options: Any
    ) -> Tensor:
        options = {"correction" if key == "ddof" else key: each for key, each in options.items()}
        if dtype is None:
            return function(self, axis=axis, **options)
        result = function(astype(self, dtype, copy=False), axis=axis, **options)
        is_integer = dtypes.kind(dtypes.as_dtype(dtype)) in "iu"
        return astype(result, dtype) if is_integer else result

    method.__doc__ = function.__doc__
    return method


def _running(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def method(self: Tensor, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
        return function(ravel(self) if axis is None else self, axis=axis, dtype=dtype)

    method.__doc__ = function.__doc__
    return method


def reshape(self: Tensor, *shape: Any, copy: bool | None = None) -> Tensor:
    """The tensor in another shape."""
    return manipulation.reshape(self, _unpacked(shape), copy=copy)


def ravel(self: Tensor) -> Tensor:
    """The tensor as a vector, which is a view if it can be."""
    return manipulation.reshape(self, -1)


def flatten(self: Tensor) -> Tensor:
    """A copy of the tensor as a vector."""
    return manipulation.reshape(self, -1, copy=True)


def transpose(self: Tensor, *axes: Any) -> Tensor:
    """A view with the axes in this order, or reversed."""
    order: Sequence[int] | None = _unpacked(axes) if axes else None
    return manipulation.permute_dims(
        self, tuple(range(self.ndim)[::-1]) if order is None else order
    )


def swapaxes(self: Tensor, axis1: int, axis2: int) -> Tensor:
    """A view with two axes swapped."""
    a, b = axis_of(axis1, self.ndim), axis_of(axis2, self.ndim)
    return manipulation.permute_dims(self, [{a: b, b: a}.get(i, i) for i in range(self.ndim)])


def squeeze(self: Tensor, axis: Axes = None) -> Tensor:
    """A view without these axes of length 1, or without all of them."""
    return manipulation.squeeze(
        self, [i for i, n in enumerate(self.shape) if n == 1] if axis is None else axis
    )


def dot(self: Tensor, other: Any) -> Tensor:
    """The sum of products over the last axis, and the second last or only axis of `other`."""
    ndim = other.ndim if isinstance(other, Tensor) else np.ndim(other)
    if not (self.ndim and ndim):
        return ew.multiply(self, other)
    return matmul(self, other) if ndim <= 2 else tensordot(self, other, axes=([-1], [-2]))


def round(self: Tensor, decimals: int = 0) -> Tensor:
    """The elements rounded to so many decimals, with halves going to the even neighbour."""
    if decimals == 0 or (decimals > 0 and dtypes.kind(self.dtype) in "biu"):
        return ew.round(self)
    scale = 10.0 ** abs(decimals)
    rounded = ew.round(self * scale) / scale if decimals > 0 else ew.round(self / scale) * scale
    return astype(rounded, self.dtype, copy=False)


def take(self: Tensor, indices: Any, axis: int | None = None) -> Tensor:
    """The slices at `indices` along an axis."""
    return indexing.take(self, indices, axis=axis)


def repeat(self: Tensor, repeats: Any, axis: int | None = None) -> Tensor:
    """Each element repeated in place."""
    return manipulation.repeat(self, repeats, axis=axis)


def argsort(
    self: Tensor, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
) -> Tensor:
    """The indices that sort the tensor. It is stable, which suits every `kind`."""
    return sorting.argsort(ravel(self)) if axis is None else sorting.argsort(self, axis=axis)


def fill(self: Tensor, value: Any) -> None:
    """Set every element to `value`."""
    self[...] = value


def real(self: Tensor) -> Tensor:
    """A view of the real part."""
    dtypes.require_kind(self.dtype, "biufc")
    return self._view(Part(is_imaginary=False)) if self.dtype.kind == "c" else self


def imag(self: Tensor) -> Tensor:
    """A view of the imaginary part. That of a real tensor is zero."""
    return self._view(Part(is_imaginary=True)) if self.dtype.kind == "c" else ew.imag(self)


def _assignable(part: Callable[[Tensor], Tensor]) -> property:
    def assign(self: Tensor, value: Any) -> None:
        if part is imag and self.dtype.kind != "c":
            raise TypeError(f"imag: a {self.dtype} tensor has no imaginary part to set")
        part(self)[...] = value

    return property(part, assign)


def bind() -> None:
    """Give `Tensor` its operators and methods."""
    members = operators() | {
        "T": property(transpose),
        "mT": property(matrix_transpose),
        "real": _assignable(real),
        "imag": _assignable(imag),
        "conjugate": ew.conj,
        "cumsum": _running(statistical.cumulative_sum),
        "cumprod": _running(statistical.cumulative_prod),
        "sum": _total(statistical.sum),
        "prod": _total(statistical.prod),
        "mean": _moment(statistical.mean),
        "std": _moment(statistical.std),
        "var": _moment(statistical.var),
    }
    for reduction in _REDUCTIONS:
        members[reduction.__name__] = _with_axis(reduction)
    for method in _METHODS:
        members[method.__name__] = method
    for name, member in members.items():
        setattr(Tensor, name, member)


_REDUCTIONS: list[Callable[..., Tensor]] = [
    utility.all,
    utility.any,
    searching.argmax,
    searching.argmin,
    statistical.max,
    statistical.min,
]
_METHODS: list[Callable[..., Any]] = [
    argsort,
    astype,
    dot,
    ew.clip,
    ew.conj,
    fill,
    flatten,
    ravel,
    repeat,
    reshape,
    round,
    searching.nonzero,
    squeeze,
    swapaxes,
    take,
    transpose,
]
