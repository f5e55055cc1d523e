import gc
import os
import time

import dask
import dask.array as da
import numpy as np
import onnxruntime as ort
import pytest
from distributed import Client, LocalCluster, futures_of, progress
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import onnx_array as xp
import onnx_array.sklearn
from onnx_array.dask import map_rows

from .routes import assert_same

DATA = np.random.default_rng(0).normal(size=(50, 4))
ROWS = da.from_array(DATA, chunks=((20, 0, 1, 29), (3, 1)))
WORKER_MEMORY = 700 * 2**20


def layer(x, weights, *, shift):
    ns = x.__array_namespace__()
    y = ns.tanh(x @ weights + shift)
    return {"y": y, "best": ns.argmax(y, axis=1)}


def fitted(last):
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), PCA(3), last)
    return pipeline.fit(X, np.array(["a", "b", "c"], object)[y]), X


@pytest.mark.parametrize("wrap", [xp.jit, lambda fn: fn], ids=["jit", "plain"])
def test_a_function_scores_uneven_blocks_with_other_arguments_whole(wrap):
    weights = np.arange(8.0).reshape(4, 2) / 9
    shift = da.from_array(DATA[:, :1], chunks=7)
    result = map_rows(wrap(layer), ROWS, weights, shift=shift)
    assert (result["y"].shape, result["best"].dtype) == ((50, 2), np.int64)
    assert_same(dask.compute(result)[0], layer(DATA, weights, shift=DATA[:, :1]), atol=1e-15)


@pytest.mark.parametrize("last", [LogisticRegression(), RandomForestClassifier(5, random_state=0)])
def test_an_exported_estimator_scores_blocks(last):
    pipeline, X = fitted(last)
    labels, chances = dask.compute(*map_rows(xp.sklearn.export(pipeline, X), da.from_array(X, 40)))
    assert_same(labels, pipeline.predict(X))
    np.testing.assert_allclose(chances, pipeline.predict_proba(X), atol=1e-6)


def test_rows_that_were_filtered_need_no_known_length():
    result = map_rows(lambda x: x * 2, ROWS[ROWS[:, 0] > 0])
    assert_same(result.compute(), DATA[DATA[:, 0] > 0] * 2)


@pytest.mark.parametrize(
    "fn",
    [
        lambda x: x - xp.mean(x, axis=0),
        lambda x: xp.cumulative_sum(x, axis=0),
        lambda x: x / x.shape[0],
        lambda x: x[::-1],
        lambda x: x - x[0],
        lambda x: x @ x.T,
        lambda x: x + xp.arange(x.shape[0])[:, None],
        lambda x: x + 1 if x.shape[0] > 10 else x,
        lambda x: xp.cond(xp.any(x > 1), xp.negative, xp.positive, x),
    ],
)
def test_what_is_not_row_wise_is_refused(fn):
    model = xp.export(fn, xp.placeholder(("N", 4), xp.float64))
    for each in (xp.jit(fn), model):
        with pytest.raises(ValueError, match="not row-wise"):
            map_rows(each, ROWS)


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match="at least one Dask array"):
        map_rows(xp.negative, DATA)
    with pytest.raises(ValueError, match="equal numbers of rows"):
        map_rows(xp.add, ROWS, ROWS[:1])


def test_a_write_to_a_block_does_not_reach_the_data():
    def in_place(x):
        x += 1
        return x

    data = DATA.copy()
    rows = da.from_array(data, chunks=(10, 4)).persist()
    assert_same(map_rows(in_place, rows).compute(), DATA + 1)
    assert_same(rows.compute(), DATA)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": WORKER_MEMORY}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def count_sessions():
    return sum(isinstance(each, ort.InferenceSession) for each in gc.get_objects())


def test_each_worker_builds_its_session_once(client):
    pipeline, X = fitted(LogisticRegression())
    model = xp.load(xp.sklearn.export(pipeline, X, methods="predict_proba"))
    for fn in (model, xp.jit(xp.tanh)):
        counts = []
        for chunk in (10, 2, 3):
            result = map_rows(fn, da.from_array(X, (chunk, 4))).compute()
            assert_same(result, fn(X), atol=1e-15)
            counts.append(client.run(count_sessions))
        assert counts[0] == counts[1] == counts[2]
        assert all(counts[0].values())


def test_more_data_than_memory_is_scored_although_a_worker_stops_half_way(client, capsys):
    def norms(x):
        return (x * x).sum(axis=1)

    x = da.random.default_rng(0).random((3_200_000, 64), chunks=(40_000, 64))
    assert x.nbytes > 2 * WORKER_MEMORY
    scores = map_rows(xp.jit(norms), x).persist()
    futures = futures_of(scores)
    while sum(future.done() for future in futures) < len(futures) // 2:
        time.sleep(0.01)
    process = next(iter(client.cluster.workers.values())).pid
    os.kill(process, 9)
    assert not all(future.done() for future in futures)

    progress(scores)
    assert "100% Completed" in capsys.readouterr().out
    assert_same(scores.compute(), norms(x).compute(), ulps=16)
