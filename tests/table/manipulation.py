import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import onnx_array as xp

from ..strategies import arrays, axes_of, axis_of, broadcastable, shapes
from . import Row, call

with_axes = arrays(shape=shapes(min_dims=1))
counts = st.integers(0, 3)


@st.composite
def stretches(draw):
    x, other = draw(broadcastable("biufc", "b"))
    return call(x, np.broadcast_shapes(x.shape, other.shape))


@st.composite
def joins(draw):
    x = draw(with_axes)
    axis = draw(axis_of(x))
    shape = list(x.shape)
    shape[axis] = draw(counts)
    return call([x, draw(arrays(shape=tuple(shape))), x], axis=draw(st.sampled_from([axis, None])))


@st.composite
def stacks(draw):
    x = draw(arrays())
    return call([x, draw(arrays(shape=x.shape))], axis=draw(st.integers(-x.ndim - 1, x.ndim)))


@st.composite
def expansions(draw):
    x = draw(arrays())
    return call(x, axis=draw(st.integers(-x.ndim - 1, x.ndim) | st.just((0, -1))))


@st.composite
def squeezes(draw):
    (x,), options = draw(expansions())
    return call(np.expand_dims(x, **options), **options)


@st.composite
def reshapes(draw):
    x = draw(arrays())
    options = [-1, (x.size,), x.shape[::-1], (1, -1, 1)]
    return call(x, draw(st.sampled_from(options)), copy=draw(st.sampled_from([None, True])))


@st.composite
def repeats(draw):
    x = draw(with_axes)
    axis = draw(st.none() | axis_of(x))
    length = x.size if axis is None else x.shape[axis]
    each = hnp.arrays(np.int32, st.sampled_from([(length,), (1,), ()]), elements=counts)
    return call(x, draw(counts | each), axis=axis)


@st.composite
def rolls(draw):
    x = draw(with_axes)
    shift = st.integers(-9, 9)
    axis = draw(st.none() | axis_of(x) | st.tuples(axis_of(x), axis_of(x)))
    return call(
        x, draw(shift | st.tuples(shift, shift) if isinstance(axis, tuple) else shift), axis=axis
    )


@st.composite
def takes(draw, along):
    x = draw(arrays(shape=shapes(min_dims=1, min_side=1)))
    axis = draw(axis_of(x))
    shape = [draw(st.sampled_from([1, size])) for size in x.shape]
    shape[axis] = draw(counts)
    inside = st.integers(-x.shape[axis], x.shape[axis] - 1)
    indices = draw(hnp.arrays(np.int16, tuple(shape) if along else shapes(), elements=inside))
    return call(x, indices, axis=axis)


ROWS = [
    Row(
        xp.broadcast_arrays,
        np.broadcast_arrays,
        broadcastable("biufc", "f", "i").map(lambda xs: call(*xs)),
    ),
    Row(xp.broadcast_to, np.broadcast_to, stretches()),
    Row(xp.concat, np.concat, joins()),
    Row(xp.expand_dims, np.expand_dims, expansions()),
    Row(xp.flip, np.flip, arrays().flatmap(lambda x: st.builds(call, st.just(x), axis=axes_of(x)))),
    Row(
        xp.moveaxis,
        np.moveaxis,
        with_axes.flatmap(lambda x: st.builds(call, st.just(x), axis_of(x), axis_of(x))),
    ),
    Row(
        xp.permute_dims,
        np.permute_dims,
        arrays().flatmap(lambda x: st.builds(call, st.just(x), st.permutations(range(x.ndim)))),
    ),
    Row(xp.repeat, np.repeat, repeats()),
    Row(xp.reshape, np.reshape, reshapes()),
    Row(xp.roll, np.roll, rolls()),
    Row(xp.squeeze, np.squeeze, squeezes()),
    Row(xp.stack, np.stack, stacks()),
    Row(xp.take, np.take, takes(along=False)),
    Row(xp.take_along_axis, np.take_along_axis, takes(along=True)),
    Row(xp.tile, np.tile, st.builds(call, arrays(), st.lists(counts, max_size=4).map(tuple))),
    Row(
        xp.unstack,
        np.unstack,
        with_axes.filter(np.size).flatmap(lambda x: st.builds(call, st.just(x), axis=axis_of(x))),
        fixed_sizes=True,
    ),
]
