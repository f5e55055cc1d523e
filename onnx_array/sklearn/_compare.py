"""Whether a result is the estimator's, to within rounding."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.dtypes import Array


def tolerance(*dtypes: Any) -> float:
    """The relative error allowed: half the digits of the narrowest floating dtype."""
    narrow = any(np.dtype(dtype).kind == "f" and np.dtype(dtype).itemsize < 8 for dtype in dtypes)
    return float(np.sqrt(np.finfo(np.float32 if narrow else np.float64).eps))


def mismatch(
    method: str, actual: Array, expected: Array, rtol: float, scores: Callable[[], Array | None]
) -> str | None:
    """How `actual` differs from `expected`, or None if it does not.

    A label may differ where the classifier's `scores` of its best two classes tie within `rtol`.
    """
    if actual.shape != expected.shape:
        return f"its shape is {actual.shape}, not {expected.shape}"
    if (actual.dtype == object) != (expected.dtype == object):
        return "it has strings for numbers, or numbers for strings"
    if method == "predict_log_proba":
        # A probability of zero and one of a rounding error have logarithms far apart.
        wrong = ~_close(np.exp(actual), np.exp(expected), rtol)
    else:
        wrong = ~_close(actual, expected, rtol)
    if method == "predict" and wrong.ndim == 1 and wrong.any() and (table := scores()) is not None:
        wrong &= ~_ties(table, rtol)
    if not wrong.any():
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    return (
        f"{wrong.sum()} of {wrong.size} values differ: at {first} it gives "
        f"{actual.item(first)!r}, and the estimator {expected.item(first)!r}"
    )


def _close(actual: Array, expected: Array, rtol: float) -> Array:
    if expected.dtype.kind != "f":
        return np.asarray(actual == expected)
    # Cancellation leaves errors in proportion to the column, and a little to the other columns.
    sizes = np.abs(np.nan_to_num(expected, posinf=0, neginf=0))
    atol = rtol * (sizes.max(axis=0, initial=0) + 100 * rtol * sizes.max(initial=0))
    return np.isclose(actual, expected, rtol=0, atol=atol, equal_nan=True)


def _ties(scores: Array, rtol: float) -> Array:
    table = np.stack([-scores, scores], axis=1) if scores.ndim == 1 else scores
    second, best = np.sort(table, axis=1)[:, -2:].T
    return np.asarray(best - second <= rtol * np.abs(table).max())
