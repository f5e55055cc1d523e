"""Decorators that give an elementwise body operands of one dtype."""

import functools
from collections.abc import Callable
from typing import Any

from ..._base import dtypes
from ..._base.dtypes import DType
from ..._primitives import elementwise
from ..._primitives.emit import known
from ..._tensor.base import Tensor
from ..._tensor.convert import Operand, result_dtype, value_in
from ..._tensor.lazy import lazy
from ..._tensor.registry import apply, operation

Unary = Callable[[Tensor], Tensor]
Binary = Callable[[Operand, Operand], Tensor]

# The wrapper's own annotations say what it takes.
_named_after = functools.partial(
    functools.wraps, assigned=("__module__", "__name__", "__qualname__", "__doc__")
)


def kernel(op: str, *operands: Tensor) -> Tensor:
    """One ONNX operator on one or two real tensors of one dtype."""
    return apply(elementwise.unary if len(operands) == 1 else elementwise.binary, op, *operands)


def known_number(x: Operand | None) -> float | None:
    """The value of a real Python number or 0-d constant, and None for anything else."""
    if isinstance(x, Tensor):
        content = None if x.ndim else known(x._read())
        x = None if content is None or content.imag else content.real.item()
    return x if isinstance(x, (int, float)) else None


def working_dtype(dtype: DType, kinds: str) -> DType:
    """`dtype`, or the float that stands for it in a function that takes no integers."""
    if "f" in kinds and "i" not in kinds:
        dtype = dtypes.inexact_of(dtype)
    dtypes.require_kind(dtype, kinds)
    return dtype


def in_one_dtype(body: Callable[..., Tensor], dtype: DType, *operands: Any) -> Tensor:
    """`body` on operands cast to `dtype`. Half precision is computed in float32 and rounded."""
    wide = dtypes.widened(dtype)
    if wide == dtype:
        return body(*[lazy(value_in(x, dtype)) for x in operands])
    result = body(*[lazy(value_in(lazy(value_in(x, dtype)), wide)) for x in operands])
    return lazy(value_in(result, dtype)) if result.dtype == wide else result


def unary(kinds: str) -> Callable[[Unary], Unary]:
    """Register a function of one tensor whose dtype is of one of `kinds`."""

    def register(body: Unary) -> Unary:
        @_named_after(body)
        def function(x: Tensor, /) -> Tensor:
            return in_one_dtype(body, working_dtype(x.dtype, kinds), x)

        return operation(function)

    return register


def binary(kinds: str) -> Callable[[Callable[[Tensor, Tensor], Tensor]], Binary]:
    """Register a function of two operands that promote to a dtype of one of `kinds`."""

    def register(body: Callable[[Tensor, Tensor], Tensor]) -> Binary:
        @_named_after(body)
        def function(x1: Operand, x2: Operand, /) -> Tensor:
            return in_one_dtype(body, working_dtype(result_dtype(x1, x2), kinds), x1, x2)

        return operation(function)

    return register
