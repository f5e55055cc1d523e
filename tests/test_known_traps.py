"""Inputs on which onnxruntime's kernels or its optimizer give a wrong answer."""

import numpy as np
import pytest

import onnx_array as xp

from .routes import assert_same

nan, inf = np.nan, np.inf

TRAPS = {
    "int64 sum": (xp.sum, [[2**61, 7, -(2**61)]], 7),
    "int64 prod": (xp.prod, [[3**20, 3**19]], 3**39),
    "int32 sum wraps": (lambda x: xp.sum(x, dtype=xp.int32), [[2**31 - 1, 1]], np.int32(-(2**31))),
    "uint64 max": (xp.max, [np.uint64([2**63 + 1, 5])], np.uint64(2**63 + 1)),
    "cumulative_prod": (xp.cumulative_prod, [[3.0, -2.0, 0.5]], [3.0, -6.0, -3.0]),
    "where keeps -0.0": (lambda c, x, y: 1 / xp.where(c, x, y), [[True], [-0.0], [1.0]], [-inf]),
    "max of NaN": (lambda x: (xp.max(x), xp.argmax(x)), [[1.0, nan, 2.0]], (nan, 1)),
    "division overflow": (xp.floor_divide, [[-(2**63), 5], [-1, 0]], [-(2**63), 0]),
    "integer power": (lambda x, y: (x**y, x**39), [3, 39], (3**39, 3**39)),
    "factor near 1": (lambda x: (x + 1) * (1 + 1e-9) - 2, [1.0], 2 * (1 + 1e-9) - 2),
    "tiny addend": (lambda x: -(x * 2 + 1e-60), [0.0], -1e-60),
    "reciprocal": (lambda x, y: (1 / x) * y, [49.0, 49.0], (1 / 49) * 49),
    "empty matmul": (xp.matmul, [np.zeros((0, 4)), np.ones(4)], np.zeros(0)),
    "stretch to nothing": (lambda x: -xp.broadcast_to(-x, (0,)), [[1]], np.arange(0)),
    "empty mean": (xp.mean, [np.zeros(0)], nan),
    "empty any": (lambda x: (xp.any(x), xp.all(x)), [np.zeros(0, bool)], (False, True)),
    "clip of inf": (lambda x: xp.clip(x, min=0), [[inf]], [inf]),
    "backward slice": (lambda x: x[-9::-1], [np.arange(5)], np.arange(0)),
    "two casts": (lambda x: x.astype(xp.int64).astype(xp.int32), [2.0**40 + 1], np.int32(1)),
    "long arange": (lambda: xp.arange(0, 1e5, 0.1, dtype=xp.float32)[-1], [], np.float32(99999.9)),
    "wide linspace": (lambda: xp.linspace(-1.5e308, 1.5e308, 3), [], [-1.5e308, 0, 1.5e308]),
}


@pytest.mark.parametrize("name", TRAPS)
def test_trap(route, name):
    function, arguments, expected = TRAPS[name]
    expected = expected if isinstance(expected, tuple) else np.asarray(expected)
    assert_same(route(function, *map(np.asarray, arguments)), expected)


@pytest.mark.parametrize("shape", [(3_000_000,), (1_500_000, 2)])
def test_a_long_float32_sum(route, shape):
    total = route(lambda x: xp.sum(xp.sum(x, axis=0)), np.full(shape, 0.1, np.float32))
    assert total.dtype == np.float32
    assert total == pytest.approx(300_000, rel=1e-6)
