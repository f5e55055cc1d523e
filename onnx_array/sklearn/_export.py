"""A fitted estimator as an ONNX model."""

import functools
import json
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Unpack

import joblib
import onnx
import sklearn
from sklearn.utils.validation import check_is_fitted

from .._programs.description import Options
from .._programs.frames import COLUMNS
from .._tensor.base import Tensor
from ._errors import ExportError
from ._frame import Frame, Table
from ._guards import NOT_FINITE, UNSEEN, guarded
from ._idioms import shortened
from ._inputs import as_matrix, column_names, examples, holds_none, sample_of
from ._routes import LOOKUP, SKL2ONNX
from ._rows import Rows
from ._series import none_is_text
from ._stand_ins import stand_ins
from ._steps import METHODS, SCIPY_FLAG, Step, rehearsed
from ._trial import MOST_ROWS, model_of
from ._verify import check_model

_DEFAULT_METHODS = (
    ("predict", "predict_proba"),
    ("transform",),
    ("score_samples", "decision_function"),
)
_METADATA = {SKL2ONNX: "onnx_array.delegated", LOOKUP: "onnx_array.tabulated"}
#: An export borrows the environment and the warning filters, which all threads share.
_lock = threading.RLock()


def export(
    estimator: Any,
    X: Any,
    *,
    methods: str | Sequence[str] | None = None,
    by_column: bool | None = None,
    check_finite: bool = True,
    verify: bool = True,
    opset: int | None = None,
    **options: Unpack[Options],
) -> onnx.ModelProto:
    """A fitted estimator as a model that takes any number of rows.

    The estimator's own code is traced. A step that cannot be is converted by skl2onnx, if that is
    installed, or becomes a lookup table. The model's metadata lists such steps under
    "onnx_array.delegated" and "onnx_array.tabulated", and its columns under "onnx_array.columns".

    Args:
        estimator: A fitted estimator, pipeline or search object. It is not changed.
        X: Example rows, as an array or a data frame. They give the input's width and dtype, and
            are not stored in the model.
        methods: The methods to export. Each is applied to the input, and gives an output named
            after it. By default `predict` and `predict_proba`, or else `transform`.
        by_column: Whether the model takes a vector for each column, named after it, in place of
            the matrix `X`. By default only if one matrix cannot stand for the columns.
        check_finite: Whether the model fails on NaN and infinity where scikit-learn does.
        verify: Whether to run the model on the example rows, at two batch sizes, and compare it
            with the estimator. Single steps are compared in any case, to choose their route.
        opset: The model's opset, as for `onnx_array.export`.
        **options: The other options of `onnx_array.export`, such as `doc_string` and `metadata`.

    Raises:
        ExportError: A step cannot be exported, or the model differs from the estimator.
    """
    names = _methods(estimator, methods)
    rows = examples(X)
    if taken := options.get("metadata", {}).keys() & {COLUMNS, *_METADATA.values()}:
        raise ValueError(f"export: the metadata key {min(taken)!r} is written by export itself")
    with _lock, warnings.catch_warnings(action="ignore"), joblib.parallel_config("sequential"):
        matrix = None if by_column else as_matrix(rows, estimator, names, by_column is False)
        rows, is_split = (rows, True) if matrix is None else (matrix, False)
        columns = column_names(rows, estimator, is_split)

        def traced(sample: Rows) -> tuple[onnx.ModelProto, Step]:
            root = rehearsed(estimator, names, sample)
            outputs = functools.partial(_outputs, root, names, check_finite)
            inputs = columns if is_split else ["X"]
            parts = [step.plain for step in root.tracer.steps.values()]
            with _dispatching(holds_none(rows, parts)), stand_ins(parts):
                return model_of(outputs, rows, is_split, inputs, opset=opset, **options), root

        model, root = traced(sample_of(rows))
        if verify:
            check_model(model, root, names, rows, is_split, traced)
    if columns:
        model.metadata_props.add(key=COLUMNS, value=json.dumps(columns, ensure_ascii=False))
    for kind, key in _METADATA.items():
        if steps := {call.step.name: None for call in root.tracer.calls if call.kind == kind}:
            model.metadata_props.add(key=key, value="\n".join(steps))
    return model


def _methods(estimator: Any, methods: str | Sequence[str] | None) -> list[str]:
    if hasattr(estimator, "__sklearn_tags__"):
        check_is_fitted(estimator)
    offered = [name for name in METHODS if hasattr(estimator, name)]
    if methods is None:
        choices = ([name for name in group if name in offered] for group in _DEFAULT_METHODS)
        methods = next(filter(None, choices), [])
    names = [methods] if isinstance(methods, str) else list(dict.fromkeys(methods))
    if not offered:
        raise ExportError(
            f"export: {type(estimator).__name__} has none of the methods that a model can hold: "
            f"{', '.join(METHODS)}"
        )
    if not names or not set(names) <= set(offered):
        raise ValueError(
            f"export: the methods of {type(estimator).__name__} to choose from are {offered}, "
            f"not {names}"
        )
    return names


@contextmanager
def _dispatching(has_none: bool) -> Iterator[None]:
    """scikit-learn on tensors. It insists on SciPy's flag, though it needs nothing from it."""
    before = os.environ.get(SCIPY_FLAG)
    os.environ[SCIPY_FLAG] = "1"
    token = none_is_text.set(has_none)
    try:
        with sklearn.config_context(
            array_api_dispatch=True,
            assume_finite=True,
            transform_output="default",
            working_memory=64 * MOST_ROWS,
        ):
            yield
    finally:
        none_is_text.reset(token)
        if before is None:
            del os.environ[SCIPY_FLAG]
        else:
            os.environ[SCIPY_FLAG] = before


def _outputs(root: Step, methods: Sequence[str], check_finite: bool, X: Table) -> dict[str, Tensor]:
    root.tracer.calls.clear()
    results = [_one_tensor(root, name, root.call(name, X.copy())) for name in methods]
    guards = [guard for call in root.tracer.calls for guard in call.guards]
    results = shortened(results, [x for rule, x in guards if rule.hazards == NOT_FINITE])
    kept = [guard for guard in guards if check_finite or UNSEEN in guard.rule.hazards]
    return dict(zip(methods, guarded(results, kept), strict=True))


def _one_tensor(root: Step, method: str, y: Table) -> Tensor:
    try:
        return y.to_numpy() if isinstance(y, Frame) else y
    except TypeError:
        raise ExportError(
            f"export: {method} of {root.name} mixes numbers and strings, which one output cannot "
            "hold. Encode or drop the strings"
        ) from None
