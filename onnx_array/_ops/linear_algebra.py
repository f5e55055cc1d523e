"""The linear algebra functions of the main namespace."""

from collections.abc import Sequence

from .._base import dims, dtypes
from .._graph import shapes
from .._graph.shapes import axes_of, axis_of
from .._primitives import movement, reductions, sizes
from .._tensor.base import Tensor
from .._tensor.convert import result_dtype
from .._tensor.registry import apply, composite, operation
from .control import cond
from .creation import full
from .data_types import astype
from .elementwise import conj
from .elementwise.complex_parts import from_parts
from .manipulation import moveaxis, permute_dims, reshape
from .statistical import sum

__all__ = ["matmul", "matrix_transpose", "tensordot", "vecdot"]


@operation
def matmul(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The matrix product. A vector is a row on the left and a column on the right."""
    if not (x1.ndim and x2.ndim):
        raise ValueError(f"takes vectors and matrices, not shapes {x1.shape} and {x2.shape}; use *")
    dtype = result_dtype(x1, x2)
    dtypes.require_kind(dtype, "biufc")
    if dtypes.kind(x1.dtype) == "c":
        if dtypes.kind(x2.dtype) != "c":
            return from_parts(x1.real @ x2, x1.imag @ x2)
        return from_parts(
            x1.real @ x2.real - x1.imag @ x2.imag, x1.real @ x2.imag + x1.imag @ x2.real
        )
    if dtypes.kind(x2.dtype) == "c":
        return from_parts(x1 @ x2.real, x1 @ x2.imag)
    return apply(reductions.matmul, astype(x1, dtype), astype(x2, dtype))


@composite
def matrix_transpose(x: Tensor, /) -> Tensor:
    """A view of `x` with its last two axes swapped."""
    if x.ndim < 2:
        raise ValueError(f"takes matrices, not a tensor of shape {x.shape}")
    return moveaxis(x, -1, -2)


def _aligned(x1: Tensor, x2: Tensor, axis1: int, axis2: int) -> Tensor:
    """`x1`, provided that the two axes to contract have one length."""
    m, n = x1.shape[axis1], x2.shape[axis2]
    message = f"shapes {x1.shape} and {x2.shape} do not align: {m} is not {n}"
    return apply(sizes.require, x1, dims.equal(m, n), ValueError, message)


@operation
def tensordot(
    x1: Tensor, x2: Tensor, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Tensor:
    """The sum of products over pairs of axes: those listed, or so many last and first ones."""
    if isinstance(axes, int):
        if axes < 0:
            raise ValueError(f"the number of axes, {axes}, is negative")
        axes = range(-axes, 0), range(axes)
    left, right = axes_of(axes[0], x1.ndim), axes_of(axes[1], x2.ndim)
    if len(left) != len(right):
        raise ValueError(f"axes {left} and {right} differ in number")
    for pair in zip(left, right, strict=True):
        x1 = _aligned(x1, x2, *pair)
    rows, columns = shapes.reduced(x1.shape, left, False), shapes.reduced(x2.shape, right, False)
    a = permute_dims(x1, [*[i for i in range(x1.ndim) if i not in left], *left])
    b = permute_dims(x2, [*right, *[i for i in range(x2.ndim) if i not in right]])
    a = reshape(a, (dims.size_of(rows), dims.size_of(a.shape[len(rows) :])))
    b = reshape(b, (dims.size_of(b.shape[: len(right)]), dims.size_of(columns)))
    return apply(movement.reshape, a @ b, rows + columns)


@operation
def vecdot(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Tensor:
    """The dot products of the vectors along an axis, with `x1` conjugated. Other axes broadcast."""
    x1 = _aligned(x1, x2, axis_of(axis, x1.ndim), axis_of(axis, x2.ndim))
    a, b = conj(moveaxis(x1, axis, -1)), moveaxis(x2, axis, -1)

    def summed() -> Tensor:
        return sum(a * b, axis=-1, dtype=result_dtype(a, b))

    if max(a.ndim, b.ndim) < 3:
        return summed()
    # If each side is stretched along some axis, the products would outgrow the inputs and result.
    excess = dims.size_of(shapes.broadcast(a.shape, b.shape)) - a.size - b.size
    return cond(  # type: ignore[no-any-return]
        full((), excess) > 0, lambda: (a[..., None, :] @ b[..., None])[..., 0, 0], summed
    )
