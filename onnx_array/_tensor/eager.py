"""Tensors that hold a NumPy buffer."""

from __future__ import annotations

import numpy as np

from .._base import dtypes
from .._base.dims import Shape
from .._base.dtypes import Array, DType
from .._graph.values import Value, recording
from .._primitives.emit import constant
from .._primitives.movement import expand
from .base import Tensor
from .lazy import lazy
from .views import View


class EagerTensor(Tensor):
    """A tensor whose operations run at once, in onnxruntime. Make one with `asarray`."""

    __module__ = "onnx_array"
    __slots__ = ("_array",)
    _array: Array

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._array.dtype

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._array.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._array.ndim

    @property
    def flat(self) -> np.flatiter[Array]:
        """NumPy's iterator over the elements. scikit-learn reads string labels through it."""
        return self._numpy().flat

    def copy(self) -> Tensor:
        """A tensor with the same elements that shares nothing with this one."""
        return lazy(self._read()) if recording.get() else eager(self._array.copy())

    def _read(self) -> Value:
        array = self._array
        value = snapshot(array)
        if now := recording.get():
            now.scope.capture(array, value)
        return value

    def _numpy(self) -> Array:
        if recording.get():
            self._read()
        return self._array

    def _view(self, view: View) -> Tensor:
        if view.is_symbolic():
            return lazy(self._read())._view(view)
        array = view.of_array(self._array)
        if recording.get() and not np.may_share_memory(array, self._array):
            return lazy(view.of_value(self._read()))
        return eager(array)

    def __repr__(self) -> str:
        prefix = "EagerTensor("
        text = np.array2string(self._array, separator=", ", prefix=prefix)
        shape = "" if self._array.size else f", shape={self.shape}"
        return f"{prefix}{text}{shape}, dtype={dtypes.name(self.dtype)})"

    def __format__(self, spec: str) -> str:
        return format(self._scalar(), spec) if spec else str(self)

    def __getstate__(self) -> tuple[Array]:
        return (self._array,)

    def __setstate__(self, state: tuple[Array]) -> None:
        (array,) = state
        self._array = array.astype(dtypes.as_dtype(array.dtype), copy=False)


def eager(array: Array) -> EagerTensor:
    """The tensor on a buffer whose dtype is in the table."""
    tensor = object.__new__(EagerTensor)
    tensor._array = array
    return tensor


def created(array: Array) -> Tensor:
    """The tensor for a new buffer. In a trace it is lazy, so that lazy values can be written in."""
    return lazy(snapshot(array)) if recording.get() else eager(array)


def snapshot(array: Array) -> Value:
    """The present elements of a buffer. A broadcast one is stored at its own size."""
    if array.size and 0 in array.strides:
        stored = array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]
        return expand(constant(stored), array.shape)
    return constant(array)
