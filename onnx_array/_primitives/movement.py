"""Operators that only move data, and so serve every dtype."""

from collections.abc import Sequence

from .._base import dims, dtypes
from .._base.dims import Shape, Size
from .._graph import shapes
from .._graph.values import OpenShape, Value
from .._runtime.kernels import carrier
from .casts import carried, cast
from .emit import emit, failure, ints, joined, parts, per_part
from .sizes import require, shape_value, size_value, surely

_END = 2**63 - 1
#: The Tile kernel refuses results beyond 4 GB.
_MOST_TILED = 2**26
_OUT_OF_RANGE = failure(IndexError, "an index is out of range for the axis that it selects from")


@per_part
def reshape(x: Value, shape: Shape) -> Value:
    """`x` in another shape, which has no -1."""
    if dims.same_shape(x.shape, shape):
        return x
    if added := shapes.unit_axes(shape, x.shape):
        return unsqueeze(x, added)
    if dropped := shapes.unit_axes(x.shape, shape):
        return squeeze(x, dropped)
    request, label = shape, ""
    static = [size for size in shape if isinstance(size, int)]
    if not dims.same(dims.size_of(x.shape), dims.size_of(shape)):
        label = failure(ValueError, f"cannot reshape {x.shape} to {shape}")
    elif len(static) == len(shape) - 1 and all(static):
        request = tuple(size if isinstance(size, int) else -1 for size in shape)
    return carried("Reshape", [x], shape, [shape_value(request)], label=label, allowzero=1)


@per_part
def with_shape(x: Value, shape: Shape) -> Value:
    """`x`, whose shape the caller knows to be `shape` although the algebra does not."""
    return x if dims.same_shape(x.shape, shape) else carried("Identity", [x], shape)


def checked_shape(x: Value, shape: Shape, error: type[Exception], message: str) -> Value:
    """`x`, provided that its shape is `shape`."""
    if x.ndim != len(shape):
        raise error(message)
    for have, want in zip(x.shape, shape, strict=True):
        x = require(x, dims.equal(have, want), error, message)
    return with_shape(x, shape)


@per_part
def unsqueeze(x: Value, axes: Sequence[int]) -> Value:
    """`x` with new axes of length 1 at these positions of the result."""
    if not axes:
        return x
    sizes = iter(x.shape)
    shape = [1 if axis in axes else next(sizes) for axis in range(x.ndim + len(axes))]
    return carried("Unsqueeze", [x], shape, [ints(sorted(axes))])


@per_part
def squeeze(x: Value, axes: Sequence[int]) -> Value:
    """`x` without these axes of length 1."""
    if not axes:
        return x
    return carried("Squeeze", [x], shapes.reduced(x.shape, axes, False), [ints(sorted(axes))])


@per_part
def transpose(x: Value, order: Sequence[int]) -> Value:
    """`x` with its axes in this order."""
    if x.op == "Transpose":
        x, order = x.inputs[0], [x.attrs["perm"][axis] for axis in order]
    if list(order) == list(range(x.ndim)):
        return x
    return carried("Transpose", [x], [x.shape[axis] for axis in order], perm=tuple(order))


@per_part
def expand(x: Value, shape: Shape) -> Value:
    """`x` broadcast to exactly `shape`."""
    if dims.same_shape(x.shape, shape):
        return x
    shapes.check_stretch(x.shape, shape)
    message = f"shape {x.shape} does not broadcast to {shape}"
    for axis in range(-x.ndim, 0):
        have, want = x.shape[axis], shape[axis]
        is_emptied = dims.same(want, 0)
        # Expand broadcasts both ways, so it would accept a target of 1.
        if is_emptied or not dims.same(dims.broadcast(have, want), want):
            x = require(x, dims.equal((have - 1) * (have - want), 0), ValueError, message)
        if is_emptied:
            # The optimizer deletes an Expand to length 0.
            x = slice_axis(x, x.ndim + axis, 0, 0)
    is_valid = all(dims.bounds(size)[0] >= 0 for size in shape)
    label = "" if is_valid else failure(ValueError, f"{message}, or a size is negative")
    return carried("Expand", [x], shape, [shape_value(shape)], label=label)


