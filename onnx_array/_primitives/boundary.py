"""The edge of a model, where a complex value is one real tensor with a last axis of 2."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx

from .._base import dims, dtypes
from .._base.dtypes import Array, DType
from .._base.errors import TracingError
from .._graph import values
from .._graph.values import OpenShape, Value
from .._graph.writer import write_model
from .._runtime.session import newest_opset
from .casts import cast
from .elementwise import compare
from .emit import emit_many, pair
from .movement import concat, squeeze, unsqueeze
from .sizes import axis_length, check

_LACK_IDENTITY = (*dtypes.NARROW_INTEGERS, dtypes.float8_e8m0fnu)


def new_input(dtype: DType, shape: OpenShape, name: str | None = None) -> Value:
    """An input of a model, of any dtype."""
    if dtype.kind != "c":
        return values.parameter(dtype, shape, name)
    source = values.parameter(dtypes.real_of(dtype), (*shape, 2), name)
    # Gather would take ten times as long, as it copies one element at a time.
    axis, column = source.ndim - 1, (source.dtype, (*source.shape[:-1], 1))
    columns = emit_many("Split", [source], [column, column], axis=axis, num_outputs=2)
    return pair(*[squeeze(each, [axis]) for each in columns])


def packed(x: Value) -> Value:
    """`x` as it crosses the edge of a model."""
    if x.op != "Complex":
        return x
    columns = [part.inputs[0] for part in x.inputs if part.op == "Squeeze"]
    if [each.op == "Output" and each.attrs["index"] + 1 for each in columns] == [1, 2]:
        split, other = (each.inputs[0] for each in columns)
        if split is other and split.op == "Split" and split.inputs[0].op == "Input":
            source = split.inputs[0]
            if split.attrs["axis"] == x.ndim and dims.same_shape(source.shape, (*x.shape, 2)):
                return source
    return concat([unsqueeze(part, [x.ndim]) for part in x.inputs], x.ndim)


def pack_array(array: Array) -> Array:
    """The array that a model takes for `array`."""
    return array[..., None].view(array.real.dtype) if array.dtype.kind == "c" else array


def unpack_array(array: Array) -> Array:
    """The complex array that a model's output stands for."""
    return np.ascontiguousarray(array).view(dtypes.complex_of(array.dtype))[..., 0]


def make_model(
    inputs: Mapping[str, Value],
    outputs: Mapping[str, Value],
    opset: int | None = None,
    *,
    weights: dict[str, Array] | None = None,
    source_lines: bool = False,
) -> onnx.ModelProto:
    """The model from `inputs` to `outputs`, which may be complex and use named sizes.

    The options are those of `write_model`.
    """
    with values.entered(values.Scope()):
        fed = {name: packed(x) for name, x in inputs.items()}
        return write_model(
            fed,
            _with_own_nodes({name: packed(y) for name, y in outputs.items()}),
            opset=opset,
            newest=newest_opset(),
            weights=weights,
            source_lines=source_lines,
            size_value=lambda name: _read_size(name, list(fed.values())),
        )


def _with_own_nodes(outputs: Mapping[str, Value]) -> dict[str, Value]:
    """`outputs`, such that the writer adds no Identity on a dtype that onnxruntime has none for."""
    taken: set[Value] = set()
    result = dict(outputs)
    for name, y in outputs.items():
        is_bare = y in taken or y.op in ("Input", "Constant", "Output")
        if is_bare and y.dtype in _LACK_IDENTITY and "@type" not in y.attrs:
            attrs = {"to": dtypes.TABLE[y.dtype].code, "@unique": name}
            wide = cast(y, dtypes.float32)
            result[name] = values.node("Cast", (wide,), y.dtype, y.shape, attrs)
        taken.add(y)
    return result


def _read_size(name: str, inputs: Sequence[Value]) -> Value:
    """The length of the axes called `name`, in a model that fails if they differ."""
    size = dims.named(name)
    lengths = [
        axis_length(x, i) for x in inputs for i, n in enumerate(x.shape) if dims.same(n, size)
    ]
    if not lengths:
        raise TracingError(f"the result depends on the size {name!r}, which none of the inputs has")
    first = result = lengths[0]
    for other in lengths[1:]:
        message = f"the axes named {name} must have one length"
        result = check(result, compare("Equal", first, other), ValueError, message)
    return result
