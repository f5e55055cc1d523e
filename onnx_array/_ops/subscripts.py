"""`x[key]` and `x[key] = value`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base import dims, dtypes
from .._base.dims import Shape
from .._base.errors import USER_ERRORS, TracingError
from .._graph import values
from .._graph.values import Value, recording
from .._primitives import elementwise, indexing, movement
from .._primitives.boundary import new_input
from .._primitives.convert import scalar_array
from .._tensor.base import Tensor
from .._tensor.convert import Operand, as_operand, is_symbolic, to_tensor, value_in
from .._tensor.eager import EagerTensor, eager
from .._tensor.lazy import OUTER_WRITE, LazyTensor, lazy
from .._tensor.registry import composite, operation
from .._tensor.views import READ_ONLY, Index
from .data_types import astype
from .keys import Key, parse

_BASIC = {int, slice, type(None), type(...)}


def _is_basic(key: Any) -> bool:
    return type(key) in _BASIC or (type(key) is tuple and _BASIC.issuperset(map(type, key)))


def getitem(x: Tensor, key: Any, /) -> Tensor:
    """The elements that `key` selects: a view for basic indexing, and else a copy."""
    if type(x) is EagerTensor and _is_basic(key) and not recording.get():
        try:
            found = x._array[key]
        except USER_ERRORS:
            pass  # The general path finds the words, or deals with symbolic bounds.
        else:
            return eager(found if type(found) is np.ndarray else np.array(found, x._array.dtype))
    if type(key) is EagerTensor and type(x) is EagerTensor and not recording.get():
        index = key._array
        if 0 < index.ndim <= x._array.ndim and index.dtype.kind in "bi":
            try:
                return _gather_leading(x, key)
            except USER_ERRORS:
                pass  # The general path finds the words.
    return _indexing(x, key)


@composite
def _indexing(x: Tensor, key: object) -> Tensor:
    return _select(x, parse(key, x.ndim))


def _select(x: Tensor, key: Key) -> Tensor:
    view = x._view(Index(key.basic))
    if key.indices:
        return _gather(view, key.indices, key.axes, key.in_front)
    return view if key.is_view else view.copy()


@operation
def _gather(x: Tensor, indices: Sequence[Tensor], axes: Sequence[int], in_front: bool) -> Tensor:
    return lazy(
        indexing.select_many(x._read(), [index._read() for index in indices], axes, in_front)
    )


@operation
def _gather_leading(x: Tensor, index: Tensor) -> Tensor:
    return _gather(x, [index], [0], False)


def setitem(x: Tensor, key: Any, value: Any, /) -> None:
    """Write `value`, cast and broadcast, to the elements that `key` selects."""
    if type(x) is EagerTensor and _is_basic(key) and not recording.get():
        array = x._array
        is_tensor = (
            type(value) is EagerTensor and value._array.dtype == array.dtype != dtypes.string
        )
        if is_tensor or (type(value) in (int, float) and array.dtype == dtypes.float64):
            try:
                array[key] = value._array if is_tensor else value
                return
            except USER_ERRORS:
                pass  # The general path finds the words.
    _assignment(x, key, value)


@composite
def _assignment(x: Tensor, key: object, value: object) -> None:
    steps = parse(key, x.ndim)
    is_list = isinstance(value, (list, tuple)) and not is_symbolic(value)
    source = to_tensor(value, x.dtype) if is_list else as_operand(value)
    is_text = (
        source.dtype == dtypes.string if isinstance(source, Tensor) else isinstance(source, str)
    )
    if is_text != (x.dtype == dtypes.string):
        raise TypeError("strings and numbers do not mix; cast first, with astype")
    if isinstance(x, EagerTensor):
        _write_buffer(x, steps, source)
    else:
        _write_graph(x, steps, source)


def _write_buffer(x: EagerTensor, key: Key, source: Operand) -> None:
    if values.current_scope().parent:
        raise TracingError(OUTER_WRITE)
    if not x._array.flags.writeable:
        raise ValueError(READ_ONLY)
    try:
        target = Index(key.basic).of_array(x._array)
        indices = [index._numpy() for index in key.indices]
        if isinstance(source, Tensor):
            new = astype(source, x.dtype, copy=False)._numpy()
        else:
            new = scalar_array(source, x.dtype)
    except TracingError:
        raise TracingError(
            "an eager tensor cannot hold values that are not known yet. Write x = x + y in place "
            "of x += y, or, in a traced function, write to a copy made there"
        ) from None
    try:
        target[_numpy_key(key, indices)] = new
    except USER_ERRORS:
        with values.entered(values.Scope()):
            _write_graph(
                lazy(new_input(x.dtype, x.shape)), key, lazy(new_input(x.dtype, new.shape))
            )
        raise
    if recording.get():
        x._read()


def _numpy_key(key: Key, indices: Sequence[Any]) -> Any:
    """The second step of `key`, as NumPy spells it."""
    # A leading True is an index apart from the others, which brings their axes to the front.
    items: list[Any] = [True] if key.in_front and indices else []
    axis = 0
    for index, start in zip(indices, key.axes, strict=True):
        items += [*[slice(None)] * (start - axis), index]
        axis = start + (index.ndim if index.dtype == dtypes.bool else 1)
    return (*items, ...)


def _write_graph(x: Tensor, key: Key, source: Operand) -> None:
    view = x._view(Index(key.basic))
    assert isinstance(view, LazyTensor)
    old, new = view._read(), value_in(source, x.dtype)
    indices = [index._read() for index in key.indices]
    if not indices:
        view._write(_stretched(new, old.shape))
    elif len(indices) == 1 and indices[0].dtype == dtypes.bool and not new.ndim:
        mask, start = indices[0], key.axes[0]
        mask = indexing.whole_mask(mask, old.shape[start : start + mask.ndim])
        mask = movement.unsqueeze(mask, range(mask.ndim, old.ndim - start))
        view._write(elementwise.where(mask, new, old))
    else:
        every = movement.reshape(movement.iota(dims.size_of(old.shape)), old.shape)
        chosen = indexing.select_many(every, indices, key.axes, key.in_front)
        flat, at, updates = map(movement.flatten, (old, chosen, _stretched(new, chosen.shape)))
        view._write(movement.reshape(movement.scatter_elements(flat, at, updates, 0), old.shape))


def _stretched(new: Value, shape: Shape) -> Value:
    """`new` broadcast to `shape`, after dropping extra leading axes of length 1 as NumPy does."""
    extra = new.shape[: max(new.ndim - len(shape), 0)]
    if all(dims.same(size, 1) for size in extra):
        new = movement.squeeze(new, range(len(extra)))
    return movement.expand(new, shape)
