"""jit traces once, never serves a stale trace, and names the user's line when it fails."""

import collections
import dataclasses
import pickle
import threading
import types

import array_api_extra
import numpy as np
import pandas as pd
import pytest

import onnx_array as xp
from onnx_array._programs import jit as jit_module

from .routes import assert_same

X = np.arange(6.0).reshape(3, 2)
OFFSET = 1.0


@xp.jit
def shifted(x):
    return x + OFFSET


class Layer:
    def __init__(self):
        self.weight, self.scale = np.eye(2), 1.0

    def __call__(self, x):
        return self.forward(x)

    def forward(self, x):
        return x @ (self.weight * self.scale)

    jitted = xp.jit(forward)


@dataclasses.dataclass
class Settings:
    factor: float


def test_a_new_batch_size_does_not_trace_again():
    jitted = xp.jit(lambda x, y: xp.sum(x * y, axis=0) + xp.max(x))
    for count in (1, 2, 3, 1000, 100_000):
        x = np.ones((count, 2), np.float32)
        assert_same(jitted(x, x), np.full(2, count + 1, np.float32))
    assert jitted.cache_info().traces == 1


def test_a_loop_over_a_weight_leaves_the_batch_open():
    jitted = xp.jit(lambda x, weights: sum(x * w for w in weights))
    for count in (4, 5):
        assert_same(jitted(np.ones(count), np.arange(3.0)), np.full(count, 3.0))
    assert jitted.cache_info().traces == 1


def test_the_key_tells_dtypes_ranks_static_arguments_and_answers_about_sizes_apart():
    def function(x, factor):
        return x * factor if x.shape[0] > 2 else -x

    jitted = xp.jit(function)
    for _ in range(2):
        for x in (X, X[:2], X[:, 0], X[:, :1], X.astype(np.int32), X.astype(">f8")):
            for factor in (1, True, 1.0, 0.0, -0.0, 2j):
                assert_same(
                    jitted(x, factor), function(x.astype(x.dtype.newbyteorder("=")), factor)
                )


def test_tensors_give_tensors_and_arrays_give_arrays():
    jitted = xp.jit(lambda x: {"y": x + 1, "name": "plain"})
    for _ in range(2):
        assert type(jitted(X)["y"]) is np.ndarray
        assert type(jitted(xp.asarray(X))["y"]) is xp.EagerTensor
        assert jitted(X)["name"] == "plain"


@pytest.mark.parametrize("use", [lambda w: w, lambda w: w.T, lambda w: w * 2, lambda w: w[::-1]])
@pytest.mark.parametrize("wrap", [np.asarray, xp.asarray])
def test_a_changed_captured_array_is_seen(use, wrap):
    weight = wrap(np.ones((2, 2)))
    jitted = xp.jit(lambda x: x @ use(weight))
    for _ in range(3):
        assert_same(jitted(X), X @ use(np.asarray(weight)))
        assert_same(jitted(X), X @ use(np.asarray(weight)))
        weight[0, 1] += 1
    assert jitted.cache_info().traces == 3
    assert len(jitted.cache_info().signatures) == 1


def test_rebound_names_are_seen(monkeypatch):
    factor = 2.0
    table = {"bias": [0.0]}
    jitted = xp.jit(lambda x: shifted(x) * factor + table["bias"][0])
    assert_same(jitted(X), (X + 1) * 2)
    factor = 3.0
    assert_same(jitted(X), (X + 1) * 3)
    monkeypatch.setitem(globals(), "OFFSET", 5.0)
    assert_same(jitted(X), (X + 5) * 3)
    table["bias"][0] = 1.0
    assert_same(jitted(X), (X + 5) * 3 + 1)


@pytest.mark.parametrize("of", [xp.jit, lambda a: xp.jit(a.forward), lambda a: a.jitted])
def test_changed_attributes_are_seen(of):
    layer = Layer()
    jitted = of(layer)
    assert_same(jitted(X), X)
    layer.scale = 2.0
    assert_same(jitted(X), X * 2)
    layer.weight *= 2
    assert_same(jitted(X), X * 4)
    layer.weight = np.eye(2)
    assert_same(jitted(X), X * 2)


@pytest.mark.parametrize("settings", [Settings(2.0), types.SimpleNamespace(factor=2.0)])
def test_a_static_argument_that_cannot_be_hashed_may_change(settings):
    jitted = xp.jit(lambda x, settings: x * settings.factor)
    assert_same(jitted(X, settings), X * 2)
    settings.factor = 3.0
    assert_same(jitted(X, settings), X * 3)


def test_a_function_that_writes_to_a_captured_tensor_does_so_on_every_call():
    count = xp.zeros(())

    def function(x):
        count[...] += 1
        return x * count

    jitted = xp.jit(function)
    assert [jitted(np.ones(1))[0] for _ in range(3)] == [1, 2, 3]


def test_a_function_that_logs_its_calls_is_traced_once_for_each_dtype():
    calls = []
    jitted = xp.jit(lambda x: calls.append(1) or x + 1)
    for dtype in "fdfdfd":
        jitted(X.astype(dtype))
    assert len(calls) == 2


