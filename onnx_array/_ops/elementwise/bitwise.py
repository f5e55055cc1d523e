"""Bitwise and logical functions."""

from ..._base import dtypes
from ..._primitives import elementwise
from ..._tensor.base import Tensor
from ..._tensor.registry import apply
from ..data_types import astype
from .promotion import binary, kernel, unary

__all__ = [
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
]


@binary("biu")
def bitwise_and(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 & x2."""
    return kernel("BitwiseAnd", x1, x2)


@binary("biu")
def bitwise_or(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 | x2."""
    return kernel("BitwiseOr", x1, x2)


@binary("biu")
def bitwise_xor(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 ^ x2."""
    return kernel("BitwiseXor", x1, x2)


@unary("biu")
def bitwise_invert(x: Tensor, /) -> Tensor:
    """~x."""
    return kernel("BitwiseNot", x)


@binary("iu")
def bitwise_left_shift(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 << x2, which is 0 once every bit is shifted out."""
    return apply(elementwise.shift, "LEFT", x1, x2)


@binary("iu")
def bitwise_right_shift(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 >> x2, keeping the sign."""
    return apply(elementwise.shift, "RIGHT", x1, x2)


@binary("biufc")
def logical_and(x1: Tensor, x2: Tensor, /) -> Tensor:
    """Whether both are true."""
    return astype(x1, dtypes.bool) & astype(x2, dtypes.bool)


@binary("biufc")
def logical_or(x1: Tensor, x2: Tensor, /) -> Tensor:
    """Whether either is true."""
    return astype(x1, dtypes.bool) | astype(x2, dtypes.bool)


@binary("biufc")
def logical_xor(x1: Tensor, x2: Tensor, /) -> Tensor:
    """Whether just one is true."""
    return astype(x1, dtypes.bool) ^ astype(x2, dtypes.bool)


@unary("biufc")
def logical_not(x: Tensor, /) -> Tensor:
    """Whether `x` is false."""
    return ~astype(x, dtypes.bool)
