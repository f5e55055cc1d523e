import functools
import inspect
import itertools

import numpy as np
import pytest
import scipy

import onnx_array as xp

DATA = np.random.default_rng(0).normal(size=(6, 3))


def standardize(x):
    ns = x.__array_namespace__()
    return (x - ns.mean(x, axis=0)) / ns.std(x, axis=0)


def assert_points_to(report, fn, function):
    """The report names `function`, on the line of `fn` that is marked."""
    lines, start = inspect.getsourcelines(fn)
    (line,) = [start + i for i, text in enumerate(lines) if "# here" in text]
    assert not report
    found = report.difference
    assert (found.function, found.file, found.line) == (function, __file__, line)
    assert lines[line - start].strip() in str(report)


def test_a_sound_function_agrees_at_three_sizes():
    report = xp.verify(standardize, DATA)
    assert report
    assert report.sizes == (6, 1, 13)
    assert report.error < 1e-14
    assert "agree on 6, 1, 13 rows" in str(report)


def test_trees_static_arguments_strings_and_complex_numbers_are_compared():
    def fn(pair, scale):
        z, words = pair
        return {"z": z * scale, "same": words == "a", "words": words}

    assert xp.verify(fn, (DATA[:, 0] * 1j, np.array(list("abcabc"))), 2.0).sizes == (6, 1, 13)


def test_rounding_that_is_amplified_is_found_where_it_becomes_visible():
    def fn(x):
        ns = x.__array_namespace__()
        y = ns.atan(x)
        z = y * 2.0**52
        return ns.remainder(z, 4.0) + 1  # here

    report = xp.verify(fn, np.linspace(0.1, 9, 500))
    assert_points_to(report, fn, "remainder")
    assert report.difference.runs == ("NumPy", "eager")
    assert report.error > 0.01


def test_new_arrays_and_library_calls_before_the_fault_are_not_blamed():
    def fn(x):
        weights = xp.ones(x.shape[0])
        y = scipy.special.softmax(x * weights)
        z = xp.atan(y * 500) * 2.0**52
        return xp.remainder(z, 4.0) + 1  # here

    assert_points_to(xp.verify(fn, np.linspace(0.1, 9, 500)), fn, "remainder")


def test_a_difference_within_a_library_is_put_down_to_the_users_line():
    def fn(x):
        step = 1.0 if isinstance(x, xp.LazyTensor) else 2.0
        return scipy.integrate.trapezoid(x, dx=step)  # here

    assert_points_to(xp.verify(fn, DATA), fn, "multiply")


def test_a_path_that_only_the_trace_takes_is_found():
    def fn(x):
        y = x * 2
        try:
            scale = float(y.max())
        except TypeError:
            scale = 1.0
        z = y / scale  # here
        return z + 1

    report = xp.verify(fn, DATA)
    assert_points_to(report, fn, "divide")
    assert report.difference.runs == ("eager", "exported")


def test_a_size_that_is_baked_in_is_found_at_another_size():
    def fn(x):
        n = x.shape[0] if isinstance(x.shape[0], int) else 6
        total = x.sum(axis=0)
        return total / n  # here

    report = xp.verify(fn, DATA)
    assert_points_to(report, fn, "divide")
    assert report.difference.rows == 1


def test_a_line_that_only_one_run_reaches_is_found():
    def fn(x):
        if not isinstance(x, np.ndarray):
            x = -x  # here
        return x + 1

    assert_points_to(xp.verify(fn, DATA), fn, "negative")


def test_state_that_changes_between_runs_is_found():
    counter = itertools.count(1)

    def fn(x):
        y = x.mean(axis=1)
        y += next(counter)  # here
        return y * 2

    assert_points_to(xp.verify(fn, DATA), fn, "add")


def _helper(x):
    return xp.atan(x)


def test_a_function_that_names_our_namespace_is_still_compared_with_numpy():
    def fn(x):
        return xp.remainder(_helper(x) * 2.0**52, 4.0)  # here

    report = xp.verify(fn, np.linspace(0.1, 9, 500))
    assert_points_to(report, fn, "remainder")
    assert report.is_independent


def test_the_report_says_when_numpy_did_not_do_the_work():
    sin = xp.sin
    report = xp.verify(lambda x: sin(x), DATA)
    assert not report.is_independent
    assert "used onnx_array" in str(report)


def test_only_the_arguments_that_can_vary_do():
    square = np.eye(3)
    assert xp.verify(lambda x, w: x @ w, square, square).sizes == (3, 1, 7)
    assert xp.verify(lambda x, y: x + y, square, square).sizes == (3, 1, 7)
    assert xp.verify(lambda x: x @ x, square).sizes == ()
    assert xp.verify(lambda w, x: x @ w, square, DATA).sizes == (6, 1, 13)


def test_a_function_that_needs_its_sizes_as_numbers_is_compared_at_those():
    report = xp.verify(lambda x: x / len(x), DATA)
    assert report and report.sizes == ()
    assert "at fixed sizes" in str(report)
    with pytest.raises(xp.TracingError, match="no value yet"):
        xp.verify(lambda x: x if x.sum() > 0 else -x, DATA)


def test_a_size_that_makes_a_matrix_singular_is_left_out():
    assert xp.verify(lambda x: xp.linalg.inv(x.T @ x), DATA).sizes == (6, 13)


def test_a_size_that_only_numpy_takes_is_named():
    def fn(x):
        return x if isinstance(x, np.ndarray) else x + 0 * x[3]

    with pytest.raises(IndexError, match=r"NumPy takes the shapes \[\(1, 3\)\]"):
        xp.verify(fn, DATA)


def test_float32_rounding_in_a_float64_result_is_no_difference():
    report = xp.verify(lambda x: xp.tanh(x) @ np.ones(3), DATA.astype(np.float32))
    assert report and report.error > 1e-10


def test_methods_partial_functions_and_casts_to_strings_run_on_numpy():
    class Scaler:
        def text(self, x, factor):
            return xp.astype(xp.abs(x) * factor, xp.string)

    report = xp.verify(functools.partial(Scaler().text, factor=2), DATA)
    assert report and report.is_independent


def test_placeholders_are_no_examples():
    with pytest.raises(TypeError, match="not placeholders"):
        xp.verify(standardize, xp.placeholder(("N", 3), xp.float64))


def test_the_examples_are_left_unchanged():
    def fn(x):
        x[0] = 5
        return x

    data = DATA.copy()
    assert xp.verify(xp.jit(fn), data)
    np.testing.assert_array_equal(data, DATA)


@pytest.mark.parametrize("other", [np.nan, np.inf, 1.001])
def test_a_tolerance_covers_digits_only(other):
    def fn(x):
        return x * (1.0 if isinstance(x, np.ndarray) else other)

    assert not xp.verify(fn, DATA)
    assert bool(xp.verify(fn, DATA, tolerance=0.01)) == (other == 1.001)
