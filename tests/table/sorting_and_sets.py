import numpy as np
from hypothesis import strategies as st

import onnx_array as xp

from .. import strategies as some
from . import Row, call


@st.composite
def sorts(draw):
    x = draw(some.arrays(shape=some.shapes(min_dims=1)))
    return call(x, axis=draw(some.axis_of(x)), descending=draw(st.booleans()))


def argsort(x, axis, descending):
    if not descending:
        return np.argsort(x, axis, stable=True)
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)


def sort(x, axis, descending):
    return np.take_along_axis(x, argsort(x, axis, descending), axis)


def unique(*fields):
    return lambda x: [getattr(np.unique_all(x), field) for field in fields]


def isin(x1, x2, invert):
    return (x1[..., None] == x2.ravel()).any(axis=-1) ^ invert


one_array = st.builds(call, some.arrays())
candidates = some.arrays(shape=some.shapes(max_dims=2, max_side=9), tame=True)

ROWS = [
    Row(xp.argsort, argsort, sorts()),
    Row(xp.sort, sort, sorts()),
    Row(xp.unique_all, np.unique_all, one_array),
    Row(xp.unique_counts, unique("values", "counts"), one_array),
    Row(xp.unique_inverse, unique("values", "inverse_indices"), one_array),
    Row(xp.unique_values, unique("values"), one_array),
    Row(xp.isin, isin, st.builds(call, some.arrays(tame=True), candidates, invert=st.booleans())),
]
