"""The elementwise functions against mpmath, on the arguments of scripts/measure_precision.py."""

import numpy as np
import pytest

import onnx_array as xp
from scripts.measure_precision import arguments, cases, errors, exact, quarter_turns

from .routes import eager, exported

BOUND = 8


def assert_within_bound(function, arrays, expected):
    for route in (eager, exported):
        found = errors(route(function, *arrays), expected)
        assert found.max() <= BOUND, [each[found.argmax()] for each in arrays]


@pytest.mark.parametrize(("name", "dtype"), cases(), ids=str)
def test_error(name, dtype):
    arrays = arguments(name, dtype, 600 if dtype.kind == "f" else 200)
    assert_within_bound(getattr(xp, name), arrays, exact(name, arrays))


@pytest.mark.parametrize("dtype", [xp.float32, xp.float64], ids=str)
@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_the_angles_nearest_to_quarter_turns(name, dtype):
    angles = quarter_turns(dtype).astype(dtype)
    assert_within_bound(getattr(xp, name), [angles], exact(name, [angles]))


@pytest.mark.parametrize("dtype", [xp.float32, xp.float64, xp.complex128], ids=str)
@pytest.mark.parametrize("exponent", [-1, -0.5, 0.5, 1, 2, 3, 4])
def test_simple_exponents(exponent, dtype):
    (x,) = arguments("sqrt", dtype, 200)
    assert_within_bound(lambda x: x**exponent, [x], exact("pow", [x, np.full(x.size, exponent)]))


@pytest.mark.parametrize("dtype", [xp.float32, xp.float64], ids=str)
def test_softplus(dtype):
    (x,) = arguments("exp", dtype, 600)
    expected = exact("logaddexp", [x, np.zeros_like(x)])
    assert_within_bound(lambda x: xp.logaddexp(0, x), [x], expected)


@pytest.mark.parametrize("dtype", [xp.float32, xp.float64], ids=str)
def test_log_probabilities_that_add_up_to_one(dtype):
    p = np.random.default_rng(0).random(300) ** 4
    arrays = [np.log(p).astype(dtype), np.log1p(-p).astype(dtype)]
    assert_within_bound(xp.logaddexp, arrays, exact("logaddexp", arrays))


def test_the_measure_counts_places_and_sees_lost_values():
    x = np.full(4, 2.0)
    wrong = np.array([4, 4 + 9 * np.spacing(4.0), np.inf, np.nan])
    assert errors(wrong, exact("multiply", [x, x])).tolist() == [0, 9, np.inf, np.inf]
