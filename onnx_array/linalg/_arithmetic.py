"""Lean arithmetic for the factorizations, on real or complex lazy tensors.

These run thousands of times in a loop, so they leave out the care for infinities that the public
functions take, and never turn a real factor into a complex one.
"""

import functools
import math
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from .._base import dims, dtypes
from .._base.dims import Size
from .._graph.shapes import Axes, axes_of
from .._ops.control import while_loop
from .._ops.creation import arange, zeros
from .._ops.data_types import astype
from .._ops.elementwise import abs, clip, conj, floor, maximum, sqrt
from .._ops.elementwise.complex_parts import from_parts, is_complex
from .._ops.elementwise.promotion import kernel
from .._ops.indexing import take
from .._ops.manipulation import concat
from .._ops.statistical import sum
from .._primitives import movement, reductions
from .._tensor.base import Tensor
from .._tensor.registry import apply

T = TypeVar("T")

EPS = sys.float_info.epsilon
#: Beside entries of about 1, anything smaller counts as zero. Its square does not underflow.
NEGLIGIBLE = 2.0**-480


def parts(x: Tensor) -> Sequence[Tensor]:
    """The real and imaginary parts of a complex tensor; a real one alone."""
    return (x.real, x.imag) if is_complex(x) else (x,)


def on_parts(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """`function` of each part of `x`."""
    return from_parts(*map(function, parts(x))) if is_complex(x) else function(x)


def times(a: Tensor, b: Tensor) -> Tensor:
    """a * b, where `b` may be a mask."""
    if not is_complex(b):
        return on_parts(lambda part: part * b, a)
    return a * b if is_complex(a) else times(b, a)


def over(a: Tensor, b: Tensor) -> Tensor:
    """a / b."""
    return a / b if is_complex(b) else on_parts(lambda part: part / b, a)


def nonzero(x: Tensor) -> Tensor:
    """`x` with ones in place of its zeros."""
    return x + astype(x == 0, x.dtype)


def squared(x: Tensor) -> Tensor:
    """abs(x) ** 2."""
    return x.real * x.real + x.imag * x.imag if is_complex(x) else x * x


def magnitude(x: Tensor) -> Tensor:
    """The larger part in absolute value: nearly abs(x), but it cannot overflow."""
    return functools.reduce(maximum, map(abs, parts(x)))


def phase(x: Tensor) -> Tensor:
    """x / abs(x), and 1 for zero."""
    x = nonzero(x)
    x = over(x, magnitude(x))
    return over(x, sqrt(squared(x))) if is_complex(x) else x


def adjoint(x: Tensor) -> Tensor:
    """The conjugate transpose."""
    return conj(x.mT)


def peak(x: Tensor, axis: Axes) -> Tensor:
    """The largest of real numbers or 0, with the axes kept. NaN may be overlooked."""
    return maximum(apply(reductions.reduce, "ReduceMax", x, axes_of(axis, x.ndim), True), 0)


def log2(x: Tensor) -> Tensor:
    """The binary logarithm, closely enough to choose a scale."""
    return kernel("Log", x) / math.log(2)


def exp2(exponent: Tensor) -> Tensor:
    """An exact power of two."""
    return kernel("Pow", zeros((), dtype=exponent.dtype) + 2, exponent)


def rescaled(x: Tensor, axis: Axes = (-2, -1)) -> tuple[Tensor, Tensor]:
    """`x` over the power of two that brings its peak along `axis` near 1, and that power."""
    scale = exp2(clip(floor(log2(peak(magnitude(x), axis))), -1022, 1023))
    return over(x, scale), scale


def length(x: Tensor, axis: Axes) -> Tensor:
    """The Euclidean length in double precision, with the axes kept. No square overflows."""
    x, scale = rescaled(x, axis)
    return sqrt(sum(squared(x), axis=axis, keepdims=True)) * scale


def leading(x: Tensor, count: Size, axis: int) -> Tensor:
    """The first slices along an axis that is known to have `count` or more."""
    return x if dims.same(x.shape[axis], count) else take(x, arange(count), axis=axis)


def with_leading(x: Tensor, first: Tensor) -> Tensor:
    """`x` with `first` in place of its first columns."""
    if dims.same_shape(x.shape, first.shape):
        return first
    return apply(movement.with_shape, concat([first, x[..., first.shape[-1] :]], axis=-1), x.shape)


def row(x: Tensor, k: Tensor) -> Tensor:
    """Row `k`, as a matrix."""
    return take(x, k[None], axis=-2)


def column(x: Tensor, k: Tensor) -> Tensor:
    """Column `k`, as a matrix."""
    return take(x, k[None], axis=-1)


def for_each(count: Size, step: Callable[[Tensor, T], T], state: T, *, reverse: bool = False) -> T:
    """The state after `state = step(k, state)` for each k in range(count), as one Loop."""
    if dims.at_least(0, count).settle():
        return state

    def body(carry: tuple[Tensor, T]) -> tuple[Tensor, T]:
        k, state = carry
        return k + 1, step(count - 1 - k if reverse else k, state)

    start = zeros((), dtype=dtypes.int64)
    return while_loop(lambda carry: carry[0] < count, body, (start, state))[1]
