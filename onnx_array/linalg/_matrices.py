"""What the functions of matrices share: checks on the way in, and rounding on the way out."""

import math
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from .._base import dims, dtypes, trees
from .._base.dtypes import DType
from .._base.errors import LinAlgError
from .._graph.values import recording
from .._ops.creation import eye
from .._ops.data_types import astype
from .._ops.elementwise import isfinite
from .._ops.searching import where
from .._ops.utility import all, any
from .._primitives import movement, sizes
from .._tensor.base import Tensor
from .._tensor.eager import created, eager
from .._tensor.registry import apply, concretely
from ._arithmetic import on_parts

P = ParamSpec("P")
R = TypeVar("R")


def factorization(function: Callable[P, R]) -> Callable[P, R]:
    """Register a function that runs eagerly on known matrices, even within a trace.

    A model then holds the result as a constant, and no loop.
    """

    def known(item: Any) -> Any:
        return eager(item._numpy()) if isinstance(item, Tensor) else item

    def shortcut(*args: Any, **options: Any) -> Any:
        if not recording.get():
            return function(*args, **options)
        args, options = tuple(map(known, args)), {k: known(x) for k, x in options.items()}
        token = recording.set(None)
        try:
            leaves, structure = trees.flatten(function(*args, **options))
        finally:
            recording.reset(token)
        return trees.unflatten(structure, [created(x._numpy()) for x in leaves])

    return concretely(shortcut)(function)


def lapack(
    routine: Callable[..., Any], failure: str = ""
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Register a loop, with the routine of numpy.linalg that replaces it on known matrices."""

    def shortcut(*tensors: Tensor, **options: Any) -> Any:
        try:
            with np.errstate(all="ignore"):
                results = routine(*[x._numpy() for x in tensors], **options)
        except LinAlgError as error:
            raise LinAlgError(failure or str(error)) from None
        if isinstance(results, tuple):
            return tuple(created(np.asarray(each)) for each in results)
        return created(np.asarray(results))

    return concretely(shortcut)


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


def usable(x: Tensor) -> Tensor:
    """Matrices in double precision, with the identity in place of those that are not finite."""
    a = double(x)
    return where(is_finite(a)[..., None, None], a, eye(*a.shape[-2:], dtype=a.dtype))


def finished(result: Tensor, x: Tensor, scale: Tensor | float = 1.0) -> Tensor:
    """result * scale in the precision of the matrices `x`; NaN for those that are not finite."""
    dtype = floating(x.dtype)
    dtype = dtypes.complex_of(dtype) if result.dtype.kind == "c" else dtypes.real_of(dtype)
    factor = where(is_finite(x), scale, math.nan)[(..., *[None] * (result.ndim + 2 - x.ndim))]
    return astype(on_parts(lambda part: part * factor, result), dtype)


def refuse(result: Tensor, is_bad: Tensor, message: str) -> Tensor:
    """`result`, in a model that fails with LinAlgError if any of `is_bad` holds."""
    return apply(sizes.check, result, ~any(is_bad), LinAlgError, message)
