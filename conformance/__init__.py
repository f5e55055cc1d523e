"""Runs the official array-api-tests suite on onnx_array. See docs/conformance.md."""
