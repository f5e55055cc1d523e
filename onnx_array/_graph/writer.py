"""Writes graph values as a ModelProto.

A key of `Value.attrs` that starts with "@" is a note for the writer, not an ONNX attribute:

- @type: the serialized TypeProto of a value that is not a tensor of known rank.
- @opset, @name: the opset and the name that a node had in the model it comes from.
- @skipped: the positions of the optional outputs that a node leaves out.
- @unique: keeps a random node apart from an equal one.
- @devices: the node's `Placement`s.
- @quantization: on an Identity, the pairs of a key and the constant that is its parameter.
"""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import onnx
from onnx import AttributeProto, helper

from .._base import dims, dtypes
from .._base.dtypes import Array
from .._base.errors import TracingError
from . import protos
from .annotations import write_placement
from .opsets import choose_opsets, split_op
from .values import ABSENT, Subgraph, Value, deep_operands, subgraphs, walk

PRODUCER = "onnx_array"

#: ONNX's shape inference loses track of sizes at these, when their shape is computed.
_SHAPED_OPS = frozenset(("Reshape", "Expand", "ConstantOfShape"))


class Verbatim(bytes):
    """An attribute that is kept as its serialized AttributeProto."""

    __slots__ = ()


def write_model(
    inputs: Mapping[str, Value],
    outputs: Mapping[str, Value],
    *,
    opset: int | None = None,
    newest: int | None = None,
    size_value: Callable[[str], Value] | None = None,
    weights: dict[str, Array] | None = None,
    source_lines: bool = False,
) -> onnx.ModelProto:
    """The model that computes `outputs`, without the nodes that they do not need.

    With no `opset`, the lowest that can hold every node is taken, up to `newest`. `size_value`
    computes a named size from the inputs. If `weights` is given, large constants go there, by
    name, and the model only describes them. `source_lines` puts the user's line in node names.
    """
    everything = walk(outputs.values(), children=deep_operands)
    model = onnx.ModelProto(producer_name=PRODUCER)
    for domain, version in choose_opsets([*inputs.values(), *everything], opset, newest).items():
        model.opset_import.add(domain=domain, version=version)
    model.ir_version = helper.find_min_ir_version_for(model.opset_import, ignore_unknown=True)

    graph = model.graph
    graph.name = "main"
    writer = _Writer(model, [*inputs, *outputs], weights, source_lines)
    for name, value in inputs.items():
        writer.names[value] = name
        _declare(graph.input.add(name=name), value, name_sizes=True)
    for value in everything:
        if value.op == "Dim":
            assert size_value is not None
            source = size_value(value.attrs["name"])
            writer.write_nodes(graph, [source], {})
            writer.names[value] = writer.names[source]
    writer.write_outputs(graph, list(outputs), list(outputs.values()))
    return model


def _declare(info: onnx.ValueInfoProto, value: Value, name_sizes: bool) -> None:
    if "@type" in value.attrs:
        if value.attrs["@type"]:
            info.type.ParseFromString(value.attrs["@type"])
        return
    tensor = info.type.tensor_type
    tensor.elem_type = dtypes.TABLE[value.dtype].code
    tensor.shape.SetInParent()
    for size in value.shape:
        dim = tensor.shape.dim.add()
        if isinstance(size, int):
            dim.dim_value = size
        elif name_sizes and _is_named(size):
            dim.dim_param = repr(size)


def _is_named(size: dims.Dim) -> bool:
    """Whether the text of `size` tells it apart from every other."""
    is_of_names = all(atom.kind == "name" for atom in dims.atoms_of(size))
    return is_of_names and ("?" not in repr(size) or "?" in size.key)


