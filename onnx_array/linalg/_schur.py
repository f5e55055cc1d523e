"""Eigenvalues of general matrices: balancing, Hessenberg form, and shifted QR steps."""

from .._base import dims, dtypes
from .._ops.control import scan, while_loop
from .._ops.creation import arange, eye, ones_like, triu, zeros
from .._ops.data_types import astype
from .._ops.elementwise import abs, clip, conj, maximum, round, sqrt
from .._ops.elementwise.complex_parts import from_parts, is_complex
from .._ops.indexing import take, take_along_axis
from .._ops.manipulation import concat, moveaxis
from .._ops.searching import where
from .._ops.sorting import argsort
from .._ops.statistical import sum
from .._ops.utility import all, any
from .._primitives import movement
from .._primitives.sizes import as_size
from .._tensor.base import Tensor
from .._tensor.registry import apply
from ._arithmetic import (
    EPS,
    NEGLIGIBLE,
    adjoint,
    exp2,
    for_each,
    length,
    log2,
    magnitude,
    nonzero,
    over,
    peak,
    rescaled,
    row,
    squared,
    times,
    with_leading,
)
from ._householder import hessenberg, identity
from ._matrices import refuse
from ._products import diagonal

_MOST_BALANCINGS = 200
#: How many steps without a new eigenvalue lead to an unusual shift, and to giving up.
_PATIENCE, _MOST_STEPS = 10, 1000

_State = tuple[Tensor, ...]


def eig(a: Tensor, *, with_vectors: bool) -> tuple[Tensor, Tensor]:
    """Eigenvalues in no order, and eigenvectors, which have meaning only if asked for."""
    n = a.shape[-1]
    order = _block_order(a)
    a = take_along_axis(take_along_axis(a, order[..., None], axis=-2), order[..., None, :])
    a, units = _balanced(a)
    a, scale = rescaled(a)
    h, basis = hessenberg(a, identity(a, n if with_vectors else 0, n))
    t, basis = _triangular(astype(h, dtypes.complex128), astype(basis, dtypes.complex128))
    values = diagonal(t) if is_complex(a) else _real_where_due(diagonal(t), length(t, (-2, -1)))
    values = times(values, scale[..., 0])
    if not with_vectors:
        return values, basis
    vectors = times(basis @ _triangle_vectors(t), units)
    vectors = take_along_axis(vectors, argsort(order)[..., None], axis=-2)
    return values, over(vectors, length(vectors, -2))


