"""Debug a scikit-learn pipeline on eager tensors, export it, and run it in plain onnxruntime."""

import os

os.environ["SCIPY_ARRAY_API"] = "1"  # scikit-learn needs this to run on eager tensors.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import tempfile
import timeit
from pathlib import Path

import numpy as np
import onnxruntime
import sklearn
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import onnx_array as xp
import onnx_array.sklearn


def compare(title, pipeline, X, labels, probabilities):
    np.testing.assert_array_equal(labels, pipeline.predict(X))
    error = np.abs(np.asarray(probabilities) - pipeline.predict_proba(X)).max()
    assert error <= 1e-12, error
    print(f"{title}: the labels are equal, and the probabilities differ by {error:.0e} at most")


def microseconds(function, *args):
    return 1e6 * min(timeit.repeat(lambda: function(*args), number=10, repeat=5)) / 10


def main():
    X, y = load_digits(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), PCA(30), LogisticRegression(max_iter=1000))
    pipeline.fit(X, y)

    # Eager tensors hold values, so scikit-learn's code can be stepped through as it runs on ONNX.
    eager, tensor = xp.sklearn.to_eager(pipeline), xp.asarray(X)
    with sklearn.config_context(array_api_dispatch=True):
        results = eager.predict(tensor), eager.predict_proba(tensor)
    compare("Eager tensors", pipeline, X, *results)

    # The same code, traced, is the model.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "digits.onnx")
        xp.save(xp.sklearn.export(pipeline, X), path)
        print(f"Exported {path.name}: {path.stat().st_size:,} bytes")
        session = onnxruntime.InferenceSession(path)

    for rows in (X[:1], X):
        title = f"onnxruntime, batch of {len(rows):,}"
        compare(title, pipeline, rows, *session.run(["predict", "predict_proba"], {"X": rows}))
        ours = microseconds(session.run, ["predict_proba"], {"X": rows})
        theirs = microseconds(pipeline.predict_proba, rows)
        print(f"  {ours:,.0f} us against scikit-learn's {theirs:,.0f} us: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
