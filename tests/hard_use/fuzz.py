"""Calls from the table of operations, each spoilt in one way.

For a longer run: python -m tests.hard_use.fuzz SEED CALLS [part of a name]
"""

import math
import random
import sys
import warnings

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings

import onnx_array as xp
from onnx_array._base import dtypes, trees

from ..routes import eager, exported_with_fixed_sizes
from ..table import all_rows
from .processes import cap_memory

CLEAR_ERRORS = (TypeError, ValueError, IndexError, ArithmeticError, MemoryError)
ODD_ARGUMENTS = [None, "x", -1, 0, 5, -7, 2**62, -(2**63), 2**70, 1.5, math.nan, (), (0, 0), True]
DTYPES = [*dtypes.STANDARD, *dtypes.HALVES, xp.float8_e5m2, xp.int4, xp.string]


def with_edge_values(x, rng):
    if x.dtype.kind in "iu":
        info = np.iinfo(x.dtype)
        edges = [info.min, info.max, 0, 1, -1 if info.min else 2, 64]
    elif x.dtype.kind in "fc":
        info = np.finfo(x.dtype)
        edges = [np.nan, np.inf, -np.inf, -0.0, info.max, info.smallest_subnormal]
    else:
        return x
    return np.array(rng.choices(edges, k=x.size), x.dtype).reshape(x.shape)


def in_another_shape(x, rng):
    shape = [rng.choice([n, n, 0, 1, n + 1]) for n in x.shape]
    shape = rng.choice([shape, shape, shape, shape[1:], [*shape, 0], [2, *shape], []])
    return np.resize(x if x.size else np.array(["a" if x.dtype == object else 1], x.dtype), shape)


def in_another_dtype(x, rng):
    dtype = rng.choice(DTYPES)
    small = (np.arange(x.size) % 3).reshape(x.shape)
    return (small.astype(str) if dtype == xp.string else small).astype(dtype)


def odd_argument(_, rng):
    return rng.choice(ODD_ARGUMENTS)


#: Spoilt, these have no one right answer: factors of degenerate matrices, places in unsorted data.
AMBIGUOUS = {xp.linalg.eig, xp.linalg.eigh, xp.linalg.eigvals, xp.linalg.qr, xp.linalg.svd}
AMBIGUOUS |= {xp.searchsorted}
#: On edge values NumPy or SciPy is no guide: it departs from the standard, or overflows.
UNGUIDED = {xp.sign, xp.linalg.cross, xp.special.gammaln, xp.special.erfcinv}
#: NumPy multiplies a complex infinity by an imaginary part of zero, which gives NaN.
UNGUIDED |= {xp.prod, xp.tensordot}


def spoilt(leaves, rng):
    """The arguments with one changed, and how."""
    i = rng.randrange(len(leaves))
    ways = [with_edge_values, in_another_shape, in_another_shape, in_another_dtype]
    way = rng.choice([odd_argument, *ways * isinstance(leaves[i], np.ndarray)])
    return [*leaves[:i], way(leaves[i], rng), *leaves[i + 1 :]], way


def outcome(route, function, structure, leaves):
    def call(*tensors):
        pending = iter(tensors)
        filled = [next(pending) if isinstance(x, np.ndarray) else x for x in leaves]
        args, kwargs = trees.unflatten(structure, filled)
        return function(*args, **kwargs)

    try:
        return trees.flatten(route(call, *[x for x in leaves if isinstance(x, np.ndarray)]))[0]
    except Exception as error:
        return error


def kinds(results):
    return [np.asarray(y).dtype.kind in "fc" for y in results]


def is_close(actual, expected):
    if len(actual) != len(expected):
        return False
    for a, b in zip(map(np.asarray, actual), map(np.asarray, expected), strict=True):
        if a.shape != b.shape:
            return False
        if b.dtype.kind not in "fc" or a.dtype.kind not in "fc":
            if not np.array_equal(a, b, equal_nan=b.dtype.kind not in "OUT"):
                return False
            continue
        tolerance = max(float(np.finfo(x.dtype).eps) for x in (a, b)) ** 0.5
        if not np.allclose(a, b, tolerance, tolerance, equal_nan=True):
            return False
    return True


def fault(row, structure, leaves, way, also_exported):
    """What is wrong with this call, if anything."""
    ours = outcome(eager, row.function, structure, leaves)
    if isinstance(ours, Exception):
        is_clear = isinstance(ours, CLEAR_ERRORS) and "onnxruntime says" not in str(ours)
        # The standard prescribes this error.
        is_clear |= row.function is xp.from_dlpack and isinstance(ours, AttributeError)
        return None if is_clear else f"an unclear error: {ours!r}"
    # Sums of edge values depend on their order; they only must not crash.
    is_wild = way is with_edge_values and (row.absolute_ulps or row.function in UNGUIDED)
    is_comparable = not is_wild and row.function not in AMBIGUOUS
    is_standard = all(x.dtype in dtypes.STANDARD for x in leaves if isinstance(x, np.ndarray))
    if is_comparable and way is not odd_argument:
        theirs = outcome(lambda call, *arrays: call(*arrays), row.reference, structure, leaves)
        # Where we answer integers with floats, some references truncate.
        is_usable = not isinstance(theirs, Exception) and kinds(theirs) == kinds(ours)
        if is_standard and is_usable and not is_close(ours, theirs):
            return f"a wrong result: {ours} for {theirs}"
    if also_exported and is_standard:
        model = outcome(exported_with_fixed_sizes, row.function, structure, leaves)
        if way is odd_argument and isinstance(model, CLEAR_ERRORS):
            return None  # An argument that has no effect may go unchecked eagerly.
        if is_comparable and (isinstance(model, Exception) or not is_close(model, ours)):
            return f"the model differs: {model!r} for {ours}"
    return None


def valid_calls(row, count, number):
    calls = []

    @seed(number)
    @settings(
        max_examples=count + 1,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(row.calls)
    def collect(call):
        calls.append(call)

    collect()
    # The first is always the simplest.
    return (calls[1:] or calls) * count


def fuzz(number, count, part=""):
    warnings.simplefilter("ignore")
    cap_memory(4)
    faults = 0
    for row in all_rows():
        name = f"{row.function.__module__}.{row.function.__name__}"
        rng = random.Random(f"{number} {name}")
        for i, call in enumerate(valid_calls(row, count, number)[:count] if part in name else []):
            leaves, structure = trees.flatten(call)
            if not leaves:
                continue
            leaves, way = spoilt(leaves, rng)
            description = f"{name}{trees.unflatten(structure, leaves)}"
            print(description, flush=True)  # The last line tells which call killed the process.
            if found := fault(row, structure, leaves, way, also_exported=i % 4 == 0):
                print(*f"{description} gives {found}".split(), file=sys.stderr, flush=True)
                faults += 1
    sys.exit(faults > 0)


if __name__ == "__main__":
    fuzz(int(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:])
