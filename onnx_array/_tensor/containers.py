"""Sequences, maps and optionals: lists, dicts and None, or in a trace a `LazyContainer`."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._base.errors import TracingError
from .._graph.signatures import declared_shape, element_type, type_name
from .._graph.values import Value
from .._primitives import foreign
from .._primitives.emit import ints
from .base import Tensor
from .eager import eager
from .lazy import lazy


class LazyContainer:
    """A sequence, map or optional whose content is not known until the model runs.

    Return it from the traced function or pass it to a loaded model. A sequence of tensors can also
    be indexed, and iterated over if its length is fixed.
    """

    __module__ = "onnx_array.interop"
    __slots__ = ("value",)

    def __init__(self, value: Value) -> None:
        self.value = value

    def __repr__(self) -> str:
        return f"LazyContainer({type_name(foreign.type_of(self.value))})"

    def _unknown(self, what: str) -> TracingError:
        return TracingError(
            f"{what} of a {self!r} is not known until the model runs. Return it as it is, or use a "
            "model that gives tensors (for skl2onnx, options={'zipmap': False})"
        )

    def __array__(self, *_: object, **__: object) -> Any:
        raise self._unknown("the content")

    def __len__(self) -> int:
        length = foreign.sequence_length(self.value)
        if length is None:
            raise self._unknown("the length")
        return length

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Tensor:
        index, length = operator.index(index), foreign.sequence_length(self.value)
        if length is not None and not -length <= index < length:
            raise IndexError(f"index {index} is out of range for a sequence of {length} tensors")
        items = foreign.sequence_items(self.value)
        if items and "@type" not in items[index].attrs:
            return lazy(items[index])
        declared = foreign.type_of(self.value)
        item = element_type(declared)
        if not declared.HasField("sequence_type") or declared_shape(item) is None:
            raise self._unknown("the shape of an item")
        return lazy(foreign.typed_node("SequenceAt", [self.value, ints(index)], item))


def from_value(value: Value) -> Tensor | LazyContainer | None:
    """What stands for `value` in a trace. An optional that is known is its content, or None."""
    if value.operator == "Optional" and not (value.inputs and "@type" in value.inputs[0].attrs):
        return lazy(value.inputs[0]) if value.inputs else None
    return LazyContainer(value) if "@type" in value.attrs else lazy(value)


def as_tensors(result: Any) -> Any:
    """One of onnxruntime's results, with tensors in place of its arrays. Maps hold scalars."""
    if isinstance(result, list):
        return list(map(as_tensors, result))
    return eager(result) if isinstance(result, np.ndarray) else result
