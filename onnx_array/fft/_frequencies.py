"""The frequencies of a transform's points, and their order."""

from collections.abc import Sequence

from .._base import dims, dtypes
from .._base.dims import Size
from .._base.dtypes import DTypeLike
from .._graph import shapes
from .._ops.data_types import astype
from .._ops.manipulation import roll
from .._primitives import movement, sizes
from .._tensor.base import Tensor, check_device
from .._tensor.convert import Operand, value_in
from .._tensor.lazy import lazy
from .._tensor.registry import apply, composite, operation

__all__ = ["fftfreq", "fftshift", "ifftshift", "rfftfreq"]


@operation
def fftfreq(
    n: Size, /, *, d: Operand = 1.0, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """The frequency of each point of `fft`, for `n` samples that lie `d` apart."""
    check_device(device)
    return _frequencies(ifftshift(_counts(n, n) - n // 2), n, d, dtype)


@operation
def rfftfreq(
    n: Size, /, *, d: Operand = 1.0, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """The frequency of each point of `rfft`, for `n` samples that lie `d` apart."""
    check_device(device)
    return _frequencies(_counts(n // 2 + 1, n), n, d, dtype)


def _counts(length: Size, n: Size) -> Tensor:
    """0 to `length` - 1, provided that there are samples."""
    message = f"the number of points must be at least 1, not {n}"
    has_points = dims.at_least(dims.as_size(n), 1)
    return apply(sizes.require, apply(movement.iota, length), has_points, ValueError, message)


def _frequencies(cycles: Tensor, n: Size, d: Operand, dtype: DTypeLike | None) -> Tensor:
    target = dtypes.float64 if dtype is None else dtypes.as_dtype(dtype)
    dtypes.require_kind(target, "f")
    spacing = lazy(value_in(d, dtypes.float64))
    return astype(astype(cycles, dtypes.float64) / (spacing * n), target)


@composite
def fftshift(x: Tensor, /, *, axes: int | Sequence[int] | None = None) -> Tensor:
    """A spectrum with the zero frequency moved to the middle of some axes, or of all."""
    return _shifted(x, axes, 1)


@composite
def ifftshift(x: Tensor, /, *, axes: int | Sequence[int] | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _shifted(x, axes, -1)


def _shifted(x: Tensor, axes: shapes.Axes, direction: int) -> Tensor:
    chosen = shapes.axes_of(axes, x.ndim)
    return roll(x, [direction * (x.shape[axis] // 2) for axis in chosen], axis=chosen)
