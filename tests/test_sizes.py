"""Symbolic sizes, and functions that ask questions about them."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onnx_array as xp
from onnx_array._base import dims

from .routes import assert_same, export_and_load

N, M = dims.named("N"), dims.named("M")
VECTOR = xp.placeholder(("N",), xp.float64)

BINARY = [operator.add, operator.sub, operator.mul, dims.maximum, dims.minimum]
BINARY += [lambda a, b: a // (abs(b) + 1), lambda a, b: a % (abs(b) + 2), lambda a, b: a // -3]
expressions = st.recursive(
    st.sampled_from(["N", "M"]) | st.integers(-3, 3),
    lambda inner: st.tuples(st.sampled_from(BINARY), inner, inner),
    max_leaves=7,
)


def compute(expression, sizes):
    if isinstance(expression, tuple):
        function, *args = expression
        return function(*[compute(arg, sizes) for arg in args])
    return sizes.get(expression, expression)


@settings(max_examples=settings().max_examples * 8)
@given(expressions)
def test_size_arithmetic_agrees_with_integers(expression):
    size = compute(expression, {"N": N, "M": M})
    low, high = dims.bounds(size)
    model = export_and_load(lambda x: xp.asarray(size), xp.placeholder(("N", "M"), xp.bool))
    for n, m in [(0, 0), (0, 3), (1, 1), (5, 2), (2, 9)]:
        expected = compute(expression, {"N": n, "M": m})
        assert low <= expected <= high
        assert dims.evaluate(size, {N.key: n, M.key: m}) == expected
        assert model(np.zeros((n, m), bool)) == expected


def test_sizes_collapse_to_int():
    assert [N - N, (2 * N + 4) // 2 - N, (N * M) // M - N] == [0, 2, 0]
    assert type(N + 1 - N) is int


def test_a_dynamic_shape_serves_libraries_that_look_for_none():
    assert None in VECTOR.shape
    assert None not in xp.placeholder((3,), xp.float64).shape


def test_floats_of_sizes(route):
    def function(x):
        n = x.shape[0]
        return x / n**0.5 + 1 / n - np.sqrt(n) * np.log(n + 0.5)

    x = np.arange(5.0)
    assert_same(route(function, x), function(x), ulps=4)


def test_each_answer_about_a_size_gets_its_own_trace():
    def function(x):
        if x.shape[0] == 1:
            return x * 0
        return x[:3] if x.shape[0] > 5 else x + x.shape[0]

    model, fast = export_and_load(function, VECTOR), xp.jit(function)
    for size in range(8):
        x = np.arange(1.0, size + 1)
        assert_same((model(x), fast(x)), (function(x), function(x)))


def test_a_size_that_the_function_refuses_fails_in_the_model():
    def function(x):
        if x.shape[0] < 2:
            raise ValueError("too short")
        return x + 1

    model = export_and_load(function, VECTOR)
    assert_same(model(np.zeros(2)), np.ones(2))
    with pytest.raises(Exception, match="takes only sizes"):
        model(np.zeros(1))


def test_a_question_about_a_size_that_depends_on_the_data(route):
    def function(x):
        y = x[x > 0]
        return xp.max(y) if y.shape[0] else xp.asarray(-1.0)

    assert_same(route(function, np.array([-1.0, 3])), np.float64(3))
    assert_same(route(function, np.array([-1.0, -3])), np.float64(-1))


def test_cases_must_agree_in_form():
    with pytest.raises(xp.TracingError, match="depends on whether N == 1"):
        xp.export(lambda x: x[0] if x.shape[0] == 1 else x, VECTOR)


def test_the_number_of_cases_is_bounded():
    def function(x):
        i = 0
        while i < x.shape[0]:
            i += 1
        return x + i

    with pytest.raises(xp.TracingError, match="more than 64 cases"):
        xp.export(function, VECTOR)


def test_a_question_outside_a_trace_shows_the_way_out():
    with pytest.raises(xp.TracingError, match="export or jit"):
        bool(VECTOR.shape[0] == 1)


def test_axes_of_one_name_must_have_one_length():
    model = export_and_load(lambda x, y: x + y, VECTOR, xp.placeholder(("N",), xp.float64))
    assert_same(model(np.ones(2), np.ones(2)), np.full(2, 2.0))
    with pytest.raises(Exception):  # noqa: B017
        model(np.ones(2), np.ones(3))
