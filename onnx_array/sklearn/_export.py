"""A fitted estimator as an ONNX model."""

import functools
import json
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Unpack

import joblib
import numpy as np
import onnx
import sklearn
from sklearn.utils.validation import check_is_fitted

from .._programs.description import Options
from .._programs.frames import COLUMNS
from .._runtime.session import Session
from .._tensor.base import Tensor
from ._creation import traceable_numpy
from ._errors import ExportError, cause
from ._frame import Frame, Table
from ._guards import NOT_FINITE, UNSEEN, guarded
from ._idioms import shortened
from ._routes import LOOKUP, SKL2ONNX
from ._rows import Rows, is_pandas
from ._series import none_is_text
from ._steps import METHODS, Step, Tracer
from ._trial import MOST_ROWS, model_of

_REHEARSED_ROWS = 256
_VERIFIED_AT_ONCE = 2048
_DEFAULT_METHODS = (
    ("predict", "predict_proba"),
    ("transform",),
    ("score_samples", "decision_function"),
)
_METADATA = {SKL2ONNX: "onnx_array.delegated", LOOKUP: "onnx_array.tabulated"}
_SCIPY_FLAG = "SCIPY_ARRAY_API"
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
    rows = _examples(X)
    if taken := options.get("metadata", {}).keys() & {COLUMNS, *_METADATA.values()}:
        raise ValueError(f"export: the metadata key {min(taken)!r} is written by export itself")
    with _lock, warnings.catch_warnings(action="ignore"), joblib.parallel_config("sequential"):
        matrix = None if by_column else _as_matrix(rows, estimator, names, by_column is False)
        rows, is_split = (rows, True) if matrix is None else (matrix, False)
        columns = _column_names(rows, estimator, is_split)

        def traced(sample: Rows) -> tuple[onnx.ModelProto, Step]:
            root = _rehearsed(estimator, names, sample)
            outputs = functools.partial(_outputs, root, names, check_finite)
            inputs = columns if is_split else ["X"]
            parts = [step.plain for step in root.tracer.steps.values()]
            with _dispatching(_holds_none(rows, parts)), traceable_numpy(parts):
                return model_of(outputs, rows, is_split, inputs, opset=opset, **options), root

        model, root = traced(_sample(rows))
        if verify:
            _verify(model, root, names, rows, is_split, traced)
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


def _examples(X: Any) -> Rows:
    if hasattr(X, "columns") and not is_pandas(X):
        import pandas

        X = pandas.DataFrame({name: np.asarray(X[name]) for name in X.columns})
    rows = Rows(X)
    if not rows.ndim or not len(rows):
        raise ValueError("export: X must hold at least one example row")
    if len(set(rows.names)) < len(rows.names):
        raise ValueError("export: the columns of X need names of their own")
    if not rows.feeds(by_column=True):
        raise ExportError("export: a model takes numbers and strings, and X holds neither")
    return rows


def _sample(rows: Rows) -> Rows:
    return rows.take(slice(None, None, -(-len(rows) // _REHEARSED_ROWS)))


def _as_matrix(
    rows: Rows, estimator: Any, methods: Sequence[str], is_required: bool
) -> Rows | None:
    """The rows in one dtype, unless they have none or the estimator can tell the difference."""
    if rows.array is None:
        fault = "that are not all numbers or all strings"
    elif not rows.is_frame or len(set(rows.dtypes)) == 1:
        return rows
    else:
        # In a matrix of floats, a column of integers may hold fractions and NaN too.
        matrix = Rows(type(rows.data)(rows.array, columns=rows.data.columns))
        root = _rehearsed(estimator, methods, sample := _sample(rows))
        if all(root.treats_alike(method, sample, _sample(matrix)) for method in methods):
            return matrix
        fault = f"whose dtypes matter to {root.name}"
    if is_required:
        raise TypeError(f"export: one matrix cannot hold columns {fault}; pass by_column=True")
    return None


def _column_names(rows: Rows, estimator: Any, is_split: bool) -> list[str]:
    """The names of the columns that the model takes. Those of a matrix may have none."""
    fitted = getattr(estimator, "feature_names_in_", ())
    if rows.is_frame and (is_split or all(isinstance(name, str) for name in rows.names)):
        names = rows.names
    elif len(fitted) == len(rows.names):
        names = list(fitted)
    elif is_split:
        names = [f"x{i}" for i in rows.names]
    else:
        return []
    return [str(name) for name, dtype in zip(names, rows.dtypes, strict=True) if dtype is not None]


def _rehearsed(estimator: Any, methods: Sequence[str], sample: Rows) -> Step:
    """The estimator as a step, after a run in NumPy that shows each step within its examples."""
    config = sklearn.get_config() | {"array_api_dispatch": False, "assume_finite": False}
    root = Tracer(config, has_scipy=os.environ.get(_SCIPY_FLAG) == "1").add(estimator)
    root.tracer.is_rehearsing = True
    for method in methods:
        try:
            root.run(method, sample)
        except Exception as error:
            hint = " Export it alone, with transformed rows as X." * (method == "inverse_transform")
            raise ExportError(
                f"export: {(root.tracer.culprit or root).name} fails on the example rows in "
                f"{method}: {cause(error)}. X must be what {method} takes.{hint}"
            ) from error
    root.tracer.is_rehearsing = False
    return root


def _holds_none(rows: Rows, estimators: Sequence[Any]) -> bool:
    """Whether the string "None" is among the examples, or the categories of an encoder."""
    columns = [rows.raw(i) for i in rows.positions("O")]
    columns += [known for each in estimators for known in getattr(each, "categories_", ())]
    return any(isinstance(x, str) and x == "None" for column in columns for x in column)


@contextmanager
def _dispatching(has_none: bool) -> Iterator[None]:
    """scikit-learn on tensors. It insists on SciPy's flag, though it needs nothing from it."""
    before = os.environ.get(_SCIPY_FLAG)
    os.environ[_SCIPY_FLAG] = "1"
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
            del os.environ[_SCIPY_FLAG]
        else:
            os.environ[_SCIPY_FLAG] = before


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


def _verify(
    model: onnx.ModelProto,
    root: Step,
    methods: Sequence[str],
    rows: Rows,
    by_column: bool,
    retrace: Callable[[Rows], object],
) -> None:
    session = Session(model, optimize=True)
    is_rough = any(call.kind == SKL2ONNX for call in root.tracer.calls)
    batches = np.split(np.arange(len(rows)), range(_VERIFIED_AT_ONCE, len(rows), _VERIFIED_AT_ONCE))
    for batch in map(rows.take, [*batches, np.zeros(1 if len(rows) > 1 else 3, int)]):
        try:
            results = session.run(batch.feeds_like(rows, by_column))
            faults = [
                f"{method} of {root.name}: {difference}"
                for method, y in zip(methods, results, strict=True)
                if (difference := root.mismatch(method, batch, [y], is_rough))
            ]
        except ValueError as error:
            faults = [f"{root.name}: {error}"]
        if not faults:
            continue
        try:
            # With these rows as its examples, the step at fault is refused by name.
            retrace(batch)
        except ExportError as refusal:
            faults = [str(refusal).removeprefix("export: ")]
        raise ExportError(
            f"export: the model is not the estimator on {len(batch)} of the example rows: "
            f"{'; '.join(faults)}\nLook for randomness, or for Python that reads the number of "
            "rows. If rounding is the cause and is acceptable, pass verify=False."
        )
