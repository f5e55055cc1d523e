import numpy as np
from hypothesis import strategies as st

import onnx_array as xp

from .. import strategies as some
from . import Row, call


@st.composite
def casts(draw):
    x = draw(some.arrays(tame=True))
    # A negative float has no defined unsigned value.
    return call(x, draw(some.dtypes({"c": "bc", "f": "bifc"}.get(x.dtype.kind, "biufc"))))


def map_values(x, mapping, default):
    found = [mapping.get(each, default) for each in x.ravel().tolist()]
    return np.array(found, np.float64).reshape(x.shape)


mappings = st.dictionaries(st.integers(-2, 2), st.floats(), max_size=4)

ROWS = [
    Row(xp.astype, np.astype, casts()),
    Row(
        xp.map_values,
        map_values,
        st.builds(call, some.arrays("biuf", tame=True), mappings, st.just(0.5)),
    ),
]
