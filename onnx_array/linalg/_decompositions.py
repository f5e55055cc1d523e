"""QR, singular values and eigenvalues.

Each is found by LAPACK if the matrix is known and by a loop if not. One operation then settles the
signs and the order for both.
"""

import sys
from typing import NamedTuple

import numpy as np

from .._base import dims, dtypes
from .._ops.creation import full, tril, triu
from .._ops.data_types import astype, finfo
from .._ops.elementwise import conj
from .._ops.elementwise.complex_parts import from_parts, is_complex
from .._ops.indexing import take_along_axis
from .._ops.searching import where
from .._ops.sorting import argsort
from .._ops.statistical import cumulative_sum, sum
from .._tensor.base import Tensor
from .._tensor.convert import Operand, to_tensor
from .._tensor.registry import operation
from . import _householder, _jacobi, _schur
from ._arithmetic import (
    adjoint,
    leading,
    magnitude,
    over,
    peak,
    phase,
    squared,
    times,
    with_leading,
)
from ._eigenvectors import repaired
from ._matrices import factorization, finished, floating, is_finite, lapack, refuse, square, usable
from ._products import diagonal

__all__ = [
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "matrix_rank",
    "pinv",
    "qr",
    "svd",
    "svdvals",
]

#: Numbers that agree to about six digits are taken as tied, so that rounding decides no order.
_TIE = 2.0**-20
#: More than the factor by which the norm of a matrix can exceed its largest entry.
_HEADROOM = 2.0**40


class QRResult(NamedTuple):
    """The factors of Q @ R."""

    Q: Tensor
    R: Tensor


class SVDResult(NamedTuple):
    """The factors of U @ diag(S) @ Vh."""

    U: Tensor
    S: Tensor
    Vh: Tensor


class EigResult(NamedTuple):
    """Eigenvalues, and their eigenvectors as columns."""

    eigenvalues: Tensor
    eigenvectors: Tensor


@operation
def _prepared(x: Tensor, /) -> tuple[Tensor, Tensor]:
    """Usable matrices, each divided by a scale that keeps its norm in range, and those scales."""
    a = usable(x)
    scale = where(peak(magnitude(a), (-2, -1)) > sys.float_info.max / _HEADROOM, _HEADROOM, 1.0)
    return over(a, scale), scale[..., 0, 0]


def _turns(vectors: Tensor) -> Tensor:
    """For each column, the factor that makes its first largest entry real and positive."""
    sizes = squared(vectors)
    is_largest = sizes >= peak(sizes, -2) * (1 - _TIE)
    is_first = is_largest & (cumulative_sum(is_largest, axis=-2, dtype=dtypes.int32) == 1)
    return conj(phase(sum(times(vectors, is_first), axis=-2, keepdims=True)))


@operation
def _settled_values(values: Tensor, x: Tensor, scale: Tensor, /) -> Tensor:
    return finished(values, x, scale)


@factorization
def qr(x: Tensor, /, *, mode: str = "reduced") -> QRResult:
    """Q with orthonormal columns, and an upper triangular R whose diagonal is not negative.

    Q is square if `mode` is "complete", and has min(M, N) columns if it is "reduced".
    """
    if mode not in ("reduced", "complete"):
        raise ValueError(f"mode is 'reduced' or 'complete', not {mode!r}")
    a, scale = _prepared(x)
    return _settled_qr(*_qr(a, mode=mode), x, scale)


@lapack(np.linalg.qr)
def _qr(a: Tensor, /, *, mode: str) -> tuple[Tensor, Tensor]:
    m, n = a.shape[-2:]
    return _householder.qr(a, m if mode == "complete" else dims.minimum(m, n))


@operation
def _settled_qr(q: Tensor, r: Tensor, x: Tensor, scale: Tensor, /) -> QRResult:
    turns = with_leading(_turns(q), phase(diagonal(r))[..., None, :])
    r = times(r, adjoint(turns))
    if is_complex(r):
        r = from_parts(r.real, triu(r.imag, k=1))
    return QRResult(finished(times(q, turns), x), triu(finished(r, x, scale)))


@factorization
def svd(x: Tensor, /, *, full_matrices: bool = True) -> SVDResult:
    """The singular value decomposition, with descending values.

    U and Vh are square if `full_matrices`. The largest entry of each row of Vh is positive.
    """
    a, scale = _prepared(x)
    return _settled_svd(*_svd(a, full_matrices=full_matrices), x, scale)


@factorization
def svdvals(x: Tensor, /) -> Tensor:
    """The singular values, in descending order."""
    a, scale = _prepared(x)
    return _settled_values(_svdvals(a), x, scale)


@lapack(np.linalg.svd)
def _svd(a: Tensor, /, *, full_matrices: bool) -> tuple[Tensor, Tensor, Tensor]:
    return _jacobi.svd(a, full_matrices=full_matrices, with_vectors=True)


@lapack(np.linalg.svdvals)
def _svdvals(a: Tensor, /) -> Tensor:
    return _jacobi.svd(a, full_matrices=False, with_vectors=False)[1]


