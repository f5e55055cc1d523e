"""From functions and lazy tensors to ONNX models."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import onnx

from .._base import dims, dtypes, trees
from .._base.dims import Condition, Size
from .._base.dtypes import DTypeLike
from .._base.errors import USER_ERRORS, blame
from .._graph import shapes
from .._graph.values import DEFAULT_OPSET, Value
from .._primitives.boundary import make_model, new_input, packed
from .._runtime.session import newest_opset
from .._tensor.base import Tensor
from .._tensor.containers import LazyContainer, from_value
from .._tensor.convert import as_tensor
from .._tensor.lazy import LazyTensor, initial_value, lazy
from .description import Options, describe
from .models import Model
from .scipy_stats import admit_traces
from .tracing import Form, is_array, leaf_names, parameter_names, split, trace

__all__ = ["build", "export", "placeholder"]


def placeholder(
    shape: Sequence[Size | str | None], dtype: DTypeLike, *, name: str | None = None
) -> LazyTensor:
    """A graph input.

    A string in `shape` names a dynamic size, and equal names are equal sizes. None is a dynamic
    size without a name.
    """
    admit_traces()
    if isinstance(shape, (str, int)):
        shape = (shape,)
    if any(isinstance(size, str) and not size for size in shape):
        raise ValueError("placeholder: the name of a size cannot be empty; use None for no name")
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
    fn: Callable[..., Any],
    *args: Any,
    opset: int | None = None,
    assumed: Sequence[Condition] = (),
    **options: Unpack[Options],
) -> onnx.ModelProto:
    """Trace `fn` and return it as a model.

    Each placeholder among `args`, also inside tuples, lists and dicts, becomes an input named after
    its parameter, unless it has a name. So does each array, with its shape fixed. Other arguments
    are passed on as they are. `fn` returns a tensor, or a tuple or dict of them.

    `opset` is from 21 to the newest that onnxruntime loads; by default the lowest that will do.
    The other options, which `build` takes too:

    - `input_names`, `output_names`: one for each input or output, in order.
    - `output_dims`: for an output's name, a name or None for each of its axes.
    - `name`, `doc_string`, `metadata`: the graph's name, the model's text, and a dict of strings.
    - `denotations`: for an input's or output's name, what it is, such as "IMAGE".
    - `dim_denotations`: for such a name, what each axis is, such as "DATA_BATCH", or None.
    - `source_lines`: whether each node's name tells the file and line that made it.
    """
    _check_options("export", opset, options)
    arrays, form = split(args)
    parameters = parameter_names(fn, len(args))
    if isinstance(fn, Model):
        parameters[: len(fn.input_names)] = fn.input_names
    names = [
        name
        for parameter, arg in zip(parameters, args, strict=False)
        for name, leaf in zip(leaf_names(arg, parameter), trees.flatten(arg)[0], strict=True)
        if is_array(leaf)
    ]
    inputs: list[Value] = []
    for i, tensor in enumerate(map(_carrier, arrays)):
        x = _input_of(tensor)
        if x is None or x in inputs:
            x = new_input(tensor.dtype, [_open(size, size) for size in tensor.shape], names[i])
        elif given := packed(x).attrs["name"]:
            names[i] = given
        inputs.append(x)

    def call(tensors: list[Tensor]) -> tuple[list[Any], Form]:
        given = [
            from_value(x) if "@type" in x.attrs else t for x, t in zip(inputs, tensors, strict=True)
        ]
        results, rest = split(fn(*form.fill(given)), lambda _: True)
        return list(map(_carrier, results)), rest

    traced = trace(call, inputs, opset=opset or DEFAULT_OPSET, assumed=assumed)
    result = traced.form.fill(traced.outputs)
    has_names = isinstance(result, dict) or hasattr(result, "_fields")
    outputs = list(leaf_names(result, "" if has_names else "output"))
    if isinstance(fn, Model):
        leaves = result if isinstance(result, tuple) else [result]
        outputs = [name for name, y in zip(fn.output_names, leaves, strict=True) if y is not None]
    return _model(
        "export",
        list(zip(names, inputs, strict=True)),
        list(zip(outputs, traced.outputs, strict=True)),
        opset,
        options,
    )


def build(
    inputs: Mapping[str, Tensor],
    outputs: Mapping[str, Any],
    *,
    opset: int | None = None,
    **options: Unpack[Options],
) -> onnx.ModelProto:
    """The model that computes `outputs` from the placeholders `inputs`, with these names.

    The options are those of `export`.
    """
    _check_options("build", opset, options)
    fed: list[tuple[str, Value]] = []
    for name, tensor in inputs.items():
        x = _input_of(_carrier(tensor))
        if x is None or any(x is other for _, other in fed):
            raise ValueError(f"build: the input {name!r} must be a placeholder, and be listed once")
        fed.append((name, x))
    return _model(
        "build", fed, [(name, _carrier(y)._read()) for name, y in outputs.items()], opset, options
    )


def _input_of(tensor: Tensor) -> Value | None:
    """The graph input that `tensor` was made as, if it is a placeholder."""
    if isinstance(tensor, LazyTensor) and packed(x := initial_value(tensor)).op == "Input":
        return x
    return None


def _carrier(x: Any) -> Tensor:
    """`x` as a tensor. A sequence, map or optional rides through the trace as one."""
    return lazy(x.value) if isinstance(x, LazyContainer) else as_tensor(x)


def _check_options(function: str, opset: int | None, options: Options) -> None:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(
            f"{function}: there is no option {min(unknown)!r}; there are opset, "
            f"{', '.join(Options.__annotations__)}"
        )
    if opset is not None and opset not in range(DEFAULT_OPSET, newest_opset() + 1):
        raise ValueError(
            f"{function}: opset is from {DEFAULT_OPSET} to {newest_opset()}, the newest that the "
            f"installed onnxruntime loads, not {opset!r}"
        )


def _model(
    function: str,
    inputs: list[tuple[str, Value]],
    outputs: list[tuple[str, Value]],
    opset: int | None,
    options: Options,
) -> onnx.ModelProto:
    try:
        if not outputs:
            raise ValueError("a model needs an output; return a tensor")
        inputs = _renamed(inputs, options.get("input_names"), "input")
        outputs = _renamed(outputs, options.get("output_names"), "output")
        for name, count in Counter(name for name, _ in inputs + outputs).items():
            if not isinstance(name, str) or not name or count > 1:
                raise ValueError(f"each input and output needs a name of its own, not {name!r}")
        source_lines = options.get("source_lines", False)
        model = make_model(dict(inputs), dict(outputs), opset, source_lines=source_lines)
        describe(model, options)
    except USER_ERRORS as error:
        blame(error, function)
        raise
    return model


def _renamed(
    named: list[tuple[str, Value]], names: Sequence[str] | None, kind: str
) -> list[tuple[str, Value]]:
    if names is None:
        return named
    if isinstance(names, str) or len(names) != len(named):
        raise ValueError(
            f"{kind}_names must list a name for each of {[name for name, _ in named]}, "
            f"not {names!r}"
        )
    return [(name, value) for name, (_, value) in zip(names, named, strict=True)]
