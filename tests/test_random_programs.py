"""Chains of operations, views, writes and size arithmetic, against NumPy at several sizes."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import onnx_array as xp

from .routes import assert_same, eager, export_and_load

# Each step takes the namespace, two of the tensors made so far and a small integer. All of them
# are matrices of whole numbers, so every result is exact.
VALUES = {
    "add": lambda ns, a, b, k: a + ns.sum(b) % 7,
    "scale": lambda ns, a, b, k: (a * k) % 11,
    "outer": lambda ns, a, b, k: ns.sum(a, axis=1, keepdims=True) - ns.sum(b, axis=0) % 5,
    "gram": lambda ns, a, b, k: (a.T @ a) % 13,
    "where": lambda ns, a, b, k: ns.where(a > k, a, -a - 1),
    "sort": lambda ns, a, b, k: ns.sort(a, axis=k % 2),
    "cumulate": lambda ns, a, b, k: ns.cumulative_sum(a, axis=k % 2, include_initial=k > 0),
    "roll": lambda ns, a, b, k: ns.roll(a, k + b.shape[0], axis=0),
    "concat": lambda ns, a, b, k: ns.concat([a, a[k:]]),
    "tile": lambda ns, a, b, k: ns.tile(a, (b.shape[0] % 3, 1)),
    "mask": lambda ns, a, b, k: a[a > k][:, None],
    "rows": lambda ns, a, b, k: a[ns.any(a > k, axis=1)],
    "unique": lambda ns, a, b, k: ns.sort(ns.unique_values(a))[None, :],
    "sizes": lambda ns, a, b, k: a + (a.shape[0] * 2 - b.shape[1] + k) // 3,
    "ramp": lambda ns, a, b, k: ns.arange(k, a.shape[0] + b.shape[1], 2, dtype=a.dtype)[:, None],
    "fresh": lambda ns, a, b, k: ns.ones((a.shape[0] // 2, b.shape[1]), dtype=a.dtype),
    "flatten": lambda ns, a, b, k: ns.reshape(a, (1, -1), copy=True),
}
VIEWS = {
    "transpose": lambda ns, a, b, k: a.T,
    "tail": lambda ns, a, b, k: a[k:],
    "head": lambda ns, a, b, k: a[:, :k],
    "stride": lambda ns, a, b, k: a[k::2, ::-1],
    "backward": lambda ns, a, b, k: a[k::-2],
    "half": lambda ns, a, b, k: a[: b.shape[0] // 2],
    "window": lambda ns, a, b, k: a[a.shape[0] - 2 : b.shape[0] + k],
    "flip": lambda ns, a, b, k: ns.flip(a, axis=k % 2),
    "unit": lambda ns, a, b, k: ns.squeeze(a[:, None, :], axis=1),
}
WRITES = {
    "fill": lambda ns, a, b, k: a.__setitem__(slice(k, None), k),
    "masked": lambda ns, a, b, k: a.__setitem__(a > k, ns.sum(b) % 3),
    "masked_update": lambda ns, a, b, k: a.__setitem__(a < k, a[a < k] + 1),
    "mirror": lambda ns, a, b, k: a.__setitem__(..., a[::-1]),
    "shift": lambda ns, a, b, k: a.__setitem__(slice(1, None), a[:-1]),
    "permute": lambda ns, a, b, k: a.__setitem__(ns.arange(a.shape[0])[::-1], a + 1),
    "increment": lambda ns, a, b, k: a.__iadd__(b.shape[0]),
}
STEPS = VALUES | VIEWS | WRITES

recent = st.integers(1, 3)
names = st.one_of(st.sampled_from(list(kind)) for kind in (VALUES, VIEWS, WRITES))
programs = st.lists(st.tuples(names, recent, recent, st.integers(-3, 3)), min_size=3, max_size=9)


def run(program, x):
    ns = x.__array_namespace__()
    tensors = [x, x[1:], x + 1]
    for name, i, j, k in program:
        result = STEPS[name](ns, tensors[-i], tensors[-j], k)
        if name not in WRITES:
            tensors.append(result)
    return tensors


@settings(max_examples=settings().max_examples * 5)
@given(programs, st.sampled_from([np.int64, np.float64]))
def test_program_agrees_with_numpy(program, dtype):
    def function(x):
        return run(program, x)

    model = export_and_load(function, xp.placeholder(("N", "M"), dtype))
    fast = xp.jit(function)
    for shape in [(4, 3), (1, 3), (0, 3), (7, 2)]:
        x = np.random.default_rng(0).integers(-4, 5, shape).astype(dtype)
        expected = function(x.copy())
        for actual in (eager(function, x), model(x), fast(x.copy())):
            assert_same(actual, expected, ulps=0.1)
