"""Plain NumPy code on tensors gives what it gives on arrays."""

import inspect
import io

import numpy as np
import pandas as pd
import pytest

import onnx_array as xp
from onnx_array._integrations.spellings import SPELLINGS
from onnx_array._integrations.ufuncs import _CALLS

from .expressions import assert_runs_and_exports, functions_of_x, normal_rows
from .routes import assert_same, eager

rng = np.random.default_rng(0)
W = rng.normal(size=(4, 3))
V = rng.uniform(1, 2, size=4)


def gram(x):
    return x.T @ x + np.eye(4)


def holes(x):
    return np.where(x > 0.5, np.nan, x)


def whole(x):
    return (x * 2).astype(np.int32)


def written(function, *args, **kwargs):
    function(*args, **kwargs)
    return kwargs.get("out", args[0])


#: Functions of `x`, which has shape (N, 4).
CASES = """
W.T @ x.T, V - x, np.float64(2) * x, V < x, V ** x, divmod(V, x)
np.add.reduce(x), np.multiply.reduce(x, 1), np.maximum.reduce(x, axis=None, keepdims=True)
np.minimum.reduce(x), np.logical_and.reduce(x > 0), np.logical_or.reduce(x > 0, axis=1)
np.add.accumulate(x), np.multiply.accumulate(x, axis=1), np.subtract.outer(x, V)
np.add(x, 1, dtype=np.float32), np.divide(whole(x), 2, dtype="float32")
np.add(x > 0, 1, dtype=np.uint8), np.less(x, 0, dtype=bool)
np.sqrt(x * x, None), np.exp(x, casting="same_kind", dtype=None, where=True)
np.divide(1, x, out=np.zeros_like(x), where=x > 0), written(np.sin, x, out=x * 0)
written(np.sum, x, axis=0, out=x[0] * 0), written(np.copyto, x * 1, 3, where=x > 0)
np.vecdot(x, x, axis=0), np.matvec(W.T, x), np.vecmat(x, W), np.matmul(x, W)
np.fmax(holes(x), x[:, :1]), np.fmin(0.1, holes(x)), np.float_power(whole(x), 2)
np.array(x, like=x), np.asarray([1, 2], like=x), np.asanyarray(V, like=x), np.copy(x)
np.zeros((3, 2), like=x), np.ones(3, int, like=x), np.full(x.shape, 2.5, like=x)
np.empty((0, 2), like=x), np.eye(x.shape[0], 3, 1, like=x), np.arange(1, x.shape[0], 2, like=x)
np.zeros_like(x, int, shape=(x.shape[0], 2))
np.zeros_like(x), np.ones_like(x, shape=3), np.full_like(x, 7), np.empty_like(x, shape=0)
np.linspace(x[0, 0], x[0, 1], 7), np.meshgrid(x[:, 0], V), np.tril(x, 1), np.triu(x)
np.astype(x, np.float32), x.astype(np.result_type(x, np.float32, 1j)), x * np.can_cast(x, "f4")
x * np.ndim(x) * np.size(x) * np.size(x, 1) * np.shape(x)[0]
x * np.iscomplexobj(x), x * np.isrealobj(x)
np.reshape(x, (-1, 2)), np.ravel(x), np.squeeze(x[:, :1], 1), np.expand_dims(x, (0, 2))
np.transpose(x), np.transpose(x[None], (2, 0, 1)), np.swapaxes(x, 0, 1), np.moveaxis(x, 0, 1)
np.flip(x), np.fliplr(x), np.flipud(x), np.roll(x, 1), np.roll(x, (1, 2), (0, 1))
np.repeat(x, 2), np.repeat(x, [1, 0, 2, 1], 1), np.tile(x, 2), np.unstack(x, axis=1)
np.broadcast_to(x[0], x.shape), np.broadcast_arrays(x, V, 1), np.matrix_transpose(x)
np.atleast_1d(x[0, 0], x), np.atleast_2d(x[0]), np.atleast_3d(x[0, 0], x[0], x)
np.concatenate([x, W.T]), np.concatenate((x, [[1]]), None, dtype="f4"), np.append(x, 1)
np.stack([x, x], -1), np.hstack([x, x]), np.hstack([x[:, 0], 1]), np.vstack([V, x])
np.dstack([x, x]), np.column_stack([x[:, 0], x])
np.split(x, 2, 1), np.split(x, [1, 3]), np.array_split(x, 3), np.hsplit(x, [1]), np.vsplit(x, 1)
np.where(x > 0, x, 0), np.where(whole(x), 1, V), np.where(x > 0), np.nonzero(x > 0)
np.select([x > 1, x > 0], [x, 2], -1), np.flatnonzero(x > 0), np.argwhere(x > 0)
np.clip(x, -1, V), np.clip(x, None, 0), np.clip(x, min=0), np.clip(whole(x), 0.5, 1.5)
np.round(x, 2), np.around(x), np.real(x), np.imag(x), np.angle(x + 1j), np.angle(x)
np.nan_to_num(holes(x) / whole(x)), np.nan_to_num(holes(x), nan=2), np.nan_to_num(whole(x))
np.isposinf(x / whole(x)), np.isneginf(x / whole(x)), np.isclose(x, 0.5, atol=0.5)
np.isclose(holes(x), holes(x), equal_nan=True), np.isclose(x / 0, np.inf), np.allclose(x, x + 1e-9)
np.array_equal(x, x), np.array_equal(x, V), np.array_equal(holes(x), holes(x), equal_nan=True)
np.take(x, [0, 3]), np.take(x, 1, 1), np.take_along_axis(x, np.argsort(x), 1)
np.sort(x), np.sort(x, None), np.sort(x, 0, kind="stable"), np.argsort(x, axis=None)
np.searchsorted(np.sort(V), x + 1, "right"), np.isin(whole(x), [0, 1], invert=True)
np.unique(whole(x)), np.unique(holes(np.round(x)), True, True, True)
np.unique_all(whole(x)), np.unique_counts(whole(x)), np.unique_inverse(whole(x))
np.sort(np.unique_values(whole(x))), np.setdiff1d(whole(x), [0, 1]), np.bincount(x[:, 0] > 0)
np.bincount(abs(whole(x[:, 0])), x[:, 1], minlength=3), np.bincount(whole(x[:0, 0]))
np.interp(holes(x), [-1, 0, 0, 1], V), np.interp(whole(x), [-1, 0, 0, 1], V, left=7, right=8)
np.sum(x), np.sum(x, 0, np.float64, None, True), np.prod(x, 1), np.count_nonzero(x > 0, 1)
np.max(x, 1), np.amax(x), np.min(x, axis=0, keepdims=True), np.amin(x), np.ptp(x, 1)
np.all(x > -1, 1), np.any(x > 1), np.argmax(x, 1), np.argmin(x), np.mean(x, 1), np.mean(whole(x))
np.std(x, 1, ddof=1), np.var(x, 0), np.var(x, correction=1), np.mean(whole(x), 1, np.float32)
np.average(x), np.average(x, 1, V), np.average(x, weights=x * x), np.average(x.T, 0, [1, 2, 3, 4])
np.cumsum(x), np.cumprod(x, 1), np.cumulative_sum(x, axis=0), np.cumulative_prod(x[0])
np.diff(x), np.diff(x, 2, 0), np.diff(x, prepend=0, append=x)
np.nansum(holes(x), 1), np.nanmean(holes(x), 0), np.nanmean(whole(x)), np.nanvar(holes(x), 1)
np.nanstd(holes(x), 0, ddof=1), np.nanmax(holes(x), 0), np.nanmin(holes(x)), np.nanmax(whole(x))
np.median(x), np.median(x, 0, keepdims=True), np.median(holes(x), 1), np.median(whole(x), (1, 0))
np.quantile(x, 0.3), np.quantile(x, [0, 0.9, 1], 0, keepdims=True), np.percentile(x, [25, 75], 1)
np.dot(x, W), np.dot(2, x), np.vdot(x, x), np.inner(x, W.T), np.outer(x, V), np.tensordot(x, W, 1)
np.cross(x[:, :3], V[:3]), np.cross(x.T[1:], V[:3], axis=0), np.linalg.cross(x[:, 1:], V[1:])
np.diagonal(x, 1), np.trace(x), np.diag(x), np.diag(x[:, 0], -1), np.linalg.multi_dot([x, W, W.T])
np.linalg.norm(x), np.linalg.norm(x, axis=1, keepdims=True), np.linalg.norm(whole(x[0]), 1)
np.linalg.norm(x, 1), np.linalg.norm(x, np.inf, (1, 0), True), np.linalg.norm(x, "fro")
np.linalg.vector_norm(x, ord=3), np.linalg.matrix_norm(x), np.linalg.matrix_transpose(x)
np.linalg.diagonal(x), np.linalg.trace(x), np.linalg.outer(x[0], V), np.linalg.vecdot(x, V)
np.linalg.matmul(x, W), np.linalg.tensordot(x, x), np.linalg.matrix_power(gram(x), 2)
np.linalg.cholesky(gram(x)), np.linalg.det(gram(x)), np.linalg.slogdet(gram(x))
np.linalg.inv(gram(x)), np.linalg.solve(gram(x), V), np.abs(np.linalg.qr(gram(x)).R)
np.linalg.eigh(gram(x)).eigenvalues, np.linalg.eigvalsh(gram(x))
np.sort(np.linalg.eig(gram(x))[0].real), np.sort(np.linalg.eigvals(gram(x)).real)
np.linalg.svd(gram(x), False).S, np.linalg.svd(x, compute_uv=False), np.linalg.svdvals(x)
np.linalg.pinv(x), np.linalg.matrix_rank(x)
np.einsum("ij,jk", x, W), np.einsum("ij,ij->i", x, x, optimize=True), np.compress(V > 1.2, x, 1)
np.pad(x, 1), np.pad(x, ((0, 1), (2, 0)), constant_values=7), np.pad(x, (1, 2), "reflect")
np.apply_along_axis(np.cumsum, 0, x), np.apply_along_axis(np.outer, 1, x[..., None], V)
np.fft.fft(x), np.fft.ifft(x, 6), np.fft.rfft(x, norm="ortho"), np.fft.irfft(x), np.fft.hfft(x)
np.fft.ihfft(x), np.fft.fftshift(x), np.fft.ifftshift(x, 1), np.fft.fftn(x), np.fft.ifft2(x)
np.fft.rfftn(x), np.fft.irfftn(x), np.fft.ifftn(x, axes=[1]), np.fft.fft2(x, (2, 4))
np.fft.rfft2(x, (3, 4)), np.fft.irfft2(x, (2, 6))
""".strip().splitlines()


