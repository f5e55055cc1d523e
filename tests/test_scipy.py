"""SciPy, unmodified, on eager tensors and exported with a dynamic number of rows."""

import numpy as np
import pytest
import scipy
from scipy import special, stats
from scipy.spatial.transform import Rotation
from sklearn import config_context
from sklearn.metrics import pairwise

import onnx_array as xp
from onnx_array._programs.scipy_stats import PROPAGATING_NAN

from .expressions import assert_runs_and_exports, functions_of_x
from .routes import assert_same, eager, jitted

Y = np.random.default_rng(0).uniform(size=(3, 8))


def like(x, array):
    """SciPy wants all its arrays from one namespace."""
    return x.__array_namespace__().asarray(array)


def rotation(x):
    return Rotation.from_quat(x[:, :4])


#: Functions of `x`, which has shape (N, 8) and lies between 0 and 1.
TRACED = """
special.softmax(x, axis=1), special.log_softmax(x, axis=1), special.softmax(x, axis=0)
special.logsumexp(x, axis=1), special.logsumexp(x, axis=0), special.logsumexp(x)
special.logsumexp(x, axis=1, b=x - 0.7, return_sign=True)
special.expit(x), special.log_expit(x), special.logit(x), special.entr(x)
special.erf(x), special.erfc(x), special.erfcx(x), special.erfinv(x), special.erfcinv(x)
special.expit(y := x * 1, out=y), y, special.ndtr(x), special.log_ndtr(x), special.ndtri(x)
special.gammaln(x), special.digamma(x), special.psi(x)
special.xlogy(x, x), special.xlog1py(2.0, x), special.rel_entr(x, 1 - x)
special.betainc(2.0, 3.0, x), special.betaincc(x, 2.0, x), special.stdtr(5.0, x)
special.gammainc(2.0, x), special.gammaincc(x, 2.0), special.chdtrc(like(x, 3.0), x)
stats.chisquare(x, axis=1, sum_check=False)[:2]
stats.zscore(x, axis=1), stats.zscore(x, axis=1, ddof=1)
stats.zscore(x, axis=0)
stats.gmean(x, axis=1), stats.gmean(x, axis=0)
stats.skew(x, axis=1), stats.kurtosis(x, axis=1), stats.skew(x, axis=1, bias=False)
stats.moment(x, order=3, axis=1), stats.sem(x, axis=1), stats.variation(x, axis=1)
stats.entropy(x, axis=1), stats.entropy(x, 1 - x, axis=1)
stats.circmean(x, axis=1), stats.skew(x, axis=1, keepdims=True)
stats.moment(x, order=2, axis=1), stats.gmean(x, axis=1, weights=like(x, Y[0]))
stats.gmean(x[:, 0]), stats.circmean(x[:, 0])
stats.describe(x, axis=1)[1:]
stats.ttest_1samp(x, 0.5, axis=1)[:2]
fft.rfft(x), fft.irfft(fft.rfft(x)), fft.fft(x, axis=0), fft.ifft2(x), fft.fftshift(x)
signal.fftconvolve(x, like(x, Y[:1, :3]), axes=1)
signal.fftconvolve(x, like(x, Y[:1, :3]), mode="same", axes=1)
signal.hilbert(x)
signal.resample(x, 12, axis=1), signal.resample(x, 5, axis=1)
cluster.vq.whiten(x, check_finite=False)
integrate.trapezoid(x), integrate.trapezoid(x, axis=0), integrate.trapezoid(x, x)
integrate.cumulative_trapezoid(x), integrate.cumulative_trapezoid(x, axis=1, initial=0)
rotation(x).as_matrix()
rotation(x).apply(x[:, 4:7])
rotation(x).as_euler("xyz")
pairwise.linear_kernel(x, like(x, Y)), pairwise.polynomial_kernel(x, like(x, Y))
pairwise.sigmoid_kernel(x, like(x, Y)), pairwise.rbf_kernel(x, like(x, Y))
pairwise.cosine_similarity(x, like(x, Y)), pairwise.cosine_distances(x, like(x, Y))
pairwise.euclidean_distances(x, like(x, Y)), pairwise.pairwise_distances(x, like(x, Y))
pairwise.pairwise_kernels(x, like(x, Y), metric="rbf")
pairwise.paired_euclidean_distances(x, 1 - x), pairwise.paired_cosine_distances(x, 1 - x)
""".strip().splitlines()

