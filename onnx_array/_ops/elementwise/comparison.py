"""Comparisons. Integers compare exactly, whatever their dtypes."""

from typing import Any

from ..._base import dtypes
from ..._base.dims import Dim
from ..._primitives import elementwise, strings
from ..._primitives.convert import range_conditions
from ..._tensor.base import Tensor
from ..._tensor.convert import Operand, result_dtype
from ..._tensor.lazy import lazy
from ..._tensor.registry import apply, operation
from ..creation import full, full_like
from ..data_types import astype
from .complex_parts import is_complex
from .promotion import in_one_dtype

__all__ = ["equal", "greater", "greater_equal", "less", "less_equal", "not_equal"]

_ON_NUMBERS = {"Equal": int.__eq__, "Less": int.__lt__, "LessOrEqual": int.__le__}


def _is_integer_tensor(x: Operand) -> bool:
    return isinstance(x, Tensor) and dtypes.kind(x.dtype) in "iu"


def _compare(op: str, x1: Any, x2: Any) -> Tensor:
    for tensor, number in ((x1, x2), (x2, x1)):
        if _is_integer_tensor(tensor) and type(number) in (int, Dim):
            if all(fits.settle() for fits in range_conditions(number, tensor.dtype)):
                break
            if isinstance(number, int):
                # Every element lies on the same side of the number as zero does.
                answer = _ON_NUMBERS[op](*[0 if x is tensor else x for x in (x1, x2)])
                return full_like(tensor, answer, dtype=dtypes.bool)
            x1, x2 = (x if x is tensor else full((), x) for x in (x1, x2))
            break
    dtype = result_dtype(x1, x2)
    dtypes.require_kind(dtype, "biufcs" if op == "Equal" else "biufs")
    if _is_integer_tensor(x1) and _is_integer_tensor(x2) and dtype == dtypes.float64:
        return _compare_mixed_signs(op, x1, x2)

    def body(a: Tensor, b: Tensor) -> Tensor:
        if a.dtype == dtypes.string and op != "Equal":
            a, b = map(lazy, strings.ranks(a._read(), b._read()))
        if is_complex(a):
            return (a.real == b.real) & (a.imag == b.imag)
        return apply(elementwise.compare, op, a, b)

    return in_one_dtype(body, dtype, x1, x2)


def _compare_mixed_signs(op: str, x1: Tensor, x2: Tensor) -> Tensor:
    """Compare uint64 with a signed integer, which float64 would round."""
    as_unsigned = _compare(op, astype(x1, dtypes.uint64), astype(x2, dtypes.uint64))
    if dtypes.kind(x2.dtype) == "i":
        return as_unsigned & (x2 >= 0)
    return as_unsigned & (x1 >= 0) if op == "Equal" else as_unsigned | (x1 < 0)


@operation
def equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 == x2."""
    return _compare("Equal", x1, x2)


@operation
def not_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 != x2."""
    return ~_compare("Equal", x1, x2)


@operation
def less(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 < x2."""
    return _compare("Less", x1, x2)


@operation
def less_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 <= x2."""
    return _compare("LessOrEqual", x1, x2)


@operation
def greater(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 > x2."""
    return _compare("Less", x2, x1)


@operation
def greater_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 >= x2."""
    return _compare("LessOrEqual", x2, x1)