as_function = functions_of_x(np=np, V=V, W=W, gram=gram, holes=holes, whole=whole, written=written)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("case", CASES)
def test_numpy_code_runs_and_exports(case):
    assert_runs_and_exports(as_function(case), normal_rows)


def test_every_spelling_has_a_case(monkeypatch):
    class Watched(dict):
        def __getitem__(self, function):
            untried.discard(function)
            return super().__getitem__(function)

    untried = set(SPELLINGS)
    monkeypatch.setattr("onnx_array._integrations.functions.SPELLINGS", Watched(SPELLINGS))
    for case in CASES:
        as_function(case)(xp.asarray(np.vstack([W.T, V])))
    assert untried == set()


@pytest.mark.parametrize("function", SPELLINGS, ids=lambda function: function.__name__)
def test_a_spelling_has_numpys_defaults(function):
    theirs = inspect.signature(function).parameters
    for name, ours in inspect.signature(SPELLINGS[function]).parameters.items():
        if name in theirs and theirs[name].default not in (ours.empty, np._NoValue):
            default = theirs[name].default
            assert ours.default == default or (default, ours.default) == (None, "backward"), name


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "ufunc", [each for each in _CALLS if not each.signature], ids=lambda each: each.__name__
)
def test_a_ufunc_reaches_its_operation(ufunc):
    operands = np.array([[-2.5, 0.25, 0.75, 3.0], [2.0, 1.5, 3.0, 1.0]])[: ufunc.nin]
    if not any(types.startswith("d") for types in ufunc.types):
        operands = operands.astype(np.int64)
    assert_same(eager(ufunc, *operands), ufunc(*operands), ulps=8)


