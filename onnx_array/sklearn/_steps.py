"""The estimators within an estimator, each exported by the first route that works for it.

scikit-learn's own code calls the steps, on two copies whose methods are intercepted. A rehearsal
in NumPy shows what each step is given. The trace then calls each on tensors of that form.
"""

import contextvars
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import sklearn
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer

from .._base import dtypes
from .._base.dtypes import Array
from .._ops.creation import asarray
from .._ops.data_types import astype
from .._tensor.base import Tensor
from .._tensor.lazy import LazyTensor
from . import _hazards
from ._compare import mismatch, tolerance
from ._copies import copied, numpy_of, tensor_of
from ._delegate import Delegate, Route
from ._errors import ExportError, cause
from ._frame import Frame, columns_of, matrix_of
from ._guards import Guard, Rule, guard
from ._rows import Rows, dense

METHODS = (
    "predict",
    "predict_proba",
    "predict_log_proba",
    "decision_function",
    "transform",
    "inverse_transform",
    "score_samples",
)


class Plan(NamedTuple):
    """How one method of a step is exported."""

    route: Route
    rules: list[Rule]
    is_delegated: bool


class Call(NamedTuple):
    """A step that a trace went through, and the guards on its input."""

    step: "Step"
    plan: Plan
    guards: list[Guard]


@dataclass
class Tracer:
    """Holds the steps of one estimator, and notes the calls to them."""

    check_finite: bool
    steps: dict[int, "Step"] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    is_rehearsing: bool = False

    def add(self, estimator: Any) -> "Step":
        """Make a step of `estimator` and of each estimator in it."""
        plain = copied(estimator, numpy_of)
        copied(plain, numpy_of, self._watch)
        copied(plain, tensor_of, lambda original, new, _: self.steps[id(original)].intercept(new))
        return self.steps[id(plain)]

    def _watch(self, original: Any, new: Any, path: str) -> None:
        self.steps[id(original)] = Step(self, original, new, path)


class Step:
    """One estimator, on NumPy arrays and on tensors."""

    def __init__(self, tracer: Tracer, plain: Any, watched: Any, path: str) -> None:
        self.tracer, self.plain = tracer, plain
        self.name = f"step '{path}' ({type(plain).__name__})" if path else type(plain).__name__
        self._delegate = Delegate(plain)
        self._examples: dict[str, tuple[Any, Any]] = {}
        self._plans: dict[str, Plan] = {}
        self._on_numpy = _intercept(watched, self._watch)

    def intercept(self, moved: Any) -> None:
        """Take over the methods of the copy whose arrays are tensors."""
        vars(moved).pop("_sklearn_output_config", None)
        self._moved = moved
        self._on_tensors = _intercept(moved, self.call)

    def run(self, method: str, rows: Rows) -> Any:
        """scikit-learn's result."""
        return self._watch(method, dense(rows.data))

    def _watch(self, method: str, X: Any) -> Any:
        is_new = self.tracer.is_rehearsing and method not in self._examples
        given = dense(X) if is_new else None
        try:
            result = self._on_numpy[method](X)
        except Exception as error:
            vars(error).setdefault("raised_by", self)
            raise
        if is_new:
            self._examples[method] = (
                given,
                result if isinstance(result, (list, tuple)) else dense(result),
            )
        return result

    def call(self, method: str, X: Any) -> Any:
        """The result of `method` on a tensor or frame."""
        is_lazy = isinstance(X, (Frame, LazyTensor))
        if method not in self._examples or not (is_lazy or method in self._plans):
            return self._on_tensors[method](X)
        if method not in self._plans:
            self._plans[method] = self._plan(method, X)
        plan = self._plans[method]
        guards = [guard(rule, _selected(X, rule.columns)) for rule in plan.rules]
        self.tracer.calls.append(Call(self, plan, guards))
        return plan.route(X)

    def _plan(self, method: str, X: Frame | Tensor) -> Plan:
        given, result = self._examples[method]
        rows, calls = Rows(given), self.tracer.calls
        if isinstance(result, (list, tuple)):
            raise ExportError(
                f"export: {self.name} returns several arrays from {method}, and an output is one. "
                "Leave it out of `methods`, or stack the arrays in a subclass"
            )
        expected, start = Rows(result), len(calls)
        failures: dict[bool, str] = {}
        for is_delegated, bare in self._routes(method, rows, expected):
            route = functools.partial(_in_dtype_of, expected, bare)
            try:
                route(X)
                inner = calls[start:]
                # Steps within are checked themselves; what joins them, with the whole model.
                is_leaf = all(call.step is self for call in inner)
                is_rough = is_delegated or any(call.plan.is_delegated for call in inner)
                differs = functools.partial(self._difference, method, route, is_rough)
                if is_leaf and (difference := differs(rows)):
                    failures[is_delegated] = f"its result is wrong: {difference}"
                    continue
                rules = self._rules(method, rows, is_delegated, differs if is_leaf else None)
                return Plan(route, rules, is_delegated)
            except Exception as error:
                if isinstance(error, ExportError) and vars(error).get("step") is not self:
                    raise
                failures[is_delegated] = vars(error).get("causes", {}).get(is_delegated) or cause(
                    error
                )
            finally:
                del calls[start:]
        refusal = ExportError(
            f"export: {self.name} cannot export {method}.\n"
            f"- By tracing: {failures[False]}\n"
            f"- By skl2onnx: {failures[True]}\n"
            "Write the step in Array API or NumPy functions, without branching on values; or "
            "register a converter for it with skl2onnx; or replace it."
        )
        vars(refusal).update(step=self, causes=failures)
        raise refusal

    def _routes(self, method: str, rows: Rows, expected: Rows) -> Iterator[tuple[bool, Route]]:
        """Each way to compute `method`, and whether it is skl2onnx's."""
        own = self._on_tensors[method]
        if isinstance(self.plain, ColumnTransformer):
            yield False, lambda X: _transform_columns(self._moved, rows.as_frame(X))
        else:
            if rows.is_frame or rows.array is None:
                yield False, lambda X: own(rows.as_frame(X))
            if rows.array is not None:
                yield False, lambda X: own(rows.as_array(X))
        is_narrow = _hazards.rounds_to_float32(rows, functools.partial(self._rejects, method, True))
        target = expected.data if expected.array is None else expected.array
        for route in self._delegate.routes(method, rows, target, is_narrow):
            yield True, route

    def _rules(
        self,
        method: str,
        rows: Rows,
        is_whole: bool,
        difference: Callable[[Rows], str | None] | None,
    ) -> list[Rule]:
        def differs(rows: Rows) -> bool:
            try:
                return bool(difference and difference(rows))
            except ValueError:
                return True

        tests = rows, functools.partial(self._rejects, method, is_whole), differs
        rules = _hazards.finite_rules(self.name, *tests) if self.tracer.check_finite else []
        if method == "transform":
            # Encoders list what they know: of features in categories_, of labels in classes_.
            labels = getattr(self.plain, "classes_", None) if len(rows.data.shape) == 1 else None
            known = getattr(self.plain, "categories_", []) if labels is None else [labels]
            rules += _hazards.category_rules(self.name, known, *tests)
        return rules

    def _rejects(self, method: str, is_whole: bool, rows: Rows) -> bool:
        """Whether the step raises on `rows`: itself, or if `is_whole` through any step within."""
        try:
            _in_numpy(self.run, method, rows)
        except Exception as error:
            return is_whole or vars(error)["raised_by"] is self
        return False

    def _difference(self, method: str, route: Route, is_rough: bool, rows: Rows) -> str | None:
        start = len(self.tracer.calls)
        try:
            # A fresh context is outside the trace, so eager tensors give values.
            y = contextvars.Context().run(lambda: route(rows.eager()))
        finally:
            del self.tracer.calls[start:]
        actual = np.asarray(y.to_numpy() if isinstance(y, Frame) else y)
        return self.mismatch(method, rows, actual, is_rough)

    def mismatch(self, method: str, rows: Rows, actual: Array, is_rough: bool) -> str | None:
        """How `actual` differs from scikit-learn's result. `is_rough` if float32 had a part."""

        def scores() -> Array | None:
            names = [
                name for name in ("decision_function", "predict_proba") if name in self._on_numpy
            ]
            if names and is_classifier(self.plain):
                return np.asarray(_in_numpy(self.run, names[0], rows))
            return None

        expected = Rows(_in_numpy(self.run, method, rows)).array
        if expected is None:
            return "it mixes numbers and strings, which one tensor cannot hold"
        types = [rows.dtype(i) for i in range(len(rows.names))]
        rtol = tolerance(expected.dtype, *types, dtypes.float32 if is_rough else None)
        return mismatch(method, actual, expected, rtol, scores)


