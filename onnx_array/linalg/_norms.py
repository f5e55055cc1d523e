"""Norms. They overflow or underflow only if the result does."""

import math
import numbers

import numpy as np

from .._base import dtypes
from .._graph.shapes import Axes, axes_of
from .._ops.control import cond
from .._ops.data_types import astype
from .._ops.elementwise import abs, isnan, sqrt
from .._ops.manipulation import squeeze
from .._ops.searching import where
from .._ops.statistical import min, sum
from .._ops.utility import any
from .._primitives import reductions
from .._tensor.base import Tensor
from .._tensor.registry import apply, composite, operation
from ._arithmetic import peak, squared
from ._decompositions import svdvals
from ._matrices import floating, require_matrices

__all__ = ["matrix_norm", "vector_norm"]


@operation
def vector_norm(
    x: Tensor, /, *, axis: Axes = None, keepdims: bool = False, ord: int | float = 2
) -> Tensor:
    """sum(abs(x) ** ord) ** (1 / ord) over some axes. Order 0 counts the nonzero elements."""
    if not isinstance(ord, numbers.Real) or math.isnan(ord):
        raise ValueError(f"ord is a number, not {ord!r}; for norms of matrices use matrix_norm")
    dtype, axes = floating(x.dtype), axes_of(axis, x.ndim)
    x = astype(x, dtypes.widened(dtype))
    if ord == 0:
        norm = sum(x != 0, axis=axes, keepdims=True)
    elif ord == 1:
        norm = sum(abs(x), axis=axes, keepdims=True)
    elif ord == 2:
        norm = _euclidean(x, axes)
    elif ord == math.inf:
        norm = where(any(isnan(x), axis=axes, keepdims=True), math.nan, peak(abs(x), axes))
    elif ord == -math.inf:
        norm = min(abs(x), axis=axes, keepdims=True)
    else:
        norm = _power_norm(x, axes, ord)
    return astype(norm if keepdims else squeeze(norm, axes), dtypes.real_of(dtype))


def _euclidean(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """The plain root of the sum of squares, except where the squares leave the dtype's range."""
    total = sum(squared(x), axis=axes, keepdims=True)
    limits = np.finfo(total.dtype)
    is_safe = (total >= float(limits.smallest_normal / limits.eps)) & (total < math.inf)
    norm = sqrt(total)
    return cond(  # type: ignore[no-any-return]
        apply(reductions.anywhere, ~is_safe),
        lambda: where(is_safe, norm, astype(_power_norm(x, axes, 2), norm.dtype)),
        lambda: norm,
    )


def _power_norm(x: Tensor, axes: tuple[int, ...], order: float) -> Tensor:
    """The norm, from terms that are scaled so that the largest is 1."""
    sizes = abs(astype(x, dtypes.promote(x.dtype, dtypes.float64)))
    scale = peak(sizes, axes) if order > 0 else 1 / peak(1 / sizes, axes)
    scale = where((scale > 0) & (scale < math.inf), scale, 1)
    return sum((sizes / scale) ** order, axis=axes, keepdims=True) ** (1 / order) * scale


@composite
def matrix_norm(
    x: Tensor, /, *, keepdims: bool = False, ord: int | float | str | None = "fro"
) -> Tensor:
    """The norm of each matrix.

    `ord` is "fro" (Frobenius), "nuc" (the sum of the singular values), 2 (the largest of them),
    1 (the largest sum of a column's absolute values) or inf (of a row's). The negatives of the
    last three take the smallest.
    """
    require_matrices(x)
    if ord in ("fro", None):
        norm = vector_norm(x, axis=(-2, -1))
    elif ord == "nuc":
        norm = sum(svdvals(x), axis=-1)
    elif isinstance(ord, (int, float)) and math.fabs(ord) in (1, 2, math.inf):
        axis = -2 if ord in (1, -1) else -1
        sizes = svdvals(x) if ord in (2, -2) else vector_norm(x, axis=axis, ord=1)
        norm = vector_norm(sizes, axis=-1, ord=math.copysign(math.inf, ord))
    else:
        raise ValueError(f"ord is 'fro', 'nuc', 1, -1, 2, -2, inf or -inf, not {ord!r}")
    return norm[..., None, None] if keepdims else norm
