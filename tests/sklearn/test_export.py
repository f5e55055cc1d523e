"""Estimators that trace: their methods, dtypes and inputs, and what an export leaves behind."""

import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

import onnx_array as xp
from onnx_array.sklearn import ExportError, export
from onnx_array.sklearn._steps import METHODS

from .models import assert_model_is, checked_export, metadata, operators, runner
from .tagged import TAGGED, data_for, name_of
from .test_digits import run_python

X, y = data_for(LogisticRegression())
FRAME = pd.DataFrame(X, columns=["a", "b c", "é", "N", "predict?"])
#: These branch on values.
UNTRACED = ("CalibratedClassifierCV", "LabelEncoder")


def classifier():
    return make_pipeline(StandardScaler(), PCA(3), LogisticRegression())


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    "estimator", [e for e in TAGGED if name_of(e) not in UNTRACED], ids=name_of
)
def test_a_tagged_estimator_traces(estimator, dtype):
    rows, target = data_for(estimator, dtype, n_classes=3 if dtype == "float64" else 2)
    estimator = clone(estimator).fit(rows, target)
    methods = [m for m in METHODS if hasattr(estimator, m) and m != "inverse_transform"]
    model = checked_export(estimator, rows, 1e-12 if dtype == "float64" else 1e-4, methods=methods)
    assert not model.metadata_props
    assert [info.name for info in model.graph.output] == methods
    for method, result in runner(model)(rows).items():
        assert result.dtype == getattr(estimator, method)(rows).dtype


def test_the_default_methods():
    def names(estimator):
        return [info.name for info in export(estimator.fit(X, y), X).graph.output]

    assert names(classifier()) == ["predict", "predict_proba"]
    assert names(Ridge()) == ["predict"]
    assert names(PCA()) == ["transform"]


def test_methods_share_their_work():
    methods = ["predict", "predict_proba", "predict_log_proba", "decision_function"]
    model = checked_export(classifier().fit(X, y), X, methods=methods, check_finite=False)
    assert operators(model).count("Gemm") == 2


@pytest.mark.parametrize(
    ("estimator", "fused", "most"),
    [
        (LogisticRegression(), "Softmax", 5),
        (GaussianNB(), "ReduceLogSumExp", 36),
        (GaussianMixture(2, random_state=0), "ReduceSumSquare", 32),
    ],
)
def test_helpers_become_single_operators(estimator, fused, most):
    found = operators(checked_export(estimator.fit(X, y), X, check_finite=False))
    assert fused in found
    assert "IsNaN" not in found
    assert len(found) <= most


def test_inverse_transform():
    pca = make_pipeline(MinMaxScaler(), PCA(2)).fit(X)
    checked_export(pca, pca.transform(X), methods="inverse_transform")
    checked_export(pca[0], X, methods=["transform", "inverse_transform"])
    with pytest.raises(ExportError, match="Export it alone, with transformed rows"):
        export(pca, X, methods=["transform", "inverse_transform"])


LABELS = [
    np.array(["ash", "élm", "橡"]),
    np.array(["ash", "elm", "oak"], object),
    np.array([-5, 7, 2**40]),
    np.array([3, 1, 2], np.uint8),
    np.array([1.0, 2.0, 5.0]),
    np.array([True, False, True]),
]


@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: str(labels.dtype))
@pytest.mark.parametrize("estimator", [classifier(), GaussianNB(), RandomForestClassifier(4)])
def test_labels(estimator, labels):
    model = checked_export(clone(estimator).fit(X, labels[y]), X, 1e-6)
    assert runner(model)(X)["predict"].dtype == (
        object if labels.dtype.kind == "U" else labels.dtype
    )


