"""Python's operators on tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._base import dims, dtypes
from .._base.scalars import Symbolic
from .._tensor.base import Tensor
from . import elementwise as ew
from .linear_algebra import matmul
from .subscripts import getitem, setitem

_Binary = Callable[[Any, Any], Tensor]

_ARITHMETIC: dict[str, _Binary] = {
    "add": ew.add,
    "sub": ew.subtract,
    "mul": ew.multiply,
    "truediv": ew.divide,
    "floordiv": ew.floor_divide,
    "mod": ew.remainder,
    "pow": ew.pow,
    "matmul": matmul,
    "and": ew.bitwise_and,
    "or": ew.bitwise_or,
    "xor": ew.bitwise_xor,
    "lshift": ew.bitwise_left_shift,
    "rshift": ew.bitwise_right_shift,
}
_COMPARISONS: dict[str, _Binary] = {
    "eq": ew.equal,
    "ne": ew.not_equal,
    "lt": ew.less,
    "le": ew.less_equal,
    "gt": ew.greater,
    "ge": ew.greater_equal,
}
_SURELY_OPERANDS = (Tensor, int, float, complex, Symbolic)


def _is_operand(x: Tensor, other: object) -> bool:
    if isinstance(other, str):
        return x.dtype == dtypes.string
    if getattr(other, "__array_ufunc__", True) is None:
        return False
    return isinstance(other, (list, tuple, range)) or hasattr(other, "__array__")


def _forward(function: _Binary) -> _Binary:
    def method(self: Tensor, other: Any, /) -> Any:
        if isinstance(other, _SURELY_OPERANDS) or _is_operand(self, other):
            return function(self, other)
        return NotImplemented

    return method


def _reflected(function: _Binary) -> _Binary:
    def method(self: Tensor, other: Any, /) -> Any:
        if isinstance(other, _SURELY_OPERANDS) or _is_operand(self, other):
            return function(other, self)
        return NotImplemented

    return method


def _in_place(function: _Binary) -> _Binary:
    def update(x: Tensor, other: Any) -> Tensor:
        result = function(x, other)
        if result.dtype != x.dtype and not np.can_cast(
            result.dtype, dtypes.widened(x.dtype), "same_kind"
        ):
            raise TypeError(
                f"{function.__name__}: a {result.dtype} result does not fit a {x.dtype} tensor in "
                "place; assign it to a name, or cast first"
            )
        if result.ndim != x.ndim or (
            function is matmul and not dims.same_shape(result.shape, x.shape)
        ):
            raise ValueError(
                f"{function.__name__}: a result of shape {result.shape} does not fit shape "
                f"{x.shape} in place"
            )
        x[...] = result
        return x

    return _forward(update)


def _divmod(x1: Any, x2: Any) -> Any:
    return ew.floor_divide(x1, x2), ew.remainder(x1, x2)


def operators() -> dict[str, Any]:
    """The special methods of `Tensor`, by name."""
    members: dict[str, Any] = {
        "__abs__": ew.abs,
        "__invert__": ew.bitwise_invert,
        "__neg__": ew.negative,
        "__pos__": ew.positive,
        "__divmod__": _forward(_divmod),
        "__rdivmod__": _reflected(_divmod),
        "__getitem__": getitem,
        "__setitem__": setitem,
    }
    for name, function in _ARITHMETIC.items():
        members[f"__{name}__"] = _forward(function)
        members[f"__r{name}__"] = _reflected(function)
        members[f"__i{name}__"] = _in_place(function)
    members |= {f"__{name}__": _forward(function) for name, function in _COMPARISONS.items()}
    return members
