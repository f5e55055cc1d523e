"""`jit` and exported models, beside NumPy, ndonnx and `jax.jit`."""

import functools

import jax
import ndonnx
import numpy as np

import onnx_array as xp
from onnx_array._runtime.session import newest_opset

from . import workloads
from .measuring import check, mean, plain_call, plain_session, race, table

ROWS = (1, 1_000, 200_000)
jax.config.update("jax_enable_x64", True)


def ours(workload, dtype):
    parameters = workloads.parameters(dtype, xp.asarray)
    return lambda x: workload(xp, x, parameters)


def our_model(workload, dtype, opset=None):
    x = xp.placeholder(("N", workloads.COLUMNS), dtype)
    return xp.export(ours(workload, dtype), x, opset=opset)


def ndonnx_model(workload, dtype):
    x = ndonnx.argument(shape=("N", workloads.COLUMNS), dtype=getattr(ndonnx, dtype))
    y = workload(ndonnx, x, workloads.parameters(dtype, ndonnx.asarray))
    return ndonnx.build({"x": x}, {"y": y})


def measure(workload, dtype):
    """For each number of rows, the time of each contender."""
    p = workloads.parameters(dtype)
    jitted = xp.jit(ours(workload, dtype))
    compiled = jax.jit(lambda x: workload(jax.numpy, x, p))
    exported, peer = (plain_session(make(workload, dtype)) for make in (our_model, ndonnx_model))
    same_as_jit = plain_session(our_model(workload, dtype, newest_opset()))
    times = {}
    for rows in ROWS:
        x = workloads.batch(rows, dtype)
        on_device = jax.numpy.asarray(x)
        contenders = {
            "numpy": functools.partial(workload, np, x, p),
            "jit": functools.partial(jitted, x),
            "jax": lambda x=on_device: compiled(x).block_until_ready(),
            "exported": plain_call(exported, x),
            "ndonnx": plain_call(peer, x),
        }
        if rows == 1:
            contenders["bare"] = plain_call(same_as_jit, x)
        expected = workload(np, x.astype(np.float64), workloads.parameters(dtype))
        expected = expected.astype(dtype) if expected.dtype.kind == "f" else expected
        for name in ("jit", "exported"):
            result = contenders[name]()
            tolerance = 1e-4 if dtype == "float32" else 1e-10
            check(result if name == "jit" else result[0], expected, workload.__name__, tolerance)
        times[rows] = race(contenders, budget=0.1 if rows > 1000 else 0.02)
    assert jitted.cache_info().traces == 1
    return times


def report(title, chosen):
    results = {
        f"{workload.__name__}, {dtype}": measure(workload, dtype)
        for workload in chosen
        for dtype in ("float32", "float64")
    }
    one, some, many = ROWS
    columns = {
        "jit / NumPy": (many, "numpy", "jit"),
        "jit / ndonnx": (many, "ndonnx", "jit"),
        "jax.jit / NumPy": (many, "numpy", "jax"),
        "exported / ndonnx": (many, "ndonnx", "exported"),
        "1,000 rows: jit / NumPy": (some, "numpy", "jit"),
        "1,000 rows: jit / ndonnx": (some, "ndonnx", "jit"),
        "1 row: exported / ndonnx": (one, "ndonnx", "exported"),
        "1 row: time of jit / bare run": (one, "jit", "bare"),
    }
    rows = [
        [name, *[times[count][a] / times[count][b] for count, a, b in columns.values()]]
        for name, times in results.items()
    ]
    ratios = list(zip(*rows, strict=True))[1:]
    rows += [["**Geometric mean**", *map(mean, ratios)]]
    table(f"{title}: speed on {many:,} rows, unless stated", ["Workload", *columns], rows)
    return results


def tuned():
    return report("Tuned workloads", workloads.TUNED)


def untuned():
    return report("Untuned workloads", workloads.UNTUNED)
