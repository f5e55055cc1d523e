"""Products, `numpy.linalg` and `numpy.fft`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ... import fft, linalg, npx
from ..._base import dtypes
from ..._graph.shapes import Axes, axes_of
from ..._ops import linear_algebra
from ..._ops.creation import arange, zeros
from ..._ops.linear_algebra import matmul, tensordot, vecdot
from ..._ops.manipulation import expand_dims, moveaxis
from ..._tensor.base import Tensor
from .table import SPELLINGS, alike, spells

alike(np, linear_algebra, "matrix_transpose tensordot")
alike(
    np.linalg,
    linalg,
    "cholesky cross det diagonal eig eigh eigvals eigvalsh inv matmul matrix_norm matrix_power "
    "matrix_rank matrix_transpose outer qr slogdet solve svdvals tensordot trace vecdot "
    "vector_norm",
)
alike(np.fft, fft, "fft fftn fftshift hfft ifft ifftn ifftshift ihfft irfft irfftn rfft rfftn")


def _over_two_axes(transform: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda a, s=None, axes=(-2, -1), norm=None: transform(a, s=s, axes=axes, norm=norm)


SPELLINGS[np.fft.fft2] = _over_two_axes(fft.fftn)
SPELLINGS[np.fft.ifft2] = _over_two_axes(fft.ifftn)
SPELLINGS[np.fft.rfft2] = _over_two_axes(fft.rfftn)
SPELLINGS[np.fft.irfft2] = _over_two_axes(fft.irfftn)


# The order of contraction is always optimized.
@spells(np.einsum)
def _einsum(*operands: object, optimize: object = False) -> Tensor:
    return npx.einsum(*operands)


@spells(np.dot)
def _dot(a: Tensor, b: Tensor) -> Tensor:
    return a.dot(b)


@spells(np.vdot)
def _vdot(a: Tensor, b: Tensor) -> Tensor:
    return vecdot(a.ravel(), b.ravel())


@spells(np.inner)
def _inner(a: Tensor, b: Tensor) -> Tensor:
    return tensordot(a, b, axes=([-1], [-1])) if a.ndim and b.ndim else a * b


@spells(np.outer)
def _outer(a: Tensor, b: Tensor) -> Tensor:
    return linalg.outer(a.ravel(), b.ravel())


@spells(np.cross)
def _cross(a: Tensor, b: Tensor, axis: int | None = None) -> Tensor:
    if axis is None:
        return linalg.cross(a, b)
    return moveaxis(linalg.cross(moveaxis(a, axis, -1), moveaxis(b, axis, -1)), -1, axis)


@spells(np.diagonal)
def _diagonal(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    return linalg.diagonal(moveaxis(a, (axis1, axis2), (-2, -1)), offset=offset)


@spells(np.trace)
def _trace(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Tensor:
    return _diagonal(a, offset, axis1, axis2).sum(-1, dtype=dtype)


@spells(np.diag)
def _diag(v: Tensor, k: int = 0) -> Tensor:
    if v.ndim == 2:
        return linalg.diagonal(v, offset=k)
    if v.ndim != 1:
        raise ValueError(f"takes a vector or a matrix, not shape {v.shape}")
    steps, side = arange(v.shape[0]), v.shape[0] + abs(k)
    matrix = zeros((side, side), dtype=v.dtype)
    matrix[steps + max(-k, 0), steps + max(k, 0)] = v
    return matrix


@spells(np.linalg.multi_dot)
def _multi_dot(arrays: Sequence[Tensor]) -> Tensor:
    return functools.reduce(matmul, arrays)


@spells(np.linalg.norm)
def _norm(x: Tensor, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Tensor:
    x = x.astype(dtypes.promote(x.dtype, float), copy=False)
    axes = axes_of(axis, x.ndim)
    if len(axes) == 1 or (ord is None and (axis is None or len(axes) == 2)):
        return linalg.vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"a norm is over one axis or two, not {len(axes)}")
    matrices = moveaxis(x, axis or axes, (-2, -1))
    norms = linalg.matrix_norm(matrices, ord=ord)
    return expand_dims(norms, axes) if keepdims else norms


@spells(np.linalg.svd)
def _svd(a: Tensor, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    return linalg.svd(a, full_matrices=full_matrices) if compute_uv else linalg.svdvals(a)


@spells(np.linalg.pinv)
def _pinv(a: Tensor, rcond: Any = None, rtol: Any = 1e-15) -> Tensor:
    return linalg.pinv(a, rtol=rtol if rcond is None else rcond)
