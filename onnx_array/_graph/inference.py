"""The types of the values inside a model, for the inputs of one call."""

import math
from collections.abc import Mapping, Sequence

import onnx
from onnx import helper, shape_inference

from .._base import dtypes
from .._base.dims import Size
from . import protos
from .ml_shapes import missing_types
from .signatures import declared_shape, innermost_type
from .stored import all_nodes, inner_graphs, replace
from .values import Value
from .writer import PRODUCER

#: An argument of at most this many elements may be a shape or a list of axes.
_SHAPE_LIKE = 64


def specialised(
    model: onnx.ModelProto, arguments: Mapping[str, Value], bound: Mapping[str, Size]
) -> tuple[onnx.ModelProto, dict[str, Size]]:
    """A copy of a flattened model with inferred types, and the sizes that their names stand for.

    `bound` gives the sizes of the names that the model's inputs declare. The shapes that other
    tools declare inside a model are often stale, so they are left out.
    """
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    graph, sizes = copy.graph, dict[str, Size]()

    def set_size(dim: onnx.TensorShapeProto.Dimension, size: Size) -> None:
        if isinstance(size, int):
            dim.dim_value = size
        else:
            dim.dim_param = f"#{size.key}"
            sizes[dim.dim_param] = size

    inner = [each for node in all_nodes(graph.node) for each in inner_graphs(node)]
    if model.producer_name == PRODUCER:
        for info in (*graph.output, *[x for each in (graph, *inner) for x in each.value_info]):
            for dim in info.type.tensor_type.shape.dim:
                if dim.dim_param in bound:
                    set_size(dim, bound[dim.dim_param])
    else:
        for info in (*graph.value_info, *graph.output):
            if (tensor := innermost_type(info.type).tensor_type).HasField("shape"):
                tensor.ClearField("shape")
    replace(graph.initializer, [x for x in graph.initializer if x.name not in arguments])
    del graph.input[:]
    for name, x in arguments.items():
        if x.data is not None and x.data.size <= _SHAPE_LIKE:
            protos.write_tensor(graph.initializer.add(name=name), x.data)
        elif "@type" in x.attrs:
            graph.input.add(name=name).type.ParseFromString(x.attrs["@type"])
        else:
            tensor = graph.input.add(name=name).type.tensor_type
            tensor.elem_type = dtypes.TABLE[x.dtype].code
            tensor.shape.SetInParent()
            for size in x.shape:
                set_size(tensor.shape.dim.add(), size)
    _share_constants(graph, inner)
    try:
        return _inferred(copy), sizes
    except (shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        raise ValueError(f"the model is not valid for these arguments: {error}") from None


def _share_constants(main: onnx.GraphProto, inner: Sequence[onnx.GraphProto]) -> None:
    """Copy the axes and shapes that subgraphs read into them. Inference looks no further."""
    constants = {
        x.name: x
        for x in main.initializer
        if x.data_type == onnx.TensorProto.INT64 and math.prod(x.dims) <= _SHAPE_LIKE
    }
    for graph in inner:
        for shadow in (*graph.input, *graph.initializer):
            constants.pop(shadow.name, None)
    for graph in inner:
        reads = dict.fromkeys(name for node in graph.node for name in node.input)
        graph.initializer.extend(constants[name] for name in reads if name in constants)


def _inferred(model: onnx.ModelProto) -> onnx.ModelProto:
    """ONNX's inference, run again with each type that our rules can add to `model`."""
    while True:
        result = shape_inference.infer_shapes(model, data_prop=True)
        if not (found := missing_types(result.graph)):
            return result
        for info in (*model.graph.value_info, *model.graph.output):
            if info.name in found:
                info.type.CopyFrom(found[info.name])
        model.graph.value_info.extend(helper.make_value_info(*entry) for entry in found.items())


def with_output_types(model: onnx.ModelProto) -> onnx.ModelProto:
    """`model`, or a copy in which the outputs that declare no type have an inferred one."""
    if all(y.type.WhichOneof("value") for y in model.graph.output):
        return model
    return shape_inference.infer_shapes(model)


def open_shape(inferred: onnx.TypeProto, sizes: Mapping[str, Size]) -> list[Size | None] | None:
    """The shape in a tensor's type, with None for each size that is not one of `sizes`."""
    shape = declared_shape(inferred)
    if shape is None:
        return None
    return [sizes.get(size) if isinstance(size, str) else size for size in shape]
