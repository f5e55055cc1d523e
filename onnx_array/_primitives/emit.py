"""Making nodes and constants. A node on constants is computed at once."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec

import numpy as np

from .._base import dims, dtypes
from .._base.dtypes import Array, DType
from .._graph import values
from .._graph.values import ABSENT, OpenShape, Subgraph, Value
from .._graph.writer import write_model
from .._runtime.cache import Cache
from .._runtime.session import Session

P = ParamSpec("P")

#: A folded result may have this many elements even if its inputs have fewer.
SMALL_CONSTANT = 1024

_folders: Cache[Session] = Cache(limit=512)


def emit(
    op: str, inputs: Sequence[Value], dtype: DType, shape: OpenShape, label: str = "", **attrs: Any
) -> Value:
    """The one result of `op`, whose dtype and shape the caller knows."""
    shape = tuple(shape)
    if _should_fold(inputs, [shape], attrs):
        return _fold(op, inputs, [(dtype, shape)], label, attrs)[0]
    return values.node(op, tuple(inputs), dtype, shape, attrs, label)


def emit_many(
    op: str, inputs: Sequence[Value], results: Sequence[tuple[DType, OpenShape]], **attrs: Any
) -> list[Value]:
    """The results of an operator that has several."""
    if _should_fold(inputs, [shape for _, shape in results], attrs):
        return _fold(op, inputs, results, "", attrs)
    return _results(op, inputs, results, "", attrs)


def _results(
    op: str,
    inputs: Sequence[Value],
    results: Sequence[tuple[DType, OpenShape]],
    label: str,
    attrs: dict[str, Any],
) -> list[Value]:
    node = values.node(op, tuple(inputs), dtypes.bool, (), attrs | {"outputs": len(results)}, label)
    return [
        values.node("Output", (node,), *result, {"index": i}) for i, result in enumerate(results)
    ]


def _should_fold(inputs: Sequence[Value], shapes: list[OpenShape], attrs: dict[str, Any]) -> bool:
    for x in inputs:
        if x.data is None and x is not ABSENT:
            return False
    if any(isinstance(attr, Subgraph) for attr in attrs.values()):
        return False
    limit = max(SMALL_CONSTANT, sum(x.data.size for x in inputs if x.data is not None))
    sizes = [dims.size_of(tuple(1 if n is None else n for n in shape)) for shape in shapes]
    return all(isinstance(size, int) and size <= limit for size in sizes)


def _fold(
    op: str,
    inputs: Sequence[Value],
    results: Sequence[tuple[DType, OpenShape]],
    label: str,
    attrs: dict[str, Any],
) -> list[Value]:
    key = (op, label, *attrs.items(), *[(x.op, x.dtype, x.ndim) for x in inputs])
    session = _folders.get(key)
    if session is None:
        with values.entered(values.Scope()):
            fed = [
                x if x is ABSENT else symbolic_input(f"x{i}", x.dtype, x.ndim)
                for i, x in enumerate(inputs)
            ]
            unsized = [(dtype, [None for _ in shape]) for dtype, shape in results]
            outputs = _results(op, fed, unsized, label, attrs)
        model = write_model(
            {x.attrs["name"]: x for x in fed if x is not ABSENT},
            {f"y{i}": y for i, y in enumerate(outputs)},
        )
        session = _folders.put(key, Session(model))
    return list(map(values.literal, session.run([x.data for x in inputs if x.data is not None])))


def symbolic_input(name: str, dtype: DType, ndim: int) -> Value:
    """An input of real dtype whose every axis has a size of its own."""
    return values.parameter(dtype, tuple(dims.named(f"{name}_{i}") for i in range(ndim)), name)


def constant(data: Any, dtype: DType | None = None) -> Value:
    """A snapshot of an array or of Python numbers."""
    array = np.asarray(data, dtype)
    if array.dtype.kind == "c":
        return pair(values.literal(array.real), values.literal(array.imag))
    return values.literal(array)


def ints(data: int | Sequence[int]) -> Value:
    """An int64 constant."""
    return constant(data, dtypes.int64)


def known(x: Value) -> Array | None:
    """The content of `x`, if it is a constant."""
    if x.op != "Complex":
        return x.data
    real, imag = (part.data for part in x.inputs)
    if real is None or imag is None:
        return None
    return np.stack([real, imag], axis=-1).view(x.dtype)[..., 0]


def pair(real: Value, imag: Value) -> Value:
    """The complex value with these parts, which have one dtype and one shape."""
    return values.node("Complex", (real, imag), dtypes.complex_of(real.dtype), real.shape, {})


def parts(x: Value) -> tuple[Value, ...]:
    """The real and imaginary parts of a complex value; any other value alone."""
    return x.inputs if x.op == "Complex" else (x,)


def joined(pieces: Sequence[Value]) -> Value:
    """The inverse of `parts`."""
    return pair(*pieces) if len(pieces) == 2 else pieces[0]


def per_part(
    move: Callable[Concatenate[Value, P], Value],
) -> Callable[Concatenate[Value, P], Value]:
    """Extend a primitive that is linear in its first argument to complex values."""

    @functools.wraps(move)
    def extended(x: Value, /, *args: P.args, **kwargs: P.kwargs) -> Value:
        if x.op != "Complex":
            return move(x, *args, **kwargs)
        return pair(*[move(part, *args, **kwargs) for part in x.inputs])

    return extended


def failure(error: type[Exception], message: str) -> str:
    """The label of a node whose failure at run time means `error(message)`."""
    return f"[{error.__name__}] {message}"
