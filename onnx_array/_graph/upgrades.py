"""Nodes of an opset older than ours, rewritten one by one with ONNX's version converter."""

import functools
from collections.abc import Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper, shape_inference, version_converter

from .opsets import compatible_opsets, schema_of
from .stored import inner_graphs, replace
from .values import DEFAULT_OPSET

#: The opset in which Scan lost its batch axis. Since then control flow has only gained types.
_MODERN_SCAN = 9
_FIRST_RESIZE = 10
#: Before this opset, a conversion depends on the sizes.
_NUMPY_BROADCASTING = 7
_CONVERSION_ERRORS = (RuntimeError, version_converter.ConvertError, shape_inference.InferenceError)


def is_outdated(node: onnx.NodeProto, opset: int) -> bool:
    """Whether a node of `opset` must be rewritten to keep its meaning in the default opset."""
    if node.domain or opset >= DEFAULT_OPSET or not schema_of("", node.op_type, opset):
        return False
    if inner_graphs(node):
        if node.op_type == "Scan" and opset < _MODERN_SCAN:
            raise ValueError(_stuck(node, opset, "it has a batch axis that later ones lack"))
        return False
    return not compatible_opsets("", node.op_type, opset, DEFAULT_OPSET)


def upgraded(node: onnx.NodeProto, opset: int, types: Sequence[onnx.TypeProto]) -> onnx.GraphProto:
    """The nodes of the default opset that do what `node` does on inputs of these types.

    They read the names "x0", "x1"... and write "y0", "y1"...
    """
    graph = onnx.GraphProto(name="node")
    plain = graph.node.add(op_type=node.op_type, attribute=node.attribute)
    plain.input.extend(name and f"x{i}" for i, name in enumerate(node.input))
    plain.output.extend(name and f"y{i}" for i, name in enumerate(node.output))
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in plain.output if name)
    for name, declared in zip(plain.input, types, strict=True):
        if name:
            shape = graph.input.add(name=name, type=declared).type.tensor_type.shape
            for dim in shape.dim if opset >= _NUMPY_BROADCASTING else ():
                dim.Clear()
    renamed = dict(zip([*node.input, *node.output], [*plain.input, *plain.output], strict=True))
    result = onnx.GraphProto()
    result.ParseFromString(_converted(graph.SerializeToString(), opset))
    for each in result.node:
        each.name = node.name
        each.device_configurations.extend(node.device_configurations)
        for spec in (
            spec for layout in each.device_configurations for spec in layout.sharding_spec
        ):
            spec.tensor_name = renamed.get(spec.tensor_name, "?")
    return result


@functools.lru_cache(maxsize=1024)
def _converted(serialized: bytes, opset: int) -> bytes:
    """A graph of one node, converted. That takes milliseconds, and a model repeats its nodes."""
    model = onnx.ModelProto(
        ir_version=onnx.IR_VERSION, opset_import=[helper.make_opsetid("", opset)]
    )
    model.graph.ParseFromString(serialized)
    (node,) = model.graph.node
    outputs = set(node.output)
    if node.op_type == "GroupNormalization":
        return bytes(onnx.GraphProto(node=_scaled_by_channel(node)).SerializeToString())
    if node.op_type == "Resize" and opset == _FIRST_RESIZE:
        replace(model.graph.node, _resize_steps(node))
    try:
        graph = version_converter.convert_version(model, DEFAULT_OPSET).graph
    except _CONVERSION_ERRORS as error:
        raise ValueError(_stuck(node, opset, str(error))) from None
    if len(model.graph.node) > 1:
        shrink = next(each for each in graph.node if each.op_type == "Resize")
        replace(shrink.attribute, [a for a in shrink.attribute if a.name != "nearest_mode"])
        shrink.attribute.append(helper.make_attribute("nearest_mode", "ceil"))
    del graph.input[:], graph.output[:]
    replace(graph.value_info, [x for x in graph.value_info if x.name not in outputs])
    # The names that inference made up here would pass for those of the model.
    for dim in (dim for x in graph.value_info for dim in x.type.tensor_type.shape.dim):
        dim.ClearField("dim_param")
    return bytes(graph.SerializeToString())


def _resize_steps(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """The first Resize rounds up where it shrinks and down where it grows; later ones do one."""
    if any(each.name == "mode" and each.s != b"nearest" for each in node.attribute):
        return [node]
    return [
        helper.make_node("Constant", [], ["one"], value=numpy_helper.from_array(np.ones(1, "f"))),
        helper.make_node("Min", ["x1", "one"], ["down"]),
        helper.make_node("Max", ["x1", "one"], ["up"]),
        helper.make_node("Resize", ["x0", "down"], ["small"]),
        helper.make_node("Resize", ["small", "up"], ["y0"]),
    ]


def _scaled_by_channel(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """GroupNormalization once had a scale and a bias for each group. The converter misses that."""
    nodes = [
        helper.make_node("Constant", [], ["column"], value_ints=[-1, 1]),
        helper.make_node("Constant", [], ["flat"], value_ints=[-1]),
        helper.make_node("Shape", ["x0"], ["channels"], start=1, end=2),
        helper.make_node("Shape", ["x1"], ["groups"]),
        helper.make_node("Div", ["channels", "groups"], ["width"]),
    ]
    for name in "x1", "x2":
        nodes += [
            helper.make_node("Reshape", [name, "column"], [f"tall {name}"]),
            helper.make_node("Expand", [f"tall {name}", "width"], [f"wide {name}"]),
            helper.make_node("Reshape", [f"wide {name}", "flat"], [f"long {name}"]),
        ]
    node.input[1:] = ["long x1", "long x2"]
    return [*nodes, node]


def _stuck(node: onnx.NodeProto, opset: int, reason: str) -> str:
    return (
        f"the opsets cannot be reconciled: the model's {node.op_type} of opset {opset} cannot be "
        f"converted to opset {DEFAULT_OPSET} ({reason}). Export the model for a newer opset, or "
        "call it outside the trace"
    )
