"""The node cases that onnx ships pass through `load` wherever they pass in onnxruntime alone."""

from .node_cases import all_cases, eagerly, embedded, failure, untouched


def test_node_cases():
    # An expanded case repeats another, with the operator's definition in place of the operator.
    cases = [case for name, case in all_cases().items() if "_expanded" not in name]
    runnable = [case for case in cases if failure(untouched, case) is None]
    assert len(runnable) > 1200
    assert [case.name for case in runnable if failure(eagerly, case)] == []
    # This one is a Scan of opset 8, which has no equal in later opsets.
    assert [case.name for case in runnable if failure(embedded, case)] == ["test_scan_sum"]
