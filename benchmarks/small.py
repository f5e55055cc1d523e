"""Eager calls on a few elements."""

import array_api_strict
import ndonnx
import numpy as np
import onnx

import onnx_array as xp

from .measuring import check, mean, plain_call, plain_session, race, table

CALLS = [
    "a + b",
    "a * b",
    "a < b",
    "-a",
    "a * 2.5",
    "1 - a",
    "xp.exp(a)",
    "xp.sqrt(a)",
    "xp.abs(a)",
    "xp.sum(a)",
    "xp.sum(m, axis=0)",
    "xp.mean(a)",
    "xp.max(a)",
    "m @ m",
]
ACCESSES = [
    "a[2]",
    "a[1:5]",
    "m[1, :]",
    "m[:, None, ::2]",
    "a[indices]",
    "a[mask]",
    "a[2] = 1.5",
    "a[:4] = b[4:]",
    "a[mask] = 0.5",
    "m.T",
    "xp.reshape(m, (2, 8))",
    "xp.permute_dims(m, (1, 0))",
    "xp.expand_dims(a, axis=0)",
    "xp.broadcast_to(a, (3, 8))",
]


def _function(code, namespace):
    """Runs `code` on fresh arrays, and gives its value or else the array that it assigns to."""
    a = np.arange(1, 9, dtype=np.float32)
    m = np.arange(16, dtype=np.float32).reshape(4, 4)
    arrays = {"a": a, "b": a[::-1].copy(), "m": m, "indices": np.array([3, 1]), "mask": a > 4}
    names = {name: namespace.asarray(array) for name, array in arrays.items()} | {"xp": namespace}
    exec(f"def run(): {code}; return a" if " = " in code else f"def run(): return {code}", names)
    return names["run"]


def _race(code, **peers):
    contenders = {"ours": _function(code, xp), **peers}
    check(contenders["ours"](), _function(code, np)(), code)
    return race(contenders, budget=0.06, rounds=3)


def small():
    text = '<ir_version: 10, opset_import: ["": 21]> g (float[n] a, float[n] b) => (float[n] y)'
    session = plain_session(onnx.parser.parse_model(text + "{y = Add(a, b)}"))
    bare = plain_call(session, *np.ones((2, 8), np.float32))
    calls = {code: _race(code, bare=bare, ndonnx=_function(code, ndonnx)) for code in CALLS}
    rows = [
        [f"`{code}`", t["ours"] * 1e6, t["ours"] / t["bare"], t["ndonnx"] / t["ours"]]
        for code, t in calls.items()
    ]
    rows.append(["**Geometric mean**", *map(mean, list(zip(*rows, strict=True))[1:])])
    table("Small eager calls", ["Call", "µs", "Time / bare run of Add", "Speed / ndonnx"], rows)
    accesses = {code: _race(code, strict=_function(code, array_api_strict)) for code in ACCESSES}
    rows = [[f"`{code}`", t["ours"] * 1e6, t["ours"] / t["strict"]] for code, t in accesses.items()]
    rows.append(["**Geometric mean**", *map(mean, list(zip(*rows, strict=True))[1:])])
    table("Indexing, assignment and views", ["Code", "µs", "Time / array-api-strict"], rows)
    return calls | accesses
