"""Every registered operation, eagerly on 4 million elements, beside NumPy or SciPy."""

import functools
import types

import numpy as np
import scipy.special
from scipy.spatial.distance import cdist

import onnx_array as xp
from onnx_array._tensor.registry import REGISTRY

from .cases import CASES, arrays
from .measuring import check, mean, race, table

_NUMPY = types.SimpleNamespace(**vars(np) | {"fft": np.fft, "special": scipy.special})
#: Their results are the same up to signs and order.
_AMBIGUOUS = {f"linalg.{name}" for name in ("eig", "eigh", "eigvals", "qr", "svd")}


def operation(name):
    """The registered operation that a case names."""
    unlisted = next((each for each in REGISTRY if each.__name__ == name), None)
    return functools.reduce(lambda owner, part: getattr(owner, part, unlisted), name.split("."), xp)


def uncovered():
    covered = {operation(case.name) for case in CASES}
    return [each.__name__ for each in REGISTRY if each not in covered]


def _top(a, count):
    found = np.argpartition(a, -count)[:, -count:]
    indices = np.take_along_axis(found, np.argsort(-np.take_along_axis(a, found, 1)), 1)
    return np.take_along_axis(a, indices, 1), indices


def _comparable(name, result):
    if name in _AMBIGUOUS:
        parts = result if isinstance(result, tuple) else [result]
        return [np.sort(np.abs(np.asarray(part)), axis=-1) for part in parts]
    return np.zeros(result.shape) if name.startswith("empty") else result


def _measure(case, data):
    tensors = {name: xp.asarray(array) for name, array in data.items()}
    ours = eval(f"lambda: f({case.arguments})", tensors | {"xp": xp, "f": operation(case.name)})
    code = case.reference or f"xp.{case.name}({case.arguments})"
    reference = eval(
        f"lambda: {code}", data | {"xp": _NUMPY, "np": np, "cdist": cdist, "top": _top}
    )
    tolerance = {"float32": 1e-3}.get(case.dtype, 1e-7) if "arg" not in case.name else None
    check(*[_comparable(case.name, run()) for run in (ours, reference)], case, tolerance)
    return race({"ours": ours, "numpy": reference}, budget=0.04)


def operations(cases=CASES):
    results = {}
    for dtype in dict.fromkeys(case.dtype for case in cases):
        data = arrays(dtype)
        results |= {case: _measure(case, data) for case in cases if case.dtype == dtype}
    summary = []
    for kind in ("kernel", "composed", "no session"):
        rows = [
            [
                f"`{case.name}({case.arguments})`",
                case.dtype,
                t["ours"] * 1e3,
                t["numpy"] / t["ours"],
            ]
            for case, t in results.items()
            if case.kind == kind
        ]
        rows.sort(key=lambda row: row[-1])
        table(f"Eager, {kind}", ["Call", "dtype", "ms", "Speed / NumPy"], rows)
        if ratios := [row[-1] for row in rows]:
            slow = [sum(ratio < 1 / limit for ratio in ratios) for limit in (3, 10)]
            summary.append([kind, len(rows), mean(ratios), *slow])
    header = ["Kind", "Calls", "Speed / NumPy", "Over 3 times slower", "Over 10 times slower"]
    table("Eager on 4 million elements", header, summary)
    print(f"\nRegistered operations without a case: {', '.join(uncovered()) or 'none'}")
    return {f"{c.name}({c.arguments}), {c.dtype}": t | {"kind": c.kind} for c, t in results.items()}
