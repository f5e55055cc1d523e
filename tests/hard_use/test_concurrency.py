"""Threads, processes and Ctrl-C."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

import onnx_array as xp

from .processes import ROOT, command, isolated


def score(x):
    ns = x.__array_namespace__()
    e = ns.exp(x - ns.max(x, axis=1, keepdims=True))
    return e / ns.sum(e, axis=1, keepdims=True) + ns.atan(x)


def rows(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 8))


def eight_threads():
    sys.setswitchinterval(1e-5)
    jitted, start = xp.jit(score), threading.Barrier(8)

    def work(seed):
        start.wait()
        models = set()
        for count in (seed + 1, 60_000, 3, 50):
            data = rows(count, seed)
            for result in (score(xp.asarray(data)), jitted(data)):
                np.testing.assert_allclose(result, score(data), rtol=0, atol=1e-14)
            model = xp.export(score, xp.placeholder(("N", 8), xp.float64))
            models.add(model.SerializeToString())
        return models

    with ThreadPoolExecutor(8) as pool:
        models = set().union(*pool.map(work, range(8)))
    assert models == {xp.export(score, xp.placeholder(("N", 8), xp.float64)).SerializeToString()}


def test_eight_threads_get_right_results_and_the_same_bytes():
    # A new process, so that the threads race to fill empty caches.
    isolated(eight_threads)


def total(jitted, seed):
    data = rows(200_000, seed)
    return [float(xp.sum(score(xp.asarray(data)))), float(jitted(data).sum())]


def workers_after_large_operations(method):
    jitted = xp.jit(score)
    expected = [total(jitted, seed) for seed in range(2)]
    if method == "joblib":
        results = joblib.Parallel(2)(joblib.delayed(total)(jitted, seed) for seed in range(2))
    else:
        pool = multiprocessing.get_context(method).Pool(2)
        results = pool.starmap(total, [(jitted, seed) for seed in range(2)])
        pool.close()
        pool.join()
    np.testing.assert_allclose(results, expected, rtol=1e-12)


@pytest.mark.parametrize(
    "method", [*sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()}), "joblib"]
)
def test_workers_run_and_exit_after_the_parent_used_large_operations(method):
    isolated(workers_after_large_operations, method)


def interrupted(kind):
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def blocked(x):
        for _ in range(400):
            x = xp.tanh(xp.tan(x))
        return x

    def endless(x):
        return xp.while_loop(lambda y: xp.all(y < 2), xp.sin, x)

    if kind == "blocked":
        # Minutes of work, on one row's memory.
        slow, data = xp.jit(lambda x: xp.sum(blocked(x), axis=1)), np.ones((1, 500), np.float32)
        slow(np.repeat(data, 2, axis=0))
        data = np.broadcast_to(data, (2_000_000, 500))
    else:
        slow, data = xp.jit(endless), np.zeros(3)
        slow(data + 5)
    threading.Timer(1, print, ["running"], {"flush": True}).start()
    with pytest.raises(KeyboardInterrupt):
        slow(data)
    data = rows(100_000)
    np.testing.assert_allclose(xp.jit(score)(data), score(data), rtol=0, atol=1e-14)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("kind", ["blocked", "endless"])
def test_ctrl_c_stops_a_long_run_and_leaves_the_library_usable(kind):
    with subprocess.Popen(command(interrupted, kind), cwd=ROOT, stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline().strip() == b"running"
            child.send_signal(signal.SIGINT)
            assert child.wait(timeout=120) == 0
        finally:
            child.kill()
