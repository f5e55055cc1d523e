"""The ten transforms."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from .._base import dims, dtypes
from .._base.dims import Size
from .._graph import shapes
from .._ops.creation import full, zeros
from .._ops.data_types import astype
from .._ops.elementwise.complex_parts import from_parts
from .._ops.elementwise.promotion import kernel
from .._ops.manipulation import concat, moveaxis
from .._primitives import movement, sizes
from .._tensor.base import Tensor
from .._tensor.registry import apply, composite, operation
from ._algorithms import resized, swapped, transform
from ._blocks import in_blocks

__all__ = ["fft", "fftn", "hfft", "ifft", "ifftn", "ihfft", "irfft", "irfftn", "rfft", "rfftn"]

#: Which direction divides by the length; with "ortho" both divide by its root. None is "backward".
Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
#: Which side holds only the first n // 2 + 1 points of a Hermitian signal. The other side is real.
Half: TypeAlias = Literal["input", "output"] | None


@composite
def fft(x: Tensor, /, *, n: Size | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The discrete Fourier transform along an axis, cut or padded with zeros to `n` points."""
    return _along(x, n, axis, norm, inverse=False)


@composite
def ifft(x: Tensor, /, *, n: Size | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The inverse of `fft`."""
    return _along(x, n, axis, norm, inverse=True)


@composite
def rfft(x: Tensor, /, *, n: Size | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The first n // 2 + 1 frequencies of the transform of real input."""
    return _along(x, n, axis, norm, inverse=False, half="output")


@composite
def irfft(
    x: Tensor, /, *, n: Size | None = None, axis: int = -1, norm: Norm = "backward"
) -> Tensor:
    """The inverse of `rfft`: `n` real points, by default 2 * (m - 1) for m frequencies."""
    return _along(x, n, axis, norm, inverse=True, half="input")


@composite
def hfft(x: Tensor, /, *, n: Size | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The real spectrum, at `n` points, of the Hermitian signal whose first half is `x`."""
    return _along(x, n, axis, norm, inverse=False, half="input")


@composite
def ihfft(
    x: Tensor, /, *, n: Size | None = None, axis: int = -1, norm: Norm = "backward"
) -> Tensor:
    """The inverse of `hfft`."""
    return _along(x, n, axis, norm, inverse=True, half="output")


@composite
def fftn(
    x: Tensor,
    /,
    *,
    s: Sequence[Size] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """`fft` along several axes, or along all, at the lengths `s`. A length of -1 keeps its axis."""
    return _over(x, _steps(x, s, axes), norm, inverse=False)


@composite
def ifftn(
    x: Tensor,
    /,
    *,
    s: Sequence[Size] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """The inverse of `fftn`."""
    return _over(x, _steps(x, s, axes), norm, inverse=True)


@composite
def rfftn(
    x: Tensor,
    /,
    *,
    s: Sequence[Size] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """`rfft` along the last of `axes`, and `fft` along the others."""
    *others, last = _steps(x, s, axes, least=1)
    return _over(_along(x, *last, norm, inverse=False, half="output"), others, norm, inverse=False)


@composite
def irfftn(
    x: Tensor,
    /,
    *,
    s: Sequence[Size] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """The inverse of `rfftn`. `s` holds the lengths of the result."""
    *others, last = _steps(x, s, axes, least=1)
    return _along(_over(x, others, norm, inverse=True), *last, norm, inverse=True, half="input")


def _steps(
    x: Tensor, s: Sequence[Size] | None, axes: Sequence[int] | None, least: int = 0
) -> list[tuple[Size | None, int]]:
    """The length and axis of each one-dimensional transform. There must be `least` or more."""
    lengths = None if s is None else shapes.sizes_of(s)
    if axes is None:
        axes = range(-(x.ndim if lengths is None else len(lengths)), 0)
    chosen = [shapes.axis_of(axis, x.ndim) for axis in axes]
    if len(chosen) < least:
        raise ValueError(f"needs an axis of shape {x.shape} to transform, but is given none")
    if lengths is None:
        return [(None, axis) for axis in chosen]
    if len(lengths) != len(chosen):
        raise ValueError(f"the lengths {s} and the axes {axes} differ in number")
    return [
        (x.shape[i] if dims.same(n, -1) else n, i) for n, i in zip(lengths, chosen, strict=True)
    ]


def _over(x: Tensor, steps: list[tuple[Size | None, int]], norm: Norm, inverse: bool) -> Tensor:
    if not steps:
        return astype(x, dtypes.complex_of(dtypes.real_of(_working_dtype(x))))
    for n, axis in steps:
        x = _along(x, n, axis, norm, inverse)
    return x


def _working_dtype(x: Tensor) -> dtypes.DType:
    """As in NumPy, integers are transformed in float64 and half precision in float32."""
    dtypes.require_kind(x.dtype, "biufc")
    if dtypes.kind(x.dtype) in "biu":
        return dtypes.float64
    return x.dtype if x.dtype.itemsize >= 4 else dtypes.float32


def _along(
    x: Tensor, n: Size | None, axis: int, norm: Norm, inverse: bool, half: Half = None
) -> Tensor:
    if half == "output":
        dtypes.require_kind(x.dtype, "biuf")
    if norm not in ("backward", "ortho", "forward", None):
        raise ValueError(f"norm is 'backward', 'ortho' or 'forward', not {norm!r}")
    axis = shapes.axis_of(axis, x.ndim)
    if n is None:
        n = 2 * (x.shape[axis] - 1) if half == "input" else x.shape[axis]
    options = dims.as_size(n), axis, norm or "backward", inverse, half
    if isinstance(n, dims.Dim):
        return _planned(x, *options)
    return in_blocks(lambda block: _planned(block, *options), x, axis)


@operation
def _planned(x: Tensor, n: Any, axis: int, norm: Norm, inverse: bool, half: Half) -> Tensor:
    """One transform. `n` is not annotated as a size, so each eager length gets its own plan."""
    moved = moveaxis(astype(x, _working_dtype(x)), axis, 0)
    columns = moved.reshape(moved.shape[0], dims.size_of(moved.shape[1:]))
    message = f"the number of points must be at least 1, not {n}"
    columns = apply(sizes.require, columns, dims.at_least(n, 1), ValueError, message)
    columns = _hermitian(columns, n) if half == "input" else resized(columns, n)
    result = swapped(transform(swapped(columns))) if inverse else transform(columns)
    if half:
        result = result.real if half == "input" else _first(result, n // 2 + 1)
    if norm == "ortho" or inverse == (norm == "backward"):
        divisor = full((), n, dtype=dtypes.float64)
        divisor = astype(kernel("Sqrt", divisor) if norm == "ortho" else divisor, result.real.dtype)
        real = result.real / divisor
        result = real if half == "input" else from_parts(real, result.imag / divisor)
    return moveaxis(result.reshape(result.shape[0], *moved.shape[1:]), 0, axis)


def _first(x: Tensor, count: Size) -> Tensor:
    return apply(movement.with_shape, x[:count], (count, x.shape[1]))


def _hermitian(x: Tensor, n: Size) -> Tensor:
    """The `n` rows that begin with those of `x`, and in which row -k is the conjugate of row k."""
    x = resized(x, dims.maximum(n, 0) // 2 + 1)
    paired = x[1 : (n + 1) // 2]
    # Row 0, and the middle row if there is one, are their own conjugates: they are real.
    zero = zeros((1, x.shape[1]), dtype=x.real.dtype)
    real = concat([x.real, paired.real[::-1]])
    imag = concat([zero, paired.imag, zero[n % 2 :], -paired.imag[::-1]])
    return from_parts(*[apply(movement.with_shape, p, (n, x.shape[1])) for p in (real, imag)])
