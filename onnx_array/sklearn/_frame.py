"""What stands for a data frame in a trace."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partialmethod
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._base import trees
from .._base.dims import Shape
from .._base.dtypes import DType
from .._base.errors import TracingError
from .._ops.creation import asarray
from .._ops.data_types import astype
from .._ops.manipulation import broadcast_to, concat
from .._ops.searching import where
from .._tensor.base import Tensor
from ._series import Series, series

#: What a step is given or returns in a trace.
Table: TypeAlias = "Frame | Tensor"


class Column(NamedTuple):
    """A column, left in its matrix so that neighbours can be read together."""

    matrix: Tensor
    position: int

    @classmethod
    def of(cls, vector: Tensor) -> Column:
        """The column with these elements."""
        return cls(vector[:, None].copy(), 0)

    @property
    def vector(self) -> Tensor:
        """Its elements."""
        return self.matrix[:, self.position]


class Frame(NDArrayOperatorsMixin):
    """Named columns of tensors, with pandas' ways to select, assign and combine them."""

    __pandas_priority__ = 5000
    #: Rows have no labels. This is only there to be passed on, as `index=X.index`.
    index = object()

    def __init__(self, columns: Mapping[Hashable, Column]) -> None:
        self._columns = dict(columns)

    @classmethod
    def of(cls, X: Table, names: Iterable[Hashable]) -> Frame:
        """The columns of `X` under these names."""
        return cls(dict(zip(names, columns_of(X.copy()), strict=True)))

    @property
    def columns(self) -> list[Hashable]:
        """The names of the columns."""
        return list(self._columns)

    @columns.setter
    def columns(self, names: Iterable[Hashable]) -> None:
        self._columns = Frame.of(self, names)._columns

    @property
    def shape(self) -> Shape:
        """The numbers of rows and columns."""
        return next(iter(self._columns.values())).matrix.shape[0], len(self._columns)

    @property
    def values(self) -> Tensor:
        """The columns as one matrix."""
        return self.to_numpy()

    @property
    def loc(self) -> _Indexer:
        """Selects and assigns columns by name."""
        return _Indexer(self, lambda key: key)

    @property
    def iloc(self) -> _Indexer:
        """Selects and assigns columns by position."""
        return _Indexer(self, np.array(self.columns, object).__getitem__)

    def to_numpy(self, dtype: Any = None, copy: bool = True) -> Tensor:
        """The columns as one matrix."""
        return matrix_of(columns_of(self), None if dtype is None else np.dtype(dtype))

    def copy(self, deep: bool = True) -> Frame:
        """A frame that can be assigned to without changing this one."""
        return Frame(self._columns)

    def reset_index(self, *, drop: bool) -> Frame:
        """A copy."""
        if not drop:
            raise TracingError("the index of a traced data frame cannot become a column")
        return self.copy()

    def assign(self, /, **columns: Any) -> Frame:
        """A copy with these columns added or replaced."""
        result = self.copy()
        for name, column in columns.items():
            result[name] = column(result) if callable(column) else column
        return result

    def drop(self, labels: Any = None, *, axis: Any = 0, columns: Any = None) -> Frame:
        """A copy without these columns."""
        if columns is None:
            require_columns(axis)
        dropped = labels if columns is None else columns
        result = self.copy()
        for name in dropped if _is_list(dropped) else [dropped]:
            del result._columns[name]
        return result

    def rename(self, *, columns: Mapping[Hashable, Hashable]) -> Frame:
        """A copy with other names for some columns."""
        return Frame.of(self, [columns.get(name, name) for name in self])

    def _each(self, function: Callable[..., Any], *args: Any, **options: Any) -> Frame:
        """`function` for each column, of what the arguments hold for that column."""
        result = self.copy()
        for i, name in enumerate(self):
            named = {key: _share(value, i, name) for key, value in options.items()}
            result[name] = function(*[_share(arg, i, name) for arg in args], **named)
        return result

    def _method(self, name: str, *args: Any, axis: Any = 1, **options: Any) -> Frame:
        require_columns(axis)
        return self._each(getattr(Series, name), self, *args, **options)

    def _across(self, function: Callable[..., Any], axis: Any = 0) -> Series:
        require_columns(axis)
        return series(function(self.values, axis=1))

    abs = partialmethod(_method, "abs")
    astype = partialmethod(_method, "astype")
    clip = partialmethod(_method, "clip")
    isna = isnull = partialmethod(_method, "isna")
    notna = notnull = partialmethod(_method, "notna")
    round = partialmethod(_method, "round")
    max = partialmethod(_across, np.nanmax)
    mean = partialmethod(_across, np.nanmean)
    min = partialmethod(_across, np.nanmin)
    sum = partialmethod(_across, np.nansum)

    def fillna(self, value: Any) -> Frame:
        """`value` in place of the missing elements: one for all, or one for each named column."""
        names = [name for name in self if not hasattr(value, "keys") or name in value]
        return Frame(self._columns | self[names]._method("fillna", value)._columns)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._columns)

    def __getitem__(self, key: Any) -> Any:
        if _is_list(key):
            return Frame({name: self._columns[name] for name in key})
        return series(self._columns[key].vector)

    def __setitem__(self, key: Any, value: Any) -> None:
        if not _is_list(key):
            self._columns[key] = Column.of(broadcast_to(asarray(value), self.shape[:1]))
        else:
            self._columns |= Frame.of(value, key)._columns

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_columns", ()):
            return self[name]
        raise AttributeError(f"a traced data frame has no {name!r}; use its to_numpy()")

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TracingError("a traced data frame has no values yet; use its to_numpy()")

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        out = options.pop("out", None)
        if method != "__call__" or options or ufunc.signature:
            return getattr(ufunc, method)(*without_frames(operands), **options)
        result = self._each(ufunc, *operands)
        if out is None:
            return result
        out[0]._columns = result._columns
        return out[0]

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return function(*without_frames(args), **without_frames(options))


