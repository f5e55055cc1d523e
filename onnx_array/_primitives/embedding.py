"""A model's nodes as values of the graph being recorded. Values have no names, so none clash."""

import dataclasses
import itertools
import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import onnx
from onnx import AttributeProto, helper

from .._base import dims, dtypes
from .._base.dims import Size
from .._base.errors import TracingError
from .._graph import protos, upgrades, values
from .._graph.annotations import Placement, placement
from .._graph.completion import completed_shape
from .._graph.inference import specialised
from .._graph.opsets import FOREIGN_DOMAIN, opsets_of
from .._graph.signatures import declared_shape
from .._graph.values import ABSENT, DEFAULT_OPSET, Subgraph, Value
from .._graph.writer import PRODUCER, Verbatim
from . import foreign
from .control import trace_body
from .emit import constant
from .movement import with_shape
from .sizes import require, shape_value

Names: TypeAlias = ChainMap[str, Value]
Types: TypeAlias = ChainMap[str, onnx.TypeProto]

_RANDOM = re.compile("Random.*|Bernoulli|Multinomial|Dropout")
#: What our writer adds to a node's label.
_SUFFIX = re.compile(r"( at (?:(?! at [/<]).)*:\d+)? #\d+\Z")
_LITERALS = {"float": dtypes.float32, "int": dtypes.int64, "string": dtypes.string}
_SHORT_LIST = 64

_draws = itertools.count()


def embed(
    model: onnx.ModelProto,
    weights: Mapping[str, Value],
    arguments: Mapping[str, Value],
    bound: Mapping[str, Size],
) -> list[Value]:
    """The outputs of a flattened model. `bound` has the sizes that its inputs' shapes name."""
    inferred, sizes = specialised(model, arguments, bound)
    reader = _Reader(inferred, sizes)
    results = reader.graph(inferred.graph, ChainMap({**weights, **arguments}), ChainMap())
    return [_as_declared(*pair, bound) for pair in zip(results, model.graph.output, strict=True)]


def _as_declared(y: Value, info: onnx.ValueInfoProto, bound: Mapping[str, Size]) -> Value:
    """An output, with what inference left open taken from its declaration, and checked."""
    if y.op == "Entries":
        raise TracingError(f"the output {info.name!r} is a dict, which a trace cannot give back")
    declared = declared_shape(info.type)
    if "@type" in y.attrs:
        kind = foreign.type_of(y).WhichOneof("value") or info.type.WhichOneof("value")
        if kind not in ("tensor_type", None):
            return y if y.attrs["@type"] else foreign.typed_node("Identity", [y], info.type)
        if declared is None:
            raise TracingError(
                f"the model does not declare the rank of its output {info.name!r}, and it cannot "
                "be inferred; give that output a shape, with None for each unknown size"
            )
        code = info.type.tensor_type.elem_type
        ranked = helper.make_tensor_type_proto(code, [None] * len(declared))
        y = foreign.typed_node("Identity", [y], ranked)
    if declared is None or len(declared) != y.ndim:
        return y
    shape = list(y.shape)
    for axis, size in enumerate(declared):
        want = bound.get(size) if isinstance(size, str) else size
        if want is not None and _is_open(shape[axis]):
            message = f"the output {info.name!r} lacks the shape {declared} that its model declares"
            y = require(y, dims.equal(shape[axis], want), ValueError, message)
            shape[axis] = want
    return with_shape(y, tuple(shape))


