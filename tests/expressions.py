"""Test cases written as expressions in `x`, so that a failure is named by its code."""

import numpy as np

import onnx_array as xp

from .routes import assert_same, eager, export_and_load


def functions_of_x(**names):
    """Makes a function from the text of comma-separated expressions, which may use `names`."""
    return lambda text: eval(f"lambda x: [{text}]", names)


def assert_runs_and_exports(function, rows, is_dynamic=True):
    """`function` gives NumPy's result on `rows(count)`, eagerly and as a model."""
    shape = rows(5).shape
    x = xp.placeholder(("N", *shape[1:]) if is_dynamic else shape, xp.float64)
    model = export_and_load(function, x)
    for x in map(rows, (1, 5, 70) if is_dynamic else (5,)):
        expected = function(x)
        assert_same(model(x), expected, ulps=64, atol=1e-12)
        assert_same(eager(function, x), expected, ulps=64, atol=1e-12)


def normal_rows(count):
    return np.random.default_rng(count).normal(size=(count, 4))
