"""A fitted estimator as an ONNX model."""

import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest import mock

import joblib
import numpy as np
import onnx
import sklearn
from sklearn.utils.validation import check_is_fitted

from .._base import dims
from .._base.dtypes import Array
from .._programs.export import export as export_function
from .._programs.export import placeholder
from .._runtime.session import Session
from .._tensor.base import Tensor
from ._errors import ExportError, cause
from ._frame import Column, Frame
from ._guards import guarded
from ._rows import Rows
from ._steps import METHODS, Step, Tracer, user_config

BATCH = "N"
_REHEARSED_ROWS = 256
_DEFAULT_METHODS = (
    ("predict", "predict_proba"),
    ("transform",),
    ("score_samples", "decision_function"),
)
_environment_lock = threading.RLock()


def export(
    estimator: Any,
    X: Any,
    *,
    methods: str | Sequence[str] | None = None,
    by_column: bool | None = None,
    check_finite: bool = True,
    verify: bool = True,
    opset: int | None = None,
) -> onnx.ModelProto:
    """A fitted estimator as a model that takes any number of rows.

    The estimator's own code is traced. A step that cannot be is converted by skl2onnx, if that is
    installed; the model's metadata lists such steps under "onnx_array.delegated".

    Args:
        estimator: A fitted estimator, pipeline or search object. It is not changed.
        X: Example rows, as an array or a data frame. They give the input's width and dtype, and
            are not stored in the model.
        methods: The methods to export. Each is applied to the input, and gives an output named
            after it. By default `predict` and `predict_proba`, or else `transform`.
        by_column: Whether the model takes a vector for each column, named after it, in place of
            the matrix `X`. By default only if the columns mix numbers and strings.
        check_finite: Whether the model fails on NaN and infinity where scikit-learn does.
        verify: Whether to run the model on the example rows, at two batch sizes, and compare it
            with the estimator. Single steps are compared in any case, to choose their route.
        opset: The model's opset, as for `onnx_array.export`.

    Raises:
        ExportError: A step cannot be exported, or the model differs from the estimator.
    """
    names = _methods(estimator, methods)
    rows = Rows(X)
    if not rows.data.shape or not len(rows):
        raise ValueError("export: X must hold at least one example row")
    if by_column is None:
        by_column = rows.array is None
    feeds = _feeds(rows, estimator, by_column)
    tracer = Tracer(check_finite)
    root = tracer.add(estimator)

    def outputs(*inputs: Tensor) -> dict[str, Tensor]:
        tracer.calls.clear()
        X = _frame(rows, inputs) if by_column else inputs[0]
        results = [_one_tensor(root, name, root.call(name, X.copy())) for name in names]
        guards = [each for call in tracer.calls for each in call.guards]
        return dict(zip(names, guarded(results, guards), strict=True))

    with _configured():
        _rehearse(root, names, rows)
        with sklearn.config_context(
            array_api_dispatch=True, assume_finite=True, transform_output="default"
        ):
            model = export_function(
                outputs,
                *[placeholder((BATCH, *a.shape[1:]), a.dtype, name=n) for n, a in feeds.items()],
                opset=opset,
                assumed=[dims.at_least(dims.named(BATCH), 1)],
            )
        delegated = dict.fromkeys(call.step.name for call in tracer.calls if call.plan.is_delegated)
        if verify:
            _verify(model, root, rows, list(feeds.values()), is_rough=bool(delegated))
    if delegated:
        model.metadata_props.add(key="onnx_array.delegated", value="\n".join(delegated))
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


def _feeds(rows: Rows, estimator: Any, by_column: bool) -> dict[str, Array]:
    """The example rows as the model takes them."""
    if not by_column:
        if rows.array is None:
            raise TypeError(
                "export: one matrix cannot hold columns that are not all numbers or all strings; "
                "pass by_column=True"
            )
        return {"X": rows.array}
    unnamed = getattr(estimator, "feature_names_in_", [f"x{i}" for i in range(len(rows.names))])
    names = rows.names if rows.is_frame else unnamed
    columns = {str(name): rows.column(i) for i, name in enumerate(names)}
    return {name: column for name, column in columns.items() if column is not None}


def _frame(rows: Rows, inputs: Sequence[Tensor]) -> Frame:
    """The inputs as a frame. A column that no input can hold, such as dates, may be dropped."""
    pending = iter(inputs)
    columns = {}
    for i, name in enumerate(rows.names):
        absent = placeholder((BATCH,), np.float64, name=f"the column {name!r}")
        columns[name] = Column.of(absent if rows.dtype(i) is None else next(pending))
    return Frame(columns)


def _one_tensor(root: Step, method: str, y: Frame | Tensor) -> Tensor:
    try:
        return y.to_numpy() if isinstance(y, Frame) else y
    except TypeError:
        raise ExportError(
            f"export: {method} of {root.name} mixes numbers and strings, which one output cannot "
            "hold. Encode or drop the strings"
        ) from None


@contextmanager
def _configured() -> Iterator[None]:
    """scikit-learn on this thread, quiet, checking its input, and willing to dispatch."""
    config = sklearn.get_config() | {"array_api_dispatch": False, "assume_finite": False}
    user_config.set(config)
    with (
        _environment_lock,
        mock.patch.dict(os.environ, SCIPY_ARRAY_API="1"),
        sklearn.config_context(**config),
        joblib.parallel_config(backend="sequential"),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def _rehearse(root: Step, methods: Sequence[str], rows: Rows) -> None:
    sample = rows.take(slice(None, None, -(-len(rows) // _REHEARSED_ROWS)))
    root.tracer.is_rehearsing = True
    for method in methods:
        try:
            root.run(method, sample)
        except Exception as error:
            hint = " Export it alone, with transformed rows as X." * (method == "inverse_transform")
            raise ExportError(
                f"export: {vars(error)['raised_by'].name} fails on the example rows in {method}: "
                f"{cause(error)}. X must be what {method} takes.{hint}"
            ) from error
    root.tracer.is_rehearsing = False


def _verify(
    model: onnx.ModelProto, root: Step, rows: Rows, feeds: Sequence[Array], is_rough: bool
) -> None:
    session = Session(model, optimize=True)
    for batch in (np.arange(len(rows)), np.zeros(1 if len(rows) > 1 else 3, int)):
        try:
            results = session.run([feed[batch] for feed in feeds])
            sample = rows.take(batch)
            faults = [
                f"{info.name} of {root.name}: {difference}"
                for info, y in zip(model.graph.output, results, strict=True)
                if (difference := root.mismatch(info.name, sample, y, is_rough))
            ]
        except ValueError as error:
            faults = [f"{root.name}: {error}"]
        if faults:
            raise ExportError(
                f"export: the model is not the estimator on {len(batch)} of the example rows. "
                f"{'; '.join(faults)}. Look for randomness, or for Python that reads the number "
                "of rows; if float32 rounding is the cause and is acceptable, pass verify=False"
            )