class _Reader:
    """Reads the graphs of one model, whose types have been inferred."""

    def __init__(self, model: onnx.ModelProto, sizes: Mapping[str, Size]) -> None:
        self.opsets, self.sizes = opsets_of(model), dict(sizes)
        self.depth = 0
        self.is_ours = model.producer_name == PRODUCER
        self.devices = {each.name: each for each in model.configuration}

    def graph(
        self, graph: onnx.GraphProto, names: Names, types: Types, opset: int | None = None
    ) -> list[Value]:
        """The outputs of `graph`, whose inputs are in `names`."""
        infos = (*graph.input, *graph.output, *graph.value_info)
        types = types.new_child({x.name: x.type for x in infos if x.type.WhichOneof("value")})
        for tensor in graph.initializer:
            if tensor.name not in names.maps[0]:
                names[tensor.name] = values.literal(protos.read_tensor(tensor))
        notes = {each.tensor_name: each for each in graph.quantization_annotation}
        plain = ChainMap(dict(names.maps[0]), names)

        def define(name: str, x: Value) -> None:
            names[name] = _quantized(x, notes[name], plain) if name in notes else x

        for name in notes.keys() & names.maps[0].keys():
            define(name, names[name])
        for node in graph.node:
            for name, y in zip(node.output, self.node(node, names, types, opset), strict=False):
                define(name, y)
        return [_look_up(names, y.name) for y in graph.output]

    def node(
        self, node: onnx.NodeProto, names: Names, types: Types, opset: int | None
    ) -> Sequence[Value]:
        """The outputs of `node`. `opset` stands in for the model's, for a node that we upgraded."""
        inputs = tuple([_look_up(names, name) if name else ABSENT for name in node.input])
        opset = opset or self.opsets.get(node.domain)
        if opset is None:
            raise ValueError(
                f"the model uses {node.op_type} but imports no opset of its domain {node.domain!r}"
            )
        if any(x.op == "Entries" for x in inputs):
            return [foreign.read_entries(node, inputs[0])]
        if not node.domain and not node.device_configurations:
            if node.op_type == "Constant" and len(node.attribute) == 1:
                return [_constant(node.attribute[0])]
            # The shapes that a loop body declares may hold for its first turn only.
            is_sure = self.is_ours or not self.depth
            if node.op_type == "Shape" and is_sure and (y := _known_shape(node, inputs[0])):
                return [y]
        if upgrades.is_outdated(node, opset):
            graph = upgrades.upgraded(node, opset, list(map(foreign.type_of, inputs)))
            inner = ChainMap({f"x{i}": x for i, x in enumerate(inputs)})
            known = {f"y{i}": types[name] for i, name in enumerate(node.output) if name in types}
            self.graph(graph, inner, ChainMap(known), DEFAULT_OPSET)
            return [inner.get(f"y{i}", ABSENT) for i in range(len(node.output))]
        attrs = {each.name: self.attribute(each, names, types) for each in node.attribute}
        attrs["@opset"] = opset if node.domain else max(opset, DEFAULT_OPSET)
        if _RANDOM.fullmatch(node.op_type):
            attrs["@unique"] = next(_draws)
        if node.device_configurations:
            attrs["@devices"] = self.placements(node)
        label = ""
        name = _SUFFIX.sub("", node.name) if self.is_ours else node.name
        if self.is_ours and name.startswith("["):
            label = name
        elif name:
            attrs["@name"] = name
        op = f"{node.domain or FOREIGN_DOMAIN}:{node.op_type}"
        results = [foreign.typed(types.get(name), self.sizes) for name in node.output]
        if len(results) == 1:
            dtype, shape, notes = results[0]
            if ours := completed_shape(op, inputs, None if notes else list(shape)):
                self.learn(types.get(node.output[0]), ours)
                dtype, shape, notes = inputs[0].dtype if notes else dtype, ours, {}
            return [values.node(op, inputs, dtype, shape, attrs | notes, label)]
        attrs["outputs"] = len(results)
        attrs["@skipped"] = tuple(i for i, name in enumerate(node.output) if not name)
        whole = values.node(op, inputs, dtypes.bool, (), attrs, label)
        return [
            values.node("Output", (whole,), dtype, shape, {"index": i} | notes)
            for i, (dtype, shape, notes) in enumerate(results)
        ]

    def learn(self, inferred: onnx.TypeProto | None, shape: Sequence[Size | None]) -> None:
        """Note what the names that inference made up stand for, as later types repeat them."""
        names = declared_shape(inferred) if inferred and not self.depth else None
        for name, size in zip(names or (), shape, strict=False):
            if isinstance(name, str) and size is not None and not _is_open(size):
                self.sizes.setdefault(name, size)

    def attribute(self, attribute: AttributeProto, names: Names, types: Types) -> Any:
        """An attribute in hashable form. Axes and the like stay readable."""
        if attribute.ref_attr_name:
            raise ValueError(f"the attribute {attribute.ref_attr_name!r} has been given no value")
        if attribute.type == AttributeProto.INT:
            return attribute.i
        if attribute.type == AttributeProto.INTS and 0 < len(attribute.ints) <= _SHORT_LIST:
            return tuple(attribute.ints)
        if attribute.type == AttributeProto.GRAPH:
            return self.subgraph(attribute.g, names, types)
        return Verbatim(attribute.SerializeToString())

    def subgraph(self, graph: onnx.GraphProto, names: Names, types: Types) -> Subgraph:
        """A branch or body, which may read the names around it."""
        inputs: dict[str, Value] = {}

        def body(_: object) -> list[Value]:
            inputs.update({x.name: foreign.typed_input(x.type, self.sizes) for x in graph.input})
            return self.graph(graph, names.new_child(dict(inputs)), types)

        self.depth += 1
        traced, _ = trace_body(body)
        self.depth -= 1
        return dataclasses.replace(traced, inputs=tuple(inputs.values()))

    def placements(self, node: onnx.NodeProto) -> tuple[Placement, ...]:
        """The sharding annotations of a node."""
        for layout in node.device_configurations:
            if layout.configuration_id not in self.devices:
                raise ValueError(
                    f"a {node.op_type} node is placed on the device configuration "
                    f"{layout.configuration_id!r}, which the model does not define"
                )
        return tuple(
            placement(self.devices[layout.configuration_id], layout, [*node.input, *node.output])
            for layout in node.device_configurations
        )


