"""The repair of eigenvectors that balancing has spoilt.

Balancing gives a badly scaled matrix accurate eigenvalues, but undoing it can magnify the rounding
in an eigenvector until that is none. This happens in LAPACK too.
"""

import numpy as np

from .._base import dims, dtypes
from .._base.dtypes import Array
from .._ops.control import cond, while_loop
from .._ops.creation import arange, eye, full
from .._ops.indexing import take
from .._ops.searching import argmax, where
from .._ops.utility import any
from .._tensor.base import Tensor
from .._tensor.registry import operation
from . import _householder
from ._arithmetic import EPS, adjoint, column, length, over, rescaled, times
from ._matrices import lapack


def repaired(a: Tensor, values: Tensor, vectors: Tensor) -> Tensor:
    """`vectors`, with each that misses its eigenvalue moved to the nearest that does not."""
    if dims.same(a.size, 0):
        return vectors
    is_spoilt = _is_spoilt(a, values, vectors)

    def step(state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        vectors, is_pending = state
        k = argmax(is_pending) % a.shape[-1]
        return _projected(*_left_basis(_shifted(a, values, k)), a, vectors, is_pending, k)

    return cond(  # type: ignore[no-any-return]
        any(is_spoilt),
        lambda: while_loop(lambda state: any(state[1]), step, (vectors, is_spoilt))[0],
        lambda: vectors,
    )


def _tolerance(a: Tensor) -> Tensor:
    return length(a, (-2, -1)) * (EPS * full((), a.shape[-1], dtype=dtypes.float64))


@operation
def _is_spoilt(a: Tensor, values: Tensor, vectors: Tensor, /) -> Tensor:
    a, scale = rescaled(a)
    errors = a @ vectors - times(vectors, over(values[..., None, :], scale))
    return length(errors, -2) > 2 * _tolerance(a)


@operation
def _shifted(a: Tensor, values: Tensor, k: Tensor, /) -> Tensor:
    return adjoint(a - times(take(values, k[None], axis=-1)[..., None], eye(a.shape[-1])))


def _singular_vectors(a: Array) -> tuple[Array, Array]:
    u, s, _ = np.linalg.svd(a)
    return u, s[..., None]


@lapack(_singular_vectors)
def _left_basis(a: Tensor, /) -> tuple[Tensor, Tensor]:
    """A unitary Q, and the lengths of the rows of Q^H @ a, which fall as fast as they can."""
    q, r = _householder.qr(a, a.shape[-1], pivoting=True)
    return q, length(r, -1)


@operation
def _projected(
    basis: Tensor, sizes: Tensor, a: Tensor, vectors: Tensor, is_pending: Tensor, k: Tensor, /
) -> tuple[Tensor, Tensor]:
    """`vectors` with column k projected on the null space if it is pending, and what then is."""
    positions = arange(a.shape[-1])
    is_last = (positions == a.shape[-1] - 1)[:, None]
    weights = times(adjoint(basis) @ column(vectors, k), (sizes <= _tolerance(a)) | is_last)
    # The vector may be orthogonal to the null space.
    vector = basis @ where(any(weights != 0, axis=-2, keepdims=True), weights, is_last)
    is_chosen = is_pending & (positions == k)
    return where(is_chosen, over(vector, length(vector, -2)), vectors), is_pending & ~is_chosen