#: What SciPy computes in NumPy, or decides by values or by the number of rows.
EAGER_ONLY = """
fft.dct(x)
signal.detrend(x)
signal.lfilter(like(x, [1.0, 0.5]), like(x, [1.0, -0.2]), x)
signal.savgol_filter(x, 5, 2)
ndimage.gaussian_filter(x, 1.0)
cluster.vq.vq(x, like(x, Y))
special.j0(x)
special.jv(2, x)
special.stdtrit(like(x, 5.0), x)
stats.skew(x, axis=0)
stats.sem(x, axis=0)
stats.pearsonr(x[:, 0], x[:, 1])[:2]
stats.ttest_ind(x, x * x)[:2]
stats.quantile(x, 0.3, axis=0)
""".strip().splitlines()

#: Before SciPy 1.18, the first computes in NumPy and the second branches on values.
(TRACED if np.lib.NumpyVersion(scipy.__version__) >= "1.18.0" else EAGER_ONLY).extend(
    ["integrate.simpson(x)", "stats.hmean(x, axis=1)"]
)


@pytest.fixture(autouse=True)
def _dispatch():
    with config_context(array_api_dispatch=True, assume_finite=True):
        yield


PACKAGES = ["cluster", "fft", "integrate", "ndimage", "signal", "special", "stats"]
as_function = functions_of_x(
    **{name: getattr(scipy, name) for name in PACKAGES},
    pairwise=pairwise,
    like=like,
    rotation=rotation,
    Y=Y,
)


def rows(count):
    return np.random.default_rng(count).uniform(0.05, 0.95, size=(count, 8))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("case", TRACED)
def test_runs_and_exports(case):
    assert_runs_and_exports(as_function(case), rows)


@pytest.mark.parametrize("case", EAGER_ONLY)
def test_runs_eagerly_and_refuses_to_trace(case):
    function, x = as_function(case), rows(5)
    assert_same(eager(function, x), function(x), atol=1e-12)
    with pytest.raises(xp.TracingError):
        xp.export(function, xp.placeholder(("N", 8), xp.float64))


def test_a_nan_policy_is_refused_in_a_trace():
    with pytest.raises(NotImplementedError, match="incompatible with lazy arrays"):
        jitted(lambda x: stats.skew(x, axis=1, nan_policy="omit"), rows(5))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", [*PROPAGATING_NAN, "mode"])
def test_a_traced_statistic_keeps_its_axis_and_its_nan(name):
    def function(x):
        results = []
        for y in [x] if name == "mode" else [x, x[:, 4]]:
            more = {"moment": [3], "ttest_1samp": [0.5], "ttest_ind": [y * y], "ttest_rel": [y * y]}
            results.append(getattr(stats, name)(y, *more.get(name, []), axis=0))
        return [y[0] if isinstance(y, tuple) else y for y in results]

    x, traced = rows(20), xp.jit(function)
    assert_same(traced(x), function(x), atol=1e-11)
    x[3, 4] = np.nan
    assert_same(traced(x), function(x), atol=1e-11)


def test_a_statistic_that_needs_scipys_search_for_nan_refuses_to_trace():
    with pytest.raises(xp.TracingError):
        jitted(stats.tvar, np.array([1.0, np.nan, 2.0, 4.0]))


def test_a_trace_leaves_scipy_as_it_was_for_other_calls():
    x = np.array([1.0, 2.0, np.nan, 7.0])
    xp.export(lambda x: stats.skew(x), xp.placeholder((4,), xp.float64))
    for array in (x, xp.asarray(x)):
        assert float(stats.skew(array, nan_policy="omit")) == pytest.approx(stats.skew([1, 2, 7]))


def test_rankdata_needs_fixed_sizes():
    assert_same(eager(stats.rankdata, rows(5)), stats.rankdata(rows(5)))
    with pytest.raises(TypeError, match="give the placeholder a fixed size"):
        xp.export(lambda x: stats.rankdata(x), xp.placeholder(("N", 8), xp.float64))


def test_a_ufunc_that_scipy_does_not_dispatch_still_reaches_special():
    assert isinstance(special.erfcinv, np.ufunc)
    assert isinstance(special.erfcinv(xp.placeholder(("N",), xp.float64)), xp.LazyTensor)


@pytest.mark.parametrize(
    "case",
    ["stats.spearmanr(x)[0]", "stats.shapiro(x[0])[1]", "signal.welch(x, nperseg=4)[1]"],
)
def test_code_written_for_numpy_arrays_takes_eager_tensors(case):
    function, x = as_function(case), rows(5)
    assert_same(eager(function, x), function(x), atol=1e-12)
