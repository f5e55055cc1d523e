"""The array object: conversion, operators, methods and copies."""

import copy
import operator
import pickle
from importlib.metadata import entry_points

import array_api_compat
import array_api_strict
import numpy as np
import pandas as pd
import pytest

import onnx_array as xp

from .routes import assert_same

DATA = np.array([[1.5, -2.0, 3.0], [4.0, 0.25, -6.0]])


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "source",
    [
        np.asfortranarray(DATA),
        np.repeat(DATA, 2, axis=1)[::-1, ::2].copy()[::-1],
        read_only(DATA),
        unaligned(DATA),
        DATA.astype(">f8"),
        DATA.astype(object),
        DATA.tolist(),
        [xp.asarray(DATA[0]), DATA[1]],
        np.ma.array(DATA),
        pd.DataFrame(DATA),
        pd.DataFrame(DATA).convert_dtypes(),
        array_api_strict.asarray(DATA),
    ],
    ids=lambda source: type(source).__name__,
)
def test_input_as_users_have_it(source):
    assert_same(xp.asarray(source) * 2, DATA * 2)
    assert_same(xp.add(source, xp.asarray(DATA)), DATA * 2)


@pytest.mark.parametrize(
    "source",
    [np.float32(1.5), np.array(3, ">i2"), True, 2, 2.5, 1j, range(3), [], pd.Series([1, 2])],
    ids=repr,
)
def test_dtypes_follow_numpy(source):
    expected = np.asarray(source)
    assert_same(xp.asarray(source), expected.astype(expected.dtype.newbyteorder("=")))


@pytest.mark.parametrize(
    ("source", "error", "words"),
    [
        ([[1], [2, 3]], ValueError, "inhomogeneous"),
        ([1, None], TypeError, "NoneType"),
        ([2**70], OverflowError, "64 bits"),
        (pd.DataFrame({"a": [1], "b": ["x"]}), TypeError, "int and str"),
        (np.ma.array([1, 2], mask=[0, 1]), ValueError, "filled"),
        (np.array(["2027-01-01"], "datetime64[D]"), TypeError, "datetime64"),
    ],
)
def test_ambiguous_input_names_the_cause(source, error, words):
    with pytest.raises(error, match="asarray: .*" + words):
        xp.asarray(source)


def test_numpy_and_dlpack_share_the_buffer():
    data = DATA.copy()
    x = xp.asarray(data)
    for same in (x, np.from_dlpack(x), xp.from_dlpack(data), x.T):
        assert np.shares_memory(np.asarray(same), data)
    for other in (xp.asarray(data, copy=True), x.copy(), copy.copy(x), copy.deepcopy(x), +x):
        assert not np.shares_memory(np.asarray(other), data)
    with pytest.raises(ValueError, match="without a copy"):
        xp.asarray([1], copy=False)


def test_pickle():
    assert_same(pickle.loads(pickle.dumps(xp.asarray(DATA).T)) + 1, DATA.T + 1)


def test_python_protocols():
    x = xp.asarray(DATA)
    assert (len(x), [row.tolist() for row in x], 4.0 in x) == (2, DATA.tolist(), True)
    assert (float(x[0, 0]), int(x[0, 0]), complex(x[0, 0]), f"{x[0, 0]:.2f}") == (
        1.5,
        1,
        1.5,
        "1.50",
    )
    assert "abc"[xp.asarray(1)] == "b"
    assert repr(x[0]) == "EagerTensor([ 1.5, -2. ,  3. ], dtype=float64)"
    assert repr(xp.placeholder(("N", 2), xp.int8)) == "LazyTensor(shape=(N, 2), dtype=int8)"


def test_the_namespace_can_be_found():
    assert array_api_compat.array_namespace(xp.ones(1), xp.placeholder((1,), xp.bool)) is xp
    assert entry_points(group="array_api")["onnx_array"].load() is xp


ARITHMETIC = ["add", "sub", "mul", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]


@pytest.mark.parametrize(
    "name", [*ARITHMETIC, "truediv", "matmul", "eq", "ne", "lt", "le", "gt", "ge"]
)
def test_operators(route, name):
    apply = getattr(operator, f"__{name}__")
    a, b = np.int16([[7, 3], [2, 5]]), np.int32([[1, 3], [4, 2]])

    def function(x):
        results = [apply(x, b), apply(b, x)]
        if name != "matmul":
            results += [apply(x, 3), apply(3, x), apply(np.int32(3), x)]
        if name in ARITHMETIC:
            results += [getattr(operator, f"__i{name}__")(x[::-1], b), x]
        assert all(isinstance(y, type(x)) for y in results)
        return results

    assert_same(route(function, a), function(a.copy()))


def test_an_in_place_operator_keeps_the_left_dtype(route):
    def function(x, y):
        x *= y
        return x

    assert_same(route(function, np.float32([3]), np.float64([0.1])), np.float32([3 * 0.1]))


METHODS = [
    lambda x: (x.sum(), x.sum(1), x.mean(axis=0, keepdims=True), x.prod(), x.max(0), x.min()),
    lambda x: (x.var(ddof=1), x.std(0), x.any(), x.all(1), x.argmax(), x.argmin(1), x.argsort()),
    lambda x: (x.reshape(3, 2), x.reshape((-1,)), x.ravel(), x.flatten(), x.astype(np.int32)),
    lambda x: (x.T, x.mT, x.transpose(1, 0), x.swapaxes(0, 1), x[None].squeeze(0), x.real, x.imag),
    lambda x: (x.cumsum(), x.cumprod(1), x.clip(0, 2), x.round(1), x.conj(), x.dot(x.T), x.dot(2)),
    lambda x: (x.take([1, 4]), x.repeat(2, 0), x.nonzero(), divmod(x, 2), abs(x), -x, x.fill(2), x),
]


@pytest.mark.parametrize("function", METHODS)
def test_methods(route, function):
    assert_same(route(function, DATA), function(DATA.copy()), ulps=2)


def test_a_list_of_lazy_tensors_and_sizes(route):
    def function(x):
        return x.__array_namespace__().asarray([[x[0, 0], 1], [x.shape[0], x.sum()]])

    assert_same(route(function, DATA), function(DATA))


def test_methods_take_numpys_dtype_and_kind(route):
    def program(x):
        spread = x.std(1, np.float32, ddof=1), x.var(dtype=np.float64)
        means = x.mean(0, np.float32), x.mean(dtype=np.int64)
        return (
            x.sum(0, np.int8),
            x.prod(dtype=np.float64),
            *spread,
            *means,
            x.argsort(kind="stable"),
        )

    x = np.array([[100, 4, 2], [101, 6, 3]])
    assert_same(route(program, x), program(x), ulps=4)
