"""Every estimator of scikit-learn: fitted, exported, and run on rows that the export never saw."""

import warnings
from pathlib import Path

import numpy as np
from sklearn.base import is_regressor
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.utils import all_estimators, get_tags
from sklearn.utils._test_common.instance_generator import _construct_instances
from sklearn.utils._testing import set_random_state

from onnx_array.sklearn import ExportError, export
from onnx_array.sklearn._steps import METHODS

from ..routes import plain_session
from .models import dense, metadata

TRACED, DELEGATED, TABULATED, REFUSED = "traced", "delegated", "tabulated", "refused"
#: The columns of the table in the docs.
ROUTES = TRACED, DELEGATED, TABULATED, REFUSED
PAGE = Path(__file__).parents[2] / "docs" / "scikit-learn-estimators.md"
ESTIMATORS = {
    name: cls for name, cls in all_estimators() if any(hasattr(cls, each) for each in METHODS)
} | {"FrozenEstimator": FrozenEstimator}
_SMALL = {
    "HashingVectorizer": {"n_features": 8},
    "HistGradientBoostingClassifier": {"max_iter": 3},
    "HistGradientBoostingRegressor": {"max_iter": 3},
    "QuantileTransformer": {"n_quantiles": 10},
}
_FITTED, _EXAMPLES = 60, 40


def fitted(name):
    """The estimator, fitted on the first rows of data that suit it, and all the rows."""
    X, y = make_classification(130, 4, n_informative=4, n_redundant=0, n_classes=3, random_state=0)
    if name == "FrozenEstimator":
        return FrozenEstimator(LogisticRegression().fit(X, y)), X
    estimator = next(_construct_instances(ESTIMATORS[name]))
    set_random_state(estimator)
    estimator.set_params(**_SMALL.get(name, {}))
    tags = get_tags(estimator)
    takes = tags.input_tags
    if "Chain" in name or not getattr(tags.classifier_tags, "multi_class", True):
        y = y % 2
    if is_regressor(estimator):
        y = y + np.abs(X[:, 0]) + 0.5
    if not tags.target_tags.single_output or "Chain" in name:
        y = np.stack([y, y[::-1]], axis=1)
    if takes.positive_only or "Chi2" in name:
        X = X - X.min()
    if takes.categorical:
        X = np.floor(3 * np.abs(X)).astype(np.int64) % 3
    if takes.pairwise:
        X = X @ X[:_FITTED].T
    if name in ("LabelEncoder", "LabelBinarizer"):
        return estimator.fit(y), y
    if name == "MultiLabelBinarizer":
        sets = np.array([{label, 3} for label in y])
        return estimator.fit(sets), sets
    if name == "SparseCoder":
        X = X[:, : estimator.dictionary.shape[1]]
    if name == "DictVectorizer":
        X = np.array([dict(zip("abcd", row, strict=True)) for row in X])
    elif name == "FeatureHasher":
        X = np.array([{f"k{label}": 1} for label in y])
    elif "Vectorizer" in name:
        X = np.array(["the red fox", "a red hen", "fox and hen"], object)[y]
    elif name == "PatchExtractor":
        X = np.tile(X[:, None], (3, 3))
        estimator.set_params(patch_size=(2, 2))
    elif name == "IsotonicRegression":
        X = X[:, 0].clip(-1, 1)
    return estimator.fit(X[:_FITTED], y[:_FITTED]), X


def survey(name):
    """For each method, its route. AssertionError if a model is made, and is wrong."""
    with warnings.catch_warnings(action="ignore"):
        estimator, X = fitted(name)
        methods = [method for method in METHODS if hasattr(estimator, method)]
        return {method: _route(estimator, method, X) for method in methods}


def _route(estimator, method, X):
    if method == "inverse_transform":
        X = dense(estimator.transform(X))
    try:
        model = export(estimator, X[:_EXAMPLES], methods=method)
    except ExportError:
        return REFUSED
    route = next((key for key in (DELEGATED, TABULATED) if metadata(model, key)), TRACED)
    run = plain_session(model)
    for rows in (X[-1:], X[-5:], X[-70:]):
        (actual,), expected = run(rows), dense(getattr(estimator, method)(rows))
        assert actual.shape == expected.shape, method
        if method == "predict_log_proba":
            actual, expected = np.exp(actual), np.exp(expected)
        tolerance = 1e-4 if route == DELEGATED else 1e-11
        np.testing.assert_allclose(actual, expected, tolerance, tolerance, err_msg=method)
    return route
