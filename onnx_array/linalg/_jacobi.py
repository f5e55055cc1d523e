"""Jacobi's method for Hermitian eigenvalues and for singular values.

Round k rotates every row i with row (k - i) mod n, all at once, and n rounds make a sweep over all
pairs. Sweeps go on until no pair needs a rotation.
"""

from collections.abc import Callable

from .._base import dims, dtypes
from .._ops.control import while_loop
from .._ops.creation import arange, full, tril, zeros
from .._ops.data_types import astype
from .._ops.elementwise import abs, conj, maximum, sqrt
from .._ops.indexing import take, take_along_axis
from .._ops.sorting import argsort
from .._ops.statistical import sum
from .._ops.utility import any
from .._tensor.base import Tensor
from ._arithmetic import (
    EPS,
    NEGLIGIBLE,
    adjoint,
    for_each,
    leading,
    length,
    magnitude,
    on_parts,
    phase,
    rescaled,
    squared,
    times,
    with_leading,
)
from ._householder import identity, qr
from ._matrices import refuse
from ._products import diagonal

_MOST_SWEEPS = 100

#: The matrix that is being rotated, and the product of the rotations so far.
_State = tuple[Tensor, Tensor]


class _Rotations:
    """The rotations that make the 2 x 2 blocks of a Hermitian matrix diagonal.

    Row i has `own[i]` on the diagonal and `coupling[i]` in the column `partners[i]`.
    """

    def __init__(self, own: Tensor, coupling: Tensor, partners: Tensor, tolerance: Tensor) -> None:
        self.partners = partners
        rows = arange(partners.shape[0])
        other = take(own, partners, axis=-1)
        # Partners must agree to the last bit, or their two halves make no rotation.
        coupling = _mean(coupling, conj(take(coupling, partners, axis=-1)))
        self.is_needed = _is_coupled(coupling, own, other, tolerance) & (rows != partners)
        coupling = times(coupling, self.is_needed)
        gap = (own - other) / 2
        is_above = (gap > 0) | ((gap == 0) & (rows < partners))
        distance = maximum(abs(gap) + sqrt(gap * gap + squared(coupling)), NEGLIGIBLE)
        tangent = times(coupling, (2 * astype(is_above, gap.dtype) - 1) / distance)
        secant = sqrt(1 + squared(tangent))
        self.sine = times(tangent, 1 / secant)[..., None]
        # The cosine itself would round to 1 for small angles, and so lengthen the rows.
        self.versine = (squared(tangent) / (secant * (1 + secant)))[..., None]

    def of_rows(self, x: Tensor) -> Tensor:
        """`x` with its rows rotated."""
        return x + (times(take(x, self.partners, axis=-2), self.sine) - times(x, self.versine))


def _mean(a: Tensor, b: Tensor) -> Tensor:
    return on_parts(lambda part: part / 2, a + b)


def _is_coupled(coupling: Tensor, own: Tensor, other: Tensor, tolerance: Tensor) -> Tensor:
    limit = tolerance * (sqrt(abs(own)) * sqrt(abs(other)))
    return magnitude(coupling) > maximum(limit, NEGLIGIBLE)


def _swept(
    rotate: Callable[[Tensor, _State], _State],
    hermitian: Callable[[Tensor], Tensor],
    tolerance: Tensor,
    state: _State,
) -> _State:
    """`rotate(partners, state)` until `hermitian` of the matrix is diagonal."""
    n = state[0].shape[-2]
    rows = arange(n)

    def is_unfinished(state: _State) -> Tensor:
        h = hermitian(state[0])
        own = diagonal(h).real
        # Twice the tolerance, so that rounding cannot ask here for what no round will do.
        is_coupled = _is_coupled(h, own[..., None], own[..., None, :], 2 * tolerance)
        return any(is_coupled & (rows[:, None] != rows))

    def sweep(carry: tuple[Tensor, _State]) -> tuple[Tensor, _State]:
        count, state = carry
        return count + 1, for_each(n, lambda k, state: rotate((k + n - rows) % n, state), state)

    count, (x, rotations) = while_loop(
        lambda carry: (carry[0] < _MOST_SWEEPS) & is_unfinished(carry[1]),
        sweep,
        (zeros((), dtype=dtypes.int64), state),
    )
    return refuse(x, count == _MOST_SWEEPS, "Jacobi's method did not converge"), rotations


def eigh(a: Tensor, *, with_vectors: bool) -> tuple[Tensor, Tensor]:
    """Ascending eigenvalues from a lower triangle, and eigenvectors, which may have no rows."""
    n = a.shape[-1]
    rows = arange(n)
    a, scale = rescaled(a)
    a = tril(a, k=-1) + adjoint(tril(a, k=-1)) + a.real * (rows[:, None] == rows)
    tolerance = full((), EPS)

    def rotate(partners: Tensor, state: _State) -> _State:
        a, vectors = state
        index = partners[(*[None] * (a.ndim - 2), ..., None)]
        coupling = take_along_axis(a, index)[..., 0]
        rotations = _Rotations(diagonal(a).real, coupling, partners, tolerance)
        a = rotations.of_rows(adjoint(rotations.of_rows(a)))
        is_cleared = rotations.is_needed[..., None] & (index == rows)
        return times(a, ~is_cleared), rotations.of_rows(vectors)

    start = a, identity(a, n, n if with_vectors else 0)
    a, vectors = _swept(rotate, lambda a: _mean(a, adjoint(a)), tolerance, start)
    values = diagonal(a).real * scale[..., 0]
    order = argsort(values)
    return take_along_axis(values, order), adjoint(
        take_along_axis(vectors, order[..., None], axis=-2)
    )


def svd(a: Tensor, *, full_matrices: bool, with_vectors: bool) -> tuple[Tensor, Tensor, Tensor]:
    """U, the descending singular values and V^H. Without vectors, only the values have meaning.

    A pivoted QR leaves min(m, n) rows that are nearly orthogonal, and rotations do the rest.
    """
    m, n = a.shape[-2:]
    k = dims.minimum(m, n)
    a, scale = rescaled(a)
    q, r = qr(a, m if full_matrices else k, pivoting=True)
    tolerance = EPS * (2 + sqrt(full((), n, dtype=dtypes.float64)))

    def rotate(partners: Tensor, state: _State) -> _State:
        r, left = state
        coupling = sum(times(r, conj(take(r, partners, axis=-2))), axis=-1)
        rotations = _Rotations(sum(squared(r), axis=-1), coupling, partners, tolerance)
        return rotations.of_rows(r), rotations.of_rows(left)

    start = leading(r, k, -2), identity(a, k, k if with_vectors else 0)
    r, left = _swept(rotate, lambda r: r @ adjoint(r), tolerance, start)
    values = length(r, -1)
    order = argsort(values, axis=-2, descending=True)
    values, r, left = (take_along_axis(each, order, axis=-2) for each in (values, r, left))
    values = (values * scale)[..., 0]
    if not with_vectors:
        return q, values, r
    # Normalising the rows would not do for those that are zero.
    v, triangle = qr(adjoint(r), n if full_matrices else k)
    u = times(leading(q, k, -1) @ adjoint(left), conj(phase(diagonal(triangle)))[..., None, :])
    return with_leading(q, u), values, adjoint(v)
