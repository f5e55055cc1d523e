"""Nodes of an opset older than ours, rewritten one by one with ONNX's version converter."""

from collections.abc import Mapping

import numpy as np
import onnx
from onnx import helper, numpy_helper, version_converter

from .opsets import compatible_opsets, schema_of
from .stored import inner_graphs, replace
from .values import DEFAULT_OPSET

#: The opset in which Scan lost its batch axis. Since then control flow has only gained types.
_MODERN_SCAN = 9
_FIRST_RESIZE = 10


def is_outdated(node: onnx.NodeProto, opset: int) -> bool:
    """Whether a node of `opset` must be rewritten to keep its meaning in the default opset."""
    if node.domain or opset >= DEFAULT_OPSET or not schema_of("", node.op_type, opset):
        return False
    if inner_graphs(node):
        if node.op_type == "Scan" and opset < _MODERN_SCAN:
            raise ValueError(_stuck(node, opset, "it has a batch axis that later ones lack"))
        return False
    return not compatible_opsets("", node.op_type, opset, DEFAULT_OPSET)


def upgraded(
    node: onnx.NodeProto, opset: int, types: Mapping[str, onnx.TypeProto]
) -> onnx.GraphProto:
    """A graph of the default opset with the inputs and outputs of `node`, whose types are given."""
    inputs, outputs = (
        [
            onnx.ValueInfoProto(name=name, type=types.get(name))
            for name in dict.fromkeys(names)
            if name
        ]
        for names in (node.input, node.output)
    )
    if node.op_type == "GroupNormalization":
        return helper.make_graph(_scaled_by_channel(node), "node", inputs, outputs)
    nodes = _resize_steps(node) if node.op_type == "Resize" and opset == _FIRST_RESIZE else [node]
    graph = helper.make_graph(nodes, "node", inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    try:
        graph = version_converter.convert_version(model, DEFAULT_OPSET).graph
    except (
        RuntimeError,
        version_converter.ConvertError,
        onnx.shape_inference.InferenceError,
    ) as error:
        raise ValueError(_stuck(node, opset, str(error))) from None
    if len(nodes) > 1:
        shrink = next(each for each in graph.node if each.op_type == "Resize")
        replace(shrink.attribute, [a for a in shrink.attribute if a.name != "nearest_mode"])
        shrink.attribute.append(helper.make_attribute("nearest_mode", "ceil"))
    return graph


def _resize_steps(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """The first Resize rounds up where it shrinks and down where it grows; later ones do one."""
    if any(each.name == "mode" and each.s != b"nearest" for each in node.attribute):
        return [node]
    (x, scales), (y,) = node.input, node.output
    one, down, up, small = (f"{node.input} {y} {i}" for i in range(4))
    return [
        helper.make_node("Constant", [], [one], value=numpy_helper.from_array(np.ones(1, "f"))),
        helper.make_node("Min", [scales, one], [down]),
        helper.make_node("Max", [scales, one], [up]),
        helper.make_node("Resize", [x, down], [small]),
        helper.make_node("Resize", [small, up], [y]),
    ]


def _scaled_by_channel(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """GroupNormalization once had a scale and a bias for each group. The converter misses that."""
    x, *factors = node.input
    count, groups, width, column, flat = (f"{node.input} {i}" for i in range(5))
    nodes = [
        helper.make_node("Constant", [], [column], value_ints=[-1, 1]),
        helper.make_node("Constant", [], [flat], value_ints=[-1]),
        helper.make_node("Shape", [x], [count], start=1, end=2),
        helper.make_node("Shape", [factors[0]], [groups]),
        helper.make_node("Div", [count, groups], [width]),
    ]
    new = onnx.NodeProto()
    new.CopyFrom(node)
    for position, factor in enumerate(factors, 1):
        tall, wide, new.input[position] = (f"{node.input} {position} {i}" for i in range(3))
        nodes += [
            helper.make_node("Reshape", [factor, column], [tall]),
            helper.make_node("Expand", [tall, width], [wide]),
            helper.make_node("Reshape", [wide, flat], [new.input[position]]),
        ]
    return [*nodes, new]


def _stuck(node: onnx.NodeProto, opset: int, reason: str) -> str:
    return (
        f"the opsets cannot be reconciled: the model's {node.op_type} of opset {opset} cannot be "
        f"converted to opset {DEFAULT_OPSET} ({reason}). Export the model for a newer opset, or "
        "call it outside the trace"
    )
