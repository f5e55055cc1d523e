from hypothesis import strategies as st

from onnx_array import interop

from ..strategies import arrays, shapes
from . import Row, call

split = st.builds(call, arrays(shape=shapes(min_dims=1)), st.just({0: 2}))

ROWS = [Row(interop.shard, lambda x, shards: x, split)]