def test_unions_searches_and_nested_pipelines():
    union = FeatureUnion(
        [("pca", PCA(2)), ("raw", "passthrough"), ("no", "drop"), ("s", StandardScaler())],
        n_jobs=2,
    )
    pipeline = Pipeline([("u", make_pipeline(union)), ("p", "passthrough"), ("c", classifier())])
    with joblib.parallel_config("sequential"):
        search = GridSearchCV(pipeline, {"c__pca__n_components": [2, 3]}, cv=2).fit(X, y)
        assert not metadata(checked_export(search, X))


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("by_column", [None, True])
def test_fitted_on_a_frame(by_column, output):
    union = FeatureUnion([("pca", PCA(2)), ("log", FunctionTransformer(np.tanh))])
    pipeline = make_pipeline(StandardScaler(), union, LogisticRegression())
    pipeline.set_output(transform=output).fit(FRAME, pd.Series(y).astype(str))
    model = checked_export(pipeline, FRAME, by_column=by_column)
    assert [info.name for info in model.graph.input] == (list(FRAME) if by_column else ["X"])


def test_columns_of_an_array_take_the_fitted_names():
    model = export(classifier().fit(FRAME, y), X, by_column=True)
    assert [info.name for info in model.graph.input] == list(FRAME)


@pytest.mark.parametrize(
    "given",
    [X.tolist(), X[:1], X[::-1], X.astype(">f8"), np.asfortranarray(X), xp.asarray(X), FRAME],
    ids=["list", "one row", "strided", "swapped", "fortran", "tensor", "frame"],
)
def test_the_examples_do_not_shape_the_model(given):
    pipeline = classifier().fit(X, y)
    assert export(pipeline, given).graph == export(pipeline, X).graph


def test_sparse_and_integer_examples():
    counts = np.abs(X * 3).astype(np.int32)
    pipeline = make_pipeline(StandardScaler(with_mean=False), Ridge()).fit(
        sparse.csr_array(counts), y
    )
    assert_model_is(export(pipeline, sparse.csr_array(counts)), pipeline, counts)


def test_fitted_on_eager_tensors():
    with sklearn.config_context(array_api_dispatch=True):
        fitted = make_pipeline(StandardScaler(), PCA(2)).fit(xp.asarray(X))
        model = export(fitted, xp.asarray(X))
    assert_model_is(model, clone(fitted).fit(X), X)


