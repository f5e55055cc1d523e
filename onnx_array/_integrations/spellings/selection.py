"""Choosing, comparing, sorting and searching."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from ... import npx
from ..._base import dtypes
from ..._ops import elementwise as ew
from ..._ops import indexing, searching, sets, sorting
from ..._ops.creation import arange, asarray, full
from ..._ops.data_types import finfo
from ..._ops.manipulation import stack
from ..._ops.searching import nonzero, where
from ..._tensor.base import Tensor
from ..._tensor.convert import Operand, as_tensor, result_dtype
from .table import alike, spells

alike(np, ew, "imag real")
alike(np, indexing, "take")
alike(np, npx, "compress")
alike(np, searching, "nonzero where")
alike(np, sets, "unique_all unique_counts unique_inverse unique_values")


@spells(np.select)
def _select(
    conditions: Sequence[Tensor], choices: Sequence[Operand], default: Operand = 0
) -> Tensor:
    result = asarray(default, dtype=result_dtype(*choices, default))
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        result = where(condition, choice, result)
    return result


@spells(np.clip)
def _clip(
    a: Tensor,
    a_min: Operand | None = None,
    a_max: Operand | None = None,
    min: Operand | None = None,
    max: Operand | None = None,
) -> Tensor:
    if (a_min is not None or a_max is not None) and (min is not None or max is not None):
        raise ValueError("takes a_min and a_max, or min and max, but not both")
    return npx.clip(a, min if a_min is None else a_min, max if a_max is None else a_max)


@spells(np.round, np.around)
def _round(a: Tensor, decimals: int = 0) -> Tensor:
    return a.round(decimals)


@spells(np.angle)
def _angle(z: Tensor) -> Tensor:
    return ew.atan2(z.imag, z.real)


@spells(np.nan_to_num)
def _nan_to_num(
    x: Tensor, nan: Operand = 0.0, posinf: Operand | None = None, neginf: Operand | None = None
) -> Tensor:
    if dtypes.kind(x.dtype) == "c":
        real, imag = (_nan_to_num(part, nan, posinf, neginf) for part in (x.real, x.imag))
        return real + 1j * imag
    result, limit = x.copy(), finfo(x).max if dtypes.kind(x.dtype) == "f" else None
    if limit is not None:
        result[ew.isnan(x)] = nan
        result[x == np.inf] = limit if posinf is None else posinf
        result[x == -np.inf] = -limit if neginf is None else neginf
    return result


@spells(np.isposinf)
def _isposinf(x: Tensor) -> Tensor:
    return ew.isinf(x) & (x > 0)


@spells(np.isneginf)
def _isneginf(x: Tensor) -> Tensor:
    return ew.isinf(x) & (x < 0)


@spells(np.isclose)
def _isclose(
    a: Operand, b: Operand, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False
) -> Tensor:
    b = asarray(b, dtype=result_dtype(a, b, 1.0))
    is_close = ((abs(a - b) <= abs(b) * rtol + atol) & ew.isfinite(b)) | (b == a)
    return is_close | (ew.isnan(as_tensor(a)) & ew.isnan(b)) if equal_nan else is_close


@spells(np.allclose)
def _allclose(
    a: Operand, b: Operand, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False
) -> Tensor:
    return _isclose(a, b, rtol, atol, equal_nan).all()


@spells(np.array_equal)
def _array_equal(a1: Tensor, a2: Tensor, equal_nan: bool = False) -> Tensor:
    if a1.shape != a2.shape:
        return full((), False)
    return ((a1 == a2) | ((a1 != a1) & (a2 != a2)) if equal_nan else a1 == a2).all()


@spells(np.take_along_axis)
def _take_along_axis(arr: Tensor, indices: Tensor, axis: int | None = -1) -> Tensor:
    return indexing.take_along_axis(arr.ravel() if axis is None else arr, indices, axis=axis or 0)


@spells(np.flatnonzero)
def _flatnonzero(a: Tensor) -> Tensor:
    return nonzero(a.ravel())[0]


@spells(np.argwhere)
def _argwhere(a: Tensor) -> Tensor:
    return stack(nonzero(a), axis=1)


# A stable sort is a right answer for every `kind`.
@spells(np.sort)
def _sort(a: Tensor, axis: int | None = -1, kind: Any = None, stable: Any = None) -> Tensor:
    return sorting.sort(a.ravel() if axis is None else a, axis=axis or 0)


@spells(np.argsort)
def _argsort(a: Tensor, axis: int | None = -1, kind: Any = None, stable: Any = None) -> Tensor:
    return a.argsort(axis)


# To NumPy, a Python number has its default dtype in these two.
@spells(np.searchsorted)
def _searchsorted(a: Tensor, v: Tensor, side: str = "left", sorter: Tensor | None = None) -> Tensor:
    return searching.searchsorted(a, v, side=side, sorter=sorter)


@spells(np.isin)
def _isin(
    element: Tensor, test_elements: Tensor, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    return sets.isin(element, test_elements, invert=invert)


@spells(np.setdiff1d)
def _setdiff1d(ar1: Tensor, ar2: Tensor) -> Tensor:
    values = cast(Tensor, _unique(ar1))
    return values[sets.isin(values, ar2, invert=True)]


@spells(np.interp)
def _interp(
    x: Tensor, xp: Tensor, fp: Tensor, left: Operand | None = None, right: Operand | None = None
) -> Tensor:
    if xp.ndim != 1 or xp.shape != fp.shape:
        raise ValueError(f"xp and fp are vectors of one length, not {xp.shape} and {fp.shape}")
    x, xp, fp = (each.astype(result_dtype(each, dtypes.float64)) for each in (x, xp, fp))
    after = searching.searchsorted(xp, x, side="right")
    i, j = ew.maximum(after - 1, 0), ew.minimum(after, xp.shape[0] - 1)
    offset = x - xp[i]
    result = where(offset == 0, fp[i], (fp[j] - fp[i]) / (xp[j] - xp[i]) * offset + fp[i])
    result = where(x < xp[0], fp[0] if left is None else left, result)
    return where(x > xp[-1], fp[-1] if right is None else right, result)


@spells(np.unique)
def _unique(
    ar: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    equal_nan: bool = True,
) -> Tensor | tuple[Tensor, ...]:
    values, index, inverse, counts = sets.unique_all(ar)
    if equal_nan and dtypes.kind(ar.dtype) in "fc":
        # The NaNs come last. The first of them stands for all.
        is_nan = ew.isnan(values)
        first, positions = (~is_nan).sum(), arange(values.shape[0])
        kept = positions[positions <= first]
        values, index = values[kept], index[kept]
        inverse, counts = ew.minimum(inverse, first), where(is_nan, is_nan.sum(), counts)[kept]
    wanted = [(index, return_index), (inverse, return_inverse), (counts, return_counts)]
    extras = [extra for extra, is_wanted in wanted if is_wanted]
    return (values, *extras) if extras else values
