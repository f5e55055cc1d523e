"""pandas' own functions, for arguments that may be traced."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._base.errors import TracingError
from .._ops.creation import asarray
from .._tensor.base import Tensor
from ._frame import Frame, Table, columns_of, require_columns
from ._series import Series, is_absent, series


def _frame(data: Any, index: Any = None, columns: Any = None) -> Frame:
    if isinstance(data, Mapping):
        first = next(x for x in data.values() if isinstance(x, Tensor))
        data = Frame.of(first, [None]).assign(**data).drop(columns=[None])
    if isinstance(data, Frame):
        return data.copy() if columns is None else data[columns]
    return Frame.of(asarray(data), range(len(columns_of(data))) if columns is None else columns)


def _series(data: Tensor, index: Any = None, name: Any = None) -> Series:
    return series(data)


def _concat(objs: Sequence[Table], *, axis: Any = 0) -> Frame:
    require_columns(axis)
    # A traced column has no name, so it gets one that nothing can ask for.
    names = [name for X in objs for name in (X if isinstance(X, Frame) else [object()])]
    if len(set(names)) < len(names):
        raise TracingError("the columns of a traced data frame need names of their own")
    return Frame(dict(zip(names, [column for X in objs for column in columns_of(X)], strict=True)))


def _isna(x: Table) -> Any:
    return x.isna() if isinstance(x, (Frame, Series)) else is_absent(x)


#: The counterparts of pandas' functions. They ignore an index, as every row keeps its place.
COUNTERPARTS: dict[str, Callable[..., Any]] = {
    "DataFrame": _frame,
    "Series": _series,
    "concat": _concat,
    **dict.fromkeys(["isna", "isnull"], _isna),
    **dict.fromkeys(["notna", "notnull"], lambda x: ~_isna(x)),
}
