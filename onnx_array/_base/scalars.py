"""Python numbers whose value is known only when the graph runs."""

from __future__ import annotations

import numbers
from typing import Any, NoReturn

import numpy as np

from .errors import TracingError


class Symbolic:
    """A stand-in for a Python number. Like one, it adapts to the dtype of a tensor."""

    __slots__ = ()
    python_type: type

    def _apply(self, op: str, *args: object) -> Any:
        # NumPy's floats keep their dtype, so NumPy's protocol makes a tensor of the result.
        if all(isinstance(arg, numbers.Real) and not isinstance(arg, np.floating) for arg in args):
            return Scalar(op, args)
        return NotImplemented

    def __add__(self, other: object) -> Any:
        return self._apply("Add", self, other)

    def __radd__(self, other: object) -> Any:
        return self + other if isinstance(other, numbers.Real) else NotImplemented

    def __sub__(self, other: object) -> Any:
        return self._apply("Sub", self, other)

    def __rsub__(self, other: object) -> Any:
        return (-self).__radd__(other)

    def __mul__(self, other: object) -> Any:
        return self._apply("Mul", self, other)

    def __rmul__(self, other: object) -> Any:
        return self * other if isinstance(other, numbers.Real) else NotImplemented

    def __truediv__(self, other: object) -> Any:
        return self._apply("Div", self, other)

    def __rtruediv__(self, other: object) -> Any:
        return self._apply("Div", other, self)

    def __pow__(self, other: object) -> Any:
        return self._apply("Pow", self, other)

    def __rpow__(self, other: object) -> Any:
        return self._apply("Pow", other, self)

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return self

    def _refuse(self, *_: object) -> NoReturn:
        raise TracingError(
            f"{self} is not known until the model runs, so it cannot become a Python number. "
            "Use it in arithmetic and shapes as it is (xp.zeros(n), not np.zeros(n); n ** 0.5, "
            "not math.sqrt(n); n * 4 // 5, not int(n * 0.8)), loop with scan or while_loop, or "
            "give the placeholder a fixed size"
        )

    __int__ = __float__ = __complex__ = __index__ = __round__ = __trunc__ = _refuse


class Scalar(Symbolic):
    """A float computed from sizes: an ONNX operator on numbers, or "Value" on a graph value."""

    __slots__ = ("args", "op", "python_type")

    def __init__(self, op: str, args: tuple[Any, ...], python_type: type = float) -> None:
        self.op, self.args, self.python_type = op, args, python_type

    def __repr__(self) -> str:
        if self.op == "Value":
            return f"<{self.python_type.__name__}>"
        args = ["..." if isinstance(arg, Scalar) else str(arg) for arg in self.args]
        return f"{self.op.lower()}({', '.join(args)})"

    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = Symbolic._refuse
    __hash__ = object.__hash__


numbers.Real.register(Scalar)
