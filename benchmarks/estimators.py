"""scikit-learn: exported models beside skl2onnx's, and `fit` on eager tensors."""

import functools

import numpy as np
import skl2onnx
import sklearn
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler

import onnx_array as xp
from onnx_array.sklearn import export

from .measuring import check, mean, plain_call, plain_session, race, table

ROWS = (1, 100_000)
MODELS = {
    "StandardScaler": StandardScaler(),
    "MinMaxScaler": MinMaxScaler(),
    "Normalizer": Normalizer(),
    "PCA": PCA(5),
    "Ridge": Ridge(),
    "LogisticRegression": LogisticRegression(),
    "LinearDiscriminantAnalysis": LinearDiscriminantAnalysis(),
    "GaussianNB": GaussianNB(),
    "GaussianMixture": GaussianMixture(3, random_state=0),
    "Scaler, PCA, LogisticRegression": make_pipeline(
        StandardScaler(), PCA(8), LogisticRegression()
    ),
}
#: Each estimator, with the fitted attribute that is compared.
FITS = {
    "PCA": (PCA(10, svd_solver="covariance_eigh"), "explained_variance_"),
    "Ridge": (Ridge(solver="svd"), "coef_"),
    "LogisticRegression": (LogisticRegression(), "coef_"),
    "GaussianMixture": (
        GaussianMixture(3, init_params="random", max_iter=10, tol=0, random_state=0),
        "means_",
    ),
}


def _data(rows, columns, dtype):
    X, y = make_classification(
        rows, columns, n_informative=10, n_redundant=0, n_classes=3, random_state=0
    )
    return X.astype(dtype), y


def _measure_model(name, dtype):
    X, y = _data(ROWS[-1], 20, dtype)
    estimator = clone(MODELS[name]).fit(X[:1000], y[:1000])
    options = {"zipmap": False} if is_classifier(estimator) else None
    peer = plain_session(skl2onnx.to_onnx(estimator, X[:1], options=options, target_opset=21))
    unchecked, checked = (export(estimator, X[:50], check_finite=flag) for flag in (False, True))
    methods = [getattr(estimator, output.name) for output in checked.graph.output]
    sessions = {"plain": plain_session(unchecked), "checked": plain_session(checked)}
    loaded = xp.load(unchecked)
    times = {}
    for rows in ROWS:
        x = X[:rows]
        contenders = {key: plain_call(session, x) for key, session in sessions.items()}
        contenders["load"] = functools.partial(loaded, x)
        expected = [method(x) for method in methods]
        for key, contender in contenders.items():
            results = contender() if key != "load" or len(methods) > 1 else [contender()]
            check(results, expected, name, 1e-4 if dtype == "float32" else 1e-10)
        contenders["skl2onnx"] = plain_call(peer, x)
        contenders["sklearn"] = lambda x=x: [method(x) for method in methods]
        times[rows] = race(contenders, budget=0.08 if rows > 1 else 0.03)
    return times


def models():
    results = {
        f"{name}, {dtype}": _measure_model(name, dtype)
        for name in MODELS
        for dtype in ("float32", "float64")
    }
    one, many = ROWS
    columns = {
        "1 row: plain / skl2onnx": (one, "skl2onnx", "plain"),
        "100,000: plain / skl2onnx": (many, "skl2onnx", "plain"),
        "100,000: load / skl2onnx": (many, "skl2onnx", "load"),
        "1 row: load / scikit-learn": (one, "sklearn", "load"),
        "1 row: time with the finite check": (one, "checked", "plain"),
        "100,000: time with the finite check": (many, "checked", "plain"),
    }
    rows = [
        [name, *[times[count][a] / times[count][b] for count, a, b in columns.values()]]
        for name, times in results.items()
    ]
    rows.append(["**Geometric mean**", *map(mean, list(zip(*rows, strict=True))[1:])])
    table("Speed of scikit-learn models with 20 features", ["Estimator", *columns], rows)
    return results


def _measure_fit(name):
    estimator, attribute = FITS[name]
    X, y = _data(20_000, 50, "float64")

    def fit(namespace):
        with sklearn.config_context(array_api_dispatch=namespace is xp):
            fitted = clone(estimator).fit(namespace.asarray(X), namespace.asarray(y))
        return getattr(fitted, attribute)

    check(fit(xp), fit(np), name, 1e-6)
    return race({"ours": lambda: fit(xp), "numpy": lambda: fit(np)}, budget=0.4)


def fit():
    results = {name: _measure_fit(name) for name in FITS}
    rows = [[name, t["ours"] * 1e3, t["ours"] / t["numpy"]] for name, t in results.items()]
    rows.append(["**Geometric mean**", *map(mean, list(zip(*rows, strict=True))[1:])])
    table("Eager fit on 20,000 x 50", ["Estimator", "ms", "Time / NumPy"], rows)
    return results
