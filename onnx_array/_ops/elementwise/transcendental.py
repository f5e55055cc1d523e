"""Exponential, logarithmic, trigonometric and hyperbolic functions."""

from ..._tensor.base import Tensor
from . import real_circular, real_exponential
from .promotion import binary, unary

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


@unary("f")
def exp(x: Tensor, /) -> Tensor:
    """e ** x."""
    return real_exponential.exp(x)


@unary("f")
def expm1(x: Tensor, /) -> Tensor:
    """exp(x) - 1, accurate near zero."""
    return real_exponential.expm1(x)


@unary("f")
def log(x: Tensor, /) -> Tensor:
    """The natural logarithm."""
    return real_exponential.log(x)


@unary("f")
def log1p(x: Tensor, /) -> Tensor:
    """log(1 + x), accurate near zero."""
    return real_exponential.log1p(x)


@unary("f")
def log2(x: Tensor, /) -> Tensor:
    """The logarithm in base 2, exact at the powers of 2."""
    return real_exponential.log_in_base(x, 2)


@unary("f")
def log10(x: Tensor, /) -> Tensor:
    """The logarithm in base 10, exact at the powers of 10."""
    return real_exponential.log_in_base(x, 10)


@unary("f")
def sin(x: Tensor, /) -> Tensor:
    """The sine of an angle in radians."""
    return real_circular.sin(x)


@unary("f")
def cos(x: Tensor, /) -> Tensor:
    """The cosine of an angle in radians."""
    return real_circular.cos(x)


@unary("f")
def tan(x: Tensor, /) -> Tensor:
    """The tangent of an angle in radians."""
    return real_circular.tan(x)


@unary("f")
def asin(x: Tensor, /) -> Tensor:
    """The inverse sine, with a real part from -pi / 2 to pi / 2."""
    return real_circular.asin(x)


@unary("f")
def acos(x: Tensor, /) -> Tensor:
    """The inverse cosine, with a real part from 0 to pi."""
    return real_circular.acos(x)


@unary("f")
def atan(x: Tensor, /) -> Tensor:
    """The inverse tangent, with a real part from -pi / 2 to pi / 2."""
    return real_circular.atan(x)


@unary("f")
def sinh(x: Tensor, /) -> Tensor:
    """The hyperbolic sine."""
    return real_exponential.sinh(x)


@unary("f")
def cosh(x: Tensor, /) -> Tensor:
    """The hyperbolic cosine."""
    return real_exponential.cosh(x)


@unary("f")
def tanh(x: Tensor, /) -> Tensor:
    """The hyperbolic tangent."""
    return real_exponential.tanh(x)


@unary("f")
def asinh(x: Tensor, /) -> Tensor:
    """The inverse hyperbolic sine."""
    return real_exponential.asinh(x)


@unary("f")
def acosh(x: Tensor, /) -> Tensor:
    """The inverse hyperbolic cosine, with a real part that is not negative."""
    return real_exponential.acosh(x)


@unary("f")
def atanh(x: Tensor, /) -> Tensor:
    """The inverse hyperbolic tangent."""
    return real_exponential.atanh(x)


@binary("f")
def atan2(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The angle from -pi to pi of the point with abscissa `x2` and ordinate `x1`."""
    return real_circular.atan2(x1, x2)


@binary("f")
def logaddexp(x1: Tensor, x2: Tensor, /) -> Tensor:
    """log(exp(x1) + exp(x2)), without overflow or underflow on the way."""
    return real_exponential.logaddexp(x1, x2)
