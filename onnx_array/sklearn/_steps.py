"""The estimators within an estimator, each exported by the first route that works for it.

scikit-learn's own code calls the steps, on two copies whose methods are intercepted. A rehearsal
in NumPy shows what each step is given. The trace then calls each on tensors of that form.
"""

from __future__ import annotations

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import sklearn
from sklearn.base import is_classifier
from sklearn.ensemble import BaseEnsemble
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer

from .._base import dtypes
from .._base.dtypes import Array
from .._tensor.lazy import LazyTensor
from . import _probes
from ._compare import mismatch, tolerance
from ._copies import copied, numpy_of, tensor_of
from ._delegate import Delegate
from ._errors import ExportError, cause, passed_through
from ._frame import Frame, Table
from ._guards import Guard, Rule, guards_of
from ._lookup import filling, tabulated
from ._routes import LOOKUP, SKL2ONNX, TRACING, Route, traces
from ._rows import Rows, dense, typed
from ._stand_ins import is_users
from ._trial import Trial

SCIPY_FLAG = "SCIPY_ARRAY_API"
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
    expected: Rows
    rules: list[Rule]


class Call(NamedTuple):
    """A step that a trace went through, and the guards on its input."""

    step: Step
    kind: str
    guards: list[Guard]


@dataclass
class Tracer:
    """Holds the steps of one estimator, and notes the calls to them."""

    #: scikit-learn's configuration for runs in NumPy.
    config: dict[str, Any]
    #: Whether SciPy was told to take other arrays than NumPy's.
    has_scipy: bool
    steps: dict[int, Step] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    is_rehearsing: bool = False
    #: The innermost step of the last run in NumPy that raised.
    culprit: Step | None = None

    def add(self, estimator: Any) -> Step:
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
        #: Whether it runs code that was never tried on tensors.
        self._is_users = is_users(type(plain).__module__) or isinstance(plain, FunctionTransformer)
        self._delegate = Delegate(plain)
        self._examples: dict[str, tuple[Any, Any]] = {}
        self._plans: dict[str, Plan] = {}
        self._refusals: dict[ExportError, dict[str, list[Exception]]] = {}
        self._on_numpy = _intercept(watched, self._watch)

    def intercept(self, moved: Any) -> None:
        """Take over the methods of the copy whose arrays are tensors."""
        vars(moved).pop("_sklearn_output_config", None)
        self._moved = moved
        self._on_tensors = _intercept(moved, self.call)

    def run(self, method: str, rows: Rows) -> Any:
        """scikit-learn's result."""
        self.tracer.culprit = None
        with sklearn.config_context(**self.tracer.config), np.errstate(all="ignore"):
            return self._watch(method, dense(rows.data))

    def _watch(self, method: str, X: Any) -> Any:
        is_new = self.tracer.is_rehearsing and method not in self._examples
        given = dense(X) if is_new else None
        try:
            result = self._on_numpy[method](X)
        except Exception:
            self.tracer.culprit = self.tracer.culprit or self
            raise
        if is_new:
            self._examples[method] = given, None if isinstance(result, tuple) else _copy(result)
        return result

    def call(self, method: str, X: Any) -> Any:
        """The result of `method` on a tensor or frame."""
        if method not in self._examples or not isinstance(X, (Frame, LazyTensor)):
            return self._on_tensors[method](X)
        if method not in self._plans:
            self._plans[method] = self._plan(method)
        route, expected, rules = self._plans[method]
        self.tracer.calls.append(Call(self, route.kind, guards_of(rules, X)))
        y = route.compute(X)
        return y if isinstance(y, Frame) else expected.as_array(y)

    def _plan(self, method: str) -> Plan:
        given, result = self._examples[method]
        if result is None:
            raise ExportError(
                f"export: {self.name} returns several arrays from {method}, and an output is one. "
                "Leave it out of `methods`, or stack the arrays in a subclass"
            )
        rows, expected = Rows(given), Rows(result)
        failures: dict[str, list[Exception]] = defaultdict(list)
        for route in self._routes(method, rows, expected):
            try:
                return self._checked(method, route, rows, expected)
            except ExportError as error:
                # Another step's refusal is final. That of another method of this one is not.
                if error not in self._refusals:
                    raise
                failures[route.kind] += self._refusals[error][route.kind]
            except Exception as error:
                failures[route.kind].append(error)
        way_out = (
            "Write the step in Array API or NumPy functions, without branching on values; or "
            "register a converter for it with skl2onnx; or replace it."
        )
        if others := [name for name, x in zip(rows.names, rows.columns, strict=True) if x is None]:
            way_out += f" Convert the columns {others} first: a model takes numbers and strings."
        refusal = ExportError(
            f"export: {self.name} cannot export {method}.\n"
            + "".join(f"- By {kind}: {self._why(kind, each)}\n" for kind, each in failures.items())
            + way_out
        )
        self._refusals[refusal] = failures
        raise refusal

    def _why(self, kind: str, errors: list[Exception]) -> str:
        if kind != TRACING:
            return cause(errors[-1])
        # That scikit-learn's checks refuse a traced frame is no news, if an array fails later.
        error = min(errors, key=lambda each: passed_through(each, "/validation.py"))
        needs_flag = not self.tracer.has_scipy and passed_through(error, "/scipy/")
        hint = '. SciPy takes tensors only if os.environ["SCIPY_ARRAY_API"] = "1" comes first'
        return cause(error) + hint * needs_flag

    def _routes(self, method: str, rows: Rows, expected: Rows) -> Iterator[Route]:
        rejects = functools.partial(self._rejects, method)

        def answer(some: Rows) -> Rows:
            return Rows(self.run(method, some))

        def traced() -> Iterator[Route]:
            for compute in traces(self._moved, self._on_tensors[method], rows, self._is_users):
                yield Route(TRACING, compute)

        def delegated() -> Iterator[Route]:
            is_narrow = _probes.rounds_to_float32(rows, rejects)
            for compute in self._delegate.routes(method, rows, expected, is_narrow):
                yield Route(SKL2ONNX, compute)

        def looked_up(make: Callable[..., Callable[[Table], Any]], *args: Any) -> Route:
            table = functools.cache(lambda: make(*args))
            return Route(LOOKUP, lambda X: table()(X))

        # An imputer traces, but to a scatter of dozens of nodes.
        if isinstance(self.plain, SimpleImputer) and method == "transform":
            yield looked_up(filling, self.plain.missing_values, rows, answer)
        # skl2onnx has one node for a whole ensemble, where a trace would have one for each tree.
        is_ensemble = isinstance(self.plain, BaseEnsemble)
        for routes in (delegated, traced) if is_ensemble else (traced, delegated):
            yield from routes()
        if categories := _probes.categories_of(self.plain, method, rows):
            yield looked_up(tabulated, categories, rows, answer, rejects)

    def _checked(self, method: str, route: Route, rows: Rows, expected: Rows) -> Plan:
        """The plan that takes `route`. An exception if it does not give the step's results."""
        outer, self.tracer.calls = self.tracer.calls, []
        try:
            trial = Trial(route.compute, rows, expected)
        finally:
            inner, self.tracer.calls = self.tracer.calls, outer
        categories = _probes.categories_of(self.plain, method, rows)
        # An encoder has an exact table to fall back on.
        is_rough = not categories and SKL2ONNX in (route.kind, *[call.kind for call in inner])
        is_leaf = all(call.step is self for call in inner)
        rejects = functools.partial(self._rejects, method, is_whole=is_leaf)

        def difference(some: Rows) -> str | None:
            # What scikit-learn's own wrappers add to their steps is checked with the whole model.
            if not (is_leaf or self._is_users) or self._rejects(method, some):
                return None
            try:
                return self.mismatch(method, some, trial.run(some), is_rough)
            except ValueError as error:
                return str(error)

        probes = [rows, *_probes.with_missing_strings(rows)]
        if route.kind != TRACING or self._is_users:
            probes += _probes.variations(rows, categories)
        if route.kind == TRACING and self._is_users:
            probes += _probes.extremes(rows)
        for some in probes:
            if fault := difference(some):
                raise ValueError(f"the result is wrong: {fault}")
        rules = [
            *_probes.finite_rules(self.name, rows, rejects, lambda some: bool(difference(some))),
            *_probes.category_rules(self.name, categories, rows, rejects),
        ]
        return Plan(route, expected, rules)

    def _rejects(self, method: str, rows: Rows, is_whole: bool = True) -> bool:
        """Whether the step raises on `rows`: itself, or if `is_whole` through any step within."""
        try:
            self.run(method, rows)
        except Exception:
            return is_whole or self.tracer.culprit is self
        return False

    def treats_alike(self, method: str, rows: Rows, others: Rows) -> bool:
        """Whether scikit-learn takes `others`, and gives the results that it gives for `rows`."""
        if self._rejects(method, others):
            return False
        result = Rows(self.run(method, others))
        return not self.mismatch(method, rows, result.feeds(result.array is None), is_rough=False)

    def mismatch(self, method: str, rows: Rows, parts: list[Array], is_rough: bool) -> str | None:
        """How a result, whole or by column, differs from scikit-learn's.

        `is_rough` if skl2onnx, whose graphs round to float32, had a share in it.
        """

        def scores() -> Array | None:
            names = sorted({"decision_function", "predict_proba"} & set(self._on_numpy))
            return typed(self.run(names[0], rows)) if names and is_classifier(self.plain) else None

        result = Rows(self.run(method, rows))
        wanted = result.feeds(by_column=len(parts) > 1 or result.array is None)
        rtol = tolerance([*result.dtypes, *rows.dtypes, dtypes.float32 if is_rough else None])
        pairs = zip(parts, wanted, strict=True)
        return next(filter(None, (mismatch(method, *pair, rtol, scores) for pair in pairs)), None)


def rehearsed(estimator: Any, methods: Sequence[str], sample: Rows) -> Step:
    """The estimator as a step, after a run in NumPy that shows each step within its examples."""
    config = sklearn.get_config() | {"array_api_dispatch": False, "assume_finite": False}
    root = Tracer(config, has_scipy=os.environ.get(SCIPY_FLAG) == "1").add(estimator)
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


def _copy(result: Any) -> Any:
    """A copy of a result. None if it is a list of matrices."""
    is_several = isinstance(result, list) and any(np.ndim(each) > 1 for each in result[:1])
    return None if is_several else dense(result)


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
