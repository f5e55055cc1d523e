import numpy as np
from hypothesis import strategies as st

import onnx_array as xp

from ..strategies import arrays, axes_of, axis_of, broadcastable, dtypes, shapes
from . import Row, call

flags = st.booleans()


def over_axes(xs, **options):
    return xs.flatmap(
        lambda x: st.builds(call, st.just(x), axis=axes_of(x), keepdims=flags, **options)
    )


def along_axis(xs, **options):
    return xs.flatmap(lambda x: st.builds(call, st.just(x), axis=axis_of(x), **options))


@st.composite
def searches(draw):
    dtype = draw(dtypes("iuf"))
    table = draw(arrays(dtype, shapes(1, 1, max_side=9)))
    wanted = draw(arrays(dtype) | st.just(table))
    side = draw(st.sampled_from(["left", "right"]))
    if draw(flags):
        return call(table, wanted, side=side, sorter=np.argsort(table))
    return call(np.sort(table), wanted, side=side)


@st.composite
def differences(draw):
    x = draw(arrays(shape=shapes(min_dims=1)))
    ends = {name: x for name in ("prepend", "append") if draw(flags)}
    return call(x, axis=draw(axis_of(x)), n=draw(st.integers(1, 3)), **ends)


tame = arrays(tame=True)
few = arrays(shape=shapes(max_side=2), tame=True)
filled = arrays("biuf", shapes(min_side=1))
rows = arrays(shape=shapes(min_dims=1), tame=True)
positions = over_axes(filled).filter(lambda each: not isinstance(each[1]["axis"], tuple))
inexact = arrays("fc", shapes(min_dims=1, min_side=2), tame=True)
spreads = along_axis(inexact, correction=st.sampled_from([0, 1, 0.5]), keepdims=flags)

ROWS = [
    Row(xp.all, np.all, over_axes(arrays())),
    Row(xp.any, np.any, over_axes(arrays())),
    Row(xp.argmax, np.argmax, positions),
    Row(xp.argmin, np.argmin, positions),
    Row(xp.count_nonzero, np.count_nonzero, over_axes(arrays())),
    Row(xp.cumulative_prod, np.cumulative_prod, along_axis(rows, include_initial=flags)),
    Row(xp.cumulative_sum, np.cumulative_sum, along_axis(rows, include_initial=flags)),
    Row(xp.diff, np.diff, differences()),
    # The sign of the larger of 0.0 and -0.0 is left open, so these allow for it.
    Row(xp.max, np.max, over_axes(filled), ulps=0.1),
    Row(xp.min, np.min, over_axes(filled), ulps=0.1),
    Row(xp.mean, np.mean, over_axes(arrays("bfc", tame=True)), ulps=2),
    Row(xp.nonzero, np.nonzero, st.builds(call, arrays(shape=shapes(min_dims=1)))),
    Row(xp.prod, np.prod, over_axes(few), ulps=8),
    Row(xp.searchsorted, np.searchsorted, searches()),
    Row(xp.std, np.std, spreads, ulps=4),
    Row(xp.sum, np.sum, over_axes(tame) | over_axes(arrays("iu"), dtype=dtypes("iu"))),
    Row(xp.var, np.var, spreads, ulps=4),
    Row(xp.where, np.where, arrays(shape=shapes(min_dims=1)).map(call)),
    Row(xp.where, np.where, broadcastable("b", "biufc", "biufc").map(lambda xs: call(*xs))),
]
