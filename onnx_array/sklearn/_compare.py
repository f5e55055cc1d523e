"""Whether a result is the estimator's, to within rounding."""

from collections.abc import Callable, Iterable

import numpy as np

from .._base import dtypes
from .._base.dtypes import Array, DType
from ._rows import spelled


def tolerance(types: Iterable[DType | None]) -> float:
    """The relative error allowed: half the digits of the narrowest floating dtype."""
    floats = [each for each in types if each is not None and each.kind == "f"]
    return max(float(np.sqrt(np.finfo(each).eps)) for each in [dtypes.float64, *floats])


def mismatch(
    method: str, actual: Array, expected: Array, rtol: float, scores: Callable[[], Array | None]
) -> str | None:
    """How `actual` differs from `expected`, or None if it does not.

    A label may differ where the classifier's `scores` of its best two classes are within `rtol`.
    """
    if actual.shape != expected.shape:
        return f"its shape is {actual.shape}, not {expected.shape}"
    if actual.dtype == dtypes.string:
        wrong = actual != spelled(expected)
    elif method == "predict_log_proba":
        # A probability of zero and one of a rounding error have logarithms far apart.
        wrong = ~_close(np.exp(actual), np.exp(expected), rtol)
    else:
        wrong = ~_close(actual, expected, rtol)
    if method == "predict" and wrong.ndim == 1 and wrong.any() and (table := scores()) is not None:
        wrong &= ~_near_ties(table, rtol)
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


def _near_ties(scores: Array, rtol: float) -> Array:
    """The rows whose label rounding decides. An exact tie has a rule: the first class wins."""
    table = np.stack([-scores, scores], axis=1) if scores.ndim == 1 else scores
    second, best = np.sort(table, axis=1)[:, -2:].T
    return np.asarray((best > second) & (best - second <= rtol * np.abs(table).max()))
