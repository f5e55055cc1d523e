"""Fitted scikit-learn estimators on eager tensors, and as ONNX models."""

from ._copies import to_eager
from ._errors import ExportError
from ._export import export

__all__ = ["ExportError", "export", "to_eager"]
