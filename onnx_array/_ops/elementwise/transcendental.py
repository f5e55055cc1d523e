"""Exponential, logarithmic, trigonometric and hyperbolic functions."""

import math
from collections.abc import Callable

from ..._tensor.base import Tensor
from . import complex_functions, log_sum, real_circular, real_exponential
from .complex_parts import Parts, is_complex, on_parts
from .promotion import Unary, binary, unary

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cos",
    "cosh",
    "exp",
    "expm1",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "sin",
    "sinh",
    "tan",
    "tanh",
]


def _by_kind(x: Tensor, of_real: Unary, of_parts: Callable[[Tensor, Tensor], Parts]) -> Tensor:
    return on_parts(of_parts, x) if is_complex(x) else of_real(x)


def _log_in_base(x: Tensor, base: int) -> Tensor:
    return log(x) / math.log(base) if is_complex(x) else real_exponential.log_in_base(x, base)


@unary("fc")
def exp(x: Tensor, /) -> Tensor:
    """e ** x."""
    return _by_kind(x, real_exponential.exp, complex_functions.exp)


@unary("fc")
def expm1(x: Tensor, /) -> Tensor:
    """exp(x) - 1, accurate near zero."""
    return _by_kind(x, real_exponential.expm1, complex_functions.expm1)


@unary("fc")
def log(x: Tensor, /) -> Tensor:
    """The natural logarithm."""
    return _by_kind(x, real_exponential.log, complex_functions.log)


@unary("fc")
def log1p(x: Tensor, /) -> Tensor:
    """log(1 + x), accurate near zero."""
    return _by_kind(x, real_exponential.log1p, complex_functions.log1p)


@unary("fc")
def log2(x: Tensor, /) -> Tensor:
    """The logarithm in base 2, exact at the real powers of 2."""
    return _log_in_base(x, 2)


@unary("fc")
def log10(x: Tensor, /) -> Tensor:
    """The logarithm in base 10, exact at the real powers of 10."""
    return _log_in_base(x, 10)


@unary("fc")
def sin(x: Tensor, /) -> Tensor:
    """The sine of an angle in radians."""
    return _by_kind(x, real_circular.sin, complex_functions.sin)


@unary("fc")
def cos(x: Tensor, /) -> Tensor:
    """The cosine of an angle in radians."""
    return _by_kind(x, real_circular.cos, complex_functions.cos)


@unary("fc")
def tan(x: Tensor, /) -> Tensor:
    """The tangent of an angle in radians."""
    return _by_kind(x, real_circular.tan, complex_functions.tan)


@unary("fc")
def asin(x: Tensor, /) -> Tensor:
    """The inverse sine, with a real part from -pi / 2 to pi / 2."""
    return _by_kind(x, real_circular.asin, complex_functions.asin)


@unary("fc")
def acos(x: Tensor, /) -> Tensor:
    """The inverse cosine, with a real part from 0 to pi."""
    return _by_kind(x, real_circular.acos, complex_functions.acos)


@unary("fc")
def atan(x: Tensor, /) -> Tensor:
    """The inverse tangent, with a real part from -pi / 2 to pi / 2."""
    return _by_kind(x, real_circular.atan, complex_functions.atan)


@unary("fc")
def sinh(x: Tensor, /) -> Tensor:
    """The hyperbolic sine."""
    return _by_kind(x, real_exponential.sinh, complex_functions.sinh)


@unary("fc")
def cosh(x: Tensor, /) -> Tensor:
    """The hyperbolic cosine."""
    return _by_kind(x, real_exponential.cosh, complex_functions.cosh)


@unary("fc")
def tanh(x: Tensor, /) -> Tensor:
    """The hyperbolic tangent."""
    return _by_kind(x, real_exponential.tanh, complex_functions.tanh)


@unary("fc")
def asinh(x: Tensor, /) -> Tensor:
    """The inverse hyperbolic sine."""
    return _by_kind(x, real_exponential.asinh, complex_functions.asinh)


@unary("fc")
def acosh(x: Tensor, /) -> Tensor:
    """The inverse hyperbolic cosine, with a real part that is not negative."""
    return _by_kind(x, real_exponential.acosh, complex_functions.acosh)


@unary("fc")
def atanh(x: Tensor, /) -> Tensor:
    """The inverse hyperbolic tangent."""
    return _by_kind(x, real_exponential.atanh, complex_functions.atanh)


@binary("f")
def atan2(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The angle from -pi to pi of the point with abscissa `x2` and ordinate `x1`."""
    return real_circular.atan2(x1, x2)


@binary("f")
def logaddexp(x1: Tensor, x2: Tensor, /) -> Tensor:
    """log(exp(x1) + exp(x2)), without overflow or underflow on the way."""
    return log_sum.logaddexp(x1, x2)
