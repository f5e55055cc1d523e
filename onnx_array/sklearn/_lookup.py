"""Steps as tables of their own answers: one for each category, or one for a missing value."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._base import dtypes
from .._base.dtypes import Array
from .._ops.creation import asarray
from .._ops.elementwise import isnan
from .._ops.indexing import take
from .._ops.lookup import map_values
from .._ops.manipulation import broadcast_to
from .._ops.searching import where
from .._tensor.base import Tensor
from ._frame import Column, Table, columns_of, matrix_of, side_by_side
from ._probes import Test, unseen
from ._rows import Rows, typed
from ._series import is_absent

_MOST_ENTRIES = 50_000_000


class _Lookup(NamedTuple):
    """The columns of the result that one column of the input decides."""

    positions: dict[object, int]
    #: A row for each category, and a last one for anything else.
    table: Array
    targets: list[int]


def tabulated(
    categories: list[Array], rows: Rows, transform: Callable[[Rows], Rows], rejects: Test
) -> Callable[[Table], Tensor]:
    """`transform`, if each column of its result depends on one column of its input."""
    # The table keeps this row's result, so it must not be an example.
    first = rows.take(slice(1)).replaced({i: known[:1] for i, known in enumerate(categories)})
    base = np.asarray(transform(first).array)
    if sum(map(len, categories)) * base.size > _MOST_ENTRIES:
        raise NotImplementedError(f"the table would have more than {_MOST_ENTRIES:,} entries")
    lookups = []
    for i, (known, column) in enumerate(zip(categories, rows.columns, strict=True)):
        other = unseen(known, np.asarray(column))[:1]
        if not len(other) or rejects(first.replaced({i: other})):
            other = known[:1]
        values = np.concatenate([known, other])
        answers = transform(rows.take(np.zeros(len(values), int)).replaced({i: values})).array
        table = np.reshape(np.asarray(answers), (len(values), -1))
        is_same = (table == table[0]) | ((table != table) & (table[0] != table[0]))
        positions = {key: row for row, key in enumerate(np.asarray(typed(known)).tolist())}
        targets = np.flatnonzero(~is_same.all(axis=0)).tolist()
        lookups.append(_Lookup(positions, table[:, targets], targets))

    def look_up(X: Table) -> Tensor:
        constants = broadcast_to(asarray(base.ravel()), (X.shape[0], base.size))
        result = columns_of(constants)
        for column, (positions, table, targets) in zip(columns_of(X), lookups, strict=True):
            found = take(asarray(table), map_values(column.vector, positions, -1), axis=0)
            for j, target in enumerate(targets):
                result[target] = Column(found, j)
        return matrix_of(result)[:, 0] if base.ndim == 1 else matrix_of(result)

    return look_up


def filling(
    missing: Any, rows: Rows, transform: Callable[[Rows], Rows]
) -> Callable[[Table], Table]:
    """`transform`, if it puts a constant in each column for `missing`, and keeps all else."""
    blanks = {
        i: np.array([missing], object if dtype == dtypes.string else None)
        for i, dtype in enumerate(rows.dtypes)
    }
    answer = transform(rows.take(slice(1)).replaced(blanks))

    def filled(x: Tensor, constants: Array | None) -> Tensor:
        if str(missing) == "<NA>":
            return where(is_absent(x), asarray(constants), x)
        marker = str(missing) if x.dtype == dtypes.string else missing
        return where(isnan(x) if marker != marker else x == marker, asarray(constants), x)

    if rows.array is not None:
        return lambda X: filled(rows.as_array(X), answer.array)
    return lambda X: side_by_side(
        map(filled, [column.vector for column in columns_of(X)], answer.columns)
    )
