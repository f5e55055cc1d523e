"""Casts, half precision and the types that are only stored."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper

import onnx_array as xp
from onnx_array._base import dtypes
from onnx_array._runtime.kernels import UNCASTABLE

from .routes import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

REAL = [dtype for dtype in dtypes.STANDARD if dtype.kind != "c"] + list(dtypes.HALVES)
NARROW = [row.np_dtype for row in dtypes.BY_CODE.values() if row.kind == "n"]
CASTABLE = [dtype for dtype in NARROW if dtype not in UNCASTABLE]
SHORT_FLOATS = [*dtypes.HALVES, *[dtype for dtype in CASTABLE if "float" in dtype.name]]
rng = np.random.default_rng(0)


def through(dtype, function):
    """`function` from and to float64, which plain onnxruntime can be given and can return."""
    return lambda *xs: [
        xp.astype(y, xp.float64) for y in function(*[xp.astype(x, dtype) for x in xs])
    ]


def edges(dtype):
    if dtypes.kind(dtype) == "f":
        numbers = [-0.0, 0.1, 0.9, -1.9, 127.5, 255.9, 2049, 65519.99999, 2**31 - 1, 2**40 + 1]
        return np.array([*numbers, 2.0**63, 1e-50, 1e300, -np.inf, np.nan]).astype(dtype)
    powers = [2**n + k for n in (0, 7, 8, 15, 16, 24, 31, 32, 53, 62) for k in (-1, 0, 1)]
    return np.array([*powers, *[-n for n in powers], 2**63 - 1, -(2**63)]).astype(dtype)


def is_defined(x, dtype):
    """Which elements have a value in `dtype`: a float that no integer holds has none."""
    if dtypes.kind(x.dtype) != "f" or dtypes.kind(dtype) not in "iu":
        return np.ones(x.shape, bool)
    whole = np.trunc(x.astype(np.float64))
    return (whole >= np.iinfo(dtype).min) & (whole < np.iinfo(dtype).max + 1)


@pytest.mark.parametrize("source", REAL, ids=str)
def test_every_chain_of_two_casts(route, source):
    x = edges(source)
    chains = list(itertools.product(REAL, REAL))

    def visible(y):
        return y.astype(xp.float32) if y.dtype == xp.bfloat16 else y

    def function(x):
        return [visible(x.astype(source).astype(a).astype(b)) for a, b in chains]

    for (a, b), got, expected in zip(chains, route(function, visible(x)), function(x), strict=True):
        kept = is_defined(x, a) & is_defined(x.astype(a), b)
        assert_same(got[kept], expected[kept])


@pytest.mark.parametrize("dtype", SHORT_FLOATS, ids=str)
def test_float64_is_rounded_once(route, dtype):
    every = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    grid = np.unique(every.astype(np.float64))
    grid = grid[np.isfinite(grid)]
    ties = np.append((grid[1:] + grid[:-1]) / 2, grid[-1] + (grid[-1] - grid[-2]) / 2)
    x = np.concatenate([grid, ties, ties * (1 + 2e-16), ties * (1 - 2e-16), edges(xp.float64)])
    assert_same(route(through(dtype, lambda x: [x]), x), x.astype(dtype).astype(np.float64))


def test_int64_is_rounded_once(route):
    x = np.array([2**62 + 2**54 + 1, 2**62 + 2**54, -(2**62) - 2**54 - 1, 2**30 + 2**22 + 1])
    expected = np.array([2**62 + 2**55, 2**62, -(2**62) - 2**55, 2**30 + 2**23], np.float64)
    assert_same(route(through(xp.bfloat16, lambda x: [x]), x), expected)


@pytest.mark.parametrize("dtype", dtypes.HALVES, ids=str)
def test_half_precision_rounds_after_each_operation(route, dtype):
    a, b = rng.normal(size=(2, 20, 20)) * 30

    def function(ns, a, b):
        return [
            (a + b) - a,
            a * b * b / a,
            (a * 0.1 + 1) * 3 - a,
            ns.sqrt(abs(a)) * b - b,
            ns.where(a > b, a / b, -b) * a,
            ns.maximum(a * a, b) - a,
            ns.concat([a * b, a])[::2].T - b,
            ns.max(a / b, axis=0) * a,
            ns.tile(a / 3, (1, 2))[:, 5:25] + b,
            a % b + a // b,
            (a + b).astype(np.float32) - a,
        ]

    expected = [y.astype(np.float64) for y in function(np, a.astype(dtype), b.astype(dtype))]
    assert_same(route(through(dtype, lambda a, b: function(xp, a, b)), a, b), expected)


@pytest.mark.parametrize("dtype", dtypes.HALVES, ids=str)
def test_sums_accumulate_widely_and_round_at_the_end(route, dtype):
    def function(x):
        return [xp.sum(x) - 2048, x @ x - 2048, xp.cumulative_sum(x)[-1] - 2048, xp.mean(x)]

    assert_same(route(through(dtype, function), np.ones(2049)), [0.0, 0.0, 0.0, 1.0])


@pytest.mark.parametrize("dtype", dtypes.HALVES, ids=str)
def test_functions_of_half_precision_are_within_one_step(route, dtype):
    names = ["exp", "expm1", "log", "log1p", "sin", "tan", "tanh", "asinh", "round", "reciprocal"]
    x = (rng.normal(size=500) * 3).astype(dtype).astype(np.float64)
    found = route(through(dtype, lambda x: [getattr(xp, name)(x) for name in names]), x)
    for name, y in zip(names, found, strict=True):
        expected = getattr(np, name)(x.astype(dtype)).astype(np.float64)
        np.testing.assert_allclose(y, expected, rtol=xp.finfo(dtype).eps, atol=1e-7, err_msg=name)


def test_limits():
    assert (xp.finfo(xp.bfloat16).eps, xp.finfo(xp.float8_e4m3fn).max) == (2**-7, 448)
    assert (xp.iinfo(xp.int4).min, xp.iinfo(xp.uint2).max) == (-8, 3)
    for limits, dtype in (xp.finfo, xp.int8), (xp.iinfo, xp.float32):
        with pytest.raises(ValueError, match=f"{limits.__name__}: takes .* not {dtype}"):
            limits(dtype)


def test_float16_crosses_the_edge_of_a_model(route):
    assert_same(route(lambda x: (x + 1) - x, np.float16([2048, 1])), np.float16([0, 1]))


@pytest.mark.parametrize("half", dtypes.HALVES, ids=str)
def test_halves_promote_as_in_numpy(half):
    for other in [*[np.ones(1, each) for each in REAL], np.ones(1, "c8"), True, 1, 1.5, 1j]:
        assert xp.result_type(half, other) == (np.ones(1, half) + other).dtype


def test_every_onnx_type_has_a_name_and_only_the_standard_ones_are_listed():
    for code in set(TensorProto.DataType.values()) - {TensorProto.UNDEFINED}:
        dtype = helper.tensor_dtype_to_np_dtype(code)
        assert getattr(xp, dtypes.name(dtype)) == dtype
    assert len(xp.__array_namespace_info__().dtypes()) == 13


@pytest.mark.parametrize("dtype", NARROW, ids=str)
def test_narrow_types_are_stored_and_refuse_arithmetic(dtype):
    x = xp.asarray([[1, 1, 1]], dtype=dtype)
    assert x.T[1:].dtype == dtype
    assert np.asarray(x).astype(float).tolist() == [[1, 1, 1]]
    for tensor in (x, xp.placeholder((3,), dtype)):
        for function in (
            xp.exp,
            xp.sum,
            xp.sort,
            lambda x: x + x,
            lambda x: x * 2,
            lambda x: x @ x,
        ):
            with pytest.raises(TypeError, match="cast first"):
                function(tensor)


@pytest.mark.parametrize("dtype", CASTABLE, ids=str)
def test_narrow_types_are_cast_and_moved(route, dtype):
    x = np.array([1.9, 0.6, 1.0, 0.4, 1.5])

    def function(ns, x):
        return [ns.concat([x, x[::2]]), x[np.array([2, 0])], ns.reshape(x[1:], (2, -1)).T]

    expected = [y.astype(np.float64) for y in function(np, x.astype(dtype))]
    assert_same(route(through(dtype, lambda x: function(xp, x)), x), expected)


@pytest.mark.parametrize("dtype", CASTABLE, ids=str)
def test_narrow_types_cast_to_and_from_every_real_type(dtype):
    x = np.array([1, 1, 1]).astype(dtype)
    for other in [*REAL, *CASTABLE]:
        there = xp.astype(xp.asarray(x), other)
        assert np.asarray(there).astype(float).tolist() == [1, 1, 1]
        assert np.asarray(xp.astype(there, dtype)).tobytes() == x.tobytes()


def test_narrow_integers_wrap(route):
    x = np.arange(-20, 20)
    expected = x.astype(ml_dtypes.int4).astype(np.int8)
    assert_same(route(lambda x: x.astype(xp.int4).astype(xp.int8), x), expected)


@pytest.mark.parametrize("dtype", UNCASTABLE, ids=str)
def test_a_cast_without_a_kernel_says_so(route, dtype):
    with pytest.raises(TypeError, match=f"astype: onnxruntime has no kernel for {dtype}"):
        route(lambda x: xp.astype(x, dtype), np.ones(2))


@pytest.mark.parametrize("dtype", [xp.float8_e4m3fn, xp.float8_e5m2, xp.float8_e5m2fnuz])
def test_a_narrow_negative_zero_is_false(route, dtype):
    x = np.array([-0.0, 0.0, -0.5, np.nan])
    assert route(lambda x: x.astype(dtype).astype(bool), x).tolist() == [False, False, True, True]
