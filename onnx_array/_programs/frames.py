"""Data frames as arguments of a model that names the columns it was made for."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._base import dtypes
from .._base.dtypes import Array
from .._graph import protos
from .._tensor.base import Tensor
from .parameters import Parameters

#: The key, in a model's metadata, of a JSON list: the columns of its one matrix, or of its inputs.
COLUMNS = "onnx_array.columns"


def is_missing(item: Any) -> bool:
    """Whether `item` is None, NaN or pandas' NA, which is neither equal nor unequal to itself."""
    return item is None or str(item) == "<NA>" or (isinstance(item, float) and item != item)


class Columns:
    """Picks a frame's columns by name, so that their order does not matter."""

    def __init__(self, listed: str, parameters: Parameters) -> None:
        self._names: list[str] = json.loads(listed)
        self._inputs = parameters.names
        self._is_matrix = [len(parameters.shapes[name] or ()) for name in self._inputs] == [2]
        self._dtypes = {
            name: protos.dtype_of(parameters.types[name].tensor_type.elem_type)
            for name in self._inputs
        }

    def arguments(
        self, args: tuple[Any, ...], kwargs: Mapping[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments of a call, with arrays in place of a frame or its columns."""
        given = [*args, *kwargs.values()]
        if len(given) == 1 and hasattr(type(given[0]), "columns"):
            return self._of_frame(given[0]), {}
        fitted = map(self._array, args, self._inputs)
        named = {name: self._array(x, name) for name, x in kwargs.items()}
        return (*fitted, *args[len(self._inputs) :]), named

    def _of_frame(self, frame: Any) -> tuple[Any, ...]:
        labels = {str(label): label for label in frame.columns}
        if absent := [name for name in self._names if name not in labels]:
            raise ValueError(f"the data frame lacks the columns {absent}")
        if len(labels) < len(frame.columns):
            raise ValueError("the columns of the data frame need names of their own")
        inputs = self._inputs * len(self._names) if self._is_matrix else self._inputs
        columns = list(map(self._array, [frame[labels[name]] for name in self._names], inputs))
        if self._is_matrix:
            columns = [np.stack(columns, axis=1)]
        return tuple(columns)

    def _array(self, x: Any, name: str) -> Any:
        """A column or an array of objects as the input takes it, if no value changes."""
        is_objects = isinstance(x, np.ndarray) and x.dtype == object
        is_column = hasattr(type(x), "to_numpy") and not isinstance(x, Tensor)
        if name not in self._dtypes or not (is_objects or is_column):
            return x
        array, dtype = np.asarray(x), self._dtypes[name]
        if dtype == dtypes.string:
            return _with_missing(array.astype(object), str)
        if array.dtype == object:
            array = np.array(_with_missing(array, lambda _: np.nan).tolist())
        if dtype.kind in "biu" and array.dtype.kind == "f" and np.isnan(array).any():
            raise ValueError(
                f"the input {name!r} takes {dtype}, which cannot be missing; fill it in, or export "
                "again with an example column of floats"
            )
        return array.astype(dtype, copy=False) if np.can_cast(array.dtype, dtype) else array


def _with_missing(array: Array, replace: Callable[[Any], object]) -> Array:
    if set(map(type, array.flat)) <= {str}:
        return array
    items = (replace(item) if is_missing(item) else item for item in array.flat)
    return np.fromiter(items, object, array.size).reshape(array.shape)
