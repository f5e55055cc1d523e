"""Linear systems, inverses, determinants and Cholesky factors."""

import operator
from typing import NamedTuple

import numpy as np

from .._base import dtypes
from .._ops.control import cond
from .._ops.creation import arange, eye, full, tril
from .._ops.data_types import astype
from .._ops.elementwise import abs, exp, log, sign, sqrt
from .._ops.elementwise.promotion import kernel
from .._ops.manipulation import broadcast_to, concat, moveaxis, reshape
from .._ops.searching import where
from .._ops.statistical import prod, sum
from .._ops.utility import all
from .._primitives import movement, reductions
from .._tensor.base import Tensor
from .._tensor.convert import result_dtype
from .._tensor.registry import apply, composite, operation
from . import _elimination
from ._arithmetic import EPS, length, magnitude, over, rescaled, squared, times
from ._matrices import double, factorization, finished, floating, lapack, refuse, square, usable
from ._products import diagonal

__all__ = ["cholesky", "det", "inv", "matrix_power", "slogdet", "solve"]

_SINGULAR = "a matrix is singular, to double precision; pinv gives least-squares solutions"
_INDEFINITE = (
    "a matrix is not positive definite, to double precision; if it is semidefinite, add a small "
    "multiple of the identity"
)
#: A singular matrix magnifies nearly any vector by about 1 / EPS. Checks start well before that.
_SUSPECT = 1e6
#: The same for the diagonal of a Cholesky factor, which rounding leaves at about sqrt(EPS).
_SMALL_ROOT = 1e-2
#: The exponential of any number of smaller magnitude is a normal float64.
_SAFE_LOG = 700


class SlogdetResult(NamedTuple):
    """A determinant, as sign * exp(logabsdet)."""

    sign: Tensor
    logabsdet: Tensor


