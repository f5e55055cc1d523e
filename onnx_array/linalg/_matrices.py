"""What the functions of matrices share: checks on the way in, and rounding on the way out."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base import dims, dtypes
from .._base.dtypes import Array, DType
from .._base.errors import LinAlgError
from .._ops.data_types import astype
from .._ops.elementwise import isfinite
from .._ops.searching import where
from .._ops.utility import all, any
from .._primitives import movement, sizes
from .._tensor.base import Tensor
from .._tensor.eager import created
from .._tensor.registry import apply, operation
from ._arithmetic import on_parts


def require_matrices(x: Tensor) -> None:
    """Raise unless `x` has two axes or more."""
    if x.ndim < 2:
        raise LinAlgError(f"takes a matrix or a stack of them, not a tensor of shape {x.shape}")


def square(x: Tensor) -> Tensor:
    """`x`, provided that its matrices are square."""
    require_matrices(x)
    m, n = x.shape[-2:]
    if dims.same(m, n):
        return x
    message = f"takes square matrices, not a tensor of shape {x.shape}"
    if dims.is_static((m, n)):
        raise LinAlgError(message)
    n = m if isinstance(m, int) else n
    return apply(movement.checked_shape, x, (*x.shape[:-2], n, n), LinAlgError, message)


def floating(dtype: DType) -> DType:
    """The dtype of results for input of `dtype`: float64 for integers."""
    dtypes.require_kind(dtype, "biufc")
    return dtypes.promote(dtype, float)


def double(x: Tensor) -> Tensor:
    """Matrices in double precision, in which they are factorized, as in NumPy."""
    require_matrices(x)
    is_complex = dtypes.kind(floating(x.dtype)) == "c"
    return astype(x, dtypes.complex128 if is_complex else dtypes.float64, copy=False)


def is_finite(x: Tensor) -> Tensor:
    """For each matrix, whether it is free of NaN and infinity."""
    return all(isfinite(x), axis=(-2, -1))


def finished(result: Tensor, x: Tensor) -> Tensor:
    """A result for the matrices `x`, in their precision, and NaN for those that are not finite."""
    return _finished(result, x)


@operation
def _finished(result: Tensor, x: Tensor, /) -> Tensor:
    dtype = floating(x.dtype)
    dtype = dtypes.complex_of(dtype) if result.dtype.kind == "c" else dtypes.real_of(dtype)
    factor = where(is_finite(x), 1.0, math.nan)[(..., *[None] * (result.ndim + 2 - x.ndim))]
    return astype(on_parts(lambda part: part * factor, result), dtype)


def refuse(result: Tensor, is_bad: Tensor, message: str) -> Tensor:
    """`result`, in a model that fails with LinAlgError if any of `is_bad` holds."""
    return apply(sizes.check, result, ~any(is_bad), LinAlgError, message)


def lapack(
    routine: Callable[..., Any], reads: Callable[[Array], Array] = np.asarray, failure: str = ""
) -> Callable[..., Any]:
    """A routine of numpy.linalg as a function of tensors with known values.

    It gets the identity in place of any matrix of which the part that it `reads` is not finite.
    """

    def shortcut(x: Tensor, *others: Tensor, **options: Any) -> Any:
        a = x._numpy()
        is_usable = np.isfinite(reads(a)).all(axis=(-2, -1), keepdims=True)
        if not is_usable.all():
            a = np.where(is_usable, a, np.eye(*a.shape[-2:]))
        try:
            with np.errstate(all="ignore"):
                results = routine(a, *[other._numpy() for other in others], **options)
        except LinAlgError as error:
            raise LinAlgError(failure or str(error)) from None
        if isinstance(results, tuple):
            return tuple(created(np.asarray(each)) for each in results)
        return created(np.asarray(results))

    return shortcut