@per_part
def flip(x: Value, axes: Sequence[int]) -> Value:
    """`x` reversed along `axes`."""
    if not axes:
        return x
    back, before_first = ints([-1] * len(axes)), ints([-_END - 1] * len(axes))
    return carried("Slice", [x], x.shape, [back, before_first, ints(axes), back])


@per_part
def slice_axis(x: Value, axis: int, start: Size | None, stop: Size | None, step: int = 1) -> Value:
    """x[start:stop:step] along `axis`, with Python's meaning."""
    if step < 0:
        # The kernel clamps the bounds of a backward slice wrongly.
        start, stop = (None if bound is None else -1 - bound for bound in (start, stop))
        return slice_axis(flip(x, [axis]), axis, start, stop, -step)
    size = x.shape[axis]
    length = shapes.range_length(
        shapes.clamped(start, 0, size), shapes.clamped(stop, size, size), step
    )
    if dims.same(length, size):
        return x
    bounds = (0 if start is None else start, _END if stop is None else stop, axis, step)
    vectors = [
        shape_value((max(-_END, min(n, _END)) if isinstance(n, int) else n,)) for n in bounds
    ]
    return carried("Slice", [x], _simplified(shapes.replaced(x.shape, axis, length), axis), vectors)


def _simplified(shape: Sequence[Size], axis: int) -> OpenShape:
    return [dims.if_simple(size) if i == axis else size for i, size in enumerate(shape)]


def concat(pieces: Sequence[Value], axis: int) -> Value:
    """Values of one dtype, joined along `axis`."""
    if pieces[0].op == "Complex":
        return joined([concat(each, axis) for each in zip(*map(parts, pieces), strict=True)])
    shape = list(pieces[0].shape)
    checked = [pieces[0]]
    for x in pieces[1:]:
        message = f"shapes {pieces[0].shape} and {x.shape} must be equal except along axis {axis}"
        if x.ndim != len(shape):
            raise ValueError(message)
        for i, size in enumerate(x.shape):
            if i == axis:
                shape[i] += size
            elif not dims.same(size, shape[i]):
                # The kernel does not look at the shape of an empty input.
                x = require(x, dims.equal(size, shape[i]), ValueError, message)
                shape[i] = size if isinstance(size, int) else shape[i]
        checked.append(x)
    kept = [
        x
        for x, given in zip(checked, pieces, strict=True)
        if x is not given or not dims.same(x.shape[axis], 0)
    ]
    if len(kept) <= 1:
        return (kept or checked)[0]
    return carried("Concat", kept, _simplified(shape, axis), axis=axis)


@per_part
def tile(x: Value, repeats: Shape) -> Value:
    """`x` repeated whole along each axis."""
    shape = tuple([size * count for size, count in zip(x.shape, repeats, strict=True)])
    if x.ndim and surely(dims.at_least(_MOST_TILED, dims.size_of(shape))):
        return carried("Tile", [x], shape, [shape_value(repeats)])
    for axis, (size, count) in reversed(list(enumerate(zip(x.shape, repeats, strict=True)))):
        if not dims.same(count, 1):
            copies = expand(unsqueeze(x, [axis]), shapes.replaced(x.shape, axis, count, size))
            x = reshape(copies, shapes.replaced(x.shape, axis, count * size))
    return x


@per_part
def triangle(x: Value, k: Value, is_upper: bool) -> Value:
    """Matrices of numbers with zeros below, or else above, the diagonal `k`."""
    return carried("Trilu", [x], x.shape, [k], upper=int(is_upper))


