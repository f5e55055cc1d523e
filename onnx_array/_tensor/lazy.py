"""Tensors that record. Writes rebind graph values, and reach every view as they would eagerly."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NoReturn

from .._base import dims, dtypes
from .._base.dims import DynamicShape, Shape
from .._base.dtypes import Array, DType
from .._base.errors import TracingError
from .._execution.program import Program
from .._graph import shapes, values
from .._graph.values import Scope, Value
from .._primitives.emit import known
from .base import Tensor
from .views import Reshape, View


@dataclass(slots=True)
class _Buffer:
    """Stands for the memory that a tensor and its views would share eagerly."""

    initial: Value
    scope: Scope
    #: The buffers that may or may not be this one count their writes together, in this cell.
    writes: list[int] = field(default_factory=lambda: [0])
    #: That count at the last write to this buffer itself.
    version: int = 0
    #: Whether a write has passed through a reshape that is a view only of contiguous memory.
    is_regrouped: bool = False

    def note(self, step: View, source: Value) -> None:
        """Record that a write has passed, either way, between `source` and its view."""
        if isinstance(step, Reshape) and source.ndim > 1 and _regroups(source, step.shape):
            self.is_regrouped = True


class LazyTensor(Tensor):
    """A tensor whose operations are recorded as an ONNX graph. Make one with `placeholder`."""

    __module__ = "onnx_array"
    __slots__ = ("_buffer", "_is_contiguous", "_parent", "_step", "_value", "_version")
    _buffer: _Buffer
    _is_contiguous: bool
    _parent: LazyTensor | None
    _step: View
    _value: Value
    _version: int

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._value.dtype

    @property
    def shape(self) -> Shape:
        """The length of each axis. A dynamic length is symbolic."""
        shape = self._value.shape
        return shape if dims.is_static(shape) else DynamicShape(shape)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._value.shape)

    def copy(self) -> Tensor:
        """A tensor with the same elements that shares nothing with this one."""
        return lazy(self._read())

    def _read(self) -> Value:
        buffer = self._buffer
        if self._version == buffer.writes[0]:
            return self._value
        if buffer.version != buffer.writes[0]:
            raise TracingError(
                "a tensor and a reshape of its transpose or slice may or may not share memory, "
                "and one is read after the other was written to; use reshape(..., copy=True)"
            )
        stale = []
        tensor = self
        while tensor._version != buffer.version and tensor._parent is not None:
            stale.append(tensor)
            tensor = tensor._parent
        value = tensor._value
        # Replaying in the buffer's scope keeps the result valid after the current branch ends.
        with values.resumed(buffer.scope):
            for tensor in reversed(stale):
                buffer.note(tensor._step, value)
                value = tensor._value = tensor._step.of_value(value)
                tensor._version = buffer.version
        return value

    def _write(self, new: Value) -> None:
        """Give this tensor the elements `new`, which have its dtype and shape."""
        buffer, scope = self._buffer, values.current_scope()
        if scope.parent and scope is not buffer.scope:
            raise TracingError(OUTER_WRITE)
        if new is self._read():
            return
        changes = [(self, new)]
        tensor = self
        while tensor._parent is not None:
            buffer.note(tensor._step, tensor._parent._read())
            new = tensor._step.write_back(tensor._parent._read(), new)
            tensor = tensor._parent
            changes.append((tensor, new))
        buffer.version = buffer.writes[0] = buffer.version + 1
        for tensor, value in changes:
            tensor._value, tensor._version = value, buffer.version

    def _view(self, view: View) -> Tensor:
        source = self._read()
        result = lazy(view.of_value(source))
        result._version = self._version
        if isinstance(view, Reshape) and not self._is_contiguous and _regroups(source, view.shape):
            result._buffer.writes, result._buffer.version = self._buffer.writes, self._version
            result._buffer.scope = self._buffer.scope
        else:
            result._buffer, result._parent, result._step = self._buffer, self, view
        result._is_contiguous = self._is_contiguous and view.keeps_order()
        return result

    def _numpy(self) -> Array:
        value = self._read()
        array = known(value)
        if array is None:
            if leaves := values.free_leaves([value]):
                raise TracingError(_no_value(value, leaves))
            (array,) = Program([], [value]).run([])
        array.flags.writeable = False
        return array

    def __reduce__(self) -> NoReturn:
        raise TracingError(
            "a lazy tensor cannot be pickled; pickle the model from export, or a jit function"
        )

    def __repr__(self) -> str:
        return f"LazyTensor(shape={self.shape}, dtype={dtypes.name(self.dtype)})"


OUTER_WRITE = (
    "a branch or loop body cannot write to a tensor made outside it; write to a copy, and return "
    "that or carry it"
)


def lazy(value: Value) -> LazyTensor:
    """A new tensor that holds `value`."""
    tensor = object.__new__(LazyTensor)
    tensor._buffer = _Buffer(value, values.current_scope())
    tensor._value, tensor._version, tensor._parent, tensor._is_contiguous = value, 0, None, True
    return tensor


def initial_value(tensor: LazyTensor) -> Value:
    """What `tensor` held before any write to it; of a view, what it holds now."""
    return tensor._buffer.initial if tensor._parent is None else tensor._read()


def _regroups(x: Value, shape: Shape) -> bool:
    """Whether a reshape does more than add or drop axes of length 1."""
    is_same = dims.same_shape(x.shape, shape)
    return not (is_same or shapes.unit_axes(x.shape, shape) or shapes.unit_axes(shape, x.shape))


def _no_value(value: Value, leaves: list[Value]) -> str:
    names = [
        f"the size {x.attrs['name']}"
        if x.op == "Dim"
        else f"the input {x.attrs['name'] or dtypes.name(x.dtype) + str(list(x.shape))}"
        for x in leaves
    ]
    return (
        f"a lazy tensor of shape {value.shape} has no value yet: it depends on "
        f"{' and '.join(names)}. Branch with where or cond, loop with while_loop or scan, and keep "
        "to onnx_array's functions; to see values, call the code on eager tensors"
    )
