"""The conformance harness, without the suite."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from conformance import exported as ns
from conformance import models

CONFTEST = """
def pytest_addoption(parser):
    parser.addoption("--max-examples")
    parser.addoption("--disable-deadline", action="store_true")
"""
CHAPTER = """
import importlib, os, pytest
xp = importlib.import_module(os.environ["ARRAY_API_TESTS_MODULE"])
def test_right(): assert float(xp.sum(xp.ones(3))) == 3
def test_wrong(): assert float(xp.sum(xp.ones(3))) == 4
def test_skipped(): pytest.skip()
"""


def conformance(*args):
    command = [sys.executable, "-m", "conformance", *args]
    return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)


def test_command_counts_outcomes_and_leaves_the_checkout_alone(tmp_path):
    (tmp_path / "array-api/src").mkdir(parents=True)
    (tmp_path / "array_api_tests").mkdir()
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "array_api_tests/test_sums.py").write_text(CHAPTER)
    before = set(tmp_path.rglob("*"))

    result = conformance(tmp_path)
    assert result.returncode == 1
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert [line for line in lines if line.startswith(("sums", "eager", "exported"))] == [
        "eager route, seed 0, 100 examples",
        "sums 1 1 1",
        "exported route, seed 0, 100 examples",
        "sums 1 1 1",
    ]
    assert "4 calls exported with symbolic sizes" in result.stdout
    assert "2 calls not exported, as they give no tensor (__float__)" in result.stdout
    assert (
        conformance(tmp_path, "--route", "exported", "--spin", "--", "-k", "right").returncode == 0
    )
    assert set(tmp_path.rglob("*")) == before


def test_command_refuses_another_folder(tmp_path):
    result = conformance(tmp_path)
    assert result.returncode == 2
    assert "has no array_api_tests" in result.stderr


def test_values_come_from_the_session(monkeypatch):
    x = ns.asarray([1.0, 2.0])
    monkeypatch.setattr(models, "_run", lambda *_: [np.array(7.0)])
    for y in ns.sum(x), x + 1, -x, x[0], ns.zeros(2), ns.asarray([3]):
        assert float(y) == 7


def test_one_model_serves_all_sizes_and_indices():
    models._export.cache_clear()
    for n in 2, 3, 5:
        assert int(ns.arange(n)[n - 1]) == n - 1
    assert models._export.cache_info().misses == 2


def test_equal_scalars_of_different_meaning_get_their_own_models():
    x = ns.asarray([1])
    assert [(x * c).dtype for c in (0, 0.0)] == [ns.int64, ns.float64]
    assert [np.signbit((x * c).array[0]) for c in (0.0, -0.0)] == [False, True]


def test_writes_reach_the_array():
    x = same = ns.asarray([1j, 2, 3])
    x[1:] = 5
    x += 1
    assert x is same
    assert x.array.tolist() == [1 + 1j, 6, 6]


def test_a_refusal_by_the_model_has_its_type():
    with pytest.raises(IndexError):
        ns.ones(3)[3]


def test_fixed_sizes_are_reported():
    x = ns.ones((2, 3))
    models.calls.clear()
    assert [row.shape for row in ns.unstack(x)] == [(3,), (3,)]
    assert models.calls == {(models.FIXED, "unstack"): 1}