def pad(x: Value, before: Shape, after: Shape, value: Value) -> Value:
    """Real numbers with so many of a 0-d `value` around them on each axis."""
    shape = [sum(sizes) for sizes in zip(before, x.shape, after, strict=True)]
    value = cast(value, carrier("Pad", x.dtype))
    return carried("Pad", [x], shape, [shape_value((*before, *after)), value])


def iota(length: Size) -> Value:
    """The int64 values 0 to length - 1."""
    return emit("Range", [ints(0), size_value(length), ints(1)], dtypes.int64, (length,))


def _indices(indices: Value, size: Size) -> Value:
    """`indices` as int64, checked now if both they and the axis are known."""
    if indices.data is not None and indices.data.size and isinstance(size, int):
        for index in (int(indices.data.min()), int(indices.data.max())):
            check_index(index, size)
    return cast(indices, dtypes.int64)


def check_index(index: int, size: int) -> None:
    """Raise IndexError unless `index` selects from an axis of length `size`."""
    if not -size <= index < size:
        raise IndexError(f"index {index} is out of range for an axis of length {size}")


@per_part
def gather(x: Value, indices: Value, axis: int) -> Value:
    """The slices of `x` at `indices` along `axis`. Negative indices count from the end."""
    if x.ndim == indices.ndim == 1:
        # On a vector this kernel is five times as fast.
        return gather_elements(x, indices, 0)
    shape = shapes.replaced(x.shape, axis, *indices.shape)
    indices = _indices(indices, x.shape[axis])
    return carried("Gather", [x], shape, [indices], label=_OUT_OF_RANGE, axis=axis)


@per_part
def gather_elements(x: Value, indices: Value, axis: int) -> Value:
    """One element for each index, whose shape is that of `x` except along `axis`."""
    indices = _indices(indices, x.shape[axis])
    return carried("GatherElements", [x], indices.shape, [indices], label=_OUT_OF_RANGE, axis=axis)


@per_part
def gather_nd(x: Value, indices: Sequence[Value]) -> Value:
    """x[i, j, ...] for index values that broadcast, one for each leading axis."""
    shape = shapes.broadcast(*[index.shape for index in indices])
    columns = [
        unsqueeze(expand(_indices(index, size), shape), [len(shape)])
        for index, size in zip(indices, x.shape, strict=False)
    ]
    rows = concat(columns, len(shape))
    return carried("GatherND", [x], shape + x.shape[len(indices) :], [rows], label=_OUT_OF_RANGE)


def scatter_elements(
    x: Value, indices: Value, updates: Value, axis: int, reduction: str = "none"
) -> Value:
    """The inverse of `gather_elements`. Of equal indices the last wins, unless they "add"."""
    if x.op == "Complex":
        both = zip(parts(x), parts(updates), strict=True)
        return joined([scatter_elements(a, indices, b, axis, reduction) for a, b in both])
    wider = carrier("ScatterElements", x.dtype)
    inputs = [cast(x, wider), _indices(indices, x.shape[axis]), cast(updates, wider)]
    result = emit(
        "ScatterElements", inputs, wider, x.shape, _OUT_OF_RANGE, axis=axis, reduction=reduction
    )
    return cast(result, x.dtype)


def nonzero(mask: Value) -> Value:
    """The indices of the true elements, one row for each axis."""
    return emit("NonZero", [mask], dtypes.int64, (mask.ndim, None))


def flatten(x: Value) -> Value:
    """`x` as a vector."""
    return reshape(x, (dims.size_of(x.shape),))


def flat_nonzero(mask: Value) -> Value:
    """The positions of the true elements of the flattened `mask`."""
    return squeeze(nonzero(flatten(mask)), [0])


@per_part
def compress(x: Value, mask: Value, axis: int) -> Value:
    """The slices of `x` along `axis` where a vector of that length is true."""
    # Every selection by one mask has the same length; NonZero runs only if that is asked for.
    shape = shapes.replaced(x.shape, axis, *flat_nonzero(mask).shape)
    return carried("Compress", [x], shape, [mask], axis=axis)
