"""The ways to turn one method of one step into a graph, in the order in which they are tried."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from sklearn.compose import ColumnTransformer

from .._base import dtypes
from .._ops.data_types import astype
from .._tensor.base import Tensor
from ._creation import only_tensors
from ._frame import Frame, Table, side_by_side
from ._rows import Rows, is_pandas

TRACING, SKL2ONNX, LOOKUP = "tracing", "skl2onnx", "a lookup table"


class Route(NamedTuple):
    """One way to compute a method."""

    kind: str
    compute: Callable[[Table], Any]


def traces(moved: Any, own: Callable[[Any], Any], rows: Rows) -> Iterator[Callable[[Table], Any]]:
    """Ways to call `own`, a method of the estimator `moved`, whose arrays are tensors."""

    def call(
        attributes: dict[str, Any], is_strict: bool, form: Callable[[Table], Table], X: Table
    ) -> Any:
        token = only_tensors.set(is_strict)
        try:
            # A FeatureUnion's steps may return frames, which only `side_by_side` can join.
            with mock.patch.dict(vars(moved), attributes, _hstack=side_by_side):
                return own(form(X))
        finally:
            only_tensors.reset(token)

    if isinstance(moved, ColumnTransformer):
        yield lambda X: _transform_columns(moved, rows.as_frame(X))
        return
    forms: list[Callable[[Table], Table]] = []
    if is_pandas(rows.data) or rows.array is None:
        forms.append(rows.as_frame)
    if rows.array is not None:
        forms.append(rows.as_array)
        if rows.array.dtype == dtypes.float32:
            # scikit-learn loops over float32 rows in batches, to take distances in float64.
            forms.append(lambda X: astype(rows.as_array(X), dtypes.float64))
    # Code that was never meant for the Array API may need its own arrays in NumPy, or none.
    in_numpy = {name: np.asarray(x) for name, x in vars(moved).items() if isinstance(x, Tensor)}
    for attributes, is_strict in [({}, False), *[(in_numpy, False)] * bool(in_numpy), ({}, True)]:
        for form in forms:
            yield functools.partial(call, attributes, is_strict, form)


def _transform_columns(transformer: Any, X: Any) -> Frame:
    """What ColumnTransformer.transform does, which itself needs a real data frame or array."""
    names = list(getattr(transformer, "feature_names_in_", []))
    if not names or not all(isinstance(name, str) for name in X):
        names = X.columns
    blocks = []
    for name, step, selector in transformer.transformers_:
        keys = [names[i] for i in transformer._transformer_to_input_indices[name]]
        if step != "drop" and keys:
            y = step.transform(X[keys[0] if np.isscalar(selector) else keys])
            weight = (transformer.transformer_weights or {}).get(name)
            blocks.append(y if weight is None else y * weight)
    return side_by_side(blocks)