class Winsorizer(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.low_, self.high_ = np.percentile(X, [5, 95], axis=0)
        return self

    def transform(self, X):
        X = np.asarray(X, dtype=float)
        out = np.zeros((len(X), 2 * X.shape[1]))
        out[:, ::2] = np.clip(X, self.low_, self.high_)
        out[:, 1::2] = self.high_ < X
        return np.c_[out, np.log1p(np.abs(X[:, 0]))]


class Thresholded(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.inner_ = LogisticRegression().fit(X, y)
        self.classes_ = self.inner_.classes_
        return self

    def predict(self, X):
        return np.array(["no", "yes"])[(self.inner_.predict_proba(X)[:, 0] < 0.3).astype(int)]


class Centroids:
    """Inherits nothing, and is written to the standard."""

    def fit(self, X, y):
        self.centres = np.stack([X[y == label].mean(axis=0) for label in range(3)])
        return self

    def predict(self, X):
        ns = X.__array_namespace__()
        return ns.argmin(ns.sum((X[:, None, :] - ns.asarray(self.centres)) ** 2, axis=2), axis=1)


@pytest.mark.parametrize(
    "estimator",
    [
        Winsorizer(),
        Thresholded(),
        Centroids(),
        make_pipeline(Winsorizer(), StandardScaler(), Thresholded()),
        FunctionTransformer(lambda x, k: np.hstack([x, np.array(x) ** k]), kw_args={"k": 2}),
        FunctionTransformer(np.exp, validate=True),
    ],
    ids=name_of,
)
def test_users_own_estimators(estimator):
    assert not metadata(checked_export(estimator.fit(X, y), X))
    assert np is sys.modules["numpy"]
    assert not {"len", "isinstance"} & globals().keys()


def test_rows_with_more_axes():
    images = X[:, :4].reshape(-1, 2, 2)
    flatten = FunctionTransformer(lambda x: x.reshape(x.shape[0], -1))
    checked_export(make_pipeline(flatten, Ridge()).fit(images, y), images)


class Careless(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.calls_, self.random_ = np.zeros(1), np.random.RandomState(0)
        return self

    def transform(self, X):
        self.calls_ += 1
        self.random_.rand()
        X *= 2
        return X


def test_nothing_is_left_changed():
    pipeline = make_pipeline(Careless(), StandardScaler(copy=False), RandomForestClassifier(3))
    pipeline.fit(X.copy(), y)
    rows = X.copy()
    with sklearn.config_context(transform_output="default", assume_finite=True, working_memory=7):
        before = pickle.dumps(pipeline), sklearn.get_config(), dict(os.environ)
        export(pipeline, rows)
        with pytest.raises(ExportError):
            export(pipeline, rows[:, :2])
        assert (pickle.dumps(pipeline), sklearn.get_config(), dict(os.environ)) == before
    np.testing.assert_array_equal(rows, X)


def test_exports_on_several_threads():
    pipeline = make_pipeline(Winsorizer(), LogisticRegression()).fit(X, y)
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: export(pipeline, X), range(3))
    assert others == [first, first]


WITHOUT_THE_FLAG = """
import os, sys
sys.modules["skl2onnx"] = None
import numpy as np, scipy.special
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier
from onnx_array.sklearn import ExportError, export

X, y = np.arange(8.0).reshape(4, 2), [0, 1, 0, 1]
export(LogisticRegression().fit(X, y), X)
assert "SCIPY_ARRAY_API" not in os.environ
softmax = FunctionTransformer(scipy.special.softmax, kw_args={"axis": 1})
for estimator in (softmax, DecisionTreeClassifier()):
    try:
        export(estimator.fit(X, y), X)
    except ExportError as error:
        print(error)
"""


def test_without_scipys_flag_and_without_skl2onnx(tmp_path):
    output = run_python("-c", WITHOUT_THE_FLAG, cwd=tmp_path)
    assert output.count('os.environ["SCIPY_ARRAY_API"] = "1"') == 1
    assert "DecisionTreeClassifier cannot export predict" in output
    assert "pip install skl2onnx" in output


def test_the_options_of_export_are_passed_on():
    options = {"doc_string": "Wine", "metadata": {"owner": "us"}, "output_names": ["label", "p"]}
    model = export(classifier().fit(X, y), X, input_names=["rows"], **options)
    assert (model.doc_string, xp.load(model).metadata) == ("Wine", {"owner": "us"})
    assert [each.name for each in (*model.graph.input, *model.graph.output)] == [
        "rows",
        "label",
        "p",
    ]


def test_a_pinned_opset():
    pipeline = make_pipeline(StandardScaler(), RandomForestClassifier(3)).fit(X, y)
    assert checked_export(pipeline, X, 1e-6, opset=23).opset_import[0].version == 23


def test_bad_arguments():
    fitted = classifier().fit(FRAME, y)
    with pytest.raises(NotFittedError):
        export(classifier(), X)
    with pytest.raises(ValueError, match=r"to choose from are \['predict', .*not \['transform'\]"):
        export(fitted, X, methods="transform")
    with pytest.raises(ValueError, match="written by export itself"):
        export(fitted, X, metadata={"onnx_array.columns": "a"})
    with pytest.raises(ValueError, match="at least one example row"):
        export(fitted, X[:0])
    with pytest.raises(ExportError, match=r"'standardscaler'.*has 2 features"):
        export(fitted, X[:, :2])
    with pytest.raises(ExportError, match="Expected 2D array"):
        export(fitted, X[0])
    with pytest.raises(ExportError, match="same order"):
        export(fitted, FRAME.iloc[:, ::-1])
    with pytest.raises(ExportError, match="str has none of the methods"):
        export("model.pkl", X)
    with pytest.raises(TypeError, match="pass by_column=True"):
        export(fitted, FRAME.assign(a="text"), by_column=False)
