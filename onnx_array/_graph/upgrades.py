"""Nodes of an opset older than ours, rewritten one by one with ONNX's version converter."""

from collections.abc import Mapping

import onnx
from onnx import helper, version_converter

from .opsets import compatible_opsets, schema_of
from .stored import inner_graphs
from .values import DEFAULT_OPSET

#: The opset in which Scan lost its batch axis. Since then control flow has only gained types.
_MODERN_SCAN = 9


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
    graph = helper.make_graph([node], "node", inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    try:
        return version_converter.convert_version(model, DEFAULT_OPSET).graph
    except (
        RuntimeError,
        version_converter.ConvertError,
        onnx.shape_inference.InferenceError,
    ) as error:
        raise ValueError(_stuck(node, opset, str(error))) from None


def _stuck(node: onnx.NodeProto, opset: int, reason: str) -> str:
    return (
        f"the opsets cannot be reconciled: the model's {node.op_type} of opset {opset} cannot be "
        f"converted to opset {DEFAULT_OPSET} ({reason}). Export the model for a newer opset, or "
        "call it outside the trace"
    )
