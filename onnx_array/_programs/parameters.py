"""Fitting a call's arguments to the inputs that a model declares."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from .._base import dims, dtypes, trees
from .._base.dims import Size
from .._base.dtypes import DType
from .._base.errors import TracingError
from .._graph import protos
from .._graph.signatures import (
    compatible_dimensions,
    compatible_shapes,
    declared_shape,
    element_type,
    type_name,
)
from .._graph.values import Value
from .._primitives import foreign
from .._primitives.movement import checked_shape
from .._tensor.base import Tensor
from .._tensor.containers import LazyContainer
from .._tensor.convert import as_tensor, is_symbolic, to_tensor
from .tracing import is_array

#: For each kind of Python scalar, the kinds of dtype that it may become.
_CONVERSIONS = {"b": "biufn", "i": "iufn", "u": "iufn", "f": "fn", "s": "s"}


class Parameters:
    """The inputs of a graph. Those with an initializer have a default, and go by keyword only."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.types = {info.name: info.type for info in graph.input}
        self.shapes = {name: declared_shape(each) for name, each in self.types.items()}
        defaults = {tensor.name for tensor in graph.initializer}
        self.names = tuple(name for name in self.types if name not in defaults)

    def __str__(self) -> str:
        return ", ".join(f"{name}: {type_name(self.types[name])}" for name in self.names)

    def fit(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """Each argument by name, as a tensor, or a list or dict of tensors, or None."""
        given = dict(zip(self.names, args, strict=False))
        if len(args) > len(self.names):
            raise TypeError(f"got {len(args)} arguments for the inputs ({self})")
        for name in kwargs:
            if name in given or name not in self.types:
                fault = "is given twice" if name in given else f"is not among the inputs ({self})"
                raise TypeError(f"{name!r} {fault}")
        given |= kwargs
        for name in self.names:
            if name not in given and not self.types[name].HasField("optional_type"):
                raise TypeError(f"the input {name!r} is missing; the inputs are ({self})")
            given.setdefault(name, None)
        fitted = {name: _fit(x, self.types[name], name) for name, x in given.items()}
        self._check_named_sizes(fitted)
        return fitted

    def _check_named_sizes(self, fitted: Mapping[str, Any]) -> None:
        first: dict[str, tuple[str, Size]] = {}
        for name, x in fitted.items():
            for axis, word in enumerate(self.shapes[name] or ()):
                if isinstance(word, str):
                    other, size = first.setdefault(word, (name, x.shape[axis]))
                    if not compatible_dimensions(size, x.shape[axis]):
                        raise ValueError(
                            f"the input {name!r} has the shape {tuple(x.shape)}, but the model "
                            f"declares {type_name(self.types[name])}, and {word} is {size} in "
                            f"{other!r}"
                        )

    def values(self, fitted: Mapping[str, Any]) -> tuple[dict[str, Value], dict[str, Size]]:
        """The arguments as graph values that check their dynamic sizes, and each named size."""
        arguments = {name: _value(x, self.types[name]) for name, x in fitted.items()}
        bound: dict[str, Size] = {}
        for name, x in arguments.items():
            if (declared := self.shapes[name]) is not None:
                shape = [
                    bound.setdefault(n, size) if isinstance(n, str) else size if n is None else n
                    for n, size in zip(declared, x.shape, strict=True)
                ]
                message = f"the input {name!r} does not fit {type_name(self.types[name])}"
                arguments[name] = checked_shape(x, tuple(shape), ValueError, message)
        return arguments, bound

    def placeholders(self) -> list[Value]:
        """A graph input for each of `names`."""
        inputs = []
        for name in self.names:
            shape = declared_shape(declared := self.types[name])
            if shape is None and declared.HasField("tensor_type"):
                raise ValueError(f"the input {name!r} has no declared rank; make its placeholder")
            sizes = {n: dims.named(n) for n in shape or () if isinstance(n, str)}
            inputs.append(foreign.typed_input(declared, sizes, name))
        return inputs


def _fit(x: Any, declared: onnx.TypeProto, name: str) -> Any:
    kind, inner = declared.WhichOneof("value"), element_type(declared)

    def refusal(error: type[Exception], fault: str) -> Exception:
        return error(f"the input {name!r} takes {type_name(declared)}, {fault}")

    if isinstance(x, LazyContainer):
        if _outline(foreign.type_of(x.value)) == _outline(declared):
            return x
        if kind != "optional_type":
            raise refusal(TypeError, f"not {x!r}")
    if kind == "optional_type":
        return None if x is None else _fit(x, inner, name)
    if kind == "sequence_type" and isinstance(x, (list, tuple)):
        return [_fit(item, inner, name) for item in x]
    if kind == "map_type" and isinstance(x, Mapping):
        key_type = (
            str if declared.map_type.key_type == onnx.TensorProto.STRING else (int, np.integer)
        )
        if not all(isinstance(key, key_type) for key in x):
            raise refusal(TypeError, f"but the keys are {list(x)[:3]}")
        dtype = protos.dtype_of(inner.tensor_type.elem_type)
        # The values of a dict are numbers, whatever their NumPy type.
        items = [v.item() if isinstance(v, np.generic) else v for v in x.values()]
        tensors = [_tensor(item, dtype, refusal) for item in items]
        if any(item.ndim for item in tensors):
            raise refusal(ValueError, "whose values must be scalars")
        return dict(zip(x, tensors, strict=True))
    if kind != "tensor_type" or x is None or isinstance(x, Mapping):
        raise refusal(TypeError, f"not {'None' if x is None else type(x).__name__}")
    tensor = _tensor(x, protos.dtype_of(declared.tensor_type.elem_type), refusal)
    shape = declared_shape(declared)
    unnamed = [None if isinstance(n, str) else n for n in shape or ()]
    if shape is not None and not compatible_shapes(unnamed, tensor.shape):
        raise refusal(ValueError, f"not the shape {tuple(tensor.shape)}")
    return tensor


def _outline(declared: onnx.TypeProto) -> str:
    return type_name(declared).partition("[")[0]


def _tensor(x: Any, dtype: DType, refusal: Callable[[type[Exception], str], Exception]) -> Tensor:
    """`x` as a tensor of `dtype`. Only Python's numbers are converted, as in arithmetic."""
    tensor = as_tensor(x)
    if tensor.dtype == dtype:
        return tensor
    is_weak = not any(map(is_array, trees.flatten(x)[0]))
    is_empty = dims.same(tensor.size, 0)
    if is_weak and (
        is_empty or dtypes.kind(dtype) in _CONVERSIONS.get(dtypes.kind(tensor.dtype), "")
    ):
        return to_tensor(x, dtype)
    way_out = "cast it with astype"
    if tensor.dtype.kind == "c":
        way_out = "stack its real and imaginary parts on a last axis"
    raise refusal(TypeError, f"not {dtypes.name(tensor.dtype)}; {way_out}")


def _value(x: Any, declared: onnx.TypeProto) -> Value:
    inner = element_type(declared)
    if isinstance(x, LazyContainer) and _outline(foreign.type_of(x.value)) == _outline(declared):
        return x.value
    if declared.HasField("optional_type"):
        return foreign.optional(None if x is None else _value(x, inner), inner)
    if isinstance(x, dict):
        return foreign.entries({key: item._read() for key, item in x.items()}, declared)
    if not isinstance(x, list):
        return x._read()  # type: ignore[no-any-return]
    if not inner.HasField("tensor_type"):
        raise TracingError(f"no ONNX operator makes a {type_name(declared)} from a list")
    dtype = protos.dtype_of(inner.tensor_type.elem_type)
    return foreign.sequence([item._read() for item in x], dtype)


def as_feed(x: Any) -> Any:
    """A fitted argument as onnxruntime takes it."""
    if isinstance(x, list):
        return list(map(as_feed, x))
    if isinstance(x, dict):
        return {key: item.item() for key, item in x.items()}
    return None if x is None else x._numpy()


def is_lazy(x: Any) -> bool:
    """Whether a fitted argument can only be recorded."""
    return any(isinstance(leaf, LazyContainer) or is_symbolic(leaf) for leaf in trees.flatten(x)[0])
