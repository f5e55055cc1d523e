"""Fourier transforms: accuracy at every kind of length, dynamic lengths and bad input."""

import numpy as np
import pytest

import onnx_array as xp

from .routes import assert_same, eager, export_and_load, exported, exported_with_fixed_sizes

TRANSFORMS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "fftn", "ifftn", "rfftn", "irfftn"]
BOUNDS = {np.float32: 1e-6, np.float64: 1e-14}


def signal(name, shape, dtype=np.float64):
    real, imag = np.random.default_rng(0).normal(size=(2, *shape)).astype(dtype)
    return real if name in ("rfft", "ihfft", "rfftn") else real + 1j * imag


def error(name, actual, x, **options):
    """Relative to NumPy's result in extended precision: in the 2-norm or the largest element."""
    expected = getattr(np.fft, name)(x.astype(np.promote_types(x.dtype, np.longdouble)), **options)
    assert actual.shape == expected.shape
    miss, size = abs(actual - expected).ravel(), abs(expected).ravel()
    return max(np.linalg.norm(miss, p) / np.linalg.norm(size, p) for p in (2, np.inf))


@pytest.mark.parametrize("dtype", BOUNDS)
@pytest.mark.parametrize("n", [7, 1000, 4096, 100_003])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_accuracy(name, n, dtype):
    x = signal(name, (n // 2 + 1 if name in ("irfft", "hfft", "irfftn") else n,), dtype)
    options = {"s": (n,), "axes": (0,)} if name.endswith("n") else {"n": n}

    def fixed(x):
        return getattr(xp.fft, name)(x, **options)

    def dynamic(x, like):
        length = {"s": like.shape} if name.endswith("n") else {"n": like.shape[0]}
        return getattr(xp.fft, name)(x, **length)

    for y in eager(fixed, x), exported_with_fixed_sizes(fixed, x), exported(dynamic, x, np.ones(n)):
        assert y.real.dtype == dtype
        assert error(name, y, x, **options) <= BOUNDS[dtype]


@pytest.mark.parametrize("dtype", BOUNDS)
@pytest.mark.parametrize("n", [127, 131, 2 * 127, 4097, 4100, 127 * 127, 3**9, 2**17])
def test_accuracy_where_the_algorithm_changes(n, dtype):
    x = signal("fft", (2, n), dtype) + 3
    assert error("fft", eager(xp.fft.fft, x), x) <= BOUNDS[dtype]


@pytest.mark.parametrize("name", TRANSFORMS)
def test_one_model_serves_every_length(name):
    dtype = signal(name, ()).dtype
    model = export_and_load(getattr(xp.fft, name), xp.placeholder(("B", "N"), dtype))
    for n in range(2, 35):
        x = signal(name, (n % 3 + 1, n))
        assert error(name, model(x), x) <= 1e-14


@pytest.mark.parametrize("name", ["fft", "irfft", "rfft"])
def test_a_length_from_the_data(route, name):
    x = np.array([3.0, -1, 2, 5, -4, 7, 1])
    y = route(lambda x: getattr(xp.fft, name)(x[x > 0]), x)
    assert error(name, y, x[x > 0]) <= 1e-14


def test_the_model_does_not_grow_with_the_length():
    for n in 2**22, 4_000_037:
        assert xp.export(xp.fft.fft, xp.placeholder(("B", n), xp.complex128)).ByteSize() < 300_000


def test_quarter_turns_are_exact():
    assert eager(xp.fft.fft, np.array([1, 2, 3, 4])).tolist() == [10, -2 + 2j, -2, -2 - 2j]
    assert eager(xp.fft.ifft, np.array([1.0, 0, 0])).tolist() == [1 / 3] * 3


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float16])
def test_other_dtypes_are_promoted_as_in_numpy(route, dtype):
    x = np.array([1, 0, 1, 1, 0], dtype)
    assert_same(route(xp.fft.fft, x), np.fft.fft(x), atol=1e-6)


