"""Products of vectors, and diagonals."""

from .._base import dims, dtypes
from .._base.dims import Size
from .._base.dtypes import DTypeLike
from .._graph import shapes
from .._ops.creation import arange
from .._ops.indexing import take
from .._ops.manipulation import moveaxis, reshape, stack
from .._ops.statistical import sum
from .._primitives import movement
from .._tensor.base import Tensor
from .._tensor.convert import result_dtype
from .._tensor.registry import apply, operation
from ._matrices import require_matrices

__all__ = ["cross", "diagonal", "outer", "trace"]


@operation
def cross(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Tensor:
    """The cross products of the 3-vectors along an axis. The other axes broadcast."""
    dtypes.require_kind(result_dtype(x1, x2), "iufc")
    message = f"shapes {x1.shape} and {x2.shape} must both have length 3 along axis {axis}"

    def components(x: Tensor) -> list[Tensor]:
        x = moveaxis(x, axis, 0)
        x = apply(movement.checked_shape, x, shapes.replaced(x.shape, 0, 3), ValueError, message)
        return [x[i, ...] for i in range(3)]

    a, b = components(x1), components(x2)
    return stack([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))], axis=axis)


@operation
def outer(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The matrix of the products x1[i] * x2[j]."""
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"takes two vectors, not shapes {x1.shape} and {x2.shape}; reshape them")
    return x1[:, None] * x2


@operation
def diagonal(x: Tensor, /, *, offset: Size = 0) -> Tensor:
    """A copy of the diagonal that lies `offset` above the main one."""
    require_matrices(x)
    *batch, m, n = x.shape
    top, left = dims.maximum(-offset, 0), dims.maximum(offset, 0)
    count = dims.maximum(dims.minimum(m - top, n - left), 0)
    positions = arange(count) * (n + 1) + (top * n + left)
    return take(reshape(x, (*batch, m * n)), positions, axis=-1)


@operation
def trace(x: Tensor, /, *, offset: Size = 0, dtype: DTypeLike | None = None) -> Tensor:
    """The `sum` of the diagonal that lies `offset` above the main one."""
    return sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)
