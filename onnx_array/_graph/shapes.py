"""Shape rules. Both tensor kinds raise their shape errors from here, in the same words."""

import math
import operator
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from .._base import dims, dtypes
from .._base.dims import Shape, Size
from .._base.errors import AxisError

MAX_RANK = 64

Axes = int | Sequence[int] | None


def axis_of(axis: int, ndim: int) -> int:
    """`axis` counted from the front."""
    axis = operator.index(axis)
    if not -ndim <= axis < ndim:
        raise AxisError(f"axis {axis} is out of range for a tensor with {ndim} dimensions")
    return axis % ndim


def axes_of(axes: Axes, ndim: int) -> tuple[int, ...]:
    """Distinct axes counted from the front; None means all of them."""
    if axes is None:
        return tuple(range(ndim))
    if not isinstance(axes, (tuple, list, range)):
        return (axis_of(axes, ndim),)  # type: ignore[arg-type]
    result = tuple([axis_of(axis, ndim) for axis in axes])
    if len(set(result)) != len(result):
        raise ValueError(f"axes {tuple(axes)} name an axis twice")
    return result


def sizes_of(sizes: Any) -> Shape:
    """One size or a sequence of them as a tuple. Entries may be negative."""
    if isinstance(sizes, Iterable) and getattr(sizes, "ndim", None) != 0:
        return tuple([dims.as_size(size) for size in sizes])
    return (dims.as_size(sizes),)


def shape_of(sizes: Any) -> Shape:
    """One size or a sequence of them as a valid shape."""
    shape = sizes_of(sizes)
    if any(isinstance(size, int) and size < 0 for size in shape):
        raise ValueError(f"shape {shape} has a negative size")
    if len(shape) > MAX_RANK:
        raise ValueError(f"a tensor has at most {MAX_RANK} dimensions, not {len(shape)}")
    return shape


def differ(a: Size, b: Size) -> bool:
    """Whether two sizes are known to be unequal."""
    if isinstance(a, int) and isinstance(b, int):
        return a != b
    return dims.equal(a, b).within(*dims.bounds(a - b)) is False


def replaced(shape: Shape, axis: int, *sizes: Size) -> Shape:
    """`shape` with `sizes` in place of one axis."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def broadcast(*shapes: Shape) -> Shape:
    """The shape that all of `shapes` broadcast to. The runtime checks symbolic sizes."""
    result: Shape = ()
    for shape in shapes:
        if not result or shape is result:
            result = shape
        elif shape:
            pairs = list(zip_longest(reversed(result), reversed(shape), fillvalue=1))
            for a, b in pairs:
                if isinstance(a, int) and isinstance(b, int) and a != b and 1 not in (a, b):
                    listed = " and ".join(map(str, shapes))
                    raise ValueError(
                        f"shapes {listed} do not broadcast: counted from the last axis, sizes "
                        "must be equal or 1"
                    )
            result = tuple([dims.broadcast(a, b) for a, b in reversed(pairs)])
    return result


def check_stretch(shape: Shape, target: Shape) -> None:
    """Raise if `shape` is known not to broadcast to exactly `target`."""
    pairs = zip(reversed(shape), reversed(target), strict=False)
    if len(shape) > len(target) or any(differ(a, 1) and differ(a, b) for a, b in pairs):
        raise ValueError(f"shape {shape} does not broadcast to {target}")


def reshaped(shape: Shape, requested: Any) -> Shape:
    """The shape asked for, with -1 worked out."""
    sizes = sizes_of(requested)
    total = dims.size_of(shape)
    if all(type(n) is int and n > 0 for n in (total, *sizes)) and math.prod(sizes) == total:
        return sizes
    given = shape_of([size for size in sizes if not dims.same(size, -1)])
    known = dims.size_of(given)
    result = sizes
    if len(given) == len(sizes) - 1 and not dims.same(known, 0):
        result = tuple([total // known if dims.same(size, -1) else size for size in sizes])
    elif len(given) != len(sizes):
        raise ValueError(f"cannot reshape {shape} to {sizes}: the size of -1 is ambiguous")
    if differ(total, dims.size_of(result)):
        raise ValueError(f"cannot reshape {shape} to {sizes}: the numbers of elements differ")
    return result


def unit_axes(longer: Shape, shorter: Shape) -> list[int]:
    """The axes of length 1 by which `longer` exceeds `shorter`; none if they differ otherwise."""
    axes: list[int] = []
    for axis, size in enumerate(longer):
        position = axis - len(axes)
        if position == len(shorter) or not dims.same(size, shorter[position]):
            if not dims.same(size, 1):
                return []
            axes.append(axis)
    return axes if len(longer) - len(axes) == len(shorter) else []


def reduced(shape: Shape, axes: Sequence[int], keepdims: bool) -> Shape:
    """The shape after a reduction over `axes`."""
    if keepdims:
        return tuple([1 if axis in axes else size for axis, size in enumerate(shape)])
    return tuple([size for axis, size in enumerate(shape) if axis not in axes])


def clamped(bound: Size | None, default: Size, size: Size) -> Size:
    """Where a bound of a forward slice falls on an axis of length `size`."""
    if bound is None:
        return default
    low, high = dims.bounds(bound)
    if low >= 0:
        return dims.minimum(bound, size)
    if high < 0:
        return dims.maximum(bound + size, 0)
    is_negative = dims.minimum(dims.maximum(-bound, 0), 1)
    return dims.minimum(dims.maximum(bound + is_negative * size, 0), size)


def range_length(start: Size, stop: Size, step: int) -> Size:
    """len(range(start, stop, step))."""
    span = stop - start if step > 0 else start - stop
    return (dims.maximum(span, 0) + abs(step) - 1) // abs(step)


class TypeName:
    """Stands for a tensor in a container that is printed, and shows as `float32[N, 4]`."""

    def __init__(self, x: Any) -> None:
        self.text = f"{dtypes.name(x.dtype)}{list(x.shape)}"

    def __repr__(self) -> str:
        return self.text