@factorization
def solve(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The solution of x1 @ x == x2, where `x2` is one vector or a stack of matrices.

    Raises LinAlgError if a matrix is singular.
    """
    a, b = _system(square(x1), x2)
    x, is_suspect = _solution(_solve(a, b), x1, x2)
    return cond(  # type: ignore[no-any-return]
        is_suspect, lambda: _unless_singular(x, a, _inv(a)), lambda: x
    )


@factorization
def inv(x: Tensor, /) -> Tensor:
    """The inverse. Raises LinAlgError if a matrix is singular."""
    x = square(x)
    a, scales = _equilibrated(x)
    return _inverse(a, _inv(a), x, scales)


@operation
def _equilibrated(x: Tensor, /) -> tuple[Tensor, Tensor]:
    """Usable matrices with rows of one scale, so that pivots are well chosen, and their scales."""
    return rescaled(usable(x), -1)


@operation
def _system(x1: Tensor, x2: Tensor, /) -> tuple[Tensor, Tensor]:
    """Both sides as matrices. The right one gains a last column that probes for singularity."""
    n = x1.shape[-1]
    message = f"shapes {x1.shape} and {x2.shape} do not align: the second needs {n} rows"
    if not x2.ndim:
        raise ValueError(message)
    b = double(x2[:, None] if x2.ndim == 1 else x2)
    b = apply(movement.checked_shape, b, (*b.shape[:-2], n, b.shape[-1]), ValueError, message)
    if x1.ndim == 2:
        # Side by side, a stack needs just one elimination.
        b = apply(reductions.merge_to_last, b, [*range(b.ndim - 2), b.ndim - 1])
    a, scales = _equilibrated(x1)
    b = over(b, scales)
    # No sum of whole multiples of these sines is zero.
    probe = kernel("Sin", astype((arange(n) + 1) * (arange(n) + 1), dtypes.float64))
    return a, concat([b, broadcast_to(probe[:, None], (*b.shape[:-1], 1))], axis=-1)


@operation
def _solution(both: Tensor, x1: Tensor, x2: Tensor, /) -> tuple[Tensor, Tensor]:
    """The solution without the probe's column, and whether any matrix might be singular."""
    like = astype(x1, floating(result_dtype(x1, x2)))[(None,) * (both.ndim - x1.ndim)]
    x = finished(both[..., :-1], like)
    if x2.ndim == 1:
        x = x[..., 0]
    elif x1.ndim == 2:
        x = moveaxis(reshape(x, (x.shape[0], *x2.shape[:-2], x2.shape[-1])), 0, -2)
    return x, ~all(magnitude(both[..., -1]) < _SUSPECT)


@operation
def _inverse(a: Tensor, inverse: Tensor, x: Tensor, scales: Tensor, /) -> Tensor:
    return _unless_singular(finished(over(inverse, scales.mT), x), a, inverse)


@lapack(np.linalg.solve, _SINGULAR)
def _solve(a: Tensor, b: Tensor, /) -> Tensor:
    return _elimination.solve(a, b)


@lapack(np.linalg.inv, _SINGULAR)
def _inv(a: Tensor, /) -> Tensor:
    return _elimination.solve(a, eye(a.shape[-1]))


@operation
def _unless_singular(result: Tensor, a: Tensor, inverse: Tensor, /) -> Tensor:
    """Rounding seldom leaves a singular matrix a pivot of exactly zero, so ask in two other ways.

    Unlike the usual condition number, neither depends on the scale of rows and columns.
    """

    def pairing(x: Tensor, y: Tensor) -> Tensor:
        return sum(magnitude(x) * magnitude(y.mT), axis=(-2, -1))

    # The factor by which relative changes of the entries can change the determinant.
    sensitivity = pairing(a, inverse)
    # For a singular matrix this has the eigenvalue 1, whatever stands in for the inverse.
    error = eye(a.shape[-1]) - inverse @ a
    return refuse(result, ~((sensitivity * EPS < 0.25) & (pairing(error, error) < 0.25)), _SINGULAR)


@operation
def _usable(x: Tensor, /) -> Tensor:
    return usable(x)


@operation
def _finished(result: Tensor, x: Tensor, /) -> Tensor:
    return finished(result, x)


@factorization
def det(x: Tensor, /) -> Tensor:
    """The determinant."""
    x = square(x)
    return _finished(_det(_usable(x)), x)


@factorization
def slogdet(x: Tensor, /) -> SlogdetResult:
    """The sign of the determinant and the logarithm of its magnitude; 0 and -inf if it is zero."""
    x = square(x)
    return SlogdetResult(*[_finished(each, x) for each in _slogdet(_usable(x))])


@lapack(np.linalg.slogdet)
def _slogdet(a: Tensor, /) -> tuple[Tensor, Tensor]:
    return _sign_and_log(*_elimination.pivots(a))


def _sign_and_log(pivots: Tensor, parity: Tensor) -> tuple[Tensor, Tensor]:
    return times(prod(sign(pivots), axis=-1), parity) + 0, sum(log(abs(pivots)), axis=-1)


@lapack(np.linalg.det)
def _det(a: Tensor, /) -> Tensor:
    pivots, parity = _elimination.pivots(a)
    unit, logarithm = _sign_and_log(pivots, parity)
    # The product is the more exact, as long as no part of it can leave the range.
    is_safe = sum(abs(log(abs(pivots))), axis=-1) < _SAFE_LOG
    return where(is_safe, times(prod(pivots, axis=-1), parity), times(unit, exp(logarithm)))


@factorization
def cholesky(x: Tensor, /, *, upper: bool = False) -> Tensor:
    """The lower triangular L with x == L @ L^H, or L^H if `upper`. Only that triangle is read.

    Raises LinAlgError if a matrix is not positive definite.
    """
    x = square(x)
    x = tril(x.mT if upper else x)
    lower, unit, is_suspect = _factor(_cholesky(_usable(x)), x)
    result: Tensor = cond(is_suspect, lambda: _unless_indefinite(lower, _inv(unit)), lambda: lower)
    return result.mT.copy() if upper else result


@lapack(np.linalg.cholesky, _INDEFINITE)
def _cholesky(a: Tensor, /) -> Tensor:
    return _elimination.cholesky(a)


@operation
def _factor(lower: Tensor, x: Tensor, /) -> tuple[Tensor, Tensor, Tensor]:
    """The result, the same with rows of length 1, and whether any pivot might be mere rounding."""
    unit = over(lower, length(lower, -1))
    return tril(finished(lower, x)), unit, ~all(diagonal(unit).real > _SMALL_ROOT)


@operation
def _unless_indefinite(result: Tensor, inverse: Tensor, /) -> Tensor:
    """Each pivot must stand clear of rounding, even if its row were the last to be eliminated."""
    noise = 4 * EPS * sqrt(full((), inverse.shape[-1], dtype=dtypes.float64))
    return refuse(result, ~(sum(squared(inverse), axis=-2) * noise < 1), _INDEFINITE)


@composite
def matrix_power(x: Tensor, n: int, /) -> Tensor:
    """`x` multiplied by itself `n` times, or its inverse if `n` is negative."""
    n = operator.index(n)
    return _power(inv(x), -n) if n < 0 else _power(square(x), n)


@operation
def _power(x: Tensor, n: int, /) -> Tensor:
    dtypes.require_kind(x.dtype, "biufc")
    if n == 0:
        return broadcast_to(eye(x.shape[-1], dtype=x.dtype), x.shape)
    result = x
    for bit in f"{n:b}"[1:]:
        result = result @ result
        if bit == "1":
            result = result @ x
    return result
