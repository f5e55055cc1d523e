"""Mending skl2onnx's tree ensembles, so that every row takes scikit-learn's path.

skl2onnx rounds thresholds to float32, and mostly forgets which way a NaN goes.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .._base import dtypes
from .._base.dtypes import Array
from .._graph.values import walk
from .._ops.elementwise import sign
from .._tensor.base import Tensor

#: The first version of ai.onnx.ml with float64 thresholds.
ML_OPSET = 3
#: Operators whose last bits differ from NumPy's.
_INEXACT = {"Cos", "Exp", "Gemm", "If", "Log", "MatMul", "Pow", "ReduceSum", "Sin", "Tanh"}


def is_ensemble(node: onnx.NodeProto) -> bool:
    """Whether `node` holds trees."""
    return node.op_type.startswith("TreeEnsemble")


def leaning_left(x: Tensor) -> Tensor:
    """float64 input for trees, lowered by more than its rounding error if it has one.

    A threshold is often a value of the training data, which goes left. So must that value when
    its last bit comes out higher than NumPy's.
    """
    if x.dtype != dtypes.float64 or _INEXACT.isdisjoint(y.op for y in walk([x._read()])):
        return x
    return x * (1 - 1e-12 * sign(x))


def mend_trees(model: onnx.ModelProto, estimator: Any) -> None:
    """Give the trees in `model` float64 input, and the splits that they have in `estimator`."""
    graph = model.graph
    ensembles = [node for node in graph.node if is_ensemble(node)]
    for attribute in (each for node in ensembles for each in node.attribute):
        labels = [*attribute.strings, *attribute.ints]
        if attribute.name.startswith("classlabels") and len(labels) == 1:
            raise NotImplementedError("onnxruntime crashes on trees that know one class only")
    for opset in model.opset_import:
        if opset.domain == "ai.onnx.ml" and ensembles:
            opset.version = ML_OPSET
    splits = np.hstack([np.empty((2, 0)), *_splits(estimator)])
    for node in ensembles:
        splits = splits[:, _restore(node, splits) :]
    for i, node in reversed(list(enumerate(graph.node))):
        if is_ensemble(node):
            wide = f"{node.output[0]}_float64_input"
            cast = helper.make_node("Cast", node.input, [wide], to=onnx.TensorProto.DOUBLE)
            node.input[0] = wide
            graph.node.insert(i, cast)


def _splits(estimator: Any) -> Iterator[Array]:
    """For each tree, the thresholds of its nodes above whether NaN goes left there."""
    if hasattr(getattr(estimator, "tree_", None), "threshold"):
        yield np.array([estimator.tree_.threshold, estimator.tree_.missing_go_to_left])
    for tree in np.ravel(getattr(estimator, "_predictors", [])):
        yield np.array([tree.nodes["num_threshold"], tree.nodes["missing_go_to_left"]])
    members = getattr(estimator, "estimators_", [])
    for member in members.flat if isinstance(members, np.ndarray) else members:
        yield from _splits(member)


def _restore(node: onnx.NodeProto, splits: Array) -> int:
    """Write the first of `splits` into `node`, if they are its own. Returns how many it took."""
    attributes = {attribute.name: attribute for attribute in node.attribute}
    rounded = np.array(attributes["nodes_values"].floats)
    is_branch = np.array(attributes["nodes_modes"].strings) != b"LEAF"
    thresholds, goes_left = splits[:, : len(rounded)]
    if len(thresholds) < len(rounded) or not np.allclose(rounded[is_branch], thresholds[is_branch]):
        return 0
    exact = {
        "nodes_values": ("nodes_values_as_tensor", numpy_helper.from_array(thresholds)),
        "nodes_missing_value_tracks_true": (
            "nodes_missing_value_tracks_true",
            list(map(int, goes_left)),
        ),
    }
    for name, replacement in exact.items():
        if name not in attributes:
            attributes[name] = node.attribute.add()
        attributes[name].CopyFrom(helper.make_attribute(*replacement))
    return len(rounded)
