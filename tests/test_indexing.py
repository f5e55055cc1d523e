"""Indexing and assignment, against NumPy."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import onnx_array as xp

from .routes import ROUTES, assert_same, export_and_load, exported_with_fixed_sizes, plain_session
from .strategies import arrays, shapes

EVERY_ROUTE = (*ROUTES, exported_with_fixed_sizes)
bounds = st.none() | st.integers(-6, 6)
slices = st.builds(slice, bounds, bounds, st.sampled_from([None, 1, 2, -1, -3]))


@st.composite
def keys(draw, shape):
    """Any valid key, of every kind of item."""
    items, axis = [], 0
    while axis < len(shape) and draw(st.integers(0, 5)):
        size = shape[axis]
        options = [slices, st.none(), st.booleans()]
        options += [hnp.arrays(bool, shape[axis:stop]) for stop in (axis + 1, axis + 2)]
        if size:
            inside = st.integers(-size, size - 1)
            forms = st.sampled_from([(), (2,), (3, 1), (0,)])
            options += [inside, hnp.arrays(np.int64, forms, elements=inside)] * 2
        item = draw(st.one_of(options))
        is_mask = isinstance(item, np.ndarray) and item.dtype == bool
        axis += item.ndim if is_mask else not isinstance(item, bool | None)
        items.append(item)
    if axis == len(shape) and draw(st.booleans()):
        items.insert(draw(st.integers(0, len(items))), ...)
    try:
        np.empty(shape)[tuple(items)]
    except IndexError:
        assume(False)
    return tuple(items)


def with_tensors(key):
    """The arrays in `key`, and a function that puts tensors in their place."""

    def fill(tensors):
        pending = iter(tensors)
        return tuple(next(pending) if isinstance(item, np.ndarray) else item for item in key)

    return [item for item in key if isinstance(item, np.ndarray)], fill


def numbered(shape):
    return np.arange(np.prod(shape, dtype=int), dtype=np.float64).reshape(shape)


@settings(max_examples=settings().max_examples * 6)
@given(st.data(), shapes(max_dims=4, max_side=3))
def test_reading_and_writing(data, shape):
    x, key = numbered(shape), data.draw(keys(shape))
    indices, fill = with_tensors(key)
    new = -1 - numbered(x[key].shape[data.draw(st.integers(0, x[key].ndim)) :])

    def function(x, new, *indices):
        before = x[fill(indices)].copy()
        x[fill(indices)] = new
        return before, x

    for route in EVERY_ROUTE:
        assert_same(route(function, x, new, *indices), function(x.copy(), new, *indices))


@given(arrays(shape=(3, 2)))
def test_every_dtype_is_moved_untouched(x):
    def function(x):
        y = x.copy()
        y[::2, 0] = x[1, 1]
        y[[2, 1], [1, 1]] = x[0]
        return y[::-1], y[1, 0]

    for route in ROUTES:
        assert_same(route(function, x), function(x))


@pytest.mark.parametrize(
    "key",
    [
        0,
        (0, 1),
        (0, 1, ...),
        (),
        ...,
        slice(1),
        (None, 1),
        [0],
        np.array(0),
        True,
        ([0], slice(None)),
    ],
    ids=str,
)
def test_a_result_is_a_view_where_numpys_is(route, key):
    def function(x):
        part = x[key]
        x += 1
        return part

    assert_same(route(function, numbered((2, 3))), function(numbered((2, 3))))


def test_writes_reach_the_base_and_its_other_views(route):
    def function(x):
        column, flat = x.T[1], x.reshape(-1)
        x[1:, ::-1][0, :2] *= -1
        flat[::4] += 100
        column[-1] = 7
        return x, column, flat

    assert_same(route(function, numbered((3, 3))), function(numbered((3, 3))))


def test_an_empty_slice_takes_a_write_and_changes_nothing(route):
    def function(x):
        x[3:1] = 5
        return x

    assert_same(route(function, numbered((5,))), numbered((5,)))


def test_values_are_cast_to_the_target(route):
    def function(x, y):
        x[0] = 2.75
        x[1:3] = y
        x[3:] = [True]
        return x

    assert_same(
        route(function, np.zeros(4, np.int8), np.array([-1.5, 3.0])), np.int8([2, -1, 3, 1])
    )


def test_a_lazy_integer_is_an_index_and_a_bound():
    def function(x, i):
        x[i] = -1
        return x[i - 1], x[i:], x[: x.shape[0] // 2]

    model = export_and_load(
        function, xp.placeholder(("N",), xp.float64), xp.placeholder((), xp.int32)
    )
    for size, i in [(5, 2), (3, -1), (1, 0)]:
        assert_same(model(numbered((size,)), np.int32(i)), function(numbered((size,)), i))
    with pytest.raises(Exception, match="out of range"):
        model(numbered((3,)), np.int32(3))


def test_a_size_that_depends_on_the_data():
    def function(x):
        y = x[x > 0]
        return y / y.shape[0]

    model = export_and_load(function, xp.placeholder(("N",), xp.float64))
    for x in (np.array([1.0, -2, 3, 5]), np.array([-1.0]), np.array([4.0, 0])):
        assert_same(model(x), function(x))


def test_an_ambiguous_alias_is_refused():
    def function(x):
        flat = x.T.reshape(-1)
        flat[0] = 1
        return x

    with pytest.raises(xp.TracingError, match="copy=True"):
        xp.export(function, xp.placeholder(("N", 3), xp.float64))


def test_an_eager_tensor_is_read_as_it_was_at_the_time():
    weights = xp.asarray([1.0, 2.0])
    x = xp.placeholder((2,), xp.float64)
    y = x * weights
    weights[0] = 100
    assert_same(plain_session(xp.build({"x": x}, {"y": y}))(np.ones(2)), np.array([1.0, 2.0]))


def test_an_eager_tensor_cannot_take_a_lazy_value():
    total = xp.zeros(2)
    with pytest.raises(xp.TracingError, match=r"x = x \+ y"):
        total += xp.placeholder((2,), xp.float64)
    assert total.tolist() == [0, 0]
