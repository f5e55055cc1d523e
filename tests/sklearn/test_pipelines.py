"""Pipelines as users have them: frames of mixed columns, encoders, imputers and trees."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    VotingClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)
from sklearn.svm import SVC

from onnx_array.sklearn import ExportError, export

from .models import assert_model_is, checked_export, metadata, operators, passengers, runner

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, y = passengers()
INPUTS = [name for name in X if name != "booked"]
#: With categories that no fit has seen.
STRANGE = X.assign(port=X["port"].replace("Cobh", "Oslo"), **{"class": X["class"].replace(2, 9)})


class PerHead(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.typical_ = X["fare"].median()
        return self

    def transform(self, X):
        return np.log1p(X["fare"] / (X["siblings"] + 1) / self.typical_).to_frame()

    def get_feature_names_out(self, names=None):
        return np.array(["per_head"])


def columns():
    categories = make_pipeline(
        SimpleImputer(strategy="most_frequent"),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return ColumnTransformer(
        [
            ("numbers", make_pipeline(SimpleImputer(), StandardScaler()), ["age", "siblings"]),
            ("text", categories, ["port", "sex"]),
            ("codes", OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["class"]),
            ("own", PerHead(), ["fare", "siblings"]),
            ("as is", "passthrough", ["alone"]),
        ]
    )


def test_an_encoder_a_users_transformer_and_a_forest():
    prepare = make_column_transformer(
        (OneHotEncoder(), ["port", "sex"]), (PerHead(), ["fare", "siblings"])
    )
    forest = RandomForestClassifier(10, random_state=0)
    pipeline = Pipeline([("prepare", prepare), ("forest", forest)]).fit(X, y)
    model = checked_export(pipeline, X, 1e-6, examples=1)
    assert [info.name for info in model.graph.input] == INPUTS
    assert metadata(model) == [
        "step 'prepare/onehotencoder' (OneHotEncoder)",
        "step 'forest' (RandomForestClassifier)",
    ]
    assert operators(model).count("TreeEnsembleClassifier") == 1


@pytest.mark.parametrize(
    ("last", "output"),
    [
        (LogisticRegression(), "default"),
        (LogisticRegression(), "pandas"),
        (RandomForestClassifier(10, random_state=0), "pandas"),
        (GradientBoostingClassifier(n_estimators=5), "default"),
        (HistGradientBoostingClassifier(max_iter=5), "default"),
        (SVC(), "default"),
        (KNeighborsClassifier(), "default"),
        (MLPClassifier((4,), max_iter=5, random_state=0), "default"),
        (
            VotingClassifier(
                [("a", LogisticRegression()), ("b", RandomForestClassifier(3))], voting="soft"
            ),
            "default",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_a_frame_with_missing_values(last, output):
    pipeline = make_pipeline(columns(), last).set_output(transform=output).fit(X, y)
    tolerance = 1e-12 if isinstance(last, (LogisticRegression, MLPClassifier)) else 1e-6
    model = export(pipeline, X if output == "pandas" else X.dropna()[:5])
    assert_model_is(model, pipeline, pd.concat([X, STRANGE]), tolerance)


@pytest.mark.parametrize(
    "encoder",
    [
        OneHotEncoder(handle_unknown="ignore"),
        OneHotEncoder(handle_unknown="ignore", drop="first", dtype=np.int8),
        OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=20, drop="if_binary"),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=3),
        TargetEncoder(),
    ],
    ids=repr,
)
@pytest.mark.parametrize("names", [["port", "sex"], ["port", "class", "alone"], ["class", "age"]])
def test_encoders(encoder, names):
    encoder = clone(encoder).fit(X[names], y)
    model = export(encoder, X[names].dropna()[:3])
    assert_model_is(model, encoder, pd.concat([X, STRANGE])[names], 1e-6)


@pytest.mark.parametrize("missing", [None, np.nan])
def test_missing_strings_in_a_column_of_objects(missing):
    frame = pd.DataFrame({"port": [missing, "a", "b", "b"]}, dtype=object)
    imputer = SimpleImputer(missing_values=missing, strategy="constant", fill_value="?")
    checked_export(OneHotEncoder().fit(frame), frame, examples=1)
    checked_export(make_pipeline(imputer, OrdinalEncoder()).fit(frame), frame, examples=1)


@pytest.mark.parametrize(
    "imputer",
    [
        SimpleImputer(strategy="median"),
        SimpleImputer(add_indicator=True),
        SimpleImputer(missing_values=1, strategy="constant", fill_value=0.1),
    ],
    ids=repr,
)
def test_imputers(imputer):
    frame = X[["age", "siblings"]]
    frame = frame.dropna() if imputer.missing_values == 1 else frame
    checked_export(imputer.fit(frame), frame)


def test_a_matrix_keeps_the_fractions_in_a_column_that_had_integers():
    frame = X[["fare", "siblings", "class"]]
    prepare = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["class"]), remainder=StandardScaler()
    )
    pipeline = make_pipeline(prepare, Ridge()).fit(frame, y == "lost")
    assert_model_is(export(pipeline, frame), pipeline, pd.concat([frame, frame + 0.5]))


def test_selectors_weights_and_the_remainder():
    frame = X[["fare", "siblings", "sex", "alone"]]
    prepare = ColumnTransformer(
        [
            ("floats", StandardScaler(), make_column_selector(dtype_include=float)),
            ("mask", OrdinalEncoder(), [False, False, True, False]),
            ("scalar", FunctionTransformer(lambda s: (s * 2).to_frame()), "fare"),
            ("none", StandardScaler(), []),
            ("dropped", "drop", slice(0, 1)),
        ],
        remainder="passthrough",
        transformer_weights={"floats": 3},
    )
    checked_export(prepare.fit(frame), frame)
    array = X[["fare", "siblings", "class"]].to_numpy()
    checked_export(make_column_transformer((StandardScaler(), [-1, 0])).fit(array), array)


def engineer(frame):
    frame = frame.drop(columns=["id", "booked"]).rename(columns={"class": "deck"})
    frame["family"] = frame.siblings + 1
    frame["unknown"] = frame["age"].isna().astype(int)
    frame["age"] = frame["age"].fillna(30).clip(upper=60)
    frame["port"] = frame["port"].fillna("none")
    frame["north"] = np.where(frame["port"].isin(["Cobh", "Tórshavn"]) & ~frame["alone"], 1, 0)
    frame["weight"] = frame["deck"].map({1: 5, 2: 3, 3: 1})
    frame.loc[frame["fare"] > 100, "fare"] = 100
    frame[["age", "fare"]] /= 10
    return frame.assign(total=lambda f: f[["age", "fare"]].sum(axis=1))


def test_feature_engineering_in_pandas():
    encode = make_column_transformer((OneHotEncoder(), ["port", "sex"]), remainder=StandardScaler())
    pipeline = make_pipeline(FunctionTransformer(engineer), encode, LogisticRegression()).fit(X, y)
    model = checked_export(pipeline, X)
    # The map has no weight for this class, and scikit-learn refuses the NaN.
    with pytest.raises(Exception, match=r"LogisticRegression\) contains NaN"):
        runner(model)(X.assign(**{"class": 9}))


NUMBERS = X[["age", "fare"]]
MEDIANS = NUMBERS.median()


@pytest.mark.parametrize(
    "function",
    [
        lambda f: (f.fillna(MEDIANS) - MEDIANS) / NUMBERS.std(),
        lambda f: MEDIANS * f.clip(MEDIANS / 2, MEDIANS * 2, axis=1),
        lambda f: f.fillna({"age": 0}).round(0).abs(),
        lambda f: np.sqrt(f) + np.array([1, 2]),
        lambda f: np.column_stack([f.iloc[:, 0].values, f.loc[:, "fare"].between(5, 50)]),
        lambda f: np.hstack([f.iloc[:, :1], f.isna(), f.mean(axis=1).to_frame()]),
        lambda f: np.asarray(f)[:, ::-1],
        lambda f: f[["fare"]] @ np.ones((1, 3)),
    ],
)
def test_pandas_idioms(function):
    checked_export(FunctionTransformer(function).fit(NUMBERS), NUMBERS)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda f: f["booked"].dt.year.to_frame(), "'dt'"),
        (lambda f: f[["fare"]].rank(), "has no 'rank'"),
        (lambda f: f[["fare", "port"]], "mixes numbers and strings"),
    ],
)
def test_what_a_traced_frame_lacks_is_named(function, reason):
    with pytest.raises(ExportError, match=reason):
        export(FunctionTransformer(function).fit(X), X)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_trees", [6, 10, 14])
def test_a_tie_among_trees_goes_to_the_first_class(n_trees, n_classes):
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(600, 3)), random.integers(n_classes, size=60)
    forest = RandomForestClassifier(n_trees, random_state=0).fit(rows[:60], labels)
    best = np.sort(forest.predict_proba(rows), axis=1)
    assert (best[:, -1] == best[:, -2]).sum() > 10
    checked_export(forest, rows, 1e-6)


def test_a_tuned_threshold_with_string_labels():
    rows = X[["fare", "class"]].to_numpy()
    tuned = TunedThresholdClassifierCV(LogisticRegression(), cv=2).fit(rows, y)
    assert not metadata(checked_export(tuned, rows))


def test_votes_that_meet_a_threshold():
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(600, 3)), random.integers(2, size=60)
    forest = RandomForestClassifier(10, random_state=0)
    checked_export(FixedThresholdClassifier(forest, threshold=0.7).fit(rows[:60], labels), rows)


@pytest.mark.parametrize(
    "trees",
    [
        HistGradientBoostingRegressor(max_iter=10, max_bins=16),
        HistGradientBoostingClassifier(max_iter=10, max_bins=16),
        RandomForestRegressor(5, random_state=0),
    ],
    ids=repr,
)
def test_values_on_a_threshold_and_beyond_float32(trees):
    random = np.random.default_rng(0)
    rows = random.integers(40, size=(400, 2)) * [0.1, 1] + [0, 1_700_000_000]
    target = (rows[:, 0] * 10 + rows[:, 1]).round() % 7
    rows[random.random(400) < 0.1, 0] = np.nan
    checked_export(trees.fit(rows, target % 2), rows, 1e-6, examples=2)


def test_thresholds_at_training_values_that_went_through_rounding():
    random = np.random.default_rng(0)
    rows, target = random.lognormal(size=(1001, 4)), random.normal(size=1001)
    steps = FunctionTransformer(np.log1p), PCA(3), HistGradientBoostingRegressor(max_iter=10)
    checked_export(make_pipeline(*steps).fit(rows, target), rows, 1e-6)


def test_an_imputer_of_numbers_and_strings_at_once():
    frame = X[["port", "age"]]
    encode = make_column_transformer((OneHotEncoder(), ["port"]), remainder=StandardScaler())
    imputer = SimpleImputer(strategy="most_frequent").set_output(transform="pandas")
    checked_export(make_pipeline(imputer, encode).fit(frame), frame)
