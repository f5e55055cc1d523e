"""One description of a graph, from lazy tensors or from a model, for listings and pictures."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .._base import dtypes, trees
from .._base.dtypes import Array
from .._graph import values
from .._graph.values import ABSENT, Subgraph, Value
from .._programs.files import read_model
from .._programs.models import Model
from .._programs.tracing import leaf_names
from .._tensor.base import Tensor

_MOST_ELEMENTS = 6
_MOST_CHARACTERS = 60


class Operand(NamedTuple):
    """A named value, or a small constant spelt out."""

    text: str
    is_literal: bool = False


@dataclass
class Node:
    """An operator, with the type of each result by name."""

    op: str
    operands: list[Operand]
    results: dict[str, str]
    attributes: dict[str, str] = field(default_factory=dict)
    bodies: dict[str, "Outline"] = field(default_factory=dict)


@dataclass
class Outline:
    """A graph as text: the type of each input, the nodes in order, and each output's source."""

    inputs: dict[str, str]
    nodes: list[Node]
    outputs: dict[str, Operand]


def outline(source: Any) -> Outline:
    """The graph of a model, of a model's file, or of a tensor or a tuple or dict of them."""
    if isinstance(source, Model):
        source = source._engine.stored.model
    if isinstance(source, (str, os.PathLike, bytes, onnx.ModelProto)):
        model = read_model(source)[0]
        if not model.HasField("graph"):
            raise ValueError("this is not an ONNX model: it has no graph")
        # A faulty model is shown too, with the types that it declares.
        with contextlib.suppress(onnx.shape_inference.InferenceError):
            model = onnx.shape_inference.infer_shapes(model, data_prop=True)
        return _of_graph(model.graph, {})
    tensors = trees.flatten(source)[0]
    if not tensors or not all(isinstance(x, Tensor) for x in tensors):
        raise TypeError(f"takes a model, its path or tensors, not a {type(source).__name__}")
    names = leaf_names(source, "" if isinstance(source, dict) else "output")
    outputs = dict(zip(names, [x._read() for x in tensors], strict=True))
    inputs = [x for x in values.free_leaves(outputs.values()) if x.op == "Input"]
    return _of_values(sorted(inputs, key=lambda x: x.serial), outputs, {}, itertools.count())


def printable(text: str) -> str:
    """`text` on one line, with control characters spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _brief(thing: Any) -> str:
    text = str(thing)
    return text if len(text) <= _MOST_CHARACTERS else text[: _MOST_CHARACTERS - 3] + "..."


def _attribute(name: str, value: Any) -> str:
    if name == "to" and value in dtypes.BY_CODE:
        return dtypes.name(dtypes.BY_CODE[value].np_dtype)
    return _brief(value.decode(errors="replace") if isinstance(value, bytes) else value)


def _type(dtype: dtypes.DType, shape: Iterable[Any]) -> str:
    return f"{dtypes.name(dtype)}[{', '.join(map(str, shape))}]"


def _tensor_type(code: int, shape: Iterable[Any]) -> str:
    return _type(dtypes.BY_CODE[code].np_dtype, shape)


def _literal(array: Array) -> Operand:
    if dtypes.kind(array.dtype) == "f":
        array = np.vectorize(lambda x: float(f"{x:.6g}"), "d")(array.astype(np.float64))
    return Operand(_brief(repr(array.tolist())), is_literal=True)


def _of_values(
    inputs: Sequence[Value],
    outputs: dict[str, Value],
    outer: dict[Value, Operand],
    numbers: Iterator[int],
) -> Outline:
    known = outer | {x: Operand(x.attrs["name"] or f"%{next(numbers)}") for x in inputs}
    nodes: dict[Value, Node] = {}
    for x in values.walk(outputs.values(), known):
        if x is ABSENT or x.op == "Dim":
            known[x] = Operand(x.attrs.get("name", "None"), is_literal=True)
        elif x.data is not None and x.data.size <= _MOST_ELEMENTS:
            known[x] = _literal(x.data)
        else:
            if x.op != "Output":
                node = nodes[x] = Node(x.op, [known[y] for y in x.inputs], {})
                for key, attr in x.attrs.items():
                    if isinstance(attr, Subgraph):
                        results = {str(i): y for i, y in enumerate(attr.outputs)}
                        node.bodies[key] = _of_values(attr.inputs, results, known, numbers)
                    elif key != "outputs":
                        node.attributes[key] = _attribute(key, attr)
            if "outputs" not in x.attrs:
                known[x] = Operand(f"%{next(numbers)}")
                maker = nodes[x] if x in nodes else nodes.get(x.inputs[0])
                maker = maker or nodes.setdefault(x, Node("Output", [], {}))
                maker.results[known[x].text] = _type(x.dtype, x.shape)
    return Outline(
        {known[x].text: _type(x.dtype, x.shape) for x in inputs},
        list(nodes.values()),
        {name: known[y] for name, y in outputs.items()},
    )


def _of_graph(graph: onnx.GraphProto, outer: dict[str, Operand]) -> Outline:
    types = {x.name: _proto_type(x.type) for x in (*graph.value_info, *graph.input, *graph.output)}
    literals = outer | {"": Operand("None", is_literal=True)}
    nodes = []
    for tensor in graph.initializer:
        if np.prod(tensor.dims) <= _MOST_ELEMENTS and not tensor.external_data:
            literals[tensor.name] = _literal(numpy_helper.to_array(tensor))
        else:
            kind = _tensor_type(tensor.data_type, tensor.dims)
            nodes.append(Node("Constant", [], {tensor.name: kind}))
    for sparse in graph.sparse_initializer:
        kind = _tensor_type(sparse.values.data_type, sparse.dims)
        nodes.append(Node("Constant", [], {sparse.values.name: kind}))
    for proto in graph.node:
        operands = [literals.get(name, Operand(name)) for name in proto.input]
        node = Node(proto.op_type, operands, {y: types.get(y, "?") for y in proto.output if y})
        for attr in proto.attribute:
            value = helper.get_attribute_value(attr)
            if isinstance(value, onnx.GraphProto):
                node.bodies[attr.name] = _of_graph(value, literals)
            elif isinstance(value, onnx.TensorProto):
                node.attributes[attr.name] = _tensor_type(value.data_type, value.dims)
            else:
                node.attributes[attr.name] = _attribute(attr.name, value)
        nodes.append(node)
    return Outline(
        {x.name: types[x.name] for x in graph.input},
        nodes,
        {y.name: literals.get(y.name, Operand(y.name)) for y in graph.output},
    )


def _proto_type(proto: onnx.TypeProto) -> str:
    tensor = proto.tensor_type
    if tensor.elem_type not in dtypes.BY_CODE:
        return (proto.WhichOneof("value") or "?").removesuffix("_type")
    sizes = [
        n.dim_value if n.HasField("dim_value") else n.dim_param or "?" for n in tensor.shape.dim
    ]
    # Inference makes up a name for each size that it cannot work out.
    shape = ["?" if str(n).startswith("unk__") else n for n in sizes]
    return _tensor_type(tensor.elem_type, shape if tensor.HasField("shape") else ["..."])