def _block_order(a: Tensor) -> Tensor:
    """An order of rows and columns that makes `a` as block upper triangular as it can be.

    Rounding then stays within each block, so a triangular matrix has its exact eigenvalues.
    """
    n = a.shape[-1]
    rows = arange(n)

    def widen(state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        paths = astype(state[1], dtypes.float32)
        return state[0] * 2, paths @ paths > 0

    start = zeros((), dtype=dtypes.int64) + 1, (a != 0) | (rows[:, None] == rows)
    _, reaches = while_loop(lambda state: state[0] < n, widen, start)
    block = peak((reaches & reaches.mT) * rows, -1)[..., 0]
    return argsort(block - n * sum(reaches, axis=-1))


def _balanced(a: Tensor) -> tuple[Tensor, Tensor]:
    """D^-1 @ a @ D, in which each row is about as long as its column, and D's diagonal."""

    def correction(a: Tensor) -> Tensor:
        across, down = length(a, -1), length(a, -2).mT
        # Half the step that one row alone would take, as all of them move at once.
        exponent = round((log2(nonzero(across)) - log2(nonzero(down))) / 4)
        return exp2(exponent * ((across > 0) & (down > 0)))

    def step(state: _State) -> _State:
        count, a, units, factors = state
        factors = clip(units * factors, NEGLIGIBLE, 1 / NEGLIGIBLE) / units
        a = times(a, factors.mT / factors)
        return count + 1, a, units * factors, correction(a)

    factors = correction(a)
    start: _State = zeros((), dtype=dtypes.int64), a, ones_like(factors), factors
    _, a, units, _ = while_loop(
        lambda state: (state[0] < _MOST_BALANCINGS) & any(state[3] != 1), step, start
    )
    return a, units


def _beside_diagonal(h: Tensor, offset: int) -> Tensor:
    """For each k, h[k, k - 1] if `offset` is -1 and h[k - 1, k] if it is 1; zero for k = 0."""
    padded = concat([zeros((*h.shape[:-2], 1), dtype=h.dtype), diagonal(h, offset=offset)], axis=-1)
    return take(padded, arange(h.shape[-1]), axis=-1)


def _before(x: Tensor) -> Tensor:
    """For each k, x[k - 1]."""
    return take(x, arange(x.shape[-1]) - 1, axis=-1)


def _links(h: Tensor) -> Tensor:
    """For each row, whether its subdiagonal entry is too large to drop."""
    size = magnitude(diagonal(h))
    return magnitude(_beside_diagonal(h, -1)) > maximum(EPS * (size + _before(size)), NEGLIGIBLE)


def _triangular(h: Tensor, basis: Tensor) -> tuple[Tensor, Tensor]:
    """Q^H @ h @ Q, upper triangular, and basis @ Q, for a Hessenberg `h` and a unitary Q."""
    rows = arange(h.shape[-1])

    def step(state: _State) -> _State:
        h, basis, links, previous, stalls = state
        # The work is on the last block of linked rows.
        last = peak(links * rows, -1)
        first = peak((~links & (rows <= last)) * rows, -1)
        stalls = (stalls + 1) * ((last == previous) & (last > 0))
        shift = _shift(h, rows == last, stalls % _PATIENCE == _PATIENCE - 1)
        shifts = times(shift, (rows >= first) & (rows <= last))
        h, basis = _qr_step(h, basis, shifts, links, links & (rows > first))
        return h, basis, _links(h), last, stalls

    if dims.at_least(1, h.shape[-1]).settle():
        return h, basis
    counts = zeros((*h.shape[:-2], 1), dtype=dtypes.int64)
    start: _State = h, basis, _links(h), counts, counts
    h, basis, links, *_ = while_loop(
        lambda state: any(state[2]) & all(state[4] < _MOST_STEPS), step, start
    )
    return refuse(triu(h), links, "the QR algorithm did not converge"), basis


def _shift(h: Tensor, is_last: Tensor, is_stuck: Tensor) -> Tensor:
    """Wilkinson's shift: of the last 2 x 2 block's eigenvalues, the one nearer to its corner."""
    entries = _before(diagonal(h)), _beside_diagonal(h, 1), _beside_diagonal(h, -1), diagonal(h)
    a, b, c, d = (sum(times(each, is_last), axis=-1, keepdims=True) for each in entries)
    gap, product = (a - d) * 0.5, times(b, c)
    root = sqrt(times(gap, gap) + product)
    root = where(times(conj(gap), root).real < 0, -root, root)
    # A shift off both axes breaks the symmetry that stalls, for one, a cyclic permutation.
    return d + where(is_stuck, abs(c) * (0.6 + 0.45j), -product / nonzero(gap + root))


def _qr_step(
    h: Tensor, basis: Tensor, shifts: Tensor, links: Tensor, is_active: Tensor
) -> tuple[Tensor, Tensor]:
    """Factor h - diag(shifts) as Q @ R by rotating each active row with the one above it.

    Returns R @ Q + diag(shifts) and basis @ Q. A tensor cannot be changed in place, so only the
    row that is passed down goes through the inner loop, and Q is applied as one matrix.
    """
    n = h.shape[-1]
    rows = arange(n)
    count = as_size(peak(links * rows, None)[(0,) * links.ndim]._read())
    above, below = arange(count), arange(count) + 1
    shift = times(shifts[..., None], eye(n))
    both = concat([h - shift, identity(h, n, n)], axis=-1)
    lower = moveaxis(take(both, below, axis=-2), -2, 0)

    def per_rotation(x: Tensor) -> Tensor:
        return moveaxis(take(x, below, axis=-1), -1, 0)[..., None]

    def rotate(upper: Tensor, inputs: tuple[Tensor, ...]) -> tuple[Tensor, tuple[Tensor, ...]]:
        k, lower, b, b_squared, on, off = inputs
        a = take(upper, k, axis=-1)
        a = from_parts(a.real * on + off, a.imag * on)
        radius = sqrt(squared(a) + b_squared)
        cosine, sine = over(a, radius), over(b, radius)
        return times(lower, cosine) - times(upper, sine), (upper, cosine, sine)

    on = astype(per_rotation(is_active), dtypes.float64)
    b = times(per_rotation(_beside_diagonal(h, -1)), on)
    inputs = above[:, None], lower, b, squared(b), on, 1 - on
    final, (upper, cosine, sine) = scan(rotate, both[..., 0, :], inputs)
    rotated = moveaxis(times(upper, conj(cosine)) + times(lower, conj(sine)), 0, -2)
    rotated = concat([rotated, final[..., None, :]], axis=-2)
    size = rotated.shape[-2]
    q = adjoint(take(rotated, arange(size) + n, axis=-1))
    r = apply(movement.with_shape, concat([rotated[..., :n], h[..., size:, :]], axis=-2), h.shape)
    is_kept = (links & ~is_active)[..., None] & (rows[:, None] == rows + 1)
    r = times(r, (rows[:, None] <= rows) | is_kept)
    r, basis = (with_leading(each, each[..., :size] @ q) for each in (r, basis))
    return r + shift, basis


def _real_where_due(values: Tensor, norm: Tensor) -> Tensor:
    """The eigenvalues of a real matrix, less the imaginary parts that are only rounding.

    Those are small, and no other eigenvalue is nearer to the conjugate.
    """
    size = abs(values.imag)
    distances = magnitude(conj(values)[..., None] - values[..., None, :])
    is_single = all(distances >= 2 * size[..., None], axis=-1)
    is_small = size <= norm[..., 0] * EPS * values.shape[-1]
    return from_parts(values.real, where(is_single & is_small, 0, values.imag))


def _triangle_vectors(t: Tensor) -> Tensor:
    """The eigenvectors of an upper triangular matrix, all at once, from the last row up."""
    n = t.shape[-1]
    positions = arange(n)
    values = diagonal(t)[..., None, :]
    least = maximum(EPS * magnitude(values), NEGLIGIBLE)

    def step(k: Tensor, x: Tensor) -> Tensor:
        gaps = values - take(values, k[None], axis=-1)
        gaps = where(magnitude(gaps) < least, least, gaps)
        entries = times(row(t, k) @ x / gaps, positions > k)
        # Equal eigenvalues make the entries grow without bound.
        return over(x + times(entries, positions[:, None] == k), maximum(magnitude(entries), 1))

    return for_each(n, step, identity(t, n, n), reverse=True)
