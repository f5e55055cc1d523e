"""Users' pandas code on rows that the examples lack, and frames as arguments of a loaded model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, TargetEncoder

import onnx_array as xp
from onnx_array.sklearn import ExportError, export

from .models import assert_model_is, checked_export, passengers

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

#: The first two rows are tame.
FRAME = pd.DataFrame(
    {
        "x": [1.5, 2.5, np.nan, -3.0, 0.0, 900.0],
        "cap": [5.0, 5.0, 1.0, np.nan, -1.0, 5.0],
        "n": [7, 3, -4, 0, 5, 2],
        "d": [2, 3, 0, 0, -2, 1],
        "s": ["a", "b", np.nan, "new", "a", "b"],
    }
)


def floored(f):
    return f[["x"]].clip(lower=1) if isinstance(f, pd.DataFrame) else f[["x"]]


def capped(f):
    x = f[["x"]].to_numpy()
    return np.minimum(x, 100) if isinstance(x, np.ndarray) else x


def listed(f):
    x = f[["x"]].to_numpy()
    return np.array([[abs(v)] for (v,) in x.tolist()]) if isinstance(x, np.ndarray) else abs(x)


def framed(f):
    assert isinstance(f, pd.DataFrame | pd.Series)
    doubled = pd.DataFrame(f[["x", "cap"]].to_numpy() * 2, columns=["a", "b"], index=f.index)
    extra = pd.DataFrame({"one": 1, "gap": pd.isna(f.s), "sum": pd.Series(doubled.a + f.n)})
    return pd.concat([doubled, extra, f.d], axis=1).reset_index(drop=True).astype(float)


@pytest.mark.parametrize(
    "function",
    [
        framed,
        floored,
        capped,
        listed,
        lambda f: (f.n // f.d).to_frame(),
        lambda f: (7 % f.d).to_frame(),
        lambda f: f.x.clip(upper=f.cap).to_frame(),
        lambda f: f.x.fillna(f.x.mean()).to_frame(),
        lambda f: (f.x / f.x.std()).to_frame(),
        lambda f: ("in " + f.s + f.n.astype(str)).fillna("nowhere").to_frame(),
        lambda f: f[["x"]].to_numpy(copy=True),
        lambda f: f.s.map({"a": 1, np.nan: 2}).to_frame(),
    ],
)
def test_pandas_code_on_other_rows(function):
    checked_export(FunctionTransformer(function).fit(FRAME), FRAME, examples=2)


def test_a_category_called_none_is_not_missing():
    frame = pd.DataFrame({"veneer": ["Brick", "None", np.nan]})
    fill = FunctionTransformer(lambda f: f.fillna("unknown"))
    checked_export(make_pipeline(fill, OneHotEncoder()).fit(frame), frame, examples=1)


def test_columns_whose_dtypes_matter_stay_apart():
    frame = FRAME[["cap", "d"]].fillna(0)
    spell = FunctionTransformer(lambda f: f[["d"]].astype(str))
    pipeline = make_pipeline(spell, OneHotEncoder(handle_unknown="ignore")).fit(frame)
    assert [each.name for each in checked_export(pipeline, frame).graph.input] == ["cap", "d"]
    with pytest.raises(TypeError, match="whose dtypes matter to Pipeline"):
        export(pipeline, frame, by_column=False)


def test_a_lookup_table_is_exact_and_keeps_no_example():
    X, y = passengers()
    frame = X[["port", "class"]].dropna().assign(same="k")
    encoder = TargetEncoder().fit(frame, y[: len(frame)])
    models = [export(encoder, frame[frame["class"] == number][:1]) for number in (1, 2)]
    assert models[0] == models[1]
    assert_model_is(models[0], encoder, frame)


def test_a_loaded_matrix_model_takes_columns_by_name():
    X, y = passengers()
    frame = X[["fare", "siblings", "class"]]
    fitted = LogisticRegression().fit(frame, y)
    model = xp.load(export(fitted, frame, methods="predict_proba"))
    for given in (frame.iloc[:, ::-1], X, frame.convert_dtypes(), frame.to_numpy()):
        np.testing.assert_allclose(model(given), fitted.predict_proba(frame), atol=1e-12)
    with pytest.raises(ValueError, match=r"lacks the columns \['class'\]"):
        model(frame.rename(columns={"class": "deck"}))


def test_a_loaded_model_takes_a_frame_or_its_columns_with_missing_strings():
    X, y = passengers()
    frame = X[["port", "sex", "fare", "class"]]
    encode = make_column_transformer((OneHotEncoder(), ["port", "sex"]), remainder="passthrough")
    fitted = make_pipeline(encode, LogisticRegression(max_iter=999)).fit(frame, y)
    model = xp.load(export(fitted, frame, methods="predict_proba"))
    arrays = [frame[name].to_numpy() for name in frame]
    for result in (model(X), model(**frame), model(*arrays)):
        np.testing.assert_allclose(result, fitted.predict_proba(frame), atol=1e-12)
    # A lone row has the dtypes of its values.
    row = pd.DataFrame([{"port": np.nan, "sex": "f", "fare": 12, "class": 1}])
    np.testing.assert_allclose(model(row), fitted.predict_proba(row.astype({"port": "str"})))
    with pytest.raises(TypeError, match=r"'class' takes int64\[N\], not float64"):
        model(frame.assign(**{"class": 1.5}))


NULLABLE = FRAME.convert_dtypes().iloc[[2, 0, 1, 3, 4, 5]]


def test_nullable_columns_that_start_with_a_missing_value():
    impute = SimpleImputer(missing_values=pd.NA, strategy="most_frequent")
    prepare = make_column_transformer(
        (make_pipeline(impute, OneHotEncoder(sparse_output=False)), ["s"]),
        (FunctionTransformer(lambda f: f.fillna(0).to_numpy(float)), ["x"]),
    ).fit(NULLABLE)
    model = xp.load(export(prepare, NULLABLE))
    np.testing.assert_array_equal(model(NULLABLE), prepare.transform(NULLABLE))
    with pytest.raises(ValueError, match="'n' takes int64, which cannot be missing"):
        model(NULLABLE.assign(n=np.nan))


def test_a_comparison_that_pandas_leaves_missing_fails():
    frame = NULLABLE[["x"]]
    step = FunctionTransformer(lambda f: (f.x > 0).fillna(True).to_frame()).fit(frame)
    with pytest.raises(ValueError, match="contains NaN"):
        xp.load(export(step, frame[1:3]))(frame)


def test_categories_in_an_order_of_their_own_are_not_compared_as_strings():
    frame = pd.DataFrame({"size": pd.Categorical(["M", "S"], ["XS", "M", "S"], ordered=True)})
    step = FunctionTransformer(lambda f: (f["size"] >= "M").to_frame()).fit(frame)
    with pytest.raises(ExportError, match="values differ"):
        export(step, frame)


def test_a_date_that_a_step_needs_is_named():
    frame = passengers()[0][["booked", "fare"]]
    with pytest.raises(ExportError, match=r"Convert the columns \['booked'\] first"):
        export(FunctionTransformer(lambda f: f.astype("int64")).fit(frame), frame)


def test_a_frame_of_another_library():
    class Table:
        columns = ("d", "n")

        def __getitem__(self, name):
            return FRAME[name].tolist()

    step = FunctionTransformer(lambda f: f[["n"]] * 2).fit(FRAME[["d", "n"]])
    assert export(step, Table()) == export(step, FRAME[["d", "n"]])
