"""Each way to sort and to search, on input that selects it."""

import numpy as np
import pytest

import onnx_array as xp

from .routes import assert_same

rng = np.random.default_rng(0)

POOLS = {
    "whole int8": np.arange(-128, 128).astype(np.int8),
    "top of uint64": np.uint64(2**64 - 1) - np.arange(50, dtype=np.uint64),
    "bottom of int64": np.int64(-(2**63)) + np.arange(50),
    "spread int64": np.array([-(2**63), 2**63 - 1, 2**53, 2**53 + 1, 0, -1]),
    "float": np.array([np.nan, np.inf, -np.inf, 0, 5e-324, *rng.normal(size=50)]),
    "float16": rng.normal(size=50).astype(np.float16),
    "complex": rng.integers(-4, 4, (50, 2)) @ np.array([1, 1j]),
    "bool": np.array([False, True]),
    "string": np.array([f"é{n}" for n in range(50)], object),
}


@pytest.mark.parametrize("size", [0, 600])
@pytest.mark.parametrize("pool", POOLS.values(), ids=POOLS)
def test_sort_unique_and_isin(route, pool, size):
    x = rng.choice(pool, size)
    few, many = rng.choice(pool, 3), rng.choice(pool[: len(pool) // 2], 100)

    def function(ns, x, few, many):
        found = [ns.isin(x, few), ns.isin(x, many), ns.isin(many, x)]
        return ns.sort(x), tuple(ns.unique_counts(x)), found

    assert_same(route(lambda *args: function(xp, *args), x, few, many), function(np, x, few, many))


def test_counting_sort_descends(route):
    x = rng.integers(-5, 5, 50)
    assert_same(route(lambda x: xp.sort(x, descending=True), x), np.sort(x)[::-1])


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_bools_sort_stably(route, share):
    x = rng.random(50) < share
    found = route(lambda x: (xp.sort(x), xp.argsort(x), xp.argsort(x, descending=True)), x)
    assert_same(found, (np.sort(x), np.argsort(x, stable=True), np.argsort(~x, stable=True)))


def test_complex_nans_sort_last(route):
    x = np.array([complex(np.nan, 1), complex(1, np.nan), 2 + 0j, complex(np.nan, np.nan), 1j])
    assert_same(route(xp.argsort, x), np.argsort(x))


@pytest.mark.parametrize("copies", [1, 20])
def test_isin_tells_signed_from_unsigned(route, copies):
    signed = np.tile(np.array([-1, 2**53 + 1, 2**63 - 1, 7]), copies)
    unsigned = np.tile(np.array([2**64 - 1, 2**53, 2**63, 7], np.uint64), copies)
    expected = np.tile([False, False, False, True], copies)
    found = route(lambda a, b: (xp.isin(a, b), xp.isin(b, a)), signed, unsigned)
    assert_same(found, (expected, expected))


@pytest.mark.parametrize("number", [300, -212, 2**64 + 44, 44])
def test_isin_takes_any_python_integer(route, number):
    found = route(lambda x: (xp.isin(x, number), xp.isin(number, x)), np.array([44, 1], np.uint8))
    assert_same(found, (np.array([number == 44, False]), number == 44))


@pytest.mark.parametrize("step", [1, 2**50])
def test_isin_with_constant_candidates(route, step):
    known = np.arange(100) * step
    assert_same(route(lambda x: xp.isin(x, known), np.array([step, -1])), np.array([True, False]))
