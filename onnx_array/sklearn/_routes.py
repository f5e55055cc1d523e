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
from ._frame import Frame, Table, side_by_side
from ._rows import Rows, is_pandas
from ._stand_ins import disguised, only_tensors

TRACING, SKL2ONNX, LOOKUP = "tracing", "skl2onnx", "a lookup table"


class Route(NamedTuple):
    """One way to compute a method."""

    kind: str
    compute: Callable[[Table], Any]


class _Manner(NamedTuple):
    """How code is shown its arrays."""

    #: What replaces attributes of the estimator.
    attributes: dict[str, Any]
    only_tensors: bool = False
    is_disguised: bool = True


def traces(
    moved: Any, own: Callable[[Any], Any], rows: Rows, is_users: bool
) -> Iterator[Callable[[Table], Any]]:
    """Ways to call `own`, a method of the estimator `moved`, whose arrays are tensors."""

    def call(manner: _Manner, form: Callable[[Table], Table], X: Table) -> Any:
        tokens = only_tensors.set(manner.only_tensors), disguised.set(manner.is_disguised)
        try:
            # A FeatureUnion's steps may return frames, which only `side_by_side` can join.
            with mock.patch.dict(vars(moved), manner.attributes, _hstack=side_by_side):
                return own(form(X))
        finally:
            for token in tokens:
                token.var.reset(token)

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
    manners = [_Manner({}), *[_Manner(in_numpy)] * bool(in_numpy), _Manner({}, only_tensors=True)]
    if is_users:
        # It may have a branch for NumPy that cannot be traced, and one for other arrays.
        manners.append(_Manner({}, is_disguised=False))
    for manner in manners:
        for form in forms:
            yield functools.partial(call, manner, form)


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
