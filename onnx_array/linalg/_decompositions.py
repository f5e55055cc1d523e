"""QR, singular values and eigenvalues.

Each is found by LAPACK if the matrix is known and by a loop if not. One operation then settles the
signs and the order for both.
"""

from typing import NamedTuple

import numpy as np

from .._base import dims, dtypes
from .._ops.creation import eye, full, tril, triu
from .._ops.data_types import astype, finfo
from .._ops.elementwise import conj
from .._ops.indexing import take_along_axis
from .._ops.searching import where
from .._ops.sorting import argsort
from .._ops.statistical import cumulative_sum, sum
from .._tensor.base import Tensor
from .._tensor.convert import Operand, to_tensor
from .._tensor.registry import composite, concretely, operation
from . import _householder, _jacobi, _schur
from ._arithmetic import (
    adjoint,
    leading,
    over,
    peak,
    phase,
    rescaled,
    squared,
    times,
    with_leading,
)
from ._matrices import double, finished, floating, is_finite, lapack, refuse, square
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


def _turns(vectors: Tensor) -> Tensor:
    """For each column, the factor that makes its first largest entry real and positive."""
    sizes = squared(vectors)
    is_largest = sizes >= peak(sizes, -2) * (1 - _TIE)
    is_first = is_largest & (cumulative_sum(is_largest, axis=-2, dtype=dtypes.int32) == 1)
    return conj(phase(sum(times(vectors, is_first), axis=-2, keepdims=True)))


@composite
def qr(x: Tensor, /, *, mode: str = "reduced") -> QRResult:
    """Q with orthonormal columns, and an upper triangular R whose diagonal is not negative.

    Q is square if `mode` is "complete", and has min(M, N) columns if it is "reduced".
    """
    if mode not in ("reduced", "complete"):
        raise ValueError(f"mode is 'reduced' or 'complete', not {mode!r}")
    return _settled_qr(*_qr(double(x), mode=mode), x)


@concretely(lapack(np.linalg.qr))
def _qr(a: Tensor, /, *, mode: str) -> tuple[Tensor, Tensor]:
    m, n = a.shape[-2:]
    a, scales = rescaled(a, -2)
    q, r = _householder.qr(a, m if mode == "complete" else dims.minimum(m, n))
    return q, times(r, scales)


@operation
def _settled_qr(q: Tensor, r: Tensor, x: Tensor, /) -> QRResult:
    turns = with_leading(_turns(q), phase(diagonal(r))[..., None, :])
    is_diagonal = eye(*r.shape[-2:], dtype=dtypes.bool)
    r = times(r, adjoint(turns))
    r = where(is_diagonal, r.real, r) if r.dtype.kind == "c" else r
    return QRResult(finished(times(q, turns), x), triu(finished(r, x)))


@composite
def svd(x: Tensor, /, *, full_matrices: bool = True) -> SVDResult:
    """The singular value decomposition, with descending values.

    U and Vh are square if `full_matrices`. The largest entry of each row of Vh is positive.
    """
    return _settled_svd(*_svd(double(x), full_matrices=full_matrices), x)


@composite
def svdvals(x: Tensor, /) -> Tensor:
    """The singular values, in descending order."""
    return finished(_svdvals(double(x)), x)


@concretely(lapack(np.linalg.svd))
def _svd(a: Tensor, /, *, full_matrices: bool) -> tuple[Tensor, Tensor, Tensor]:
    return _jacobi.svd(a, full_matrices=full_matrices, with_vectors=True)


@concretely(lapack(np.linalg.svdvals))
def _svdvals(a: Tensor, /) -> Tensor:
    return _jacobi.svd(a, full_matrices=False, with_vectors=False)[1]


@operation
def _settled_svd(u: Tensor, s: Tensor, vh: Tensor, x: Tensor, /) -> SVDResult:
    turns = _turns(vh.mT)
    u = times(u, with_leading(_turns(u), conj(leading(turns, s.shape[-1], -1))))
    return SVDResult(*[finished(each, x) for each in (u, s, times(vh, turns.mT))])


