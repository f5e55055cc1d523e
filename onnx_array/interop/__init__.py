"""Conversions to and from ONNX's own protos."""
