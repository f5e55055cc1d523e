"""Linear systems, inverses, determinants and Cholesky factors."""

import operator
from typing import NamedTuple

import numpy as np

from .._base import dims, dtypes
from .._graph import shapes
from .._ops.creation import eye, full, tril
from .._ops.data_types import astype
from .._ops.elementwise import abs, exp, log, sign, sqrt
from .._ops.manipulation import broadcast_to
from .._ops.searching import where
from .._ops.statistical import prod, sum
from .._primitives import movement
from .._tensor.base import Tensor
from .._tensor.convert import result_dtype
from .._tensor.registry import apply, composite, concretely, operation
from . import _elimination
from ._arithmetic import EPS, magnitude, squared, times
from ._matrices import double, finished, floating, is_finite, lapack, refuse, square
from ._products import diagonal

__all__ = ["cholesky", "det", "inv", "matrix_power", "slogdet", "solve"]

_SINGULAR = "a matrix is singular, to double precision; pinv gives least-squares solutions"
_INDEFINITE = (
    "a matrix is not positive definite, to double precision; if it is semidefinite, add a small "
    "multiple of the identity"
)
#: The exponential of any number of smaller magnitude is a normal float64.
_SAFE_LOG = 700


class SlogdetResult(NamedTuple):
    """A determinant, as sign * exp(logabsdet)."""

    sign: Tensor
    logabsdet: Tensor


@composite
def solve(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The solution of x1 @ x == x2, where `x2` is one vector or a stack of matrices.

    Raises LinAlgError if a matrix is singular.
    """
    x1 = square(x1)
    n = x1.shape[-1]
    message = f"shapes {x1.shape} and {x2.shape} do not align: the second needs {n} rows"
    b = x2[:, None] if x2.ndim == 1 else x2
    if not x2.ndim or shapes.differ(b.shape[-2], n):
        raise ValueError(message)
    if not dims.same(b.shape[-2], n):
        b = apply(movement.checked_shape, b, (*b.shape[:-2], n, b.shape[-1]), ValueError, message)
    batch = shapes.broadcast(x1.shape[:-2], b.shape[:-2])
    a = double(x1)
    like = astype(x1, floating(result_dtype(x1, x2)), copy=False)
    like = like[(None,) * (len(batch) + 2 - x1.ndim)]
    x = _unless_singular(_solve(a, double(b)), like, _inv(a))
    return x[..., 0] if x2.ndim == 1 else x


@composite
def inv(x: Tensor, /) -> Tensor:
    """The inverse. Raises LinAlgError if a matrix is singular."""
    x = square(x)
    inverse = _inv(double(x))
    return _unless_singular(inverse, x, inverse)


@concretely(lapack(np.linalg.solve, failure=_SINGULAR))
def _solve(a: Tensor, b: Tensor, /) -> Tensor:
    return _elimination.solve(a, b)


@concretely(lapack(np.linalg.inv, failure=_SINGULAR))
def _inv(a: Tensor, /) -> Tensor:
    return _elimination.solve(a, eye(a.shape[-1]))


@operation
def _unless_singular(result: Tensor, x: Tensor, inverse: Tensor, /) -> Tensor:
    """Rounding seldom leaves a singular matrix a pivot of exactly zero, so ask another way.

    This sum is the factor by which relative changes of the entries can change the determinant.
    Unlike the usual condition number, it does not depend on the scale of rows and columns.
    """
    sensitivity = sum(magnitude(double(x)) * magnitude(inverse.mT), axis=(-2, -1))
    return refuse(finished(result, x), is_finite(x) & ~(sensitivity < 0.25 / EPS), _SINGULAR)


@composite
def det(x: Tensor, /) -> Tensor:
    """The determinant."""
    x = square(x)
    return finished(_det(double(x)), x)


@composite
def slogdet(x: Tensor, /) -> SlogdetResult:
    """The sign of the determinant and the logarithm of its magnitude; 0 and -inf if it is zero."""
    x = square(x)
    return SlogdetResult(*[finished(each, x) for each in _slogdet(double(x))])


@concretely(lapack(np.linalg.slogdet))
def _slogdet(a: Tensor, /) -> tuple[Tensor, Tensor]:
    return _sign_and_log(*_elimination.pivots(a))


def _sign_and_log(pivots: Tensor, parity: Tensor) -> tuple[Tensor, Tensor]:
    return times(prod(sign(pivots), axis=-1), parity) + 0, sum(log(abs(pivots)), axis=-1)


@concretely(lapack(np.linalg.det))
def _det(a: Tensor, /) -> Tensor:
    pivots, parity = _elimination.pivots(a)
    unit, logarithm = _sign_and_log(pivots, parity)
    # The product is the more exact, as long as no part of it can leave the range.
    is_safe = sum(abs(log(abs(pivots))), axis=-1) < _SAFE_LOG
    return where(is_safe, times(prod(pivots, axis=-1), parity), times(unit, exp(logarithm)))


@composite
def cholesky(x: Tensor, /, *, upper: bool = False) -> Tensor:
    """The lower triangular L with x == L @ L^H, or L^H if `upper`. Only that triangle is read.

    Raises LinAlgError if a matrix is not positive definite.
    """
    x = square(x)
    x = x.mT if upper else x
    lower = _unless_indefinite(_cholesky(double(x)), x)
    return lower.mT.copy() if upper else lower


@concretely(lapack(np.linalg.cholesky, np.tril, _INDEFINITE))
def _cholesky(a: Tensor, /) -> Tensor:
    return _elimination.cholesky(tril(a))


@operation
def _unless_indefinite(lower: Tensor, x: Tensor, /) -> Tensor:
    """A pivot must stand clear of the rounding in the sum that it is left over from."""
    noise = 4 * EPS * sqrt(full((), x.shape[-1], dtype=dtypes.float64))
    is_positive = squared(diagonal(lower).real) > noise * diagonal(double(x)).real
    x = tril(x)
    return refuse(tril(finished(lower, x)), is_finite(x)[..., None] & ~is_positive, _INDEFINITE)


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