@operation
def _settled_svd(u: Tensor, s: Tensor, vh: Tensor, x: Tensor, scale: Tensor, /) -> SVDResult:
    turns = _turns(vh.mT)
    u = times(u, with_leading(_turns(u), conj(leading(turns, s.shape[-1], -1))))
    return SVDResult(finished(u, x), finished(s, x, scale), finished(times(vh, turns.mT), x))


@factorization
def matrix_rank(x: Tensor, /, *, rtol: Operand | None = None) -> Tensor:
    """How many singular values exceed `rtol` times the largest; by default, max(M, N) * eps."""
    return _rank(_svdvals(_prepared(x)[0]), x, rtol)


@factorization
def pinv(x: Tensor, /, *, rtol: Operand | None = None) -> Tensor:
    """The Moore-Penrose pseudoinverse, from the singular values that `matrix_rank` counts."""
    a, scale = _prepared(x)
    return _pseudoinverse(*_svd(a, full_matrices=False), x, scale, rtol)


def _is_significant(s: Tensor, x: Tensor, rtol: Operand | None) -> Tensor:
    if rtol is None:
        size = full((), dims.maximum(*x.shape[-2:]), dtype=s.dtype)
        rtol = size * float(finfo(floating(x.dtype)).eps)
    return s > to_tensor(rtol, s.dtype)[..., None] * peak(s, -1)


@operation
def _rank(s: Tensor, x: Tensor, rtol: Operand | None, /) -> Tensor:
    rank = sum(_is_significant(s, x, rtol), axis=-1)
    return refuse(rank, ~is_finite(x), "a matrix that holds NaN or infinity has no rank")


@operation
def _pseudoinverse(
    u: Tensor, s: Tensor, vh: Tensor, x: Tensor, scale: Tensor, rtol: Operand | None, /
) -> Tensor:
    weights = where(_is_significant(s, x, rtol), 1 / s, 0)[..., None, :]
    inverse = over(times(adjoint(vh), weights) @ adjoint(u), scale[..., None, None])
    return finished(inverse, x[(None,) * (inverse.ndim - x.ndim)])


@factorization
def eigh(x: Tensor, /) -> EigResult:
    """Ascending eigenvalues and orthonormal eigenvectors of a Hermitian matrix.

    Only the lower triangle is read. The largest entry of each eigenvector is positive.
    """
    x = tril(square(x))
    a, scale = _prepared(x)
    return _settled_eigh(*_eigh(a), x, scale)


@factorization
def eigvalsh(x: Tensor, /) -> Tensor:
    """The ascending eigenvalues of a Hermitian matrix. Only the lower triangle is read."""
    x = tril(square(x))
    a, scale = _prepared(x)
    return _settled_values(_eigvalsh(a), x, scale)


@lapack(np.linalg.eigh)
def _eigh(a: Tensor, /) -> tuple[Tensor, Tensor]:
    return _jacobi.eigh(a, with_vectors=True)


@lapack(np.linalg.eigvalsh)
def _eigvalsh(a: Tensor, /) -> Tensor:
    return _jacobi.eigh(a, with_vectors=False)[0]


@operation
def _settled_eigh(values: Tensor, vectors: Tensor, x: Tensor, scale: Tensor, /) -> EigResult:
    return EigResult(finished(values, x, scale), finished(times(vectors, _turns(vectors)), x))


@factorization
def eig(x: Tensor, /) -> EigResult:
    """Complex eigenvalues, by real and then imaginary part, and eigenvectors of length 1.

    The largest entry of each eigenvector is positive.
    """
    x = square(x)
    a, scale = _prepared(x)
    values, vectors = (astype(each, dtypes.complex128, copy=False) for each in _eig(a))
    return _settled_eig(values, repaired(a, values, vectors), x, scale)


@factorization
def eigvals(x: Tensor, /) -> Tensor:
    """The complex eigenvalues, in ascending order of real and then imaginary part."""
    x = square(x)
    a, scale = _prepared(x)
    return _settled_eigvals(astype(_eigvals(a), dtypes.complex128, copy=False), x, scale)


@lapack(np.linalg.eig)
def _eig(a: Tensor, /) -> tuple[Tensor, Tensor]:
    return _schur.eig(a, with_vectors=True)


@lapack(np.linalg.eigvals)
def _eigvals(a: Tensor, /) -> Tensor:
    return _schur.eig(a, with_vectors=False)[0]


def _order(values: Tensor) -> Tensor:
    return argsort(values.real + _TIE * values.imag)


@operation
def _settled_eigvals(values: Tensor, x: Tensor, scale: Tensor, /) -> Tensor:
    return finished(take_along_axis(values, _order(values)), x, scale)


@operation
def _settled_eig(values: Tensor, vectors: Tensor, x: Tensor, scale: Tensor, /) -> EigResult:
    vectors = take_along_axis(vectors, _order(values)[..., None, :])
    vectors = finished(times(vectors, _turns(vectors)), x)
    return EigResult(_settled_eigvals(values, x, scale), vectors)
