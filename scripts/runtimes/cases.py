"""Exported models, each with inputs and the outputs that NumPy or scikit-learn gives for them."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import onnx
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import onnx_array as xp
import onnx_array.sklearn
from onnx_array._base import trees
from tests.hard_use.fuzz import valid_calls
from tests.table import Row, all_rows


class Case(NamedTuple):
    """A model and what it must compute. Cases of one group share a line of the table."""

    group: str
    name: str
    model: onnx.ModelProto
    inputs: list[Any]
    expected: list[Any]


def _case(group: str, name: str, fn: Any, inputs: list[Any], expected: Any) -> Case:
    shapes = [[f"n{i}_{axis}" for axis in range(x.ndim)] for i, x in enumerate(inputs)]
    model = xp.export(fn, *map(xp.placeholder, shapes, [x.dtype for x in inputs]))
    return Case(group, name, model, inputs, trees.flatten(expected)[0])


def pipelines() -> Iterator[Case]:
    """A traced pipeline, and one that ends in a forest from skl2onnx."""
    X, y = load_digits(return_X_y=True)
    for last in (LogisticRegression(max_iter=1000), RandomForestClassifier(5, random_state=0)):
        pipeline = make_pipeline(StandardScaler(), PCA(10), last).fit(X, y)
        expected = [pipeline.predict(X[:20]), pipeline.predict_proba(X[:20])]
        model = xp.sklearn.export(pipeline, X)
        yield Case("scikit-learn pipelines", type(last).__name__, model, [X[:20]], expected)


def control_flow() -> Iterator[Case]:
    """If, Loop and Scan, nested, and with no trips."""

    def halved(x: Any) -> Any:
        return xp.while_loop(lambda y: xp.sum(y) > 1, lambda y: y / 2, x)

    def running(x: Any) -> Any:
        def step(total: Any, item: Any) -> Any:
            total = xp.cond(item > 2, lambda: total + item, lambda: total * 2)
            return total, total

        return xp.scan(step, xp.ones(()), x)

    five, none = np.arange(5.0), np.zeros(0)
    yield _case("Control flow", "while_loop", halved, [five], five / 16)
    yield _case("Control flow", "no trips", halved, [five / 16], five / 16)
    yield _case("Control flow", "scan", running, [five], [15.0, np.array([2.0, 4, 8, 11, 15])])
    yield _case("Control flow", "empty scan", running, [none], [1.0, none])


def strings() -> Iterator[Case]:
    """Comparing, joining, counting and encoding text."""
    words = np.array(["pear", "fig", "épi", "fig"], object)
    for name, fn, expected in [
        ("where", lambda x: xp.where(x == "fig", "?", x), np.where(words == "fig", "?", words)),
        ("add", lambda x: x + "s", words + "s"),
        ("unique", xp.unique_counts, np.unique(words, return_counts=True)),
        ("map_values", lambda x: xp.map_values(x, {"épi": 2}, -1), np.array([-1, -1, 2, -1])),
    ]:
        yield _case("Strings", name, fn, [words], expected)


def wide_integers() -> Iterator[Case]:
    """Integers beyond 32 bits, which older kernels put in the wrong order."""
    x = np.random.default_rng(0).integers(-(2**32), 2**32, (20, 20))
    for name, fn in {
        "maximum": lambda ns, x: (ns.maximum(x, x.T), ns.minimum(x, x.T), ns.clip(x, 5, 2**31 + 9)),
        "max": lambda ns, x: (
            ns.max(x),
            ns.min(x, axis=0),
            ns.max(ns.astype(x, ns.uint32), axis=1),
        ),
        "sign": lambda ns, x: ns.sign(x),
        "sum": lambda ns, x: (ns.sum(x << 28), ns.argmax(x), ns.sort(x), x // 7),
    }.items():
        yield _case("Integers beyond 32 bits", name, functools.partial(fn, xp), [x], fn(np, x))


def operations(calls: int) -> Iterator[Case]:
    """Seeded calls of every operation, from the table of the tests."""
    for row in all_rows():
        family = row.function.__module__.split(".")[1]
        group = "Main namespace" if family.startswith("_") else f"`{family}`"
        for call in valid_calls(row, calls, 0)[:calls]:
            yield _operation(group, row, *trees.flatten(call))


def _operation(group: str, row: Row, leaves: list[Any], structure: Any) -> Case:
    arrays = [x for x in leaves if isinstance(x, np.ndarray)]

    def filled(function: Any, given: Any) -> Any:
        pending = iter(given)
        items = [next(pending) if isinstance(x, np.ndarray) else x for x in leaves]
        args, kwargs = trees.unflatten(structure, items)
        return function(*args, **kwargs)

    def fn(*tensors: Any) -> Any:
        return filled(row.function, tensors)

    name, expected = row.function.__name__, filled(row.reference, arrays)
    if row.fixed_sizes:
        return Case(group, name, xp.export(fn, *arrays), arrays, trees.flatten(expected)[0])
    return _case(group, name, fn, arrays, expected)