@composite
def matrix_rank(x: Tensor, /, *, rtol: Operand | None = None) -> Tensor:
    """How many singular values exceed `rtol` times the largest; by default, max(M, N) * eps."""
    return _rank(_svdvals(_near_one(double(x))[0]), x, rtol)


@composite
def pinv(x: Tensor, /, *, rtol: Operand | None = None) -> Tensor:
    """The Moore-Penrose pseudoinverse, from the singular values that `matrix_rank` counts."""
    a, scale = _near_one(double(x))
    return _pseudoinverse(*_svd(a, full_matrices=False), scale, x, rtol)


@operation
def _near_one(a: Tensor, /) -> tuple[Tensor, Tensor]:
    """Finite matrices can have singular values that overflow."""
    return rescaled(a)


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
    u: Tensor, s: Tensor, vh: Tensor, scale: Tensor, x: Tensor, rtol: Operand | None, /
) -> Tensor:
    weights = where(_is_significant(s, x, rtol), 1 / s, 0)[..., None, :]
    return finished(over(times(adjoint(vh), weights) @ adjoint(u), scale), x)


@composite
def eigh(x: Tensor, /) -> EigResult:
    """Ascending eigenvalues and orthonormal eigenvectors of a Hermitian matrix.

    Only the lower triangle is read. The largest entry of each eigenvector is positive.
    """
    x = square(x)
    return _settled_eigh(*_eigh(double(x)), x)


@composite
def eigvalsh(x: Tensor, /) -> Tensor:
    """The ascending eigenvalues of a Hermitian matrix. Only the lower triangle is read."""
    x = square(x)
    return finished(_eigvalsh(double(x)), tril(x))


@concretely(lapack(np.linalg.eigh, np.tril))
def _eigh(a: Tensor, /) -> tuple[Tensor, Tensor]:
    return _jacobi.eigh(a, with_vectors=True)


@concretely(lapack(np.linalg.eigvalsh, np.tril))
def _eigvalsh(a: Tensor, /) -> Tensor:
    return _jacobi.eigh(a, with_vectors=False)[0]


@operation
def _settled_eigh(values: Tensor, vectors: Tensor, x: Tensor, /) -> EigResult:
    return EigResult(finished(values, tril(x)), finished(times(vectors, _turns(vectors)), tril(x)))


@composite
def eig(x: Tensor, /) -> EigResult:
    """Complex eigenvalues, by real and then imaginary part, and eigenvectors of length 1.

    The largest entry of each eigenvector is positive.
    """
    x = square(x)
    return _settled_eig(*_eig(double(x)), x)


@composite
def eigvals(x: Tensor, /) -> Tensor:
    """The complex eigenvalues, in ascending order of real and then imaginary part."""
    x = square(x)
    return _settled_eigvals(_eigvals(double(x)), x)


@concretely(lapack(np.linalg.eig))
def _eig(a: Tensor, /) -> tuple[Tensor, Tensor]:
    return _schur.eig(a, with_vectors=True)


@concretely(lapack(np.linalg.eigvals))
def _eigvals(a: Tensor, /) -> Tensor:
    return _schur.eig(a, with_vectors=False)[0]


def _order(values: Tensor) -> Tensor:
    values = astype(values, dtypes.complex128)
    return argsort(values.real + _TIE * values.imag)


@operation
def _settled_eigvals(values: Tensor, x: Tensor, /) -> Tensor:
    return finished(astype(take_along_axis(values, _order(values)), dtypes.complex128), x)


@operation
def _settled_eig(values: Tensor, vectors: Tensor, x: Tensor, /) -> EigResult:
    vectors = take_along_axis(astype(vectors, dtypes.complex128), _order(values)[..., None, :])
    return EigResult(_settled_eigvals(values, x), finished(times(vectors, _turns(vectors)), x))
