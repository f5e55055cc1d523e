"""scikit-learn on eager tensors gives what it gives on NumPy."""

import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

import onnx_array as xp
from onnx_array.sklearn import to_eager
from onnx_array.sklearn._steps import METHODS

from .tagged import TAGGED, data_for, name_of

TOLERANCES = {"float64": 1e-6, "float32": 5e-3}


def dispatching():
    return sklearn.config_context(array_api_dispatch=True)


def assert_agrees(actual, expected, tolerance):
    if isinstance(expected, tuple):
        for each in zip(actual, expected, strict=True):
            assert_agrees(*each, tolerance)
    else:
        assert np.shape(actual) == np.shape(expected)
        np.testing.assert_allclose(np.asarray(actual), expected, rtol=tolerance, atol=tolerance)


def test_every_tagged_estimator_is_listed():
    assert all(get_tags(estimator).array_api_support for estimator in TAGGED)
    assert len(set(map(type, TAGGED))) == 21


@pytest.mark.parametrize(("dtype", "n_classes"), [("float64", 3), ("float64", 2), ("float32", 3)])
@pytest.mark.parametrize("estimator", TAGGED, ids=name_of)
def test_fit_and_predict(estimator, dtype, n_classes):
    if n_classes == 2 and not is_classifier(estimator):
        dtype = "float32"
    data = data_for(estimator, dtype, n_classes)
    reference = clone(estimator).fit(*data)
    with dispatching():
        fitted = clone(estimator).fit(*[xp.asarray(each, copy=True) for each in data])
    for method in filter(lambda name: hasattr(reference, name), METHODS):
        X = reference.transform(data[0]) if method == "inverse_transform" else data[0]
        with dispatching():
            actual = getattr(fitted, method)(xp.asarray(X, copy=True))
        assert isinstance(actual, xp.EagerTensor), method
        expected = getattr(reference, method)(X)
        if method == "transform" and isinstance(estimator, LinearDiscriminantAnalysis):
            # Its axes are singular vectors, whose signs it leaves to the library.
            expected *= np.sign(expected[0] * np.asarray(actual[0]))
        assert_agrees(actual, expected, TOLERANCES[dtype])


def test_fit_with_string_labels_and_sample_weights():
    X, y = data_for(LogisticRegression())
    labels, weights = np.array(["ash", "élm", "oak"])[y], np.linspace(0.5, 2, len(y))
    reference = LogisticRegression(C=0.05, tol=1e-10).fit(X, labels, weights)
    with dispatching():
        fitted = clone(reference).fit(xp.asarray(X), labels, xp.asarray(weights))
        actual = fitted.predict(xp.asarray(X))
    assert list(np.asarray(actual)) == list(reference.predict(X))


def test_to_eager_moves_a_copy():
    X, y = data_for(LogisticRegression())
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    moved = to_eager(pipeline)
    with dispatching():
        assert_agrees(moved.predict_proba(xp.asarray(X)), pipeline.predict_proba(X), 1e-12)
    moved[-1].coef_[...] = 0
    assert isinstance(pipeline[-1].coef_, np.ndarray)
    assert pipeline[-1].coef_.all()


random = np.random.default_rng(0)
_proba = random.dirichlet(np.ones(3), 40)
BINARY = random.integers(2, size=(2, 40))
CLASSES = random.integers(3, size=(2, 40))
MULTILABEL = random.integers(2, size=(2, 40, 3))
SCORES = BINARY[0], _proba[:, 0]
PROBABILITIES = CLASSES[0], _proba
REALS = random.uniform(0.5, 3, (2, 40))
MATRICES = random.uniform(0.5, 3, (2, 40, 3))
WEIGHTS = random.uniform(0.5, 2, 40)


def cases(names, *inputs, **options):
    return [
        pytest.param(name, data, options, id=f"{name}-{i}")
        for name in names.split()
        for i, data in enumerate(inputs)
    ]


AVERAGED = "f1_score jaccard_score precision_score recall_score"
METRICS = [
    *cases("accuracy_score hamming_loss zero_one_loss", BINARY, CLASSES, MULTILABEL),
    *cases("multilabel_confusion_matrix precision_recall_fscore_support", CLASSES, MULTILABEL),
    *cases("balanced_accuracy_score cohen_kappa_score confusion_matrix", BINARY, CLASSES),
    *cases(AVERAGED, BINARY),
    *cases(AVERAGED, CLASSES, MULTILABEL, average="weighted"),
    *cases("fbeta_score", CLASSES, MULTILABEL, average="macro", beta=0.5),
    *cases("brier_score_loss d2_brier_score d2_log_loss_score log_loss", SCORES, PROBABILITIES),
    *cases("average_precision_score", SCORES, PROBABILITIES),
    *cases("confusion_matrix_at_thresholds det_curve precision_recall_curve roc_curve", SCORES),
    *cases(
        "d2_absolute_error_score d2_pinball_score explained_variance_score mean_absolute_error "
        "mean_absolute_percentage_error mean_pinball_loss mean_squared_error r2_score "
        "mean_squared_log_error median_absolute_error root_mean_squared_error "
        "root_mean_squared_log_error",
        REALS,
        MATRICES,
    ),
    *cases("mean_gamma_deviance mean_poisson_deviance", REALS),
    *cases("d2_tweedie_score mean_tweedie_deviance", REALS, power=1.5),
]
UNWEIGHTED = [
    *cases("max_error", REALS),
    *cases("calinski_harabasz_score davies_bouldin_score", (MATRICES[0], CLASSES[0])),
]
PAIRWISE = [
    *cases(
        "additive_chi2_kernel chi2_kernel cosine_distances cosine_similarity euclidean_distances "
        "laplacian_kernel linear_kernel manhattan_distances paired_cosine_distances "
        "paired_euclidean_distances paired_manhattan_distances pairwise_distances "
        "pairwise_distances_argmin pairwise_kernels polynomial_kernel rbf_kernel sigmoid_kernel",
        MATRICES,
        MATRICES.astype(np.float32),
    )
]


def check(function, data, options):
    tensors = {k: xp.asarray(v) if isinstance(v, np.ndarray) else v for k, v in options.items()}
    with dispatching():
        actual = function(*map(xp.asarray, data), **tensors)
    assert_agrees(actual, function(*data, **options), 1e-5 if data[0].dtype == "f" else 1e-12)
    return actual


@pytest.mark.parametrize(("name", "data", "options"), METRICS)
def test_metric(name, data, options):
    check(getattr(metrics, name), data, options)
    check(getattr(metrics, name), data, options | {"sample_weight": WEIGHTS})


@pytest.mark.parametrize(("name", "data", "options"), UNWEIGHTED)
def test_metric_without_weights(name, data, options):
    check(getattr(metrics, name), data, options)


@pytest.mark.parametrize(("name", "data", "options"), PAIRWISE)
def test_pairwise(name, data, options):
    assert isinstance(check(getattr(pairwise, name), data, options), xp.EagerTensor)