def _intercept(estimator: Any, handle: Callable[[str, Any], Any]) -> dict[str, Callable[..., Any]]:
    """Send the plain calls of an estimator's methods to `handle`. Returns the old methods."""

    def hook(name: str, own: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(own)
        def method(*args: Any, **options: Any) -> Any:
            return handle(name, *args) if len(args) == 1 and not options else own(*args, **options)

        return method

    methods = {name: getattr(estimator, name) for name in METHODS if hasattr(estimator, name)}
    vars(estimator).update({name: hook(name, own) for name, own in methods.items()})
    return methods


def _in_numpy(function: Callable[..., Any], *args: Any) -> Any:
    with sklearn.config_context(**user_config.get()), np.errstate(all="ignore"):
        return function(*args)


#: scikit-learn's configuration outside the trace.
user_config: contextvars.ContextVar[dict[str, Any]] = contextvars.ContextVar("user_config")


def _selected(X: Frame | Tensor, positions: tuple[int, ...]) -> Tensor:
    columns = columns_of(X)
    return matrix_of([columns[i] for i in positions])


def _in_dtype_of(expected: Rows, route: Route, X: Frame | Tensor) -> Frame | Tensor:
    y = route(X)
    if isinstance(y, Frame):
        return y
    return asarray(y) if expected.array is None else astype(asarray(y), expected.array.dtype)


def _transform_columns(transformer: Any, X: Frame) -> Frame:
    """What ColumnTransformer.transform does, which itself needs a real data frame or array."""
    names = list(getattr(transformer, "feature_names_in_", []))
    is_by_name = names and all(isinstance(name, str) for name in X)
    columns = []
    for name, step, selector in transformer.transformers_:
        positions = transformer._transformer_to_input_indices[name]
        if step != "drop" and len(positions):
            keys = [(names if is_by_name else X.columns)[i] for i in positions]
            y = step.transform(X[keys[0] if np.isscalar(selector) else keys])
            weight = (transformer.transformer_weights or {}).get(name)
            columns += columns_of(y if weight is None else y * weight)
    return Frame(dict(enumerate(columns)))
