"""Reading the key of `x[key]` by NumPy's rules."""

import operator
from typing import Any, NamedTuple

import numpy as np

from .._base import dtypes
from .._base.dims import Dim, Size
from .._primitives.indexing import BasicKey
from .._primitives.sizes import as_size
from .._tensor.base import Tensor
from .._tensor.convert import as_tensor, to_tensor
from .._tensor.lazy import LazyTensor


class Key(NamedTuple):
    """A key as two steps: basic indexing, then `indices` that start at `axes` of its result."""

    basic: BasicKey
    indices: tuple[Tensor, ...]
    axes: tuple[int, ...]
    #: Whether the axes of the indices come first in the result.
    in_front: bool
    is_view: bool


def parse(key: Any, ndim: int) -> Key:
    """The steps that `key` stands for on a tensor with `ndim` axes."""
    items = list(map(_item, key if isinstance(key, tuple) else (key,)))
    used = sum(map(_axes_used, items))
    ellipses = sum(item is ... for item in items)
    if used > ndim:
        raise IndexError(f"{used} indices are too many for a tensor with {ndim} dimensions")
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    basic: list[Any] = []
    indices, axes = [], []
    for item in items if ellipses else [*items, ...]:
        if isinstance(item, Tensor) and (item.ndim or item.dtype == dtypes.bool):
            indices.append(item)
            axes.append(sum(each is None or isinstance(each, slice) for each in basic))
            basic += [slice(None)] * _axes_used(item)
        elif item is ...:
            basic += [slice(None)] * (ndim - used)
        else:
            basic.append(_size(item) if isinstance(item, Tensor) else item)
    advanced = [i for i, item in enumerate(items) if isinstance(item, (Tensor, int, Dim))]
    in_front = bool(advanced) and advanced[-1] - advanced[0] >= len(advanced)
    # NumPy gives a scalar, and so a copy, for one integer on every axis.
    is_element = len(advanced) == len(items) == ndim
    is_view = not is_element and not any(isinstance(item, Tensor) for item in items)
    return Key(tuple(basic), tuple(indices), tuple(axes), in_front, is_view)


def _item(item: Any) -> Any:
    if item is None or item is ... or type(item) in (int, Dim):
        return item
    if isinstance(item, slice):
        step = 1 if item.step is None else operator.index(item.step)
        if step == 0:
            raise ValueError("the step of a slice cannot be zero")
        start, stop = (None if bound is None else _size(bound) for bound in (item.start, item.stop))
        return slice(start, stop, None if step == 1 else step)
    if isinstance(item, (int, np.integer)) and not isinstance(item, bool):
        return int(item)
    if isinstance(item, (Tensor, bool, list, tuple, range)) or hasattr(item, "dtype"):
        tensor = as_tensor(item)
        if dtypes.kind(tensor.dtype) in "biu":
            return tensor
        if isinstance(item, (list, tuple, range)) and not tensor.size:
            return to_tensor(item, dtypes.int64)
        raise IndexError(f"an index holds integers or bools, not {dtypes.name(tensor.dtype)}")
    if hasattr(item, "__index__"):
        return operator.index(item)
    raise IndexError(
        f"an index is an integer, a slice, None, ... or a tensor, not {type(item).__name__}"
    )


def _size(item: Any) -> Size:
    if isinstance(item, LazyTensor) and not item.ndim and dtypes.kind(item.dtype) in "iu":
        return as_size(item._read())
    return item if isinstance(item, Dim) else operator.index(item)


def _axes_used(item: Any) -> int:
    if isinstance(item, Tensor) and item.dtype == dtypes.bool:
        return item.ndim
    return int(item is not None and item is not ...)
