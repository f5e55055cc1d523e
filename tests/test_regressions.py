"""Programs that once gave a wrong answer. Each stands for a kind of fault."""

import pickle

import numpy as np
import pytest
import scipy

import onnx_array as xp

from .routes import assert_same, exported, jitted, plain_session


def test_writes_reach_a_complex_tensor_through_its_parts(route):
    def program(z):
        imag = z.imag
        z.real[1:] = 7
        z.imag += 1
        z[0] = 2j
        z.real.real[2] *= 2
        return z, imag

    z = np.array([1 + 2j, 3 + 4j, 5 + 6j])
    assert_same(route(program, z), program(z.copy()))


def test_a_real_tensor_has_no_imaginary_part_to_set():
    with pytest.raises(TypeError, match="no imaginary part"):
        xp.ones(2).imag = 1


@pytest.mark.parametrize(
    "is_listed", [lambda x: x.shape[0] in {1, 2}, lambda x: {(2,): True}.get(x.shape)]
)
def test_a_dynamic_size_is_not_silently_missed_in_a_set_or_dict(is_listed):
    def program(x):
        return x if is_listed(x) else -x

    function = xp.jit(program)
    for x in (np.ones(3), np.ones(2)):
        assert_same(function(x), program(x))
    with pytest.raises(xp.TracingError, match="set or dict"):
        exported(program, np.ones(2))


@pytest.mark.parametrize("length", [5, 3_000_000])
def test_products_of_sizes_go_beyond_int64_as_in_python(route, length):
    def program(x):
        n = x.shape[0]
        kurtosis_factor = n * (n + 1) / ((n - 1) * (n - 2) * (n - 3))
        return x[:1] * kurtosis_factor, x[:1] / n**4, x[:1] * (n * 10**20)

    x = np.ones(length, np.float32)
    assert_same(route(program, x), program(x), ulps=2)


@pytest.mark.parametrize("run", [jitted, exported])
def test_an_integer_made_of_sizes_does_not_wrap(run):
    def program(x):
        return xp.asarray(x.shape[0] ** 5 // 6)

    assert run(program, np.ones(6000)) == 6000**5 // 6
    with pytest.raises(Exception, match=r"does not fit in int64|too large"):
        run(program, np.ones(7000))


def test_rounding_a_size_shows_the_way_out():
    with pytest.raises(xp.TracingError, match="n \\* 4 // 5"):
        exported(lambda x: x[: round(x.shape[0] * 0.8)], np.ones(5))


def test_a_number_from_a_branch_has_one_dtype_in_both_modes():
    def program(x):
        return xp.cond(x > 0, lambda: x, lambda: 0)

    assert program(xp.asarray(-1.0, dtype=xp.float32)).dtype == xp.int64
    with pytest.raises(TypeError, match=r"float32\[\] and int64\[\]"):
        jitted(program, np.float32(-1))


def test_python_rounds_a_tensor_as_it_does_a_numpy_scalar():
    mean = xp.mean(xp.asarray([1.0, 2.0, 2.0]))
    assert round(mean) == 2 and type(round(mean)) is int
    assert round(mean, 2) == 1.67


def test_a_loaded_model_can_be_listed():
    model = xp.export(lambda x: x * 2, xp.placeholder(("N",), xp.float32))
    assert xp.listing(xp.load(model)) == xp.listing(model)


def test_pickling_a_lazy_tensor_shows_the_way_out():
    with pytest.raises(xp.TracingError, match="export"):
        pickle.dumps(xp.placeholder(("N",), xp.float32))


@pytest.mark.parametrize("dtype", [np.int64, np.int32])
def test_integer_sums_over_many_rows_are_exact_and_wrap(route, dtype):
    def program(x):
        return x.sum(axis=0), x.T @ x

    x = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(300_001, 4), dtype=dtype)
    assert_same(route(program, x), program(x))


def test_rare_elements_of_a_large_square_result_are_mended(route):
    x = np.log(np.random.default_rng(0).uniform(size=(700, 700)))
    assert_same(route(xp.logaddexp, x[0], x), np.logaddexp(x[0], x), ulps=8, atol=1e-15)
    y = x[0] * 1e9
    assert_same(route(lambda y: xp.sin(y[:, None] + y), y), np.sin(y[:, None] + y), ulps=8)


def test_a_result_object_of_scipy_can_be_returned(route):
    x = np.random.default_rng(0).normal(size=(3, 5))
    result = route(lambda x: scipy.stats.ttest_1samp(x.reshape(-1, 5), 0.0, axis=1), x)
    assert_same(result.pvalue, scipy.stats.ttest_1samp(x, 0.0, axis=1).pvalue, ulps=1000)


def test_linspace_rounds_as_numpy_does(route):
    result = route(lambda: (xp.linspace(0.1, 1.7, 10), xp.linspace(5, 59, 99, dtype=xp.int64)))
    assert_same(result, (np.linspace(0.1, 1.7, 10), np.linspace(5, 59, 99, dtype=np.int64)))


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, np.uint32])
def test_exported_extremes_avoid_the_int64_kernels_that_older_runtimes_get_wrong(dtype):
    def extremes(x):
        ns = x.__array_namespace__()
        return ns.max(x), ns.min(x, axis=0, keepdims=True), ns.maximum(x, x[0]), ns.sign(x)

    x = np.array([[2**31 - 1, 0, 2**31], [2**32 - 1, 7, 5]], dtype)
    model = xp.export(extremes, xp.placeholder(("N", 3), dtype))
    faulty = {"ReduceMax", "ReduceMin"} | ({"Max", "Sign"} if dtype == np.int64 else set())
    assert not faulty & {node.op_type for node in model.graph.node}
    assert_same(tuple(plain_session(model)(x)), extremes(x))


def test_a_dynamic_size_may_pass_through_a_numpy_array(route):
    x = np.ones(3)
    assert_same(route(lambda x: x * np.array(x.shape[0]), x), x * 3)
