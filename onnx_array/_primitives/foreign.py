"""Values for nodes that are written as they stand, and for sequences, maps and optionals."""

from collections.abc import Mapping, Sequence
from typing import Any

import onnx
from onnx import helper

from .._base import dims, dtypes
from .._base.dims import Size
from .._base.dtypes import DType
from .._base.errors import TracingError
from .._graph import protos, values
from .._graph.inference import open_shape
from .._graph.opsets import FOREIGN_DOMAIN
from .._graph.signatures import innermost_type
from .._graph.values import DEFAULT_OPSET, OpenShape, Value
from .._graph.writer import Verbatim
from .casts import cast
from .emit import constant, ints
from .movement import concat, gather, unsqueeze


def typed(
    declared: onnx.TypeProto | None, sizes: Mapping[str, Size]
) -> tuple[DType, OpenShape, dict[str, Any]]:
    """The dtype, shape and notes of a value of this type, in which `sizes` may be named."""
    if declared is None:
        return dtypes.bool, (), {"@type": b""}
    code = innermost_type(declared).tensor_type.elem_type
    shape = open_shape(declared, sizes)
    if code and shape is not None:
        return protos.dtype_of(code), shape, {}
    anonymous = onnx.TypeProto()
    anonymous.CopyFrom(declared)
    for dim in innermost_type(anonymous).tensor_type.shape.dim:
        dim.ClearField("dim_param")
    dtype = protos.dtype_of(code) if code else dtypes.bool
    return dtype, (), {"@type": anonymous.SerializeToString()}


def type_of(x: Value) -> onnx.TypeProto:
    """The type of any value, with its static sizes."""
    if "@type" in x.attrs:
        declared = onnx.TypeProto()
        declared.ParseFromString(x.attrs["@type"])
        return declared
    shape = [size if isinstance(size, int) else None for size in x.shape]
    return helper.make_tensor_type_proto(dtypes.TABLE[x.dtype].code, shape)


def typed_input(
    declared: onnx.TypeProto | None, sizes: Mapping[str, Size], name: str | None = None
) -> Value:
    """An input of any type."""
    dtype, shape, notes = typed(declared, sizes)
    x = values.parameter(dtype, shape, name)
    x.attrs |= notes
    return x


def typed_node(
    op_type: str, inputs: Sequence[Value], result: onnx.TypeProto, **attrs: Any
) -> Value:
    """The one result of a standard operator on values of any type."""
    dtype, shape, notes = typed(result, {})
    attrs |= notes | {"@opset": DEFAULT_OPSET}
    return values.node(f"{FOREIGN_DOMAIN}:{op_type}", tuple(inputs), dtype, shape, attrs)


def sequence(items: Sequence[Value], dtype: DType) -> Value:
    """The sequence of tensors of `dtype`."""
    code = dtypes.TABLE[dtype].code
    shape = None
    if len({x.ndim for x in items}) == 1:
        shape = [
            n if isinstance(n, int) and all(dims.same(n, m) for m in others) else None
            for n, *others in zip(*[x.shape for x in items], strict=True)
        ]
    result = helper.make_sequence_type_proto(helper.make_tensor_type_proto(code, shape))
    if items:
        return typed_node("SequenceConstruct", items, result)
    return typed_node("SequenceEmpty", [], result, dtype=code)


def optional(x: Value | None, element: onnx.TypeProto) -> Value:
    """The optional that holds `x`, or that lacks a value of the type `element`."""
    if x is not None:
        return typed_node("Optional", [x], helper.make_optional_type_proto(type_of(x)))
    attribute = Verbatim(helper.make_attribute("type", element).SerializeToString())
    return typed_node("Optional", [], helper.make_optional_type_proto(element), type=attribute)


def sequence_items(x: Value) -> list[Value] | None:
    """The tensors of a sequence that was made by listing and appending them."""
    appended: list[Value] = []
    while x.operator == "SequenceInsert" and len(x.inputs) == 2:
        x, last = x.inputs
        appended.append(last)
    is_listed = x.operator in ("SequenceConstruct", "SequenceEmpty")
    return [*x.inputs, *reversed(appended)] if is_listed else None


def sequence_length(x: Value) -> int | None:
    """The length of a sequence, if the operators that made it tell."""
    change = 0
    while True:
        match x.operator:
            case "SequenceConstruct" | "SequenceEmpty":
                return len(x.inputs) + change
            case "SplitToSequence":
                return _piece_count(x, change)
            case "SequenceInsert":
                change += 1
            case "SequenceErase":
                change -= 1
            case "Identity" | "SequenceMap" | "Output" | "Optional" | "OptionalGetElement" if (
                x.inputs
            ):
                pass
            case _:
                return None
        x = x.inputs[0]


def _piece_count(node: Value, change: int) -> int | None:
    whole, *rest = node.inputs
    split = ints(1) if not rest or rest[0] is values.ABSENT else rest[0]
    count: Size | None = None
    if split.ndim:
        count = split.shape[0]
    elif split.data is not None and split.data > 0 and "@type" not in whole.attrs:
        count = -(-whole.shape[node.attrs.get("axis", 0)] // int(split.data))
    return count + change if isinstance(count, int) else None


def entries(mapping: Mapping[Any, Value], declared: onnx.TypeProto) -> Value:
    """A map of 0-d values. No operator makes one, so it is never written: see `read_entries`."""
    dtype, _, notes = typed(declared, {})
    return values.node("Entries", tuple(mapping.values()), dtype, (), notes | {"keys": (*mapping,)})


def read_entries(node: onnx.NodeProto, mapping: Value) -> Value:
    """The result of one of the two operators that take a map, from the map's own values."""
    attrs = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    positions = {key: i for i, key in enumerate(mapping.attrs["keys"])}
    dtype, blank = mapping.dtype, ""
    if node.op_type == "DictVectorizer":
        words = [word.decode() for word in attrs.get("string_vocabulary", ())]
        wanted = words or attrs.get("int64_vocabulary", ())
    elif node.op_type == "CastMap":
        is_sparse = attrs.get("map_form") == b"SPARSE"
        wanted = range(attrs.get("max_map", 1)) if is_sparse else sorted(positions)
        targets = {b"TO_STRING": dtypes.string, b"TO_INT64": dtypes.int64}
        dtype, blank = targets.get(attrs.get("cast_to", b""), dtypes.float32), "0.f"
    else:
        raise TracingError(f"a dict cannot be passed to {node.op_type} in a trace")
    filler = constant(blank if dtype == dtypes.string else 0, dtype)
    table = concat([unsqueeze(cast(x, dtype), [0]) for x in (*mapping.inputs, filler)], 0)
    return unsqueeze(
        gather(table, ints([positions.get(k, len(positions)) for k in wanted]), 0), [0]
    )
