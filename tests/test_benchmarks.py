"""The benchmark covers every operation, and its check can fail."""

import numpy as np
import pytest

import onnx_array as xp
from benchmarks import operations, workloads
from benchmarks.measuring import check


def test_every_operation_has_a_case():
    assert operations.uncovered() == []


@pytest.mark.parametrize("workload", workloads.TUNED + workloads.UNTUNED)
def test_a_workload_gives_numpys_result_in_blocks(workload):
    x, p = workloads.batch(9_000, "float64"), workloads.parameters("float64")
    check(xp.jit(lambda x: workload(xp, x, p))(x), workload(np, x, p), workload.__name__)


@pytest.mark.parametrize("wrong", [[1.0, 2.0 + 1e-8], [1.0, np.nan], [1.0]])
def test_the_check_refuses_a_wrong_result(wrong):
    with pytest.raises(AssertionError):
        check(wrong, np.array([1.0, 2.0]), "a result")
