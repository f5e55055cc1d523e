"""The five ways to view a tensor. Each applies to a buffer and to a graph value alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.dims import Dim, Shape, is_static
from .._base.dtypes import Array
from .._graph.values import Value
from .._primitives import indexing, movement
from .._primitives.emit import pair


class View:
    """A step from a tensor to one that shares its elements."""

    __slots__ = ()

    def is_symbolic(self) -> bool:
        """Whether the step involves a size that only a graph can know."""
        return False

    def keeps_order(self) -> bool:
        """Whether the view of a buffer with evenly spaced elements surely has them too."""
        return False

    def of_array(self, array: Array) -> Array:
        """The view of a buffer."""
        raise NotImplementedError

    def of_value(self, x: Value) -> Value:
        """The view's elements."""
        raise NotImplementedError

    def write_back(self, x: Value, new: Value) -> Value:
        """What `x` becomes when its view is given the elements `new`."""
        raise ValueError(READ_ONLY)


READ_ONLY = "the tensor is read-only, as broadcasts and read-only buffers are; write to a copy"


@dataclass(slots=True)
class Index(View):
    """Basic indexing."""

    key: "indexing.BasicKey"

    def is_symbolic(self) -> bool:
        bounds = [(i.start, i.stop) if isinstance(i, slice) else (i,) for i in self.key]
        return any(isinstance(bound, Dim) for pair in bounds for bound in pair)

    def keeps_order(self) -> bool:
        items = [item for item in self.key if item is not None]
        for axis, item in enumerate(items):
            if isinstance(item, slice):
                return item.step is None and all(map(indexing.is_whole, items[axis + 1 :]))
        return True

    def of_array(self, array: Array) -> Array:
        items = [item for item in self.key if item is not None]
        for item, size in zip(items, array.shape, strict=True):
            if isinstance(item, int):
                movement.check_index(item, size)
        key: Any = (*self.key, ...)
        view: Array = array[key]
        return view

    def of_value(self, x: Value) -> Value:
        return indexing.select(x, self.key)

    def write_back(self, x: Value, new: Value) -> Value:
        return indexing.replace(x, self.key, new)


@dataclass(slots=True)
class Permute(View):
    """The axes in another order."""

    order: tuple[int, ...]

    def of_array(self, array: Array) -> Array:
        return array.transpose(self.order)

    def of_value(self, x: Value) -> Value:
        return movement.transpose(x, self.order)

    def write_back(self, x: Value, new: Value) -> Value:
        return movement.transpose(new, [self.order.index(axis) for axis in range(x.ndim)])


@dataclass(slots=True)
class Reshape(View):
    """Another shape. Of a buffer that is not contiguous, this may be a copy."""

    shape: Shape

    def is_symbolic(self) -> bool:
        return not is_static(self.shape)

    def keeps_order(self) -> bool:
        return True

    def of_array(self, array: Array) -> Array:
        return array.reshape(self.shape)

    def of_value(self, x: Value) -> Value:
        return movement.reshape(x, self.shape)

    def write_back(self, x: Value, new: Value) -> Value:
        return movement.reshape(new, x.shape)


@dataclass(slots=True)
class Broadcast(View):
    """A larger shape, read-only."""

    shape: Shape

    def is_symbolic(self) -> bool:
        return not is_static(self.shape)

    def of_array(self, array: Array) -> Array:
        return np.broadcast_to(array, self.shape)  # type: ignore[arg-type]

    def of_value(self, x: Value) -> Value:
        return movement.expand(x, self.shape)


@dataclass(slots=True)
class Part(View):
    """The real or the imaginary part of a complex tensor."""

    is_imaginary: bool

    def keeps_order(self) -> bool:
        return True

    def of_array(self, array: Array) -> Array:
        return array.imag if self.is_imaginary else array.real

    def of_value(self, x: Value) -> Value:
        return x.inputs[self.is_imaginary]

    def write_back(self, x: Value, new: Value) -> Value:
        real, imag = x.inputs
        return pair(real, new) if self.is_imaginary else pair(new, imag)
