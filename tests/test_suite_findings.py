"""Inputs that the official suite found, kept so that they are tested without it."""

import copy
import pickle

import numpy as np
import pytest

import onnx_array as xp

from .routes import assert_same


@pytest.mark.parametrize("shape", [(0, 0), (2, 0), (0, 3), (0,)])
def test_an_empty_mask_fits_any_axis(route, shape):
    def written(x, mask):
        x = x.copy()
        x[mask] = 5
        return x

    x, mask = np.ones((2, 3)), np.ones(shape, bool)
    assert_same(route(lambda x, mask: x[mask], x, mask), x[mask])
    assert_same(route(written, x, mask), x)


@pytest.mark.parametrize("k", [2**63 - 1, 1 - 2**63, 2**70, -(2**70)])
def test_diagonals_far_outside(route, k):
    def parts(x):
        return xp.eye(*x.shape, k=k), xp.tril(x, k=k), xp.triu(x, k=k)

    x = np.ones((2, 4))
    assert_same(route(parts, x), (x * 0, x * (k > 0), x * (k < 0)))


def test_float64_is_numpys_dtype_but_not_none(route):
    dtype = route(lambda x: xp.sum(x, dtype=xp.float64), np.ones(2, np.float32)).dtype
    assert xp.float64 not in [None]
    assert dtype == xp.float64 == np.float64 == np.zeros(1, xp.float64).dtype
    assert dtype in {xp.float64} and isinstance(xp.float64, np.dtype)
    assert (xp.float64.kind, str(xp.float64)) == ("f", "float64")
    assert xp.result_type(xp.float64, 1j) == np.result_type(xp.float64, 1j) == xp.complex128
    assert pickle.loads(pickle.dumps(xp.float64)) == copy.deepcopy(xp.float64) == dtype
