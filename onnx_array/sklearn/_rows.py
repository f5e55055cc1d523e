"""Example rows as scikit-learn sees them, and the tensors that stand for them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._base import dtypes
from .._base.dtypes import Array, DType
from .._ops.creation import asarray
from .._ops.data_types import astype
from .._programs.export import placeholder
from .._programs.frames import is_missing
from .._tensor.base import Tensor
from ._frame import Column, Frame, Table, columns_of, matrix_of
from ._series import series

#: The name of a model's dynamic size.
BATCH = "N"


def is_pandas(X: Any) -> bool:
    """Whether `X` is a data frame or a series."""
    return hasattr(X, "iloc")


def dense(X: Any) -> Any:
    """A copy of `X`, which is a NumPy array unless it comes from pandas."""
    if is_pandas(X):
        return X.copy()
    return X.toarray() if sparse.issparse(X) else np.array(X)


def spelled(data: Any) -> Array:
    """`data` as strings, the way onnxruntime reads an array of objects."""
    return np.asarray(np.frompyfunc(str, 1, 1)(np.asarray(data, object)), object)


def typed(data: Any) -> Array | None:
    """`data` as numbers or as strings. None if it is a mixture, or neither."""
    array = np.asarray(data)
    if array.dtype.kind != "O":
        return np.asarray(asarray(array)) if array.dtype.kind in "biufUST" else None
    items = array.ravel().tolist()
    present = [item for item in items if not is_missing(item)]
    may_be_text = present or (is_pandas(data) and data.dtype.kind == "O")
    if may_be_text and all(isinstance(item, str) for item in present):
        return spelled(array)
    if all(isinstance(item, (int, float, np.number, np.bool_)) for item in present):
        numbers = [np.nan if is_missing(item) else item for item in items]
        return np.array(numbers).reshape(array.shape)
    return None


def _like(elements: Array, column: Any) -> Any:
    """`elements` in the nullable or categorical dtype of a pandas column, if that can hold them."""
    if isinstance(column.dtype, np.dtype):
        return elements
    plain = type(column)(elements)
    try:
        kept = plain.astype(column.dtype)
    except (TypeError, ValueError, OverflowError):
        return elements
    return kept if kept.isna().equals(plain.isna()) else elements


def widened(x: Tensor, dtype: DType | None) -> Tensor:
    """`x` as `dtype`, unless that would drop fractions or turn strings and numbers into each other.

    Whether an example has integers can depend on its values, as where none happens to be missing.
    """
    kinds = "" if dtype is None else dtypes.kind(x.dtype) + dtypes.kind(dtype)
    is_safe = kinds and "s" not in kinds and (kinds[0] != "f" or kinds[1] == "f")
    return astype(x, dtype) if is_safe and dtype is not None else x


class Rows:
    """Examples of what a step takes or returns: a data frame, or an array with a row for each."""

    def __init__(self, X: Any) -> None:
        self.data = dense(X)
        self.ndim: int = self.data.ndim
        self.is_frame = is_pandas(X) and self.ndim == 2
        width = self.data.shape[1] if self.ndim > 1 else 1
        self.names: list[Hashable] = list(X.columns if self.is_frame else range(width))

    def __len__(self) -> int:
        return len(self.data)

    def raw(self, i: int) -> Any:
        """The column at a position, as it was given."""
        return self.data if self.ndim == 1 else getattr(self.data, "iloc", self.data)[:, i]

    @cached_property
    def columns(self) -> list[Array | None]:
        """Each column, unless no tensor can hold it."""
        return [typed(self.raw(i)) for i in range(len(self.names))]

    @cached_property
    def dtypes(self) -> list[DType | None]:
        """The dtypes of `columns`."""
        return [None if column is None else column.dtype for column in self.columns]

    @cached_property
    def array(self) -> Array | None:
        """All of it as one array, unless it mixes numbers, strings and other things."""
        if not self.is_frame or not self.names:
            return typed(np.asarray(self.data) if self.is_frame else self.data)
        columns = [column for column in self.columns if column is not None]
        is_alike = len({column.dtype == dtypes.string for column in columns}) == 1
        return np.stack(columns, axis=1) if is_alike and len(columns) == len(self.names) else None

    def positions(self, kinds: str) -> list[int]:
        """Where the columns of these dtype kinds are."""
        return [i for i, each in enumerate(self.dtypes) if each is not None and each.kind in kinds]

    def take(self, index: slice | Array) -> Rows:
        """Some of the rows."""
        taken = getattr(self.data, "iloc", self.data)[index]
        return Rows(taken.reset_index(drop=True) if is_pandas(taken) else taken)

    def replaced(self, columns: Mapping[int, Array]) -> Rows:
        """These rows, with other elements in some columns."""
        if self.is_frame:
            merged = {
                name: _like(columns[i], self.raw(i)) if i in columns else self.raw(i)
                for i, name in enumerate(self.names)
            }
            return Rows(type(self.data)(merged))
        if is_pandas(self.data):
            return Rows(type(self.data)(columns.get(0, self.data), name=self.data.name))
        parts = [self.data.dtype, *[column.dtype for column in columns.values()]]
        is_numeric = all(dtype.kind in "biuf" for dtype in parts)
        data = self.data.astype(np.result_type(*set(parts)) if is_numeric else object)
        for i, column in columns.items():
            data[(slice(None), i)[: data.ndim]] = column
        return Rows(data)

    def feeds(self, by_column: bool) -> list[Array]:
        """The inputs of a model for these rows: one array, or each column that can be one."""
        return [each for each in (self.columns if by_column else [self.array]) if each is not None]

    def feeds_like(self, example: Rows, by_column: bool) -> list[Array]:
        """The inputs, for these rows, of a model that was made for `example`."""
        present = [i for i, dtype in enumerate(example.dtypes) if dtype is not None]
        given = [self.raw(i) for i in present] if by_column else [np.asarray(self.data)]
        return [
            spelled(data) if feed.dtype == dtypes.string else np.asarray(typed(data), feed.dtype)
            for data, feed in zip(given, example.feeds(by_column), strict=True)
        ]

    def frame_of(self, inputs: Sequence[Tensor]) -> Frame:
        """The tensors for `feeds(by_column=True)` as a frame. Other columns can only be dropped."""
        pending = iter(inputs)
        vectors = [
            placeholder((BATCH,), dtypes.float64, name=f"the column {name!r}")
            if dtype is None
            else next(pending)
            for name, dtype in zip(self.names, self.dtypes, strict=True)
        ]
        return Frame(dict(zip(self.names, map(Column.of, vectors), strict=True)))

    def as_array(self, X: Table) -> Tensor:
        """`X`, which stands for rows like these, as one tensor of their dtype."""
        dtype = None if self.array is None else self.array.dtype
        if not isinstance(X, Frame):
            return widened(asarray(X), dtype).copy()
        columns = columns_of(X)
        blocks = {id(matrix): matrix for matrix, _ in columns}
        blocks = {key: widened(matrix, dtype) for key, matrix in blocks.items()}
        matrix = matrix_of([Column(blocks[id(matrix)], i) for matrix, i in columns])
        return matrix[:, 0] if self.ndim == 1 else matrix

    def as_frame(self, X: Table) -> Table:
        """`X`, which stands for rows like these, with their column names and dtypes."""
        if self.ndim == 1:
            return series(self.as_array(X))
        columns = [
            column if dtype == column.matrix.dtype else Column.of(widened(column.vector, dtype))
            for column, dtype in zip(columns_of(X.copy()), self.dtypes, strict=True)
        ]
        return Frame(dict(zip(self.names, columns, strict=True)))
