"""The estimators that scikit-learn tags as supporting the Array API, in each configuration."""

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import (
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    RidgeClassifierCV,
    RidgeCV,
)
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import (
    Binarizer,
    KernelCenterer,
    LabelEncoder,
    MinMaxScaler,
    Normalizer,
    PolynomialFeatures,
    StandardScaler,
)

# With a weak penalty, lbfgs stops at points that rounding moves a long way.
_LOGISTIC = LogisticRegression(C=0.05, tol=1e-10)

TAGGED = [
    Binarizer(threshold=0.3),
    CalibratedClassifierCV(LinearDiscriminantAnalysis(), method="temperature", cv=2),
    CalibratedClassifierCV(GaussianNB(), method="temperature", cv=2, ensemble=False),
    FeatureUnion([("scale", StandardScaler()), ("pca", PCA(2))], transformer_weights={"pca": 2}),
    *[
        GaussianMixture(2, covariance_type=kind, init_params=init, random_state=0, reg_covar=0.1)
        for kind, init in [
            ("full", "random"),
            ("tied", "random"),
            ("diag", "random_from_data"),
            ("spherical", "random_from_data"),
        ]
    ],
    GaussianNB(),
    GridSearchCV(_LOGISTIC, {"C": [0.01, 0.05]}, cv=2),
    KernelCenterer(),
    LabelEncoder(),
    LinearDiscriminantAnalysis(),
    _LOGISTIC,
    clone(_LOGISTIC).set_params(fit_intercept=False, class_weight="balanced"),
    MinMaxScaler(),
    MinMaxScaler((-1, 1), clip=True),
    *[Normalizer(norm) for norm in ("l1", "l2", "max")],
    *[Nystroem(kernel, n_components=4, random_state=0) for kernel in ("rbf", "poly", "cosine")],
    PCA(3, svd_solver="full"),
    PCA(3, svd_solver="covariance_eigh", whiten=True),
    PCA(3, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0),
    PCA("mle", svd_solver="full"),
    PCA(0.8, svd_solver="full"),
    PoissonRegressor(tol=1e-10),
    PolynomialFeatures(),
    PolynomialFeatures(3, interaction_only=True, include_bias=False),
    RandomizedSearchCV(Ridge(solver="svd"), {"alpha": [0.1, 10]}, n_iter=2, cv=2, random_state=0),
    Ridge(solver="svd"),
    Ridge(solver="svd", fit_intercept=False),
    RidgeClassifierCV(),
    *[RidgeCV(gcv_mode=mode) for mode in ("svd", "eigen")],
    StandardScaler(),
    StandardScaler(with_mean=False),
]


def name_of(estimator):
    return type(estimator).__name__


def data_for(estimator, dtype="float64", n_classes=3):
    """The arguments of `fit`, with 70 rows."""
    X, y = make_classification(
        70, 5, n_informative=4, n_redundant=0, n_classes=n_classes, random_state=0
    )
    if isinstance(estimator, LabelEncoder):
        return (3 * y + 1,)
    if isinstance(estimator, KernelCenterer):
        X = X @ X.T
    if is_regressor(estimator):
        y = (y + np.abs(X[:, 0])).astype(dtype)
    return X.astype(dtype), y
