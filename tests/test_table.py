"""Every operation against its reference, eagerly and exported."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onnx_array._base import trees
from onnx_array._tensor.registry import REGISTRY

from .routes import assert_same, eager, exported, exported_with_fixed_sizes
from .table import all_rows

ROWS = all_rows()


def _name(function):
    return f"{function.__module__.split('.')[1].lstrip('_')}.{function.__name__}"


def test_every_operation_has_a_row():
    covered = {row.function for row in ROWS}
    assert [_name(function) for function in REGISTRY if function not in covered] == []


@pytest.mark.parametrize("row", ROWS, ids=lambda row: _name(row.function))
@given(data=st.data())
def test_operation(row, data):
    args, kwargs = data.draw(row.calls)
    leaves, structure = trees.flatten((args, kwargs))
    arrays = [leaf for leaf in leaves if isinstance(leaf, np.ndarray)]

    def function(*tensors):
        pending = iter(tensors)
        filled = [next(pending) if isinstance(leaf, np.ndarray) else leaf for leaf in leaves]
        args, kwargs = trees.unflatten(structure, filled)
        return row.function(*args, **kwargs)

    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        expected = row.reference(*args, **kwargs)
    types = [np.asarray(y).dtype for y in trees.flatten(expected)[0]]
    eps = max((float(np.finfo(dtype).eps) for dtype in types if dtype.kind in "fc"), default=0)
    for route in (eager, exported_with_fixed_sizes if row.fixed_sizes else exported):
        assert_same(route(function, *arrays), expected, ulps=row.ulps, atol=row.absolute_ulps * eps)
