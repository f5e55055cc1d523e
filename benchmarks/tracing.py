"""Tracing and export."""

import functools

import numpy as np

import onnx_array as xp

from . import workloads
from .functions import ndonnx_model, our_model
from .measuring import check, mean, plain_call, plain_session, race, table


def _chain(x, steps):
    for _ in range(steps):
        x = x * x - 0.5
    return x


def _export_chain(steps):
    return xp.export(lambda x: _chain(x, steps), xp.placeholder(("N",), xp.float64))


def tracing():
    results = {
        workload.__name__: race(
            {
                "ours": functools.partial(our_model, workload, "float32"),
                "ndonnx": functools.partial(ndonnx_model, workload, "float32"),
            }
        )
        for workload in workloads.TUNED
    }
    rows = [[name, t["ours"] * 1e3, t["ndonnx"] / t["ours"]] for name, t in results.items()]
    rows.append(["**Geometric mean**", *map(mean, list(zip(*rows, strict=True))[1:])])
    table("Tracing and export", ["Workload", "ms", "Speed / ndonnx"], rows)
    x = np.linspace(0, 1, 5)
    check(plain_call(plain_session(_export_chain(500)), x)()[0], _chain(x, 500), "the chain")
    chains = race({n: functools.partial(_export_chain, n // 2) for n in (1_000, 10_000, 100_000)})
    rows = [[f"{n:,}", time, time / n * 1e6] for n, time in chains.items()]
    table("Export of a chain", ["Nodes", "s", "µs per node"], rows)
    return results | {"chain": chains}
