"""Runs the official array-api-tests suite on onnx_array. See docs/conformance.md."""

#: The environment variable through which --spin reaches the processes of pytest.
SPIN = "ONNX_ARRAY_CONFORMANCE_SPIN"
