"""What the example rows say about a model's inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._errors import ExportError
from ._rows import Rows, is_pandas
from ._steps import rehearsed

_REHEARSED_ROWS = 256


def examples(X: Any) -> Rows:
    """`X`, checked. A data frame of another library becomes one of pandas."""
    if hasattr(X, "columns") and not is_pandas(X):
        import pandas

        X = pandas.DataFrame({name: np.asarray(X[name]) for name in X.columns})
    rows = Rows(X)
    if not rows.ndim or not len(rows):
        raise ValueError("export: X must hold at least one example row")
    if len(set(rows.names)) < len(rows.names):
        raise ValueError("export: the columns of X need names of their own")
    if not rows.feeds(by_column=True):
        raise ExportError("export: a model takes numbers and strings, and X holds neither")
    return rows


def sample_of(rows: Rows) -> Rows:
    """As many of the rows as the steps are tried on, evenly spaced."""
    return rows.take(slice(None, None, -(-len(rows) // _REHEARSED_ROWS)))


def as_matrix(rows: Rows, estimator: Any, methods: Sequence[str], is_required: bool) -> Rows | None:
    """The rows in one dtype, unless they have none or the estimator can tell the difference."""
    if rows.array is None:
        fault = "that are not all numbers or all strings"
    elif not rows.is_frame or len(set(rows.dtypes)) == 1:
        return rows
    else:
        # In a matrix of floats, a column of integers may hold fractions and NaN too.
        matrix = Rows(type(rows.data)(rows.array, columns=rows.data.columns))
        root = rehearsed(estimator, methods, sample := sample_of(rows))
        if all(root.treats_alike(method, sample, sample_of(matrix)) for method in methods):
            return matrix
        fault = f"whose dtypes matter to {root.name}"
    if is_required:
        raise TypeError(f"export: one matrix cannot hold columns {fault}; pass by_column=True")
    return None


def column_names(rows: Rows, estimator: Any, is_split: bool) -> list[str]:
    """The names of the columns that the model takes. Those of a matrix may have none."""
    fitted = getattr(estimator, "feature_names_in_", ())
    if rows.is_frame and (is_split or all(isinstance(name, str) for name in rows.names)):
        names = rows.names
    elif len(fitted) == len(rows.names):
        names = list(fitted)
    elif is_split:
        names = [f"x{i}" for i in rows.names]
    else:
        return []
    return [str(name) for name, dtype in zip(names, rows.dtypes, strict=True) if dtype is not None]


def holds_none(rows: Rows, estimators: Sequence[Any]) -> bool:
    """Whether the string "None" is among the examples, or the categories of an encoder."""
    columns = [rows.raw(i) for i in rows.positions("O")]
    columns += [known for each in estimators for known in getattr(each, "categories_", ())]
    return any(isinstance(x, str) and x == "None" for column in columns for x in column)
