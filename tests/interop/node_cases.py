"""The node cases that onnx ships. `python -m tests.interop.node_cases` counts them."""

import functools
import warnings

import numpy as np
import onnx
import onnxruntime as ort
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

import onnx_array as xp
from onnx_array._runtime.session import Session


@functools.cache
def all_cases():
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return {case.name: case for case in collect_testcases(None)}


def _plain(data):
    if isinstance(data, onnx.TensorProto):
        return numpy_helper.to_array(data)
    if isinstance(data, list):
        return list(map(_plain, data))
    return data if data is None else np.asarray(data)


def untouched(model, inputs):
    """onnxruntime alone, on the case as it is."""
    return Session(model, optimize=True).run(inputs)


def eagerly(model, inputs):
    results = xp.load(model)(*inputs)
    return results if isinstance(results, tuple) else [results]


def embedded(model, inputs):
    """Traced into a new model, which must pass the checker and run in onnxruntime alone."""
    function = xp.load(model)
    exported = xp.export(function, *function.placeholders())
    onnx.checker.check_model(exported, full_check=True)
    return untouched(exported, inputs)


def _compare(actual, expected, case):
    if isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            _compare(*pair, case)
    elif expected is None:
        assert actual is None
    elif expected.dtype.kind in "OUiub":
        np.testing.assert_array_equal(actual, expected)
        assert actual.shape == expected.shape
    else:
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        # onnx's own runner allows bfloat16 two units in the last place.
        rtol = max(case.rtol, 2**-6 * (expected.dtype == xp.bfloat16))
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol, case.atol)


def failure(route, case):
    """Why `route` does not give the case's outputs, or None if it does."""
    try:
        for inputs, outputs in case.data_sets:
            _compare(route(case.model, _plain(list(inputs))), _plain(list(outputs)), case)
    except Exception as error:
        return error
    return None


if __name__ == "__main__":
    print(f"{len(all_cases())} cases of onnx {onnx.__version__}, onnxruntime {ort.__version__}")
    for route in untouched, eagerly, embedded:
        passed = sum(failure(route, case) is None for case in all_cases().values())
        print(f"{route.__name__}: {passed} pass")
