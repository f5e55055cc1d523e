"""Gaussian elimination and Cholesky's method, one column in each trip of a loop."""

from .._base import dtypes
from .._graph import shapes
from .._ops.creation import arange, ones, zeros_like
from .._ops.elementwise import sqrt
from .._ops.indexing import take_along_axis
from .._ops.manipulation import broadcast_to, concat
from .._ops.searching import argmax, where
from .._primitives import movement
from .._tensor.base import Tensor
from .._tensor.registry import apply
from ._arithmetic import adjoint, column, for_each, magnitude, nonzero, over, row, times
from ._products import diagonal


def _eliminated(a: Tensor) -> tuple[Tensor, Tensor]:
    """`a` made upper triangular with partial pivoting, and the sign of the rows' permutation.

    What lies below the diagonal of the result has no meaning.
    """
    n = a.shape[-2]
    rows = arange(n)[:, None]

    def step(k: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        a, sign = state
        best = argmax(where(rows >= k, magnitude(column(a, k)), -1), axis=-2, keepdims=True)
        a = take_along_axis(a, where(rows == k, best, where(rows == best, k, rows)), axis=-2)
        entries = column(a, k)
        factors = over(times(entries, rows > k), nonzero(row(entries, k)))
        return a - times(factors, row(a, k)), where(best[..., 0, 0] == k, sign, -sign)

    return for_each(n, step, (a, ones(a.shape[:-2], dtype=dtypes.float64)))


def pivots(a: Tensor) -> tuple[Tensor, Tensor]:
    """Numbers along the last axis, and a sign, that multiply to the determinant."""
    upper, sign = _eliminated(a)
    return diagonal(upper), sign


def solve(a: Tensor, b: Tensor) -> Tensor:
    """The matrices x with a @ x == b. A pivot of zero gives NaN or infinity."""
    n = a.shape[-1]
    batch = shapes.broadcast(a.shape[:-2], b.shape[:-2])
    a, b = (broadcast_to(each, (*batch, *each.shape[-2:])) for each in (a, b))
    both, _ = _eliminated(concat([a, b], axis=-1))
    upper = apply(movement.with_shape, both[..., :n], a.shape)
    right = apply(movement.with_shape, both[..., n:], b.shape)
    rows = arange(n)[:, None]

    def step(k: Tensor, x: Tensor) -> Tensor:
        equation = row(upper, k)
        return x + times(over(row(right, k) - equation @ x, column(equation, k)), rows == k)

    return for_each(n, step, zeros_like(right), reverse=True)


def cholesky(a: Tensor) -> Tensor:
    """The lower factor of a lower triangle. A pivot that is not positive gives NaN."""
    n = a.shape[-1]
    positions = arange(n)

    def step(k: Tensor, lower: Tensor) -> Tensor:
        rest = column(a, k) - lower @ adjoint(row(lower, k))
        root = sqrt(row(rest, k).real)
        entries = times(over(rest, root), positions[:, None] > k) + root * (positions[:, None] == k)
        return lower + times(entries, positions == k)

    return for_each(n, step, zeros_like(a))
