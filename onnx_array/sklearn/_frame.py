"""What stands for a data frame in a trace."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._base.dims import Shape
from .._base.dtypes import DType, DTypeLike
from .._base.errors import TracingError
from .._ops.creation import asarray
from .._ops.data_types import astype
from .._ops.manipulation import broadcast_to, concat
from .._tensor.base import Tensor


class Column(NamedTuple):
    """A column, left in its matrix so that neighbours can be read together."""

    matrix: Tensor
    position: int

    @classmethod
    def of(cls, vector: Tensor) -> Column:
        """The column with these elements."""
        return cls(vector[:, None], 0)


class Frame(NDArrayOperatorsMixin):
    """Named columns of tensors, with pandas' ways to select and assign them."""

    def __init__(self, columns: Mapping[Hashable, Column]) -> None:
        self._columns = dict(columns)

    @classmethod
    def of(cls, X: Frame | Tensor, names: Iterable[Hashable]) -> Frame:
        """The columns of `X` under these names."""
        return cls(dict(zip(names, columns_of(X), strict=True)))

    @property
    def columns(self) -> list[Hashable]:
        """The names of the columns."""
        return list(self._columns)

    @property
    def shape(self) -> Shape:
        """The numbers of rows and columns."""
        return next(iter(self._columns.values())).matrix.shape[0], len(self._columns)

    @property
    def values(self) -> Tensor:
        """The columns as one matrix."""
        return self.to_numpy()

    def to_numpy(self, dtype: DTypeLike | None = None) -> Tensor:
        """The columns as one matrix."""
        return matrix_of(columns_of(self), None if dtype is None else np.dtype(dtype))

    def copy(self, deep: bool = True) -> Frame:
        """A frame that can be assigned to without changing this one."""
        return Frame(self._columns)

    def assign(self, **columns: Any) -> Frame:
        """A copy with these columns added or replaced."""
        result = self.copy()
        for name, column in columns.items():
            result[name] = column(result) if callable(column) else column
        return result

    def drop(self, *, columns: str | Sequence[Hashable]) -> Frame:
        """A copy without these columns."""
        result = self.copy()
        for name in [columns] if isinstance(columns, str) else columns:
            del result._columns[name]
        return result

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._columns)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, (list, np.ndarray)):
            return Frame({name: self._columns[name] for name in key})
        matrix, position = self._columns[key]
        return matrix[:, position].copy()

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_columns", ()):
            return self[name]
        raise AttributeError(f"a traced data frame has no {name!r}; use its to_numpy()")

    def __setitem__(self, name: Hashable, value: Any) -> None:
        self._columns[name] = Column.of(broadcast_to(asarray(value), self.shape[:1]).copy())

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TracingError("a traced data frame has no values yet; use its to_numpy()")

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        aligned = all(
            x.columns == self.columns if isinstance(x, Frame) else np.isscalar(x) for x in operands
        )
        if method != "__call__" or options or not aligned:
            return NotImplemented
        return self.assign(
            **{
                str(name): ufunc(*[x[name] if isinstance(x, Frame) else x for x in operands])
                for name in self
            }
        )


def columns_of(X: Frame | Tensor) -> list[Column]:
    """The columns of a frame or a matrix. A vector is one column."""
    if isinstance(X, Frame):
        return list(X._columns.values())
    if X.ndim == 1:
        return [Column.of(X)]
    return [Column(X, i) for i in range(int(X.shape[1]))]


def matrix_of(columns: Sequence[Column], dtype: DType | None = None) -> Tensor:
    """The columns side by side, with one read from each matrix that they come from."""
    blocks = []
    for _, group in itertools.groupby(columns, lambda column: id(column.matrix)):
        (matrix, *_), positions = zip(*group, strict=True)
        start, stop = positions[0], positions[-1] + 1
        is_run = positions == tuple(range(start, stop))
        block = matrix[:, start:stop] if is_run else matrix[:, list(positions)]
        blocks.append(block if dtype is None else astype(block, dtype))
    return concat(blocks, axis=1)
