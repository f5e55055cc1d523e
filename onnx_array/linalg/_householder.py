"""Householder reflections, one in each trip of a loop."""

from .._base import dims
from .._base.dims import Size
from .._ops.creation import arange, eye, zeros
from .._ops.elementwise import conj, sqrt
from .._ops.indexing import take_along_axis
from .._ops.manipulation import broadcast_to
from .._ops.searching import argmax
from .._ops.statistical import sum
from .._ops.utility import any
from .._tensor.base import Tensor
from ._arithmetic import (
    adjoint,
    column,
    for_each,
    leading,
    magnitude,
    nonzero,
    over,
    peak,
    phase,
    row,
    squared,
    times,
)


def identity(like: Tensor, m: Size, n: Size) -> Tensor:
    """A matrix with ones on its diagonal for each matrix of `like`."""
    return broadcast_to(eye(m, n, dtype=like.dtype), (*like.shape[:-2], m, n))


def _reflector(x: Tensor, k: Tensor) -> Tensor:
    """The v for which I - v v^H is unitary and clears the column `x` below row `k`.

    It is zero if there is nothing to clear, which keeps triangular matrices exact.
    """
    rows = arange(x.shape[-2])[:, None]
    x = times(x, rows >= k)
    x = over(x, nonzero(peak(magnitude(x), -2)))
    v = x + times(times(phase(row(x, k)), sqrt(sum(squared(x), axis=-2, keepdims=True))), rows == k)
    is_needed = any((x != 0) & (rows > k), axis=-2, keepdims=True)
    return times(v, sqrt(2 / nonzero(sum(squared(v), axis=-2, keepdims=True))) * is_needed)


def _reflected(a: Tensor, v: Tensor) -> Tensor:
    return a - times(v, adjoint(v) @ a)


def qr(a: Tensor, width: Size, *, pivoting: bool = False) -> tuple[Tensor, Tensor]:
    """The first `width` columns of a unitary Q, and as many rows of Q^H @ a.

    Those are upper triangular; with `pivoting`, if the columns are taken largest first.
    """
    *batch, m, n = a.shape
    count = dims.minimum(m, n)
    rows, columns, steps = arange(m)[:, None], arange(n), arange(count)[:, None]

    def reduce(k: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        r, reflectors = state
        if pivoting:
            chosen = argmax(peak(magnitude(r) * (rows >= k), -2), axis=-1, keepdims=True)
            v = _reflector(take_along_axis(r, chosen), k)
        else:
            chosen, v = k, _reflector(column(r, k), k)
        r = times(_reflected(r, v), (rows <= k) | (columns != chosen))
        return r, reflectors + times(v.mT, steps == k)

    r, reflectors = for_each(count, reduce, (a, zeros((*batch, count, m), dtype=a.dtype)))
    q = for_each(
        count,
        lambda k, q: _reflected(q, row(reflectors, k).mT),
        identity(a, m, width),
        reverse=True,
    )
    return q, leading(r, width, -2)


def hessenberg(a: Tensor, basis: Tensor) -> tuple[Tensor, Tensor]:
    """Q^H @ a @ Q with zeros below its first subdiagonal, and basis @ Q, for a unitary Q."""
    n = a.shape[-1]
    positions = arange(n)

    def step(k: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        h, basis = state
        v = _reflector(column(h, k), k + 1)
        h = times(_reflected(h, v), (positions[:, None] <= k + 1) | (positions != k))
        return h - times(h @ v, conj(v.mT)), basis - times(basis @ v, conj(v.mT))

    return for_each(n - 2, step, (a, basis))