def test_the_cache_is_bounded_and_can_be_inspected_and_cleared(monkeypatch):
    monkeypatch.setattr(jit_module, "MOST_TRACES", 3)
    jitted = xp.jit(lambda x, *, power: x**power)
    for power in range(5):
        jitted(X, power=power)
    signatures = [f"(float64[N0, 2], power={power})" for power in (2, 3, 4)]
    assert jitted.cache_info() == (5, signatures, 3)
    jitted.cache_clear()
    assert jitted.cache_info() == (0, [], 3)


def test_a_failure_at_run_time_names_the_line():
    def lookup(x, first, second):
        a = x[first]
        b = x[second]
        return a + b

    jitted, good, bad = xp.jit(lookup), np.array([0]), np.array([7])
    jitted(X, good, good)
    for arguments, offset in (((bad, good), 1), ((good, bad), 2)):
        line = lookup.__code__.co_firstlineno + offset
        with pytest.raises(IndexError, match=rf"out of range.* at .*test_jit\.py:{line}$"):
            jitted(X, *arguments)


def test_sizes_that_do_not_fit_a_kept_trace_fail_on_the_users_line():
    def total(x, y):
        return x + y

    jitted = xp.jit(total)
    jitted(X, X)
    with pytest.raises(ValueError, match=r"add: shapes \(3, 2\) and \(2, 2\)") as caught:
        jitted(X, X[:2])
    assert "total" in [entry.name for entry in caught.traceback]


def test_a_provider_that_is_not_installed_is_refused():
    with pytest.raises(ValueError, match="'AbsentExecutionProvider' is not installed"):
        xp.jit(abs, providers=["AbsentExecutionProvider", "CPUExecutionProvider"])
    assert_same(xp.jit(abs, providers=["CPUExecutionProvider"])(-X), X)


def test_threads_that_call_at_once_share_one_trace():
    jitted, barrier = xp.jit(lambda x: xp.sin(x) + 1), threading.Barrier(4)
    threads = [threading.Thread(target=lambda: (barrier.wait(), jitted(X))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert jitted.cache_info().traces == 1


def test_a_decorated_function_pickles():
    assert_same(pickle.loads(pickle.dumps(shifted))(X), X + 1)


def test_unpickled_copies_share_a_trace_until_the_function_changes():
    layer = Layer()
    jitted = xp.jit(layer)
    first, second = (pickle.loads(pickle.dumps(jitted)) for _ in range(2))
    assert_same(first(X), X)
    assert second.cache_info().traces == 1
    layer.weight *= 2
    assert_same(pickle.loads(pickle.dumps(jitted))(X), X * 2)


def test_a_function_need_not_return_an_array():
    assert xp.jit(lambda x: "done")(np.ones(2)) == "done"
    assert xp.jit(lambda k: k * k)(3.0) == 9.0


def test_tensors_that_would_stay_lazy_are_refused():
    state = types.SimpleNamespace(total=np.zeros(2))

    def step(x):
        state.total = state.total + x
        return state.total

    with pytest.raises(xp.TracingError, match="Return the new state"):
        xp.jit(step)(np.ones(2))
    with pytest.raises(xp.TracingError, match="inside a SimpleNamespace"):
        xp.jit(lambda x: types.SimpleNamespace(y=x * 2))(np.ones(2))


def test_a_write_reaches_a_byte_swapped_argument():
    x = np.ones(2, ">f8")
    xp.jit(lambda x: x.fill(3))(x)
    assert x.tolist() == [3, 3]


def test_writes_that_a_trace_cannot_follow_are_refused():
    weights = np.ones(2)
    with pytest.raises(xp.TracingError, match="reads from outside"):
        xp.jit(lambda x: x.__iadd__(1) + weights)(weights)
    with pytest.raises(xp.TracingError, match="not C-contiguous"):
        xp.jit(lambda x: x.ravel().fill(0))(np.ones((2, 3), order="F"))
    x = np.ones((2, 3), order="F")
    xp.jit(lambda x: x.fill(x.ravel().sum()))(x)
    assert (x == 6).all()


@pytest.mark.parametrize("kind", [collections.deque, collections.UserList, collections.UserDict])
def test_a_change_in_one_of_pythons_other_containers_is_noticed(kind):
    scales = kind({0: 0})
    function = xp.jit(lambda x: x * scales[0])
    assert function(np.ones(1)) == 0
    scales[0] = 5
    assert function(np.ones(1)) == 5


def test_a_captured_data_frame_is_followed():
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": [3, 4]})
    shifted = xp.jit(lambda x: x + frame.to_numpy().sum(axis=1))
    assert shifted(np.zeros(2)).tolist() == [4, 6]
    frame["a"] = [10.0, 20.0]
    assert shifted(np.zeros(2)).tolist() == [13, 24]
    frame.loc[0, "b"] = 0
    assert shifted(np.zeros(2)).tolist() == [10, 24]
    shifted(np.zeros(2))
    assert shifted.cache_info().traces == 3


def test_a_function_that_is_passed_on_is_still_the_same_one():
    received = pickle.loads(pickle.dumps(xp.jit(xp.tanh)))
    assert pickle.loads(pickle.dumps(received)) is received


def test_a_failure_within_a_library_names_the_line_that_called_it():
    def pick(x, i):
        return array_api_extra.at(x, i).add(1, copy=True)

    line = pick.__code__.co_firstlineno + 1
    with pytest.raises(IndexError, match=f"test_jit.py:{line}"):
        xp.jit(pick)(np.ones(3), np.array([5]))