def test_no_rows_no_points_and_no_axes(route):
    assert route(xp.fft.rfft, np.ones((0, 6))).shape == (0, 4)
    assert route(xp.fft.fft, np.ones((0, 131))).shape == (0, 131)
    assert route(lambda x: xp.fft.irfft(x, n=3), np.ones(0, complex)).tolist() == [0, 0, 0]
    assert route(xp.fft.fftn, np.array(2.0)).tolist() == 2 + 0j
    assert route(xp.fft.fftshift, np.array(2.0)).tolist() == 2


def test_a_repeated_axis_is_transformed_twice(route):
    y = route(lambda x: xp.fft.fftn(x, axes=(0, 0)), np.array([1.0, 2, 3]))
    assert_same(y, np.array([3 + 0j, 9, 6]), ulps=8)


def test_nan_stays_in_its_row(route):
    y = route(xp.fft.rfft, np.array([[1, np.nan, 3], [1, 2, 3]]))
    assert np.isnan(y).tolist() == [[True, True], [False, False]]


def test_the_real_inverse_ignores_what_a_real_signal_cannot_have(route):
    x = np.array([complex(4, np.nan), 0, complex(0, 1e300)])
    assert_same(route(xp.fft.irfft, x), np.ones(4), ulps=2)


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies_of_a_dynamic_length(route, name):
    y = route(lambda x, d: getattr(xp.fft, name)(x.shape[0], d=d), np.ones(7), np.array(2))
    assert_same(y, getattr(np.fft, name)(7, 2), ulps=1)


@pytest.mark.parametrize("kind", [xp.asarray, lambda x: xp.placeholder(x.shape, x.dtype)])
@pytest.mark.parametrize(
    ("call", "exception", "words"),
    [
        (lambda x: xp.fft.fft(x, n=0), ValueError, "fft: .* at least 1, not 0"),
        (lambda x: xp.fft.hfft(x, n=-3), ValueError, "hfft: .* at least 1, not -3"),
        (lambda x: xp.fft.irfft(x[:, :1]), ValueError, "irfft: .* at least 1, not 0"),
        (lambda x: xp.fft.fft(x, n=2.5), TypeError, "fft: .*integer"),
        (lambda x: xp.fft.ifft(x, axis=2), IndexError, "ifft: axis 2 is out of range"),
        (lambda x: xp.fft.fft(x, norm="unit"), ValueError, "fft: norm is .* not 'unit'"),
        (lambda x: xp.fft.rfft(x * 1j), TypeError, "rfft: .*complex128"),
        (lambda x: xp.fft.fftn(x, s=(2,), axes=(0, 1)), ValueError, "fftn: .* differ in number"),
        (lambda x: xp.fft.rfftn(x, axes=()), ValueError, "rfftn: needs an axis"),
        (lambda x: xp.fft.fftfreq(0), ValueError, "fftfreq: .* at least 1, not 0"),
        (lambda x: xp.fft.rfftfreq(-4), ValueError, "rfftfreq: .* at least 1, not -4"),
        (lambda x: xp.fft.fftfreq(3, dtype=xp.int32), TypeError, "fftfreq: .*int32"),
    ],
)
def test_bad_input(kind, call, exception, words):
    with pytest.raises(exception, match=f"^{words}"):
        call(kind(np.ones((2, 3))))


@pytest.mark.parametrize(("name", "n"), [("fft", 0), ("rfft", 0), ("irfft", 0), ("irfft", 1)])
def test_a_model_refuses_a_transform_of_no_points(name, n):
    with pytest.raises(Exception, match="the number of points must be at least 1"):
        exported(getattr(xp.fft, name), np.ones(n))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_many_signals_run_in_blocks(axis):
    x = signal("rfft", (50, 77, 90))[::-1].transpose(1, 0, 2)
    y = np.asarray(xp.fft.rfft(xp.asarray(x), n=60, axis=axis))
    assert error("rfft", y, x, n=60, axis=axis) <= 1e-14


def test_a_huge_integer_spacing_does_not_overflow():
    assert np.array_equal(xp.fft.fftfreq(8, d=2**62), np.fft.fftfreq(8, d=2.0**62))
