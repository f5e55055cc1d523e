"""skl2onnx's graph of one step, as a function of tensors."""

import copy
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import onnx
from onnx import helper
from sklearn.base import is_classifier

from .. import _programs
from .._base import dtypes
from .._base.dtypes import Array, DType
from .._ops.data_types import astype
from .._ops.elementwise import maximum
from .._ops.manipulation import reshape
from .._ops.searching import where
from .._tensor.base import Tensor
from ._frame import Frame, columns_of, matrix_of
from ._rows import MISSING_STRING, Rows

_OPSETS = {"": 21, "ai.onnx.ml": 3}
#: The names that skl2onnx gives to the result of each method.
_OUTPUTS = {
    "predict": ("label", "variable"),
    "predict_proba": ("probabilities",),
    "decision_function": ("probabilities", "scores", "score"),
    "transform": ("scores", "variable"),
    "score_samples": ("score_samples",),
}

Route = Callable[[Frame | Tensor], Any]


class Delegate:
    """Converts one estimator, once for each set of options and input types."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator
        self._loaded = functools.cache(self._convert)

    def routes(self, method: str, rows: Rows, expected: Array, is_narrow: bool) -> Iterator[Route]:
        """Ways to compute `method`, the more precise first. Converters take some types only."""
        floats = [dtypes.float32] if is_narrow else [dtypes.float64, dtypes.float32]
        if rows.array is not None:
            for dtype in _fed_as(rows.array.dtype, floats):
                inputs = (("X", dtype, rows.array.shape[1:]),)
                yield functools.partial(self._run, method, inputs, rows, expected)
        if rows.array is None or rows.is_frame:
            for real in floats:
                columns = tuple(
                    (str(name), _fed_as(rows.dtype(i) or real, [real])[0], (1,))
                    for i, name in enumerate(rows.names)
                )
                yield functools.partial(self._run, method, columns, rows, expected)

    def _run(
        self, method: str, inputs: Any, rows: Rows, expected: Array, X: Frame | Tensor
    ) -> Tensor:
        if method not in _OUTPUTS:
            raise NotImplementedError(f"skl2onnx converts no {method}")
        if len(inputs) == 1:
            fed = [astype(rows.as_array(X), inputs[0][1])]
        else:
            columns = zip(columns_of(X), inputs, strict=True)
            fed = [matrix_of([column], dtype) for column, (_, dtype, _) in columns]
        model, names = self._loaded(_options(self._estimator, method), inputs)
        wanted = [name for name in _OUTPUTS[method] if name in names]
        if not wanted:
            raise NotImplementedError(f"skl2onnx converts no {method} of this estimator")
        results = model(*fed)
        y: Tensor = results[names.index(wanted[0])] if len(names) > 1 else results
        if method == "decision_function" and expected.ndim == 1 and y.ndim == 2:
            y = y[:, -1]
        y = reshape(y, (X.shape[0], *expected.shape[1:]))
        if method == "predict_proba":
            # One class's probability is 1 less the other's, which rounding can take below zero.
            return maximum(y, 0)
        if (
            method == "transform"
            and _passes_values_on(rows, expected)
            and y.dtype == dtypes.float32
        ):
            return where(y == fed[0], rows.as_array(X), y)
        return y

    def _convert(self, options: Any, inputs: Any) -> tuple[Callable[..., Any], list[str]]:
        try:
            from skl2onnx import convert_sklearn
            from skl2onnx.common.data_types import guess_data_type
        except ImportError:
            raise ImportError(
                "skl2onnx is not installed: pip install 'onnx-array[skl2onnx]'"
            ) from None

        # Converters may write to the estimator.
        estimator = copy.deepcopy(self._estimator)
        if inputs[0][1] == dtypes.string and hasattr(estimator, "missing_values"):
            missing = estimator.missing_values
            estimator.missing_values = missing if isinstance(missing, str) else MISSING_STRING
        types = [
            (
                name,
                type(guess_data_type(np.zeros(1, str if dtype == dtypes.string else dtype))[0][1])(
                    [None, *shape]
                ),
            )
            for name, dtype, shape in inputs
        ]
        model = convert_sklearn(
            estimator, "step", types, target_opset=_OPSETS, options=dict(options) or None
        )
        if others := {node.domain for node in model.graph.node} - set(_OPSETS):
            raise NotImplementedError(f"skl2onnx needs operators outside the standard: {others}")
        _add_votes_in_float64(model.graph)
        return _programs.load(model), [info.name for info in model.graph.output]


def _fed_as(dtype: DType, floats: list[DType]) -> list[DType]:
    if dtype.kind in "biu":
        return [dtypes.int64, *floats]
    return floats[-1:] if dtype == dtypes.float32 else floats if dtype.kind == "f" else [dtype]


def _options(estimator: Any, method: str) -> tuple[tuple[str, bool], ...]:
    if method == "score_samples":
        return (("score_samples", True),)
    if not is_classifier(estimator):
        return ()
    return ("zipmap", False), *[("raw_scores", True)] * (method == "decision_function")


def _passes_values_on(rows: Rows, expected: Array) -> bool:
    """Whether float64 values come through as they are, as in an imputer, and need no rounding."""
    x = rows.array
    return (
        x is not None
        and x.dtype == dtypes.float64
        and x.shape == expected.shape
        and (x == expected).any()
    )


def _add_votes_in_float64(graph: onnx.GraphProto) -> None:
    """In float32 a tie among the trees goes to whichever class rounding favours."""
    for i, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "TreeEnsembleClassifier":
            wide = f"{node.output[0]}_float64_input"
            cast = helper.make_node("Cast", node.input, [wide], to=onnx.TensorProto.DOUBLE)
            node.input[0] = wide
            graph.node.insert(i, cast)
