"""skl2onnx's graph of one step, as a function of tensors."""

import copy
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier

from .._base import dtypes
from .._base.dtypes import Array, DType
from .._ops import elementwise as ew
from .._ops import statistical
from .._ops.creation import asarray
from .._ops.data_types import astype
from .._ops.indexing import take
from .._ops.manipulation import reshape
from .._ops.searching import argmax, where
from .._programs.models import Model, load
from .._tensor.base import Tensor
from ._frame import Table, columns_of, matrix_of
from ._rows import Rows, typed
from ._trees import ML_OPSET, is_ensemble, leaning_left, mend_trees

_OPSETS = {"": 21, "ai.onnx.ml": ML_OPSET}
#: The names that skl2onnx gives to the result of each method.
_OUTPUTS = {
    "predict": ("label", "variable", "GPmean"),
    "predict_proba": ("probabilities",),
    "decision_function": ("probabilities", "scores", "score"),
    "transform": ("scores", "variable"),
    "score_samples": ("score_samples",),
}
#: How far apart float32 weights can leave the votes of two classes that tie.
_TIE = 3e-7
_VOTING = BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier


class _Input(NamedTuple):
    dtype: DType
    shape: tuple[int, ...]


class Delegate:
    """Converts one estimator, once for each set of options and input types."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator
        self._loaded = functools.cache(self._convert)

    def routes(
        self, method: str, rows: Rows, expected: Rows, is_narrow: bool
    ) -> Iterator[Callable[[Table], Tensor]]:
        """Ways to compute `method`, the more precise first. Converters take some types only."""
        signatures: list[tuple[_Input, ...]] = []
        for real in [dtypes.float32] if is_narrow else [dtypes.float64, dtypes.float32]:
            if rows.array is not None:
                signatures.append((self._input(rows.array.dtype, real, rows.array.shape[1:]),))
            if rows.array is None or hasattr(self._estimator, "categories_"):
                signatures.append(tuple(self._input(each, real, (1,)) for each in rows.dtypes))
        for inputs in dict.fromkeys(signatures):
            yield functools.partial(self._run, method, inputs, rows, expected)

    def _input(self, dtype: DType | None, real: DType, shape: tuple[int, ...]) -> _Input:
        if dtype is None or dtype in (dtypes.string, dtypes.float32):
            return _Input(dtype or real, shape)
        is_code = dtype.kind in "biu" and hasattr(self._estimator, "transform")
        is_encoder = hasattr(self._estimator, "categories_") or not shape
        return _Input(dtypes.int64 if is_code and is_encoder else real, shape)

    def _run(
        self, method: str, inputs: tuple[_Input, ...], rows: Rows, expected: Rows, X: Table
    ) -> Tensor:
        if method not in _OUTPUTS or expected.array is None:
            raise NotImplementedError(f"skl2onnx converts no {method} of this kind")
        model, has_trees = self._loaded(_options(self._estimator, method), inputs)
        blocks = [matrix_of([x]) for x in columns_of(X)] if inputs[1:] else [rows.as_array(X)]
        fed = [astype(x, each.dtype) for x, each in zip(blocks, inputs, strict=True)]
        results = model(*(map(leaning_left, fed) if has_trees else fed))
        names = model.output_names
        outputs = dict(zip(names, results if len(names) > 1 else [results], strict=True))
        if method == "predict" and has_trees and expected.ndim == 1 and "probabilities" in outputs:
            return _labels(self._estimator.classes_, outputs["probabilities"])
        y = next((outputs[name] for name in _OUTPUTS[method] if name in outputs), None)
        if y is None:
            raise NotImplementedError(f"skl2onnx converts no {method} of this estimator")
        if method == "decision_function" and expected.ndim == 1 and y.ndim == 2:
            y = y[:, -1]
        y = astype(reshape(y, (X.shape[0], *expected.array.shape[1:])), expected.array.dtype)
        if method != "predict_proba":
            return y
        if has_trees and isinstance(self._estimator, _VOTING):
            y = _whole_votes(y, len(self._estimator.estimators_))
        # One class's probability is 1 less the other's, which rounding can take below zero.
        return ew.maximum(y, 0)

    def _convert(self, options: Any, inputs: tuple[_Input, ...]) -> tuple[Model, bool]:
        """The model, and whether it has trees."""
        try:
            import skl2onnx
            from skl2onnx.common import data_types, exceptions
        except ImportError:
            raise ImportError("skl2onnx is not installed: pip install skl2onnx") from None

        estimator = _prepared(self._estimator, inputs)
        kinds = {
            dtypes.float32: data_types.FloatTensorType,
            dtypes.float64: data_types.DoubleTensorType,
            dtypes.int64: data_types.Int64TensorType,
            dtypes.string: data_types.StringTensorType,
        }
        types = [(f"x{i}", kinds[dtype]([None, *shape])) for i, (dtype, shape) in enumerate(inputs)]
        try:
            model = skl2onnx.convert_sklearn(
                estimator, "step", types, target_opset=_OPSETS, options=dict(options) or None
            )
        except exceptions.MissingShapeCalculator:
            raise NotImplementedError("skl2onnx has no converter for it") from None
        if others := {node.domain for node in model.graph.node} - set(_OPSETS):
            raise NotImplementedError(f"skl2onnx needs operators outside the standard: {others}")
        mend_trees(model, estimator)
        return load(model), any(map(is_ensemble, model.graph.node))


def _options(estimator: Any, method: str) -> tuple[tuple[str, bool], ...]:
    if method == "score_samples":
        return (("score_samples", True),)
    if not is_classifier(estimator):
        return ()
    return ("zipmap", False), *[("raw_scores", True)] * (method == "decision_function")


def _prepared(estimator: Any, inputs: tuple[_Input, ...]) -> Any:
    """A copy of `estimator`, which converters may write to, in the form that they need."""
    if np.any(getattr(estimator, "is_categorical_", None)):
        raise NotImplementedError("skl2onnx takes categorical splits for numeric ones")
    if hasattr(estimator, "best_threshold_"):
        raise NotImplementedError("skl2onnx ignores the tuned threshold")
    estimator = copy.deepcopy(estimator)
    if inputs[0].dtype == dtypes.string and hasattr(estimator, "missing_values"):
        estimator.missing_values = str(estimator.missing_values)
    if getattr(estimator, "handle_unknown", None) == "error":
        # A guard refuses unknown categories, and names the column.
        estimator.handle_unknown = "ignore"
    if hasattr(estimator, "flatten_transform"):
        estimator.flatten_transform = False
    return estimator


def _whole_votes(shares: Tensor, voters: int) -> Tensor:
    """`shares`, exact where they count votes: a threshold of 0.3 must see three trees in ten."""
    exact = ew.round(shares * voters) / voters
    return where(ew.abs(shares - exact) <= _TIE, exact, shares)


def _labels(classes: Array, probabilities: Tensor) -> Tensor:
    """The first of the classes that tie for the most votes, as in scikit-learn."""
    top = statistical.max(probabilities, axis=1, keepdims=True)
    return take(asarray(typed(classes)), argmax(probabilities >= top - _TIE, axis=1))
