"""Making tensors, and asking about them. `like=x` sends NumPy's creation functions here."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base import dtypes
from ..._base.dims import Shape, Size
from ..._base.dtypes import DType, DTypeLike
from ..._graph.shapes import axis_of
from ..._ops import creation, data_types
from ..._ops.manipulation import broadcast_arrays
from ..._ops.searching import where as select
from ..._tensor.base import Tensor
from ..._tensor.convert import Operand, as_tensor, result_dtype
from ..calls import store
from .table import SPELLINGS, alike, spells

alike(np, creation, "arange asarray empty full ones tril triu zeros")
alike(np, data_types, "astype")
SPELLINGS[np.asanyarray] = creation.asarray


@spells(np.array)
def _array(obj: object, dtype: DTypeLike | None = None, copy: bool | None = True) -> Tensor:
    return creation.asarray(obj, dtype=dtype, copy=copy)


@spells(np.copy)
def _copy(a: Tensor) -> Tensor:
    return a.copy()


@spells(np.copyto)
def _copyto(dst: object, src: Operand, where: Operand = True) -> None:
    kept = as_tensor(dst)
    store("numpy.copyto", select(as_tensor(where), src, kept), dst)


@spells(np.eye)
def _eye(n: Size, M: Size | None = None, k: int = 0, dtype: DTypeLike = float) -> Tensor:
    return creation.eye(n, M, k=k, dtype=dtype)


@spells(np.full_like)
def _full_like(
    a: Tensor, fill: object, dtype: DTypeLike | None = None, shape: Any = None
) -> Tensor:
    dtype = a.dtype if dtype is None else dtype
    return creation.full(a.shape if shape is None else shape, fill, dtype=dtype)  # type: ignore[arg-type]


def _like(create: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def like(a: Tensor, dtype: DTypeLike | None = None, shape: Any = None) -> Tensor:
        return create(
            a.shape if shape is None else shape, dtype=a.dtype if dtype is None else dtype
        )

    return like


SPELLINGS[np.empty_like] = _like(creation.empty)
SPELLINGS[np.ones_like] = _like(creation.ones)
SPELLINGS[np.zeros_like] = _like(creation.zeros)


@spells(np.linspace)
def _linspace(start: Operand, stop: Operand, num: Size = 50, endpoint: bool = True) -> Tensor:
    dtype = result_dtype(start, stop, 1.0)
    first, last = broadcast_arrays(*[creation.asarray(end, dtype=dtype) for end in (start, stop)])
    share = creation.linspace(0, 1, num, endpoint=endpoint, dtype=dtype)[(..., *[None] * last.ndim)]
    return select(share == 1, last, first + share * (last - first))


@spells(np.meshgrid)
def _meshgrid(*xi: Tensor, indexing: Any = "xy") -> tuple[Tensor, ...]:
    return tuple(x.copy() for x in creation.meshgrid(*[x.ravel() for x in xi], indexing=indexing))


@spells(np.shape)
def _shape(a: Tensor) -> Shape:
    return a.shape


@spells(np.ndim)
def _ndim(a: Tensor) -> int:
    return a.ndim


@spells(np.size)
def _size(a: Tensor, axis: int | None = None) -> Size:
    return a.size if axis is None else a.shape[axis_of(axis, a.ndim)]


@spells(np.iscomplexobj)
def _iscomplexobj(x: Tensor) -> bool:
    return dtypes.kind(x.dtype) == "c"


@spells(np.isrealobj)
def _isrealobj(x: Tensor) -> bool:
    return not _iscomplexobj(x)


@spells(np.result_type)
def _result_type(*items: object) -> DType:
    types: list[Any] = [x.dtype if isinstance(x, Tensor) else x for x in items]
    return np.result_type(*types)


@spells(np.can_cast)
def _can_cast(source: Tensor, to: DTypeLike, casting: Any = "safe") -> bool:
    return np.can_cast(source.dtype, to, casting)
