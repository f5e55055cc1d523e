"""Functions that have the meaning of an ONNX operator."""

from collections.abc import Sequence

from .._base import dims, dtypes
from .._base.dims import Size
from .._graph import shapes
from .._ops.creation import arange, asarray, full, zeros
from .._ops.elementwise import maximum, minimum
from .._ops.manipulation import concat, reshape
from .._ops.statistical import max, sum
from .._primitives import movement, reductions, sizes
from .._tensor.base import Tensor
from .._tensor.convert import Operand
from .._tensor.lazy import lazy
from .._tensor.registry import apply, composite, operation
from ._arguments import Integers, along_axis, only, position

_MODES = ("constant", "reflect", "edge", "wrap")


@operation
def relu(x: Tensor) -> Tensor:
    """maximum(x, 0)."""
    return maximum(x, 0)


@composite
def topk(
    x: Tensor, k: Integers, axis: Integers = -1, largest: int = 1, sorted: int = 1
) -> tuple[Tensor, Tensor]:
    """The `k` largest or smallest elements along an axis, and their int64 indices.

    They always come in order. NaN is largest, and of equal elements the first comes first.
    """
    count = only(k, "k")
    return along_axis(axis, x.ndim, lambda a: _topk(x, count, a, bool(largest)))


@operation
def _topk(x: Tensor, k: Size, axis: int, largest: bool) -> tuple[Tensor, Tensor]:
    dtypes.require_kind(x.dtype, "biuf")
    axis, value = shapes.axis_of(axis, x.ndim), x._read()
    message = f"cannot take {k} elements from axis {axis} of shape {x.shape}"
    for fits in (dims.at_least(k, 0), dims.at_least(x.shape[axis], k)):
        value = sizes.require(value, fits, ValueError, message)
    values, indices = reductions.top_k(value, k, axis, largest)
    return lazy(values), lazy(indices)


@composite
def pad(
    x: Tensor,
    pads: Sequence[Size],
    constant_value: Operand | None = None,
    axes: Integers | None = None,
    mode: str = "constant",
) -> Tensor:
    """ONNX's Pad: `pads` lists what to add at the start of each of `axes`, then at each end.

    A negative count removes elements, before any are added. The modes are "constant" (by default
    with zero), "reflect", "edge" and "wrap".
    """
    if mode not in _MODES:
        raise ValueError(f"the mode is one of {_MODES}, not {mode!r}")
    if isinstance(pads, Sequence) and any(isinstance(count, Sequence) for count in pads):
        raise ValueError(f"pads lists all the starts and then all the ends, not pairs like {pads}")
    counts, named = shapes.sizes_of(pads), shapes.sizes_of(range(x.ndim) if axes is None else axes)
    if len(counts) != 2 * len(named):
        raise ValueError(f"pads needs a start and an end for {len(named)} axes, but is {pads}")
    starts, ends = (
        _for_each_axis(half, named, x.ndim) for half in (counts[: len(named)], counts[len(named) :])
    )
    changed = [i for i in range(x.ndim) if not dims.same_shape((starts[i], ends[i]), (0, 0))]
    return _pad(x, changed, starts, ends, constant_value, mode)


def _for_each_axis(counts: dims.Shape, axes: dims.Shape, ndim: int) -> list[Size]:
    """The count for each of `ndim` axes, from those for `axes`."""
    if dims.is_static(axes):
        given = dict(zip(shapes.axes_of(list(map(int, axes)), ndim), counts, strict=True))
        return [given.get(axis, 0) for axis in range(ndim)]
    is_named = arange(ndim)[:, None] == asarray([position(axis, ndim) for axis in axes])
    spread = sum(is_named * asarray(counts), axis=1)
    is_distinct = max(sum(is_named, axis=1)) == 1
    spread = apply(sizes.check, spread, is_distinct, ValueError, "the axes name an axis twice")
    return [sizes.as_size(count._read()) for count in spread]


@operation
def _pad(
    x: Tensor,
    axes: Sequence[int],
    starts: Sequence[Size],
    ends: Sequence[Size],
    value: Operand | None,
    mode: str,
) -> Tensor:
    if value is None:
        value = zeros((), dtype=x.dtype)
    elif isinstance(value, Tensor):
        value = reshape(value, ())
    before, after = ([dims.maximum(n, 0) for n in counts] for counts in (starts, ends))
    for axis in axes:
        if not all(sizes.surely(dims.at_least(counts[axis], 0)) for counts in (starts, ends)):
            x = _cropped(x, axis, dims.maximum(-starts[axis], 0), dims.maximum(-ends[axis], 0))
    # The Pad kernel lacks some dtypes, and cannot reflect further than the axis is long.
    if axes and mode == "constant" and dtypes.kind(x.dtype) == "f":
        return apply(movement.pad, x, tuple(before), tuple(after), full((), value, dtype=x.dtype))
    for axis in axes:
        if mode == "constant":
            sides = [shapes.replaced(x.shape, axis, n[axis]) for n in (before, after)]
            head, tail = (full(shape, value, dtype=x.dtype) for shape in sides)
        else:
            head = _continued(x, axis, -before[axis], before[axis], mode)
            tail = _continued(x, axis, x.shape[axis], after[axis], mode)
        x = concat([head, x, tail], axis=axis)
    return x


def _cropped(x: Tensor, axis: int, head: Size, tail: Size) -> Tensor:
    length = x.shape[axis] - head - tail
    message = f"cannot remove {head + tail} elements from axis {axis} of shape {x.shape}"
    x = apply(sizes.require, x, dims.at_least(length, 0), ValueError, message)
    kept = apply(movement.slice_axis, x, axis, head, head + length)
    return apply(movement.with_shape, kept, shapes.replaced(x.shape, axis, length))


def _continued(x: Tensor, axis: int, start: Size, count: Size, mode: str) -> Tensor:
    """`count` slices from `start` on, along an axis that `mode` continues both ways."""
    length, positions = x.shape[axis], arange(count) + start
    message = f"axis {axis} of shape {x.shape} is empty, so only a constant can pad it"
    has_source = dims.at_least(length, dims.minimum(count, 1))
    positions = apply(sizes.require, positions, has_source, ValueError, message)
    if mode == "edge":
        positions = positions.clip(0, length - 1)
    elif mode == "wrap":
        positions = positions % length
    else:
        period = 2 * (length - 1)
        positions = minimum(positions % period, -positions % period)
    return apply(movement.gather, x, positions, axis)
