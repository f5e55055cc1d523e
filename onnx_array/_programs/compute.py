"""A node, a function or a model of ONNX, applied to tensors."""

from collections.abc import Mapping, Sequence
from typing import Any

import onnx
from onnx import helper, shape_inference

from .._base import dtypes
from .._base.errors import USER_ERRORS, blame
from .._graph.opsets import (
    ML_DOMAIN,
    choose_consistent_domain_opset,
    opsets_of,
    plain_domain,
    schema_of,
)
from .._graph.signatures import type_name
from .._graph.stored import store
from .._graph.values import DEFAULT_OPSET
from .._primitives.foreign import type_of
from .._runtime.cache import Cache
from .._tensor.containers import LazyContainer, as_tensors
from .._tensor.convert import as_tensor
from .models import Model
from .tracing import is_array

_models: Cache[Model] = Cache(limit=128)


def compute(
    *x: Any, proto: onnx.NodeProto | onnx.FunctionProto | onnx.ModelProto, name: str | None = None
) -> tuple[Any, ...]:
    """The outputs of `proto` for the inputs `x`: computed if they are eager, embedded if lazy.

    A node is read in opset 21, or else in the nearest that accepts it. `name` goes before the names
    of the embedded nodes. To call a model many times, `load` it once.
    """
    try:
        if isinstance(proto, onnx.ModelProto):
            model = _named(proto, name)
        elif isinstance(proto, (onnx.NodeProto, onnx.FunctionProto)):
            types = [each if each is None else _type(each) for each in x]
            parts = [None if each is None else each.SerializeToString() for each in (proto, *types)]
            key = (isinstance(proto, onnx.NodeProto), name, *parts)
            model = _models.get(key) or _models.put(key, _named(_wrapped(proto, types), name))
            x = tuple(each for each in x if each is not None)
        else:
            raise TypeError(
                f"proto is a NodeProto, FunctionProto or ModelProto, not {type(proto).__name__}"
            )
        results = model(*x)
    except USER_ERRORS as error:
        blame(error, "compute")
        raise
    results = results if isinstance(results, tuple) else (results,)
    return tuple(map(as_tensors, results))


def _named(model: onnx.ModelProto, name: str | None) -> Model:
    stored = store(model)
    for node in stored.model.graph.node if name else ():
        node.name = f"{name}/{node.name or node.op_type}"
    return Model(stored)


def _type(x: Any) -> onnx.TypeProto:
    """The type of an argument, for any sizes. A list of arrays is a sequence."""
    if isinstance(x, LazyContainer):
        return type_of(x.value)
    if isinstance(x, (list, tuple)) and x and all(map(is_array, x)):
        code = _type(x[0]).tensor_type.elem_type
        return helper.make_sequence_type_proto(helper.make_tensor_type_proto(code, None))
    if isinstance(x, Mapping):
        if not x:
            raise ValueError("an empty dict does not tell its types; put the node in a model")
        key, item = map(_type, next(iter(x.items())))
        return helper.make_map_type_proto(key.tensor_type.elem_type, item)
    tensor = as_tensor(x)
    return helper.make_tensor_type_proto(dtypes.TABLE[tensor.dtype].code, [None] * tensor.ndim)


def _wrapped(
    proto: onnx.NodeProto | onnx.FunctionProto, types: Sequence[onnx.TypeProto | None]
) -> onnx.ModelProto:
    """A model of one node, with an input for each type. None leaves an input out."""
    node, model = onnx.NodeProto(), onnx.ModelProto(ir_version=onnx.IR_VERSION)
    if isinstance(proto, onnx.NodeProto):
        node.CopyFrom(proto)
    else:
        node = helper.make_node(proto.name, proto.input, proto.output, domain=proto.domain)
        node.overload = proto.overload
    node.domain = plain_domain(node.domain)
    slots = [i for i, name in enumerate(node.input) if name]
    if len(types) != len(slots):
        names = [node.input[i] for i in slots]
        raise TypeError(f"{node.op_type} has the inputs {names}, but got {len(types)} arguments")
    inputs: dict[str, onnx.TypeProto] = {}
    for i, declared in zip(slots, types, strict=True):
        if declared is None:
            node.input[i] = ""
            continue
        while node.input[i] in inputs:
            node.input[i] += "'"
        inputs[node.input[i]] = declared
    if isinstance(proto, onnx.NodeProto):
        opsets = {"": DEFAULT_OPSET, node.domain: _version(node, inputs)}
    else:
        model.functions.append(proto)
        opsets = {"": DEFAULT_OPSET, node.domain: 1} | opsets_of(proto)
    model.opset_import.extend(helper.make_opsetid(*entry) for entry in opsets.items())
    model.graph.name = "main"
    model.graph.node.append(node)
    model.graph.input.extend(helper.make_value_info(*entry) for entry in inputs.items())
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output if name)
    return model


def _version(node: onnx.NodeProto, inputs: dict[str, onnx.TypeProto]) -> int:
    """The version of the node's domain that accepts it: the usual one, or a later or earlier."""
    if node.domain not in ("", ML_DOMAIN):
        return choose_consistent_domain_opset(node.domain)
    last = onnx.defs.onnx_ml_opset_version() if node.domain else onnx.defs.onnx_opset_version()
    usual = min(DEFAULT_OPSET, last)
    objections = []
    for version in (*range(usual, last + 1), *range(usual - 1, 0, -1)):
        schema = schema_of(node.domain, node.op_type, version)
        if schema and not schema.deprecated:
            opsets = {"": DEFAULT_OPSET, node.domain: version}
            imports = [helper.make_opsetid(*entry) for entry in opsets.items()]
            try:
                shape_inference.infer_node_outputs(schema, node, inputs, opset_imports=imports)
            except (onnx.checker.ValidationError, shape_inference.InferenceError) as error:
                objections.append(str(error))
            else:
                return int(version)
    if not objections:
        raise ValueError(f"ONNX has no operator {node.op_type!r} in the domain {node.domain!r}")
    given = ", ".join(map(type_name, inputs.values()))
    raise TypeError(f"no opset accepts this {node.op_type} node on ({given}): {objections[0]}")
