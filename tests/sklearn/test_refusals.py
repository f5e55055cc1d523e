"""Never a wrong model: what an export refuses, and what a model does."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    LabelEncoder,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
)
from sklearn.svm import SVC

import onnx_array as xp
from onnx_array.sklearn import ExportError, export

from .models import checked_export, passengers, runner
from .tagged import data_for

X, y = data_for(LogisticRegression())


class Step(TransformerMixin, BaseEstimator):
    def __init__(self, function):
        self.function = function

    def fit(self, X, y=None):
        self.fitted_ = True
        return self

    def transform(self, X):
        return self.function(X)


def around(function):
    return Pipeline([("mine", Step(function)), ("last", LogisticRegression())]).fit(X, y)


def test_a_refusal_names_the_step_the_line_and_the_way_out():
    def branching(X):
        return X if X.max() > 0 else -X

    with pytest.raises(ExportError) as caught:
        export(around(branching), X)
    for part in (
        "step 'mine' (Step)",
        "`return X if X.max() > 0",
        "no converter",
        "Write the step",
    ):
        assert part in str(caught.value)


@pytest.mark.parametrize(
    "function",
    [
        lambda X: X + np.random.rand(),
        lambda X: X if type(X) is np.ndarray else X * 1.0001,
        lambda X: X.clip(max=50) if hasattr(X, "strides") else X,
        lambda X: X + (X == 0) if hasattr(X, "strides") else X,
    ],
    ids=["random", "another path for tensors", "for outliers", "for zeros"],
)
def test_a_step_that_traces_wrongly_is_refused(function):
    with pytest.raises(ExportError, match=r"(?s)'mine'.*values differ"):
        export(around(function), X)


def test_the_whole_model_is_compared_at_two_batch_sizes():
    def pipeline(size):
        return around(lambda X: X + (type(X) is np.ndarray and len(X) == size))

    many = np.tile(X, (5, 1))
    for size in (1, len(many)):
        with pytest.raises(ExportError, match=f"on {size} of the example rows: step 'mine'"):
            export(pipeline(size), many)
    export(pipeline(1), X, verify=False)


def test_a_converter_that_is_wrong_away_from_the_examples_is_refused():
    from skl2onnx import update_registered_converter
    from skl2onnx.algebra.onnx_ops import OnnxIdentity

    class Opaque(Step):
        def transform(self, X):
            return np.array([[min(value, 1.0) for value in row] for row in X.tolist()])

    def shape(operator):
        operator.outputs[0].type = operator.inputs[0].type

    def convert(scope, operator, container):
        node = OnnxIdentity(operator.inputs[0], output_names=operator.outputs, op_version=21)
        node.add_to(scope, container)

    update_registered_converter(Opaque, "Opaque", shape, convert)
    checked_export(Opaque(None).fit(X), np.full((2, 3), -1.0))
    with pytest.raises(ExportError, match=r"By skl2onnx: .*the result is wrong"):
        export(Opaque(None).fit(X), np.full((1, 3), 0.9))


def test_a_kernel_that_float32_cannot_compute_is_refused():
    times = 1.7e9 + np.arange(0, 3000, 10.0)[:, None]
    svc = SVC().fit(times, np.arange(300) // 100 % 2)
    with pytest.raises(ExportError, match="the result is wrong"):
        export(svc, times[[0, 150, 299]], methods="predict")


def test_trees_of_one_class_are_refused():
    with pytest.raises(ExportError, match="one class only"):
        export(RandomForestClassifier(2).fit(X, ["only"] * len(X)), X)


def test_categorical_splits_are_refused():
    rows = np.abs(X).round()
    trees = HistGradientBoostingClassifier(max_iter=2, categorical_features=[0]).fit(rows, y)
    with pytest.raises(ExportError, match="categorical splits"):
        export(trees, rows)


def spoiled(rows, value, column=1):
    rows = rows.copy()
    rows[3, column] = value
    return rows


def outcome(function, rows):
    try:
        return function(rows)
    except Exception as error:
        return error


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "steps",
    [
        [LogisticRegression()],
        [StandardScaler(), LogisticRegression()],
        [Binarizer(), LogisticRegression()],
        [MinMaxScaler(clip=True), LogisticRegression()],
        [SimpleImputer(), LogisticRegression()],
        [FunctionTransformer(np.tanh), LogisticRegression()],
        [FunctionTransformer(lambda x: np.log(x + 100)), LogisticRegression()],
        [make_column_transformer((StandardScaler(), [1, 2])), LogisticRegression()],
        [StandardScaler(), RandomForestClassifier(3, random_state=0)],
        [HistGradientBoostingClassifier(max_iter=2)],
        [SVC()],
    ],
    ids=lambda steps: "+".join(type(step).__name__ for step in steps),
)
def test_the_model_fails_where_scikit_learn_does(steps, dtype):
    rows = X.astype(dtype)
    pipeline = clone(make_pipeline(*steps)).fit(rows, y)
    run = runner(export(pipeline, rows, methods="predict"))
    for value in (np.nan, np.inf, -np.inf, -200):
        for column in (0, 1):
            bad = spoiled(rows, value, column)
            expected, actual = outcome(pipeline.predict, bad), outcome(run, bad)
            if isinstance(expected, Exception):
                assert "contains" in str(actual), (value, column)
                assert "which it rejects" in str(actual)
            else:
                np.testing.assert_array_equal(actual["predict"], expected)


def test_a_number_too_large_for_a_tree():
    run = runner(export(RandomForestClassifier(2).fit(X, y), X))
    with pytest.raises(Exception, match="contains infinity"):
        run(spoiled(X, 1e200))


def test_the_check_raises_value_error_through_load_and_can_be_left_out():
    fitted = LogisticRegression().fit(X, y)
    with pytest.raises(ValueError, match="the input of LogisticRegression contains NaN or inf"):
        xp.load(export(fitted, X))(spoiled(X, np.nan))
    result = runner(export(fitted, X, check_finite=False))(spoiled(X, np.nan))
    assert np.isnan(result["predict_proba"]).any(axis=1).tolist() == [i == 3 for i in range(len(X))]


@pytest.mark.parametrize("encoder", [OneHotEncoder(), OrdinalEncoder()], ids=repr)
@pytest.mark.parametrize(("column", "value"), [("port", "Oslo"), ("class", 7)])
def test_an_unknown_category_fails_where_scikit_learn_refuses_it(encoder, column, value):
    frame = passengers()[0][["port", "class"]]
    run = runner(checked_export(encoder.fit(frame), frame, check_finite=False))
    with pytest.raises(Exception, match=f"an unknown category in column '{column}'"):
        run(frame.assign(**{column: value}))


def test_label_encoder():
    labels = np.array(["b", "a", "c", "a"], object)
    encoder = LabelEncoder().fit(labels)
    run = runner(checked_export(encoder, labels))
    checked_export(encoder, encoder.transform(labels), methods="inverse_transform")
    with pytest.raises(Exception, match="an unknown category"):
        run(np.array(["z"], object))
