"""The factorizations as ONNX loops, under `jit`, beside LAPACK through NumPy."""

import functools

import numpy as np

import onnx_array as xp

from .measuring import check, race, table

#: Each gives something that does not depend on signs or order.
CALLS = [
    ("xp.linalg.solve(a, a.mT + 1)", (10_000, 3, 3)),
    ("xp.linalg.eigh(a)[0]", (10_000, 3, 3)),
    ("xp.linalg.svd(a, full_matrices=False)[1]", (10_000, 8)),
    ("xp.linalg.cholesky(a)", (100, 100)),
    ("xp.abs(xp.linalg.qr(a)[1])", (100, 100)),
    ("xp.sort(xp.abs(xp.linalg.eigvals(a + xp.triu(a))))", (100, 100)),
]


def _measure(code, shape):
    a = np.random.default_rng(0).normal(size=shape)
    if shape[-1] == shape[-2]:
        a = a @ a.mT + np.eye(shape[-1])
    ours, reference = (eval(f"lambda a: {code}", {"xp": namespace}) for namespace in (xp, np))
    contenders = {
        "jit": functools.partial(xp.jit(ours), a),
        "numpy": functools.partial(reference, a),
    }
    check(contenders["jit"](), contenders["numpy"](), code, 1e-8)
    return race(contenders)


def factorizations():
    results = {f"`{code}` on {shape}": _measure(code, shape) for code, shape in CALLS}
    rows = [[name, t["jit"] * 1e3, t["jit"] / t["numpy"]] for name, t in results.items()]
    table("Factorizations under jit, float64", ["Call", "ms", "Time / NumPy"], rows)
    return results
