"""Models of rows: of a whole estimator, or of one step to try it out."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import onnx

from .._base import dims
from .._base.dtypes import Array
from .._programs.export import export, placeholder
from .._runtime.session import Session
from .._tensor.base import Tensor
from ._frame import Table, columns_of
from ._rows import BATCH, Rows

#: More rows than any memory holds. Code that works in chunks of this size has just one.
MOST_ROWS = 2**40


def model_of(
    function: Callable[[Table], Any],
    rows: Rows,
    by_column: bool,
    names: Sequence[str] | None = None,
    **options: Any,
) -> onnx.ModelProto:
    """`function` as a model that takes one or more rows like these."""

    def call(*inputs: Tensor) -> Any:
        return function(rows.frame_of(inputs) if by_column else inputs[0])

    inputs = [
        placeholder((BATCH, *feed.shape[1:]), feed.dtype, name=names[i] if names else None)
        for i, feed in enumerate(rows.feeds(by_column))
    ]
    batch = dims.named(BATCH)
    assumed = [dims.at_least(batch, 1), dims.at_least(MOST_ROWS, batch)]
    return export(call, *inputs, assumed=assumed, **options)


class Trial:
    """One step as a model of its own."""

    def __init__(self, compute: Callable[[Table], Any], rows: Rows, expected: Rows) -> None:
        def outputs(X: Table) -> list[Tensor]:
            y = compute(X)
            if expected.array is not None:
                return [expected.as_array(y)]
            columns = zip(columns_of(y), expected.dtypes, strict=True)
            return [column.vector for column, dtype in columns if dtype is not None]

        self._rows = rows
        self._by_column = rows.array is None or len(set(rows.dtypes)) > 1
        self._model = model_of(outputs, rows, self._by_column)

    @cached_property
    def _session(self) -> Session:
        return Session(self._model, optimize=True)

    def run(self, rows: Rows) -> list[Array]:
        """The result, or its columns if one array cannot hold them."""
        return self._session.run(rows.feeds_like(self._rows, self._by_column))
