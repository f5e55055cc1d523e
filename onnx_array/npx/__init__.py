"""The functions of onnx-array-api's npx."""
