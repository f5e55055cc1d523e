"""Long chains work, and what is past a limit is refused. Each runs under a cap on memory."""

import gc
import sys
import weakref

import numpy as np
import pytest

import onnx_array as xp
from onnx_array._graph import values

from ..routes import assert_same, export_and_load
from .processes import cap_memory, isolated

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")


def long_chain():
    cap_memory(2)
    x = y = xp.placeholder(("N",), xp.float64)
    for i in range(100_000):
        y = y + x if i % 2 else y * x
    assert "LazyTensor" in repr(y)
    assert "99,942 more lines" in xp.listing(y)
    assert len(xp.build({"x": x}, {"y": y}).graph.node) == 100_000
    first = weakref.ref(x._read())
    del x, y
    gc.collect()
    assert first() is None


@needs_linux
def test_a_chain_of_100_000_operations_traces_prints_exports_and_is_freed():
    isolated(long_chain)


def impossible_allocations():
    cap_memory(1)
    column = xp.ones((100_000, 1))
    outer = xp.jit(lambda x: x * x.T)
    for attempt in [
        lambda: xp.zeros((10**6, 10**6)),
        lambda: column + column.T,
        lambda: column @ column.T,
        lambda: xp.tile(column, (10**6, 10**6)),
        lambda: xp.repeat(column, 10**9),
        lambda: xp.arange(10**12),
        lambda: xp.eye(10**6),
        lambda: xp.fft.fft(column, n=10**10),
        lambda: outer(column),
    ]:
        with pytest.raises(MemoryError):
            attempt()
    assert float(xp.sum(outer(column[:10]))) == 100


@needs_linux
def test_an_allocation_that_cannot_succeed_raises_memory_error():
    isolated(impossible_allocations)


def _add_step(x):
    time = 0
    for _ in range(2000):
        time += 1 / x.shape[0]
    return x + time


def _repeated(step, times):
    def chain(x):
        for _ in range(times):
            x = step(x)
        return x

    return chain


@pytest.mark.parametrize(
    "fn",
    [
        _add_step,
        _repeated(lambda x: x[::2], 1500),
        _repeated(lambda x: x.__array_namespace__().concat([x, x[:1]]), 60),
        _repeated(lambda x: x[None][0], 1500),
    ],
    ids=["scalars", "slices", "joins", "views"],
)
def test_long_chains_of_sizes_and_views_export(fn):
    run = export_and_load(fn, xp.placeholder(("N",), xp.float64))
    for n in (1, 7):
        assert_same(run(np.arange(n) + 1.0), fn(np.arange(n) + 1.0), ulps=4)


def test_a_graph_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(values, "MAX_NODES", 500)
    with pytest.raises(xp.TracingError, match="scan or while_loop"):
        xp.export(_repeated(lambda x: x * x, 10**9), xp.placeholder((), xp.float64))


def test_control_flow_nested_past_the_limit_is_refused():
    def endless(x):
        return xp.cond(x > 0, endless, lambda y: y, x - 1)

    with pytest.raises(xp.TracingError, match="nested more than 24 deep"):
        xp.export(endless, xp.placeholder((), xp.float64))


@pytest.mark.parametrize("step", [lambda n: n - n // 3, lambda n: (n + 1) // 2])
def test_size_arithmetic_past_the_limit_is_refused(step):
    with pytest.raises(xp.TracingError, match=r"asarray\(size\)"):
        _repeated(step, 10**9)(xp.placeholder(("N",), xp.float64).shape[0])