TENSORS = [xp.ones((3, 4)), xp.placeholder(("N", 4), xp.float64)]


@pytest.mark.parametrize("x", TENSORS, ids=["eager", "lazy"])
@pytest.mark.parametrize(
    ("case", "named"),
    [
        ("np.histogram(x)", "numpy.histogram is not supported"),
        ("np.linalg.tensorinv(x)", "numpy.linalg.tensorinv is not supported"),
        ("np.spacing(x)", "numpy.spacing is not supported"),
        ("np.add.at(x, 0, 1)", "numpy.add.at is not supported"),
        ("np.subtract.reduce(x)", "numpy.subtract.reduce is not supported"),
        ("np.sum(x, initial=1)", "numpy.sum with the argument 'initial'"),
        ("np.mean(x, where=x > 0)", "numpy.mean with the argument 'where'"),
        ("np.reshape(x, -1, 'F')", "numpy.reshape with the argument 'order'"),
        ("np.take(x, 0, mode='wrap')", "numpy.take with the argument 'mode'"),
        ("np.clip(x, 0, 1, casting='no')", "numpy.clip with the argument 'casting'"),
        ("np.linalg.eigh(x, 'U')", "numpy.linalg.eigh with the argument 'UPLO'"),
        ("np.pad(x, 1, constant_values=(1, 2))", "numpy.pad with several 'constant_values'"),
        ("np.exp(x, order='F')", "numpy.exp with the argument 'order'"),
        ("np.exp(x, where=x > 0)", "numpy.exp with the argument 'where'"),
        ("np.add.reduce(x, initial=1)", "numpy.add.reduce with the argument 'initial'"),
        ("np.exp(x, out=whole(x))", "numpy.exp: a float64 result does not fit"),
    ],
)
def test_what_is_unsupported_is_named(case, named, x):
    with pytest.raises(TypeError, match=named):
        as_function(case)(x)


