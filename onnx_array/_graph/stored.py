"""A model from outside, checked, with its weights held apart so that the proto stays small."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import onnx
from onnx import AttributeProto, external_data_helper

from .._base.dtypes import Array
from . import protos
from .opsets import opsets_of

#: Before this IR version, every initializer had to be listed as an input too.
_DEFAULTS_IR = 4


class Stored(NamedTuple):
    """A model that needs no file. Its large initializers are stubs, with their data by name."""

    model: onnx.ModelProto
    weights: dict[str, Array]


def store(model: onnx.ModelProto, folder: protos.Folder | None = None) -> Stored:
    """A copy of `model` with external data read, sparse tensors made dense and all data checked."""
    if not model.graph.output:
        raise ValueError("the model has no graph, or no outputs: it is truncated, or is not ONNX")
    if not opsets_of(model):
        raise ValueError("the model imports no opset: it is truncated, or was never finished")
    if not all(isinstance(name, str) and name for name in _names(model)):
        raise ValueError("the model is damaged: a name in it is empty, or is not UTF-8")
    protos.check_dense_size(list(_sparse_tensors(model)))
    copy, weights = without_initializers(model), {}
    for holder in (copy.graph, *copy.functions):
        for node in all_nodes(holder.node):
            for attribute in node.attribute:
                _settle(attribute, folder)
    for name, array in _initializers(model.graph, folder):
        tensor = copy.graph.initializer.add(name=name)
        if protos.is_weight(array):
            weights[name] = array
            protos.write_stub(tensor, array)
        else:
            protos.write_tensor(tensor, array)
    del copy.graph.sparse_initializer[:]
    copy.ir_version = max(copy.ir_version, _DEFAULTS_IR)
    return Stored(copy, weights)


def with_inputs(stored: Stored, names: Sequence[str]) -> Stored:
    """The model with just these inputs, in this order. The others keep their default for good."""
    inputs = {x.name: x for x in stored.model.graph.input}
    if list(inputs) == list(names):
        return stored
    model = without_initializers(stored.model)
    replace(model.graph.input, [inputs[name] for name in names])
    model.graph.initializer.extend(x for x in stored.model.graph.initializer if x.name not in names)
    return Stored(model, {name: x for name, x in stored.weights.items() if name not in names})


def without_initializers(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy of all but the main graph's dense initializers, which may be gigabytes."""
    graph = onnx.GraphProto(**_fields(model.graph, but="initializer"))
    return onnx.ModelProto(graph=graph, **_fields(model, but="graph"))


def _fields(message: Any, but: str) -> dict[str, Any]:
    return {field.name: value for field, value in message.ListFields() if field.name != but}


def replace(field: Any, items: list[Any]) -> None:
    """Give a repeated field these items."""
    del field[:]
    field.extend(items)


def inner_graphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    """The branches or body of a node."""
    return [each.g for each in node.attribute if each.HasField("g")]


def all_nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    """`nodes`, and those of their subgraphs at any depth."""
    pending = list(nodes)
    while pending:
        yield (node := pending.pop())
        for graph in inner_graphs(node):
            pending += graph.node


def _names(model: onnx.ModelProto) -> Iterator[object]:
    """The names that must be text. Protobuf gives bytes for one that it cannot decode."""
    graph = model.graph
    yield from (x.name for x in (*graph.input, *graph.output, *graph.initializer))
    for holder in (graph, *model.functions):
        for node in all_nodes(holder.node):
            yield from (node.op_type, node.domain or "default", *[a.name for a in node.attribute])


def _sparse_tensors(model: onnx.ModelProto) -> Iterator[onnx.SparseTensorProto]:
    yield from model.graph.sparse_initializer
    for holder in (model.graph, *model.functions):
        for node in all_nodes(holder.node):
            yield from (a.sparse_tensor for a in node.attribute if a.HasField("sparse_tensor"))
            for graph in inner_graphs(node):
                yield from graph.sparse_initializer


def _initializers(
    graph: onnx.GraphProto, folder: protos.Folder | None
) -> Iterator[tuple[str, Array]]:
    for tensor in graph.initializer:
        yield tensor.name, protos.read_tensor(tensor, folder)
    for sparse in graph.sparse_initializer:
        yield sparse.values.name, protos.read_sparse(sparse, folder)


def _settle(attribute: AttributeProto, folder: protos.Folder | None) -> None:
    """Check the tensors of an attribute, and make them dense and internal."""
    if attribute.HasField("t"):
        array = protos.read_tensor(attribute.t, folder)
        if external_data_helper.uses_external_data(attribute.t):
            attribute.t.Clear()
            protos.write_tensor(attribute.t, array)
    elif attribute.name == "sparse_value" and attribute.HasField("sparse_tensor"):
        protos.write_tensor(attribute.t, protos.read_sparse(attribute.sparse_tensor, folder))
        attribute.name, attribute.type = "value", AttributeProto.TENSOR
        attribute.ClearField("sparse_tensor")
    elif attribute.HasField("g"):
        arrays = list(_initializers(attribute.g, folder))
        del attribute.g.initializer[:], attribute.g.sparse_initializer[:]
        for name, array in arrays:
            protos.write_tensor(attribute.g.initializer.add(name=name), array)
