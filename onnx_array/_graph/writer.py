"""Writes graph values as a ModelProto."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

import onnx
from onnx import helper, numpy_helper

from .._base import dims, dtypes
from .._base.errors import TracingError
from .values import ABSENT, DEFAULT_OPSET, Subgraph, Value, deep_operands, walk

ML_DOMAIN = "ai.onnx.ml"
_ML_OPSET = 4
_PSEUDO_OPS = ("Input", "Constant", "Dim", "Output", "Absent")


def write_model(
    inputs: Mapping[str, Value],
    outputs: Mapping[str, Value],
    *,
    opset: int | None = None,
    size_value: Callable[[str], Value] | None = None,
) -> onnx.ModelProto:
    """The model that computes `outputs`, without the nodes that they do not need.

    `size_value` computes a named size from the inputs. With no `opset`, the lowest that has every
    operator is taken.
    """
    everything = walk(outputs.values(), children=deep_operands)
    model = onnx.ModelProto(producer_name="onnx_array")
    model.opset_import.add(domain="", version=_choose_opset(everything, opset))
    if any(value.op.startswith(ML_DOMAIN) for value in everything):
        model.opset_import.add(domain=ML_DOMAIN, version=_ML_OPSET)
    model.ir_version = helper.find_min_ir_version_for(model.opset_import)

    graph = model.graph
    graph.name = "main"
    writer = _Writer(graph, [*inputs, *outputs])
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


@cache
def _first_opset(op: str) -> int:
    """The first opset, from the default on, that has `op`."""
    if op in _PSEUDO_OPS or ":" in op:
        return DEFAULT_OPSET
    versions = range(DEFAULT_OPSET, onnx.defs.onnx_opset_version() + 1)
    return next(version for version in versions if onnx.defs.has(op, version))


def _choose_opset(values: Sequence[Value], pinned: int | None) -> int:
    newest = max(values, key=lambda value: _first_opset(value.op))
    needed = _first_opset(newest.op)
    if pinned is not None and pinned < needed:
        function = newest.origin.function if newest.origin else newest.op
        raise ValueError(
            f"{function} needs opset {needed} (for {newest.op}) to be exact, but opset {pinned} "
            "was asked for; raise opset or leave it out"
        )
    return pinned or needed


def _declare(info: onnx.ValueInfoProto, value: Value, name_sizes: bool) -> None:
    tensor = info.type.tensor_type
    tensor.elem_type = dtypes.TABLE[value.dtype].code
    tensor.shape.SetInParent()
    for size in value.shape:
        dim = tensor.shape.dim.add()
        if isinstance(size, int):
            dim.dim_value = size
        elif name_sizes and all(atom.kind == "name" for atom in dims.atoms_of(size)):
            dim.dim_param = repr(size)


class _Writer:
    """Names values and writes each once, into the first graph that needs it."""

    def __init__(self, main: onnx.GraphProto, reserved: Iterable[str]) -> None:
        self.main = main
        self.reserved = set(reserved)
        self.counter = itertools.count()
        #: The values that the graph being written can see.
        self.names: dict[Value, str] = {ABSENT: ""}
        self.results: dict[Value, list[str]] = {}
        self.initializers: dict[Value, str] = {}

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
            elif value.op == "Input":
                raise TracingError(
                    f"the result depends on {value.attrs['name'] or 'a lazy tensor'} {value}, "
                    "which is not among the inputs. Pass it as an argument, or return it from "
                    "the branch or loop that made it"
                )
            else:
                self.write_node(graph, value, wanted.get(value) or self.fresh_name())

    def initializer(self, value: Value) -> str:
        if value not in self.initializers:
            assert value.data is not None
            name = self.initializers[value] = self.fresh_name()
            self.main.initializer.append(numpy_helper.from_array(value.data, name))
        return self.initializers[value]

    def write_node(self, graph: onnx.GraphProto, value: Value, name: str) -> None:
        domain, _, op_type = value.op.rpartition(":")
        node = graph.node.add(
            op_type=op_type, input=[self.names[x] for x in value.inputs], output=[name]
        )
        if domain:
            node.domain = domain
        if value.label:
            node.name = f"{value.label} #{next(self.counter)}"
        for key, attr in value.attrs.items():
            if key == "outputs":
                node.output.extend(self.fresh_name() for _ in range(attr - 1))
                self.results[value] = list(node.output)
            elif isinstance(attr, Subgraph):
                self.write_subgraph(node.attribute.add(name=key, type="GRAPH").g, attr)
            elif isinstance(attr, Value):
                assert attr.data is not None
                node.attribute.append(
                    helper.make_attribute(key, numpy_helper.from_array(attr.data))
                )
            else:
                node.attribute.append(helper.make_attribute(key, attr))
        self.names[value] = name

    def write_subgraph(self, graph: onnx.GraphProto, subgraph: Subgraph) -> None:
        graph.name = self.fresh_name()
        visible = len(self.names)
        for value in subgraph.inputs:
            self.names[value] = self.fresh_name()
            _declare(graph.input.add(name=self.names[value]), value, name_sizes=False)
        self.write_outputs(graph, [self.fresh_name() for _ in subgraph.outputs], subgraph.outputs)
        while len(self.names) > visible:
            self.names.popitem()
