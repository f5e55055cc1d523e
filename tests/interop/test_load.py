"""A loaded model as a function of eager arguments."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from skl2onnx import to_onnx
from sklearn import ensemble, impute, linear_model, naive_bayes, pipeline, preprocessing, svm

import onnx_array as xp
from onnx_array._execution.blocks import BlockRunner
from onnx_array._runtime.session import Session

from ..routes import assert_same, plain_session
from .models import WEIGHTS, floats, linear, parse

PAIR = parse("(float[N, 2] a, int64[N] b) => (float[N, 2] c, int64[N] d) { c = Neg(a) d = Abs(b) }")
A, B = floats(3, 2), np.array([1, -2, 3])


def spy(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a) or original(*a, **k))
    return calls


def test_a_model_comes_from_a_path_bytes_a_stream_or_a_proto(tmp_path):
    model, x = linear(), floats(4, 3)
    for name in "model.onnx", "modèle sans suffixe", "model.json":
        xp.save(model, tmp_path / name)
    data = model.SerializeToString()
    for source in (
        *tmp_path.iterdir(),
        str(tmp_path / "model.onnx"),
        data,
        io.BytesIO(data),
        model,
    ):
        assert_same(xp.load(source)(x), x @ WEIGHTS, atol=1e-6)


def test_later_changes_to_the_proto_have_no_effect():
    model = linear()
    function = xp.load(model)
    model.Clear()
    assert_same(function(np.eye(3, dtype=np.float32)), WEIGHTS)


def test_arrays_give_arrays_and_tensors_give_tensors():
    model = xp.load(PAIR)
    for _ in range(2):
        assert [type(y) for y in model(A, B)] == [np.ndarray] * 2
        assert [type(y) for y in model(A, xp.asarray(B))] == [xp.EagerTensor] * 2
        assert_same(model(b=B, a=A), (-A, abs(B)))
    assert (model.input_names, model.output_names) == (("a", "b"), ("c", "d"))
    assert repr(model) == "<Model (a: float32[N, 2], b: int64[N]) -> c, d>"


@pytest.mark.parametrize(
    "a",
    [A.astype(">f4"), np.asfortranarray(A), A[::-1].copy()[::-1], pd.DataFrame(A), A.tolist()],
    ids=["swapped", "fortran", "reversed", "frame", "list"],
)
def test_input_as_users_have_it(a):
    model = xp.load(PAIR)
    for _ in range(2):
        assert_same(model(a, B), (-A, abs(B)))


def test_strings_and_scalars():
    model = xp.load(parse("(string[N] a, string b) => (string[N] c) { c = StringConcat(a, b) }"))
    for dtype in (object, "U", "T") * 2:
        assert model(np.array(["é", "日本"], dtype), np.array("!", dtype)).tolist() == [
            "é!",
            "日本!",
        ]
    assert model(["a"], "?").tolist() == ["a?"]
    with pytest.raises(TypeError, match="NoneType"):
        model(np.array(["a", None], object), np.array("!", object))


@pytest.mark.parametrize("convert", [np.asarray, lambda x: xp.placeholder(x.shape, x.dtype)])
@pytest.mark.parametrize(
    ("args", "names", "error", "words"),
    [
        ((A,), (), TypeError, "the input 'b' is missing"),
        ((A, B, B), (), TypeError, "got 3 arguments"),
        ((A, B), ("b",), TypeError, "'b' is given twice"),
        ((A, B), ("e",), TypeError, "'e' is not among the inputs"),
        ((A.astype(float), B), (), TypeError, r"'a' takes float32\[N, 2\], not float64; cast"),
        ((A.T, B), (), ValueError, r"'a' takes float32\[N, 2\], not the shape \(2, 3\)"),
        ((A[0], B), (), ValueError, r"not the shape \(2,\)"),
        ((A, B[:2]), (), ValueError, r"'b' has the shape \(2,\), but .* N is 3 in 'a'"),
    ],
)
def test_arguments_that_do_not_fit(args, names, error, words, convert):
    with pytest.raises(error, match=f"^model: .*{words}"):
        xp.load(PAIR)(*map(convert, args), **dict.fromkeys(names, B))


@pytest.mark.parametrize("b", [[1.5, 2, 3], None, {"a": 1}, ["1", "2", "3"]])
def test_python_values_that_do_not_fit(b):
    with pytest.raises(TypeError, match=r"'b' takes int64\[N\], not"):
        xp.load(PAIR)(A, b)


@pytest.mark.parametrize("ir_version", [3, 10])
def test_an_input_with_an_initializer_has_a_default(ir_version, route):
    proto = parse("(float[2] k, float[N, 2] x) => (float[N, 2] y) { y = Mul(x, k) }", 9, k=A[0])
    proto.ir_version = ir_version
    model = xp.load(proto)
    assert model.input_names == ("x",)
    assert_same(route(model, A), A * A[0])
    assert_same(route(lambda x, k: model(x, k=k), A, A[1]), A * A[1])


def test_a_failure_of_an_exported_function_keeps_its_words(route):
    x, i = xp.placeholder(("N",), xp.int64), xp.placeholder((1,), xp.int64)
    model = xp.load(xp.export(lambda x, i: x[i], x, i))
    with pytest.raises(Exception, match="an index is out of range for the axis"):
        route(model, B, np.array([5]))


def test_jit_traces_a_model_once_however_else_it_is_used():
    model = xp.load(linear(floats(600, 600)))
    for jitted in xp.jit(model), xp.jit(lambda x: model(x)):
        for rows in 1, 2, 100:
            assert_same(jitted(floats(rows, 600)), model(floats(rows, 600)), atol=1e-3)
        assert jitted.cache_info().traces == 1


def test_providers():
    assert_same(xp.load(PAIR, providers=["CPUExecutionProvider"])(A, B), (-A, abs(B)))
    with pytest.raises(ValueError, match="load: the provider 'Abacus' is not installed"):
        xp.load(PAIR, providers=["Abacus"])


def test_copies_of_a_pickled_model_share_one_session(monkeypatch):
    weights = floats(600, 600)
    data, x = pickle.dumps(xp.load(linear(weights))), np.eye(600, dtype=np.float32)[:2]
    built = spy(monkeypatch, Session, "__init__")
    with ThreadPoolExecutor(4) as pool:
        for y in pool.map(lambda _: pickle.loads(data)(x), range(8)):
            assert_same(y, weights[:2])
    assert len(built) == 1


ESTIMATORS = [
    linear_model.Ridge(),
    naive_bayes.GaussianNB(),
    svm.SVC(),
    ensemble.RandomForestClassifier(3, random_state=0),
    pipeline.make_pipeline(
        impute.SimpleImputer(), preprocessing.StandardScaler(), linear_model.LogisticRegression()
    ),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_a_large_batch_runs_in_blocks(estimator, monkeypatch):
    x = floats(100_000, 4)
    estimator.fit(x[:60], np.arange(60) % 4)
    options = {"zipmap": False} if hasattr(estimator, "classes_") else None
    proto = to_onnx(estimator, x[:1], options=options)
    runs = spy(monkeypatch, BlockRunner, "run")
    model = xp.load(proto)
    for rows in x[:5000], x:
        runs.clear()
        assert_same(model(rows), plain_session(proto)(rows), atol=1e-5)
    assert len(runs) == 1


def test_a_model_that_mixes_rows_is_right_on_a_large_batch():
    model = parse("(float[N, 4] x) => (float[N, 4] y) { y = Softmax<axis=0>(x) }")
    x = floats(100_000, 4)
    assert_same(xp.load(model)(x), plain_session(model)(x)[0], ulps=8)


def test_a_model_is_not_held_to_the_output_shape_that_it_declares():
    model = parse("(float[N] x) => (float[1] y) { n = Neg(x) y, i, j, k = Unique(n) }")
    x = np.arange(100_000, dtype=np.float32) % 3
    assert xp.load(model)(x).tolist() == [-2, -1, 0]
