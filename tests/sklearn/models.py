"""Running exported estimators as a user would, and data like a user's."""

import numpy as np
import pandas as pd
from scipy import sparse

from onnx_array.sklearn import export

from ..routes import plain_session


def runner(model):
    """A function from rows to the model's outputs by name, in plain onnxruntime."""
    run, inputs = plain_session(model), [info.name for info in model.graph.input]

    def call(X):
        feeds = [np.asarray(X)] if inputs == ["X"] else [X[name].to_numpy() for name in inputs]
        return dict(zip([info.name for info in model.graph.output], run(*feeds), strict=True))

    return call


def dense(X):
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


def assert_model_is(model, estimator, X, tolerance=1e-12):
    run = runner(model)
    for rows in (X[-1:], X[-5:], X):
        for method, actual in run(rows).items():
            expected = dense(getattr(estimator, method)(rows))
            assert actual.shape == expected.shape, method
            if actual.dtype.kind != "f":
                np.testing.assert_array_equal(actual, expected, err_msg=method)
                continue
            if method == "predict_log_proba":
                actual, expected = np.exp(actual), np.exp(expected)
            np.testing.assert_allclose(actual, expected.astype(float), tolerance, tolerance)


def checked_export(estimator, X, tolerance=1e-12, examples=20, **options):
    """The model made from the first rows, which must be right on all of them."""
    model = export(estimator, X[:examples], **options)
    assert_model_is(model, estimator, X, tolerance)
    return model


def metadata(model, key="delegated"):
    entries = {entry.key: entry.value for entry in model.metadata_props}
    return entries.get(f"onnx_array.{key}", "").splitlines()


def operators(model):
    return [node.op_type for node in model.graph.node]


def passengers(n=300):
    """A frame of mixed dtypes with missing values, and string labels."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "id": [f"p{i}" for i in range(n)],
            "age": random.uniform(1, 80, n).round(1),
            "fare": random.lognormal(3, 1, n).round(2),
            "siblings": random.integers(0, 4, n),
            "class": random.integers(1, 4, n),
            "port": random.choice(
                ["Cobh", "Cherbourg", "Tórshavn", "Rare"], n, p=[0.4, 0.3, 0.28, 0.02]
            ),
            "sex": pd.Categorical(random.choice(["f", "m"], n)),
            "alone": random.random(n) < 0.4,
            "booked": pd.date_range("2020-01-01", periods=n),
        },
        index=np.arange(n)[::-1] * 3,
    )
    score = (X["sex"] == "f") * 1.5 - X["class"] / 2 + np.log(X["fare"]) / 4 + random.normal(size=n)
    X.loc[random.random(n) < 0.15, "age"] = np.nan
    X.loc[random.random(n) < 0.1, "port"] = np.nan
    return X, np.where(score > 0.5, "saved", "lost")
