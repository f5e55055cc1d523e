"""ONNX operators on graph values, with the meaning that the specification gives them.

Every missing kernel and every fault of onnxruntime is worked around in this layer, once.
"""
