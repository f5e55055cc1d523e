"""The peak memory of row-wise `jit` functions, each in a process of its own."""

import multiprocessing
import resource
import sys

import numpy as np

import onnx_array as xp

from . import workloads
from .measuring import check, table


def _peak():
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # There, getrusage starts from the peak of the parent process.
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))


def _excess(workload, rows):
    """The bytes by which a first large call raises the peak, beyond those of its result."""
    p = workloads.parameters("float32")
    jitted = xp.jit(lambda x: workload(xp, x, p))
    x = np.random.default_rng(0).standard_normal((rows, workloads.COLUMNS), np.float32)
    jitted(x[:1])
    before = _peak()
    y = jitted(x)
    excess = _peak() - before - y.nbytes
    check(y[-100:], workload(np, x[-100:], p), workload.__name__)
    return excess


def memory():
    counts = (200_000, 2_000_000, 10_000_000)
    chosen = [workloads.gelu, workloads.network, workloads.distances]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        results = {w.__name__: [pool.apply(_excess, (w, n)) for n in counts] for w in chosen}
    rows = [[name, *[size / 1e6 for size in sizes]] for name, sizes in results.items()]
    header = ["Workload", *[f"{n:,} rows" for n in counts]]
    table("Peak memory of jit beyond input and output, in MB", header, rows)
    return results