def test_an_array_is_updated_in_place_by_an_eager_tensor_only():
    total = alias = np.ones(4)
    total += xp.arange(4.0)
    assert total is alias
    assert total.tolist() == [1, 2, 3, 4]
    with pytest.raises(xp.TracingError, match=r"a = a \+ x"):
        total += xp.placeholder((4,), xp.float64)


def test_the_median_of_nothing_is_nan(route):
    assert_same(route(lambda x: np.median(x, axis=0), np.ones((0, 2))), np.full(2, np.nan))


def test_python_scalars_do_not_widen_a_selection(route):
    x = np.float32([-1, 1])
    assert_same(route(lambda x: np.select([x > 0, x < 0], [x, 2], -1), x), np.float32([2, 1]))


def test_results_have_numpys_dtype(route):
    def function(integers, floats):
        return np.reciprocal(integers), np.linspace(floats, 3, 5)

    arrays = np.int32([-2, -1, 1, 3]), np.float32([1, 2])
    assert_same(route(function, *arrays), function(*arrays))


def test_numpy_on_a_dynamic_size_gives_numpys_dtype(route):
    def function(x):
        n = x.shape[0]
        scaled = x / np.sqrt(n), x * np.log2(n), np.float64(2) * n * x, x * np.ceil(n / 2)
        scaled += x * (n * np.float64(2)), x * np.logical_and(True, n)
        return scaled, x + np.ones(2, np.float32) / n, x[: np.minimum(n, 2)] * (np.int64(2) < n)

    x = np.ones((3, 2), np.float32)
    assert_same(route(function, x), function(x), ulps=2)


def test_a_python_number_is_searched_for_in_its_own_dtype(route):
    def function(x, small):
        return np.isin(x, 0.1), np.searchsorted(x, 0.1, "right"), np.searchsorted(small, 1000)

    arrays = np.float32([0.1]), np.int8([1, 2])
    assert_same(route(function, *arrays), function(*arrays))


def test_weights_that_sum_to_zero_are_refused(route):
    with pytest.raises(Exception, match="weights sum to 0"):
        route(lambda x: np.average(x, 1, weights=x), np.array([[1.0, 2.0], [1.0, -1.0]]))


def test_a_quantile_out_of_range_is_refused():
    with pytest.raises(ValueError, match="q is out of range"):
        np.percentile(xp.ones(3), -10)


def test_numpy_saves_and_prints_an_eager_tensor():
    x, file = xp.arange(3), io.BytesIO()
    np.save(file, x)
    file.seek(0)
    assert np.load(file).tolist() == [0, 1, 2]
    assert np.array2string(x) == "[0 1 2]"
    assert np.shares_memory(x, x[1:])


def test_a_series_beside_a_tensor_is_an_operand():
    series, x = pd.Series([1.0, 2.0]), xp.placeholder((2,), xp.float64)
    assert isinstance(series + x, xp.LazyTensor)
    assert isinstance(np.add(x, series), xp.LazyTensor)
