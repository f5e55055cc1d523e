"""How far the results of two runs lie apart, and how far they may."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base import dtypes
from .._base.dtypes import DType
from .._ops.data_types import finfo
from .._tensor.convert import as_tensor


def are_close(
    tolerance: float | None, given: Sequence[DType], expected: Sequence[Any], actual: Sequence[Any]
) -> bool:
    """Whether two lists of results are equal, to within the rounding of the `given` dtypes."""
    return len(expected) == len(actual) and all(
        largest_error([a], [b]) <= _allowed(tolerance, [dtypes.as_dtype(a.dtype), *given])
        for a, b in zip(expected, actual, strict=True)
    )


def _allowed(tolerance: float | None, involved: Sequence[DType]) -> float:
    """The largest error that passes. A result has no more digits than what it is computed from."""
    spacings = [float(finfo(each).eps) for each in involved if dtypes.kind(each) in "fc"]
    return max(spacings, default=0.0) ** (2 / 3) if tolerance is None else tolerance


def largest_error(expected: Sequence[Any], actual: Sequence[Any]) -> float:
    """The largest relative error; infinite where results differ in more than their digits."""
    if len(expected) != len(actual):
        return math.inf
    errors = [0.0]
    for x, y in zip(expected, actual, strict=True):
        a, b = as_tensor(x)._numpy(), as_tensor(y)._numpy()
        if (a.shape, a.dtype) != (b.shape, b.dtype):
            return math.inf
        if dtypes.kind(a.dtype) not in "fc":
            errors.append(0 if np.array_equal(a, b) else math.inf)
            continue
        finite = np.isfinite(a) & np.isfinite(b)
        if not np.array_equal(a[~finite], b[~finite], equal_nan=True):
            return math.inf
        a, b = (z[finite].astype(np.complex128) / 4 for z in (a, b))
        if gap := np.abs(a - b).max(initial=0):
            errors.append(float(gap / max(np.abs(a).max(), np.abs(b).max())))
    return max(errors)
