"""From functions and lazy tensors to ONNX models."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import onnx

from .._base import dims, dtypes, trees
from .._base.dims import Condition, Size
from .._base.dtypes import DTypeLike
from .._graph import shapes
from .._graph.values import DEFAULT_OPSET, Value
from .._primitives.boundary import make_model, new_input, packed
from .._tensor.base import Tensor
from .._tensor.convert import as_tensor
from .._tensor.lazy import LazyTensor, initial_value, lazy
from .tracing import Form, is_array, leaf_names, parameter_names, split, trace

__all__ = ["build", "export", "placeholder"]


def placeholder(
    shape: Sequence[Size | str | None], dtype: DTypeLike, *, name: str | None = None
) -> LazyTensor:
    """A graph input.

    A string in `shape` names a dynamic size, and equal names are equal sizes. None is a dynamic
    size without a name.
    """
    if isinstance(shape, (str, int)):
        shape = (shape,)
    sizes = [dims.named(size) if isinstance(size, str) else size for size in shape]
    valid = shapes.shape_of([0 if size is None else size for size in sizes])
    return lazy(
        new_input(
            dtypes.as_dtype(dtype),
            [_open(n, given) for n, given in zip(valid, sizes, strict=True)],
            name,
        )
    )


def _open(size: Size, given: Size | None) -> Size | None:
    """`size`, if a model can declare it: a number or a name."""
    atom = dims.sole_atom(size)
    return (
        size
        if given is not None and (isinstance(size, int) or (atom and atom.kind == "name"))
        else None
    )


def export(
    fn: Callable[..., Any], *args: Any, opset: int | None = None, assumed: Sequence[Condition] = ()
) -> onnx.ModelProto:
    """Trace `fn` and return it as a model.

    Each placeholder among `args`, also inside tuples, lists and dicts, becomes an input named after
    its parameter, unless it has a name. So does each array, with its shape fixed. Other arguments
    are passed on as they are. `fn` returns a tensor, or a tuple or dict of them.
    """
    arrays, form = split(args)
    names = [
        name
        for parameter, arg in zip(parameter_names(fn, len(args)), args, strict=True)
        for name, leaf in zip(leaf_names(arg, parameter), trees.flatten(arg)[0], strict=True)
        if is_array(leaf)
    ]
    inputs: list[Value] = []
    for i, tensor in enumerate(map(as_tensor, arrays)):
        x = _input_of(tensor)
        if x is None or x in inputs:
            x = new_input(tensor.dtype, [_open(size, size) for size in tensor.shape], names[i])
        elif given := packed(x).attrs["name"]:
            names[i] = given
        inputs.append(x)

    def call(tensors: list[Tensor]) -> tuple[list[Any], Form]:
        return split(fn(*form.fill(tensors)), lambda _: True)

    traced = trace(call, inputs, opset=opset or DEFAULT_OPSET, assumed=assumed)
    result = traced.form.fill(traced.outputs)
    has_names = isinstance(result, dict) or hasattr(result, "_fields")
    outputs = list(leaf_names(result, "" if has_names else "output"))
    return _model(
        "export",
        list(zip(names, inputs, strict=True)),
        list(zip(outputs, traced.outputs, strict=True)),
        opset,
    )


def build(
    inputs: Mapping[str, Tensor], outputs: Mapping[str, Any], *, opset: int | None = None
) -> onnx.ModelProto:
    """The model that computes `outputs` from the placeholders `inputs`, with these names."""
    fed: list[tuple[str, Value]] = []
    for name, tensor in inputs.items():
        x = _input_of(tensor)
        if x is None or any(x is other for _, other in fed):
            raise ValueError(f"build: the input {name!r} must be a placeholder, and be listed once")
        fed.append((name, x))
    return _model(
        "build", fed, [(name, as_tensor(y)._read()) for name, y in outputs.items()], opset
    )


def _input_of(tensor: Tensor) -> Value | None:
    """The graph input that `tensor` was made as, if it is a placeholder."""
    if isinstance(tensor, LazyTensor) and packed(x := initial_value(tensor)).op == "Input":
        return x
    return None


def _model(
    function: str,
    inputs: list[tuple[str, Value]],
    outputs: list[tuple[str, Value]],
    opset: int | None,
) -> onnx.ModelProto:
    if not outputs:
        raise ValueError(f"{function}: a model needs an output; return a tensor")
    names = [name for name, _ in inputs + outputs]
    for name in names:
        if not name or names.count(name) > 1:
            raise ValueError(
                f"{function}: each input and output needs a name of its own, not {name!r}"
            )
    return make_model(dict(inputs), dict(outputs), opset)
