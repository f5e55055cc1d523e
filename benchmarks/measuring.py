"""Checking, timing and printing."""

import statistics
import time

import numpy as np
import onnxruntime as ort

clock = time.perf_counter


def seconds(function, budget=0.1, at_least=3):
    """The best time of one call. Short calls are timed in batches."""
    start = clock()
    function()
    first = clock() - start
    if first > 1:
        return first
    calls = max(1, min(1000, int(0.001 / max(first, 1e-7))))
    times = []
    while len(times) < at_least or sum(times) < budget:
        start = clock()
        for _ in range(calls):
            function()
        times.append(clock() - start)
    return min(times) / calls


def race(contenders, budget=0.1, rounds=2):
    """The best time of each function, taking turns so that a slow spell hits them all."""
    best = dict.fromkeys(contenders, np.inf)
    for _ in range(rounds):
        for name, function in contenders.items():
            if best[name] == np.inf or best[name] < 0.5:
                wait_until_idle()
                best[name] = min(best[name], seconds(function, budget / rounds, at_least=2))
    return best


def wait_until_idle():
    """Let the threads of the last contender stop spinning."""
    for _ in range(100):
        start = time.process_time()
        time.sleep(0.004)
        if time.process_time() - start < 0.001:
            return


def check(actual, expected, what, tolerance=None):
    """Raise unless a result is the reference's, to within rounding at the scale of the result."""
    if isinstance(expected, (tuple, list)):
        for a, b in zip(actual, expected, strict=True):
            check(a, b, what, tolerance)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    if actual.shape != expected.shape:
        raise AssertionError(f"{what}: the shape is {actual.shape}, not {expected.shape}")
    if np.array_equal(actual, expected):
        return
    if expected.dtype.kind not in "fc":
        # Rounding may break a tie between two scores the other way.
        is_right = tolerance is not None and np.mean(actual != expected) < tolerance
    else:
        tolerance = tolerance or (1e-4 if np.finfo(expected.dtype).bits == 32 else 1e-10)
        scale = np.abs(expected[np.isfinite(expected)]).mean()
        is_right = np.allclose(actual, expected, tolerance, tolerance * scale, equal_nan=True)
    if not is_right:
        raise AssertionError(f"{what}: the result differs from the reference")


def plain_session(model):
    """The model in onnxruntime, with default options but for logging."""
    options = ort.SessionOptions()
    options.log_severity_level = 3
    return ort.InferenceSession(model.SerializeToString(), options)


def plain_call(session, *arrays):
    feeds = {info.name: array for info, array in zip(session.get_inputs(), arrays, strict=True)}
    return lambda: session.run(None, feeds)


def mean(ratios):
    return statistics.geometric_mean(ratios)


def table(title, header, rows):
    """Print a Markdown table."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(item):
    if not isinstance(item, float):
        return str(item)
    return f"{item:,.0f}" if item >= 100 else f"{item:.1f}" if item >= 10 else f"{item:.2f}"
