"""Shape rules for the operators of `ai.onnx.ml` that ONNX has none for."""

from collections.abc import Sequence

import onnx
from onnx import TensorProto, helper

from .opsets import ML_DOMAIN
from .signatures import declared_shape

_Shape = Sequence[int | str | None]
_COUNTED = ("classlabels_ints", "classlabels_int64s", "classlabels_strings")


def missing_types(graph: onnx.GraphProto) -> dict[str, onnx.TypeProto]:
    """By name, the types of the outputs that lack a shape although their node's input has one."""
    types = {x.name: helper.make_tensor_type_proto(x.data_type, x.dims) for x in graph.initializer}
    types |= {x.name: x.type for x in (*graph.input, *graph.value_info, *graph.output)}
    found: dict[str, onnx.TypeProto] = {}
    # What was inferred downstream of a missing type is left for the next round.
    stale: set[str] = set()
    for node in graph.node:
        x = types.get(node.input[0]) if node.domain == ML_DOMAIN and node.input else None
        if x is not None and node.input[0] not in stale and (shape := declared_shape(x)):
            results = _results(node, x.tensor_type.elem_type, shape)
            for name, result in zip(node.output, results, strict=False):
                if name and (name not in types or declared_shape(types[name]) is None):
                    types[name] = found[name] = helper.make_tensor_type_proto(*result)
        if any(name in found or name in stale for name in node.input):
            stale.update(name for name in node.output if name not in found)
    return found


def _results(node: onnx.NodeProto, code: int, shape: _Shape) -> Sequence[tuple[int, _Shape]]:
    attrs = {each.name: each for each in node.attribute}
    rows = shape[0] if len(shape) > 1 else 1
    match node.op_type:
        case "ArrayFeatureExtractor":
            return [(code, [*(shape[:-1] or [1]), None])]
        case "Binarizer" | "Imputer":
            return [(code, shape)]
        case "Normalizer" | "Scaler":
            return [(TensorProto.FLOAT, shape)]
        case "LinearRegressor" | "SVMRegressor" | "TreeEnsembleRegressor":
            targets = [attrs[key].i for key in ("targets", "n_targets") if key in attrs]
            return [(TensorProto.FLOAT, [rows, *(targets or [1])])]
        case "FeatureVectorizer" if "inputdimensions" in attrs:
            return [(TensorProto.FLOAT, [rows, sum(attrs["inputdimensions"].ints)])]
        case "SVMClassifier" | "TreeEnsembleClassifier":
            words = sum(len(attrs[key].strings) for key in _COUNTED if key in attrs)
            count = words or sum(len(attrs[key].ints) for key in _COUNTED if key in attrs)
            has_vectors = "vectors_per_class" in attrs and any(attrs["vectors_per_class"].ints)
            if has_vectors and not ("prob_a" in attrs and attrs["prob_a"].floats):
                count = max(count * (count - 1) // 2, 2)  # A score for each pair of classes.
            label = TensorProto.STRING if words else TensorProto.INT64
            return [(label, [rows]), (TensorProto.FLOAT, [rows, count])]
    return []