def _look_up(names: Mapping[str, Value], name: str) -> Value:
    if name not in names:
        raise ValueError(f"the model reads the value {name!r}, which nothing in it defines")
    return names[name]


def _constant(attribute: AttributeProto) -> Value:
    """The result of a Constant node."""
    content = helper.get_attribute_value(attribute)
    if attribute.type == AttributeProto.TENSOR:
        return values.literal(protos.read_tensor(content))
    dtype = _LITERALS.get(attribute.name.removeprefix("value_").removesuffix("s"))
    if dtype is None:
        raise ValueError(f"a Constant node has the unknown attribute {attribute.name!r}")
    if dtype == dtypes.string:
        content = content.decode() if isinstance(content, bytes) else [x.decode() for x in content]
    return constant(content, dtype)


def _known_shape(node: onnx.NodeProto, x: Value) -> Value | None:
    """The result of a Shape node without its operand, which then need not exist all at once."""
    bounds = {each.name: each.i for each in node.attribute}
    sizes = x.shape[bounds.get("start") : bounds.get("end")]
    return None if "@type" in x.attrs or any(map(_is_open, sizes)) else shape_value(sizes)


def _is_open(size: Size) -> bool:
    return any(atom.kind == "value" for atom in dims.atoms_of(size))


def _quantized(x: Value, note: onnx.TensorAnnotation, names: Mapping[str, Value]) -> Value:
    """`x` with its quantization annotation, whose parameters are constants."""
    pairs = [(each.key, _look_up(names, each.value)) for each in note.quant_parameter_tensor_names]
    if any(parameter.data is None for _, parameter in pairs):
        raise ValueError(f"a quantization parameter of {note.tensor_name!r} is not an initializer")
    attrs = {"@quantization": tuple(pairs), "@opset": DEFAULT_OPSET}
    if "@type" in x.attrs:
        attrs["@type"] = x.attrs["@type"]
    return values.node(f"{FOREIGN_DOMAIN}:Identity", (x,), x.dtype, x.shape, attrs)
