"""Running a whole function as one graph."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base import dims
from .._base.dims import Dim
from .._base.dtypes import Array
from .._base.errors import TracingError
from .._base.scalars import Symbolic
from .._graph.values import Value, recording
from .._primitives.boundary import new_input
from .._primitives.cases import guards_hold
from .._primitives.program import Program
from .._runtime.cache import Cache
from .._runtime.session import newest_opset
from .._tensor.base import Tensor
from .._tensor.convert import as_tensor
from .._tensor.eager import eager, snapshot
from .._tensor.lazy import LazyTensor
from .tracing import Form, Trace, is_array, split, trace

__all__ = ["jit"]

_MOST_KEYS = 64
_MOST_VARIANTS = 16


@dataclass
class _Variant:
    """One trace of the function, and its session."""

    inputs: list[Value]
    trace: Trace
    program: Program

    def serves(self, arrays: Sequence[Array]) -> bool:
        sizes = _sizes(self.inputs, arrays)
        return (
            sizes is not None
            and guards_hold(self.trace.guards, sizes)
            and all(_is_same(snapshot(array), value) for array, value in self.trace.captured)
        )


def _is_same(a: Value, b: Value) -> bool:
    return a is b or (a.op == b.op != "Constant" and all(map(_is_same, a.inputs, b.inputs)))


def _sizes(inputs: Sequence[Value], arrays: Sequence[Array]) -> dict[str, int] | None:
    """The symbolic sizes of `inputs` in this call, or None if a fixed one differs."""
    sizes = {}
    for x, array in zip(inputs, arrays, strict=True):
        for size, actual in zip(x.shape, array.shape, strict=True):
            if isinstance(size, Dim):
                sizes[size.key] = actual
            elif size != actual:
                return None
    return sizes


class Jitted:
    """A function that is traced once and then runs as one graph. Make one with `jit`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._variants: Cache[list[_Variant]] = Cache(_MOST_KEYS)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        given, form = split((args, kwargs))
        if recording.get() or any(isinstance(x, LazyTensor) for x in given):
            return self._function(*args, **kwargs)
        arrays = [as_tensor(x)._numpy() for x in given]
        statics = [
            (type(x), repr(x) if isinstance(x, (float, complex)) else x) for x in form.others
        ]
        key = (form.structure, *statics, *[(a.dtype, a.ndim) for a in arrays])
        variants = self._variants.get(key, [])
        variant = next((each for each in variants if each.serves(arrays)), None)
        if variant is None:
            variant = self._compile(form, arrays)
            self._variants.put(key, [variant, *variants[: _MOST_VARIANTS - 1]])
        written = variant.trace.written
        for i in written:
            if any(np.may_share_memory(arrays[i], other) for other in arrays[:i] + arrays[i + 1 :]):
                raise TracingError(
                    "jit: the function writes to an argument that shares memory with another"
                )
        results = variant.program.run(arrays)
        for i, new in zip(written, results, strict=False):
            eager(arrays[i])[...] = eager(new)
        results = results[len(written) :]
        gives_tensors = any(isinstance(x, Tensor) for x in given)
        return variant.trace.form.fill(list(map(eager, results)) if gives_tensors else results)

    def _compile(self, form: Form, arrays: Sequence[Array]) -> _Variant:
        def call(tensors: list[Tensor]) -> tuple[list[Any], Form]:
            args, kwargs = form.fill(tensors)
            return split(
                self._function(*args, **kwargs), lambda x: is_array(x) or isinstance(x, Symbolic)
            )

        def attempt(shapes: Sequence[dims.Shape]) -> _Variant:
            inputs = [new_input(a.dtype, shape) for a, shape in zip(arrays, shapes, strict=True)]
            traced = trace(call, inputs, opset=newest_opset(), sizes=_sizes(inputs, arrays))
            outputs = [*traced.written.values(), *traced.outputs]
            return _Variant(inputs, traced, Program(inputs, outputs, optimize=True))

        try:
            return attempt(
                [a.shape and (dims.named(f"N{i}"), *a.shape[1:]) for i, a in enumerate(arrays)]
            )
        except TracingError:
            return attempt([a.shape for a in arrays])


def jit(fn: Callable[..., Any]) -> Jitted:
    """`fn`, traced once and run as one graph.

    NumPy arrays in give NumPy arrays out, and tensors give tensors. Other arguments are static.
    """
    return Jitted(fn)
