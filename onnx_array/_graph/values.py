"""Immutable, interned graph values.

A value is the node that computes it. Besides ONNX operators (`domain:Name` outside the default
domain) there are five that are never written as nodes:

- Input: a parameter of the model or of a subgraph.
- Constant: holds `data`.
- Dim: the int64 length of the model's inputs along a named axis.
- Complex: pairs two real values.
- Output: one result of an operator that has several.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from .._base import dims, dtypes
from .._base.dims import Shape, Size
from .._base.dtypes import Array, DType
from .._base.errors import TracingError
from .._base.locks import TABLES

DEFAULT_OPSET = 21
#: The most nodes in one graph.
MAX_NODES = 1_000_000

#: A shape in which None marks a length that depends on the data.
OpenShape: TypeAlias = Iterable[Size | None]


class Origin(NamedTuple):
    """The user's call that a value comes from."""

    function: str
    file: str
    line: int


class Scope:
    """A graph or subgraph being recorded, with the values made in it so far."""

    def __init__(
        self,
        parent: Scope | None = None,
        opset: int = DEFAULT_OPSET,
        *,
        is_one_operation: bool = False,
    ) -> None:
        self.parent = parent
        #: Whether the graph serves the eager calls of an operation.
        self.is_one_operation: bool = parent.is_one_operation if parent else is_one_operation
        #: Operators up to this opset may be used freely; newer ones only where they must be.
        self.opset: int = parent.opset if parent else opset
        self.interned: MutableMapping[Hashable, Value] = {}
        #: Arrays from outside that the trace has read, by id, each with its value at the time.
        self.captured: dict[int, tuple[Array, Value]] = parent.captured if parent else {}

    def capture(self, array: Array, value: Value) -> None:
        """Note that the trace relies on `array` holding `value`."""
        if self is not LOOSE:
            self.captured.setdefault(id(array), (array, value))


class Recording(NamedTuple):
    """Where new values go, and which call they are put down to."""

    scope: Scope
    origin: Origin | None = None


#: Holds the values that are made outside any trace, for as long as they are in use.
LOOSE = Scope()
LOOSE.interned = WeakValueDictionary()

#: Set within a trace, and within any operation on lazy tensors.
recording: ContextVar[Recording | None] = ContextVar("recording", default=None)

_serials = itertools.count()
_leaves: MutableMapping[Hashable, Value] = WeakValueDictionary()


class Value:
    """The result of `op` on `inputs`. Equal computations in one scope are one object."""

    __slots__ = (
        "__weakref__",
        "attrs",
        "data",
        "dtype",
        "inputs",
        "label",
        "op",
        "origin",
        "scope",
        "serial",
        "shape",
    )

    def __init__(
        self,
        op: str,
        inputs: tuple[Value, ...],
        attrs: dict[str, Any],
        dtype: DType,
        shape: OpenShape,
    ) -> None:
        self.op, self.inputs, self.attrs, self.dtype = op, inputs, attrs, dtype
        self.serial = next(_serials)
        self.shape: Shape = tuple(
            [dims.of_value(self, axis) if n is None else n for axis, n in enumerate(shape)]
        )
        self.data: Array | None = None
        #: What a failure of this node means, as "[ExceptionType] message".
        self.label = ""
        self.scope: Scope | None = None
        self.origin: Origin | None = None

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def operator(self) -> str:
        """`op`, without the prefix that marks the standard nodes of an embedded model."""
        return self.op.removeprefix("ai.onnx:")

    def __repr__(self) -> str:
        return f"<{self.op} {dtypes.name(self.dtype)}{list(self.shape)}>"


@dataclass(frozen=True, eq=False)
class Subgraph:
    """A branch or loop body. `captures` are computed outside it; all else that it needs, inside."""

    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    captures: tuple[Value, ...] = ()


def current_scope() -> Scope:
    """The scope that new values go to."""
    now = recording.get()
    return now.scope if now else LOOSE


@contextmanager
def resumed(scope: Scope) -> Iterator[None]:
    """Record into `scope` for the length of the block."""
    now = recording.get()
    token = recording.set(Recording(scope, now.origin if now and scope.parent else None))
    try:
        yield
    finally:
        recording.reset(token)