class _Writer:
    """Names values and writes each once, into the first graph that needs it."""

    def __init__(
        self,
        model: onnx.ModelProto,
        reserved: Iterable[str],
        weights: dict[str, Array] | None,
        source_lines: bool,
    ) -> None:
        self.model, self.main = model, model.graph
        self.weights, self.source_lines = weights, source_lines
        self.reserved = set(reserved)
        self.counter = itertools.count()
        #: The values that the graph being written can see.
        self.names: dict[Value, str] = {ABSENT: ""}
        self.results: dict[Value, list[str]] = {}
        self.initializers: dict[Value, str] = {}
        self.configurations: dict[bytes, str] = {}
        self.quantized: set[str] = set()

    def fresh_name(self) -> str:
        while (name := f"v{next(self.counter)}") in self.reserved:
            pass
        return name

    def write_outputs(
        self, graph: onnx.GraphProto, names: Sequence[str], values: Sequence[Value]
    ) -> None:
        self.write_nodes(graph, values, dict(zip(values, names, strict=True)))
        for name, value in zip(names, values, strict=True):
            if self.names[value] != name:
                graph.node.add(op_type="Identity", input=[self.names[value]], output=[name])
            _declare(graph.output.add(name=name), value, name_sizes=graph is self.main)

    def write_nodes(
        self, graph: onnx.GraphProto, outputs: Iterable[Value], wanted: Mapping[Value, str]
    ) -> None:
        for value in walk(outputs, self.names):
            if value.op == "Constant":
                self.names[value] = self.initializer(value)
            elif value.op == "Output":
                self.names[value] = self.results[value.inputs[0]][value.attrs["index"]]
                if subgraphs(value.inputs[0]) and "@type" not in value.attrs:
                    self.hint_shape(graph, value)
            elif value.op == "Input":
                raise TracingError(
                    f"the result depends on {value.attrs['name'] or 'a lazy tensor'} {value}, "
                    "which is not among the inputs. Pass it as an argument, or return it from "
                    "the branch or loop that made it"
                )
            elif "@quantization" in value.attrs:
                self.write_quantized(graph, value, wanted.get(value))
            else:
                self.write_node(graph, value, wanted.get(value) or self.fresh_name())
                is_shaped = value.operator in _SHAPED_OPS and "@type" not in value.attrs
                if is_shaped and value.inputs[-1].data is None and value not in wanted:
                    self.hint_shape(graph, value)

    def initializer(self, value: Value) -> str:
        if value not in self.initializers:
            assert value.data is not None
            name = self.initializers[value] = self.fresh_name()
            tensor = self.main.initializer.add(name=name)
            if self.weights is not None and protos.is_weight(value.data):
                self.weights[name] = value.data
                protos.write_stub(tensor, value.data)
            else:
                protos.write_tensor(tensor, value.data)
        return self.initializers[value]

    def hint_shape(self, graph: onnx.GraphProto, value: Value) -> None:
        """Declare sizes that inference would lose, so that the model is row-wise once loaded."""
        # A static shape would let a runtime fold away a check that the node carries.
        if not dims.is_static(value.shape):
            _declare(graph.value_info.add(name=self.names[value]), value, name_sizes=True)

    def write_quantized(self, graph: onnx.GraphProto, value: Value, wanted: str | None) -> None:
        """Annotate the operand itself, where that can be, so that a weight stays an initializer."""
        name = self.names[value] = self.names[value.inputs[0]]
        if wanted or name in self.quantized:
            self.write_node(graph, value, name := wanted or self.fresh_name())
        self.quantized.add(name)
        annotation = graph.quantization_annotation.add(tensor_name=name)
        for key, parameter in value.attrs["@quantization"]:
            annotation.quant_parameter_tensor_names.add(key=key, value=self.initializer(parameter))

    def write_node(self, graph: onnx.GraphProto, value: Value, name: str) -> None:
        names, attrs = self.names, value.attrs
        node = graph.node.add(
            op_type=value.op, input=[names[x] for x in value.inputs], output=[name]
        )
        if ":" in value.op:
            node.domain, node.op_type = split_op(value.op)
        origin = value.origin if self.source_lines else None
        if value.label or origin or "@name" in attrs:
            line = f" at {origin.file}:{origin.line}" if origin else ""
            title = value.label or attrs.get("@name") or node.op_type
            node.name = f"{title}{line} #{next(self.counter)}"
        for key, attr in attrs.items():
            if key == "outputs":
                skipped = attrs.get("@skipped", ())
                node.output.extend(self.fresh_name() for _ in range(attr - 1))
                for i in skipped:
                    node.output[i] = ""
                self.results[value] = list(node.output)
            elif key[0] != "@":
                self.write_attribute(node, key, attr)
        for place in attrs.get("@devices", ()):
            write_placement(self.model, node, place, self.configurations)
        names[value] = name

    def write_attribute(self, node: onnx.NodeProto, key: str, attr: Any) -> None:
        if type(attr) is int:
            node.attribute.add(name=key, type=AttributeProto.INT, i=attr)
        elif isinstance(attr, Subgraph):
            self.write_subgraph(node.attribute.add(name=key, type=AttributeProto.GRAPH).g, attr)
        elif isinstance(attr, Value):
            assert attr.data is not None
            protos.write_tensor(
                node.attribute.add(name=key, type=AttributeProto.TENSOR).t, attr.data
            )
        elif isinstance(attr, Verbatim):
            node.attribute.add().ParseFromString(attr)
        else:
            node.attribute.append(helper.make_attribute(key, attr))

    def write_subgraph(self, graph: onnx.GraphProto, subgraph: Subgraph) -> None:
        graph.name = self.fresh_name()
        visible = len(self.names)
        for value in subgraph.inputs:
            self.names[value] = self.fresh_name()
            _declare(graph.input.add(name=self.names[value]), value, name_sizes=False)
        self.write_outputs(graph, [self.fresh_name() for _ in subgraph.outputs], subgraph.outputs)
        while len(self.names) > visible:
            self.names.popitem()