class _Indexer(NamedTuple):
    """`loc` or `iloc`, for keys that keep every row."""

    frame: Frame
    names: Callable[[Any], Any]

    def __getitem__(self, key: Any) -> Any:
        rows, columns = key
        if not _is_everything(rows):
            raise TracingError("a step may not drop rows")
        return self.frame.copy() if _is_everything(columns) else self.frame[self.names(columns)]

    def __setitem__(self, key: Any, value: Any) -> None:
        rows, name = key[0], self.names(key[1])
        self.frame[name] = value if _is_everything(rows) else where(rows, value, self.frame[name])


def _is_everything(key: Any) -> bool:
    return isinstance(key, slice) and key == slice(None)


def _is_list(key: Any) -> bool:
    return not isinstance(key, (str, tuple)) and np.iterable(key)


def require_columns(axis: Any) -> None:
    """Raise TracingError unless `axis` is that of the columns."""
    if axis not in (1, "columns"):
        raise TracingError("a traced data frame works along axis=1 only; use its to_numpy()")


def _share(operand: Any, position: int, name: Hashable) -> Any:
    """What pandas would combine with one column of a frame."""
    if isinstance(operand, Frame) or hasattr(operand, "keys"):
        return operand[name]
    if isinstance(operand, (Tensor, np.ndarray, list)) and np.ndim(operand):
        array = asarray(operand)
        return array[..., position if array.shape[-1] != 1 else 0]
    return operand


def without_frames(tree: Any) -> Any:
    """`tree` with a matrix for each frame in it."""
    leaves, structure = trees.flatten(tree)
    return trees.unflatten(structure, [x.values if isinstance(x, Frame) else x for x in leaves])


def columns_of(X: Table) -> list[Column]:
    """The columns of a frame or a matrix. A vector is one column."""
    if isinstance(X, Frame):
        return list(X._columns.values())
    if X.ndim == 1:
        return [Column.of(X)]
    return [Column(X, i) for i in range(int(X.shape[1]))]


def side_by_side(tables: Iterable[Table]) -> Frame:
    """The columns of all the tables, numbered."""
    return Frame(dict(enumerate(column for X in tables for column in columns_of(X))))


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
