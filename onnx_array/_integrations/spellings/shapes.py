"""Reshaping, joining and splitting."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ... import npx
from ..._base import dims
from ..._base.dims import Size
from ..._base.dtypes import DTypeLike
from ..._graph.shapes import axis_of
from ..._ops import manipulation
from ..._ops.control import scan
from ..._ops.manipulation import concat, flip, moveaxis, stack
from ..._tensor.base import Tensor
from ..._tensor.convert import Operand
from ..calls import unsupported
from .table import alike, spells

alike(
    np,
    manipulation,
    "broadcast_arrays broadcast_to expand_dims flip moveaxis repeat reshape roll tile unstack",
)
alike(np, npx, "squeeze")


@spells(np.ravel)
def _ravel(a: Tensor) -> Tensor:
    return a.ravel()


@spells(np.transpose)
def _transpose(a: Tensor, axes: Sequence[int] | None = None) -> Tensor:
    return a.transpose(axes)


@spells(np.swapaxes)
def _swapaxes(a: Tensor, axis1: int, axis2: int) -> Tensor:
    return a.swapaxes(axis1, axis2)


@spells(np.fliplr)
def _fliplr(m: Tensor) -> Tensor:
    return flip(m, axis=1)


@spells(np.flipud)
def _flipud(m: Tensor) -> Tensor:
    return flip(m, axis=0)


def _with_rank(x: Tensor, ndim: int) -> Tensor:
    """`x` with leading axes of length 1, until it has `ndim` axes."""
    return x[(None,) * (ndim - x.ndim)] if x.ndim < ndim else x


def _one_or_all(tensors: list[Tensor]) -> Tensor | tuple[Tensor, ...]:
    return tensors[0] if len(tensors) == 1 else tuple(tensors)


@spells(np.atleast_1d)
def _atleast_1d(*arys: Tensor) -> Any:
    return _one_or_all([_with_rank(x, 1) for x in arys])


@spells(np.atleast_2d)
def _atleast_2d(*arys: Tensor) -> Any:
    return _one_or_all([_with_rank(x, 2) for x in arys])


@spells(np.atleast_3d)
def _atleast_3d(*arys: Tensor) -> Any:
    return _one_or_all([_with_rank(x, 2)[..., None] if x.ndim < 3 else x for x in arys])


def _cast(tensors: Sequence[Tensor], dtype: DTypeLike | None) -> Sequence[Tensor]:
    return tensors if dtype is None else [x.astype(dtype, copy=False) for x in tensors]


@spells(np.concatenate)
def _concatenate(
    arrays: Sequence[Tensor], axis: int | None = 0, dtype: DTypeLike | None = None
) -> Tensor:
    return concat(_cast(arrays, dtype), axis=axis)


@spells(np.stack)
def _stack(arrays: Sequence[Tensor], axis: int = 0, dtype: DTypeLike | None = None) -> Tensor:
    return stack(_cast(arrays, dtype), axis=axis)


@spells(np.hstack)
def _hstack(tup: Sequence[Tensor], dtype: DTypeLike | None = None) -> Tensor:
    return npx.hstack(_cast(tup, dtype))


@spells(np.vstack)
def _vstack(tup: Sequence[Tensor], dtype: DTypeLike | None = None) -> Tensor:
    return npx.vstack(_cast(tup, dtype))


@spells(np.dstack)
def _dstack(tup: Sequence[Tensor]) -> Tensor:
    return concat([_atleast_3d(x) for x in tup], axis=2)


@spells(np.column_stack)
def _column_stack(tup: Sequence[Tensor]) -> Tensor:
    return concat([_with_rank(x, 2).T if x.ndim < 2 else x for x in tup], axis=1)


@spells(np.append)
def _append(arr: Tensor, values: Tensor, axis: int | None = None) -> Tensor:
    return concat([arr, values], axis=axis)


@spells(np.pad)
def _pad(
    array: Tensor, pad_width: object, mode: str = "constant", constant_values: Operand | None = None
) -> Tensor:
    widths = np.broadcast_to(np.array(pad_width, object), (array.ndim, 2)).T.ravel().tolist()
    if any(isinstance(width, int) and width < 0 for width in widths):
        raise ValueError(f"a width cannot be negative, as one in {pad_width} is")
    if isinstance(constant_values, Tensor) and constant_values.ndim:
        raise unsupported("numpy.pad", "several 'constant_values'")
    return npx.pad(array, widths, constant_values, mode=mode)


@spells(np.apply_along_axis)
def _apply_along_axis(
    function: Callable[..., Any], axis: int, arr: Tensor, *args: object
) -> Tensor:
    axis = axis_of(axis, arr.ndim)
    *others, length = (moved := moveaxis(arr, axis, -1)).shape
    lines = moved.reshape((math.prod(others), length))
    results: Tensor = scan(lambda carry, line: (carry, function(line, *args)), (), lines)[1]
    inner = range(results.ndim - 1)
    results = results.reshape((*others, *results.shape[1:]))
    return moveaxis(results, [len(others) + i for i in inner], [axis + i for i in inner])


@spells(np.array_split)
def _array_split(ary: Tensor, sections: int | Sequence[Size], axis: int = 0) -> list[Tensor]:
    axis = axis_of(axis, ary.ndim)
    if isinstance(sections, int):
        if sections < 1:
            raise ValueError(f"cannot make {sections} sections")
        each, extra = divmod(ary.shape[axis], sections)
        sections = [i * each + dims.minimum(i, extra) for i in range(1, sections)]
    before = [slice(None)] * axis
    return [ary[(*before, slice(*ends))] for ends in itertools.pairwise([None, *sections, None])]


@spells(np.split)
def _split(ary: Tensor, sections: int | Sequence[Size], axis: int = 0) -> list[Tensor]:
    parts = _array_split(ary, sections, axis)
    if isinstance(sections, int) and ary.shape[axis] % sections:
        raise ValueError(f"a length of {ary.shape[axis]} has no {sections} equal parts")
    return parts


@spells(np.hsplit)
def _hsplit(ary: Tensor, sections: int | Sequence[Size]) -> list[Tensor]:
    return _split(ary, sections, int(ary.ndim > 1))


@spells(np.vsplit)
def _vsplit(ary: Tensor, sections: int | Sequence[Size]) -> list[Tensor]:
    return _split(ary, sections, 0)