@contextmanager
def entered(scope: Scope) -> Iterator[Scope]:
    """Record into a new `scope`, which ends with the block."""
    try:
        with resumed(scope):
            yield scope
    finally:
        scope.interned.clear()


def node(
    op: str,
    inputs: tuple[Value, ...],
    dtype: DType,
    shape: OpenShape,
    attrs: dict[str, Any],
    label: str = "",
) -> Value:
    """The value of `op` on `inputs`, shared with an equal one that is in scope.

    `attrs` are hashable. An operator with several results has their number as "outputs".
    """
    key = (op, inputs, label, *attrs.items())
    now = recording.get()
    home = now.scope if now else LOOSE
    scope: Scope | None = home
    while scope:
        if found := scope.interned.get(key):
            return found
        scope = scope.parent
    if len(home.interned) >= MAX_NODES:
        raise TracingError(
            f"the graph has more than {MAX_NODES:,} nodes; write a long Python loop with scan or "
            "while_loop"
        )
    value = home.interned[key] = Value(op, inputs, attrs, dtype, shape)
    value.label, value.scope, value.origin = label, home, now.origin if now else None
    return value


def parameter(dtype: DType, shape: OpenShape, name: str | None = None) -> Value:
    """A new input of real dtype."""
    value = Value("Input", (), {"name": name}, dtype, shape)
    value.scope = current_scope()
    return value


def _leaf(key: Hashable, make: Callable[[], Value]) -> Value:
    with TABLES:
        value = _leaves.get(key)
        if value is None:
            value = _leaves[key] = make()
        return value


def named_size(name: str) -> Value:
    """The length of the axes called `name`."""
    return _leaf(name, lambda: Value("Dim", (), {"name": name}, dtypes.int64, ()))


def literal(array: Array) -> Value:
    """A snapshot of a real array."""
    content = tuple(array.flat) if array.dtype == dtypes.string else array.tobytes()

    def make() -> Value:
        value = Value("Constant", (), {}, array.dtype, array.shape)
        if isinstance(content, bytes):
            value.data = np.frombuffer(content, array.dtype).reshape(array.shape)
        else:
            value.data = array.copy()
            value.data.flags.writeable = False
        return value

    return _leaf((array.dtype, array.shape, content), make)


#: Stands for an optional input that is left out.
ABSENT = Value("Absent", (), {}, dtypes.bool, ())


def subgraphs(value: Value) -> list[Subgraph]:
    """The branches or body of a control-flow node."""
    return [attr for attr in value.attrs.values() if isinstance(attr, Subgraph)]


def operands(value: Value) -> tuple[Value, ...]:
    """What must be computed before `value`, in its own graph."""
    if not value.attrs:
        return value.inputs
    return sum((graph.captures for graph in subgraphs(value)), value.inputs)


def deep_operands(value: Value) -> tuple[Value, ...]:
    """What `value` depends on, looking into its subgraphs."""
    if not value.attrs:
        return value.inputs
    return sum((graph.outputs for graph in subgraphs(value)), value.inputs)


def walk(
    outputs: Iterable[Value],
    known: Container[Value] = (),
    children: Callable[[Value], Iterable[Value]] = operands,
) -> list[Value]:
    """The values that `outputs` need, each after its operands, stopping at `known` ones."""
    order: list[Value] = []
    seen: set[Value] = set()
    stack: list[tuple[Value | None, Iterator[Value]]] = [(None, iter(outputs))]
    while stack:
        parent, pending = stack[-1]
        for value in pending:
            if value not in seen and value not in known:
                seen.add(value)
                stack.append((value, iter(children(value))))
                break
        else:
            stack.pop()
            if parent:
                order.append(parent)
    return order


def free_leaves(outputs: Iterable[Value]) -> list[Value]:
    """The inputs and named sizes that `outputs` depend on."""
    everything = walk(outputs, children=deep_operands)
    bound = {x for value in everything for graph in subgraphs(value) for x in graph.inputs}
    return [value for value in everything if value.op in ("Input", "Dim") and value not in bound]
