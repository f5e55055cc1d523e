import numpy as np
from hypothesis import strategies as st

import onnx_array as xp

from ..strategies import arrays, dtypes, shapes
from . import Row, call

sizes = st.integers(0, 5)
offsets = st.integers(-6, 6)
quarters = st.integers(-20, 20).map(lambda n: n / 4)
maybe_dtype = st.none() | dtypes()
shaped = st.builds(call, shapes() | sizes, dtype=maybe_dtype)
like = st.builds(call, arrays(), dtype=maybe_dtype)
matrices = st.builds(call, arrays(shape=shapes(min_dims=2)), k=offsets)
fills = st.booleans() | st.integers(0, 100) | quarters.map(abs)
ranges = st.one_of(
    st.builds(call, sizes, dtype=st.none() | dtypes("iuf")),
    st.builds(call, offsets, offsets, offsets.filter(bool)),
    st.builds(call, quarters, quarters, quarters.filter(bool), dtype=st.none() | dtypes("f")),
)
grids = st.builds(
    lambda vectors, indexing: call(*vectors, indexing=indexing),
    st.lists(arrays(shape=shapes(1, 1)), min_size=1, max_size=3),
    st.sampled_from(["xy", "ij"]),
)

ROWS = [
    Row(xp.arange, np.arange, ranges),
    Row(xp.asarray, np.asarray, st.builds(call, arrays("bf", tame=True), dtype=dtypes("bfc"))),
    Row(xp.empty, np.zeros, shaped),
    Row(xp.empty_like, np.zeros_like, like),
    Row(xp.eye, np.eye, st.builds(call, sizes, st.none() | sizes, k=offsets, dtype=dtypes())),
    Row(xp.from_dlpack, np.from_dlpack, st.builds(call, arrays())),
    Row(xp.full, np.full, st.builds(call, shapes(), fills, dtype=maybe_dtype)),
    Row(xp.full_like, np.full_like, st.builds(call, arrays(), fills, dtype=maybe_dtype)),
    Row(
        xp.linspace,
        np.linspace,
        st.builds(call, quarters, quarters | st.just(1 + 2j), sizes, endpoint=st.booleans()),
        absolute_ulps=8,
    ),
    Row(xp.meshgrid, np.meshgrid, grids),
    Row(xp.ones, np.ones, shaped),
    Row(xp.ones_like, np.ones_like, like),
    Row(xp.tril, np.tril, matrices),
    Row(xp.triu, np.triu, matrices),
    Row(xp.zeros, np.zeros, shaped),
    Row(xp.zeros_like, np.zeros_like, like),
]
