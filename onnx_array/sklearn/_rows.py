"""Example rows as scikit-learn sees them, and the tensors that stand for them."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from .._base import dtypes
from .._base.dtypes import Array, DType
from .._ops.creation import asarray
from .._ops.data_types import astype
from .._tensor.base import Tensor
from ._frame import Column, Frame, columns_of, matrix_of

#: ONNX strings cannot be missing. This is how NumPy and skl2onnx spell a NaN among strings.
MISSING_STRING = "nan"


def is_frame(X: Any) -> bool:
    """Whether `X` is a data frame, of any library."""
    return hasattr(X, "columns")


def dense(X: Any) -> Any:
    """A copy of `X`: a data frame if it is one, and else a NumPy array."""
    if is_frame(X):
        return X.copy() if hasattr(X, "copy") else X.clone()
    return X.toarray() if sparse.issparse(X) else np.array(X)


def typed(data: Any) -> Array:
    """`data` as numbers or as strings. TypeError if it is a mixture, or neither."""
    array = np.asarray(data)
    if array.dtype.kind != "O":
        return array.astype(dtypes.as_dtype(array.dtype), copy=False)
    items = array.ravel().tolist()
    missing = MISSING_STRING if any(isinstance(item, str) for item in items) else np.nan
    filled = np.array([missing if _is_missing(item) else item for item in items], object)
    return np.asarray(asarray(filled)).reshape(array.shape)


def _is_missing(item: Any) -> bool:
    # pandas' NA is neither equal nor unequal to itself.
    is_itself = item == item
    return item is None or not (isinstance(is_itself, (bool, np.bool_)) and is_itself)


class Rows:
    """Example input of a step: a data frame, or an array with one row for each sample."""

    def __init__(self, X: Any) -> None:
        self.data = dense(X)
        self.is_frame = is_frame(X)
        #: All of it as one array, unless it mixes numbers, strings and other things.
        self.array = _typed_or_none(self.data)
        width = self.data.shape[1] if len(self.data.shape) > 1 else 1
        self.names: list[Hashable] = list(X.columns if self.is_frame else range(width))

    def __len__(self) -> int:
        return len(self.data)

    def _raw(self, i: int) -> Any:
        if self.is_frame:
            return self.data[self.names[i]]
        return self.data if self.data.ndim == 1 else self.data[:, i]

    def column(self, i: int) -> Array | None:
        """The column at a position, unless no tensor can hold it."""
        return _typed_or_none(self._raw(i))

    def dtype(self, i: int) -> DType | None:
        """The dtype of `column(i)`."""
        column = self.column(i)
        return None if column is None else column.dtype

    def take(self, index: slice | Array) -> "Rows":
        """Some of the rows."""
        return Rows(getattr(self.data, "iloc", self.data)[index])

    def replaced(self, columns: Mapping[int, Array]) -> "Rows":
        """These rows, with other elements in some columns."""
        if self.is_frame:
            merged = {name: columns.get(i, self._raw(i)) for i, name in enumerate(self.names)}
            return Rows(type(self.data)(merged))
        data = self.data.astype(object if self.data.dtype.kind in "UST" else self.data.dtype)
        for i, column in columns.items():
            data[(slice(None), i)[: data.ndim]] = column
        return Rows(data)

    def eager(self) -> Frame | Tensor:
        """These rows on eager tensors."""
        if self.array is not None and not self.is_frame:
            return asarray(self.array, copy=True)
        columns = {name: self.column(i) for i, name in enumerate(self.names)}
        return Frame(
            {
                name: Column.of(asarray(np.zeros(len(self)) if column is None else column))
                for name, column in columns.items()
            }
        )

    def as_array(self, X: Frame | Tensor) -> Tensor:
        """`X`, which stands for rows like these, as one tensor of their dtype."""
        if self.array is None:
            raise TypeError("the columns are not all numbers or all strings")
        if isinstance(X, Frame):
            return matrix_of(columns_of(X), self.array.dtype)
        return astype(X, self.array.dtype)

    def as_frame(self, X: Frame | Tensor) -> Frame:
        """`X`, which stands for rows like these, with their column names and dtypes."""
        columns = columns_of(X)
        for i, column in enumerate(columns):
            dtype = self.dtype(i)
            if dtype is not None and dtype != column.matrix.dtype:
                columns[i] = Column(matrix_of([column], dtype), 0)
        return Frame(dict(zip(self.names, columns, strict=True)))


def _typed_or_none(data: Any) -> Array | None:
    try:
        return typed(data)
    except TypeError:
        return None
