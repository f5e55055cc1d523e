"""Exponentials and logarithms."""

from ..._tensor.base import Tensor
from .promotion import kernel, unary

__all__ = ["exp", "log"]


@unary("f")
def exp(x: Tensor, /) -> Tensor:
    """e ** x."""
    return kernel("Exp", x)


@unary("f")
def log(x: Tensor, /) -> Tensor:
    """The natural logarithm."""
    return kernel("Log", x)
