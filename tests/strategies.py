"""Hypothesis strategies for dtypes, shapes and arrays."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from onnx_array._base.dtypes import STANDARD


def dtypes(kinds="biufc"):
    return st.sampled_from([dtype for dtype in STANDARD if dtype.kind in kinds])


def shapes(min_dims=0, max_dims=3, min_side=0, max_side=4):
    return hnp.array_shapes(
        min_dims=min_dims, max_dims=max_dims, min_side=min_side, max_side=max_side
    )


@st.composite
def arrays(draw, kinds="biufc", shape=None, *, tame=False):
    """Arrays of a dtype or of some kinds. `tame` floats are quarters, whose sums are exact."""
    dtype = kinds if isinstance(kinds, np.dtype) else draw(dtypes(kinds))
    elements = None
    if tame and dtype.kind in "fc":
        part = st.integers(-16, 16).map(lambda n: n / 4)
        elements = part if dtype.kind == "f" else st.builds(complex, part, part)
    return draw(hnp.arrays(dtype, shapes() if shape is None else shape, elements=elements))


@st.composite
def broadcastable(draw, *kinds, tame=False):
    """One array for each of `kinds`, in shapes that broadcast."""
    found = draw(
        hnp.mutually_broadcastable_shapes(num_shapes=len(kinds), max_dims=3, min_side=0, max_side=3)
    )
    return tuple(
        draw(arrays(each, shape, tame=tame))
        for each, shape in zip(kinds, found.input_shapes, strict=True)
    )


def axis_of(array):
    return st.integers(-array.ndim, array.ndim - 1)


def axes_of(array):
    some = st.none() | hnp.valid_tuple_axes(array.ndim)
    return some | axis_of(array) if array.ndim else some
