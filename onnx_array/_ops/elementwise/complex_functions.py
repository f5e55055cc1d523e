"""Functions of a + bj, from float64 parts to float64 parts.

On a branch cut the sign of zero chooses the side. Infinities and NaN give what the standard lists.
"""

import math

from ..._tensor.base import Tensor
from ..searching import where
from . import extended
from . import real_circular as circular
from . import real_exponential as exponential
from .arithmetic import hypot, maximum, minimum
from .complex_parts import Parts
from .extended import Pair
from .floating import isfinite, isinf, round
from .steps import clamp, indicator, rescaling, side, square_root

#: The exponential of this is still finite.
_SAFE_EXPONENT = 709.0


def sqrt(a: Tensor, b: Tensor) -> Parts:
    """The square root."""
    real, imag = _root_in_first_quadrant(a, abs(b))
    return real, imag * side(b)


def _root_in_first_quadrant(a: Tensor, b: Tensor) -> Parts:
    scale = rescaling(abs(a) + b)
    x, y = abs(a) * scale, b * scale
    larger = square_root((x + square_root(x * x + y * y)) / 2) / square_root(scale)
    larger = where(isinf(a) | isinf(b), math.inf, larger)
    smaller = b / maximum(larger + larger, 2.0**-1000)
    smaller = where(isinf(b), math.inf, smaller)
    return where(a < 0, smaller, larger), where(a < 0, larger, smaller)


def _times_exp(x: Tensor, exponent: Tensor) -> Tensor:
    """x * exp(exponent), which may be finite although the exponential is not."""
    excess = maximum(exponent - _SAFE_EXPONENT, 0)
    return x * exponential.exp(minimum(exponent, _SAFE_EXPONENT)) * exponential.exp(excess)


def _cosine_and_sine(a: Tensor, b: Tensor) -> Parts:
    """Those of `b`. An infinite `a` gives an infinite real part even if `b` gives no direction."""
    return where(isinf(a) & ~isfinite(b), 1, circular.cos(b)), circular.sin(b)


def exp(a: Tensor, b: Tensor) -> Parts:
    """The exponential."""
    cosine, sine = _cosine_and_sine(a, b)
    sine = where((a == -math.inf) & ~isfinite(b), 0, sine)
    return _times_exp(cosine, a), where(b == 0, b, _times_exp(sine, a))


def expm1(a: Tensor, b: Tensor) -> Parts:
    """The exponential less 1."""
    (real, imag), (cosine, sine) = exp(a, b), _cosine_and_sine(a, b)
    # Adding zero drops the sign of a zero.
    near_zero = exponential.expm1(a) * cosine - sine * sine / (1 + cosine) + 0.0
    return where((abs(a) < 0.75) & (cosine > 0.75), near_zero, real - 1), imag


def _log_of_modulus(a: Tensor, b: Tensor) -> Tensor:
    larger, smaller = maximum(abs(a), abs(b)), minimum(abs(a), abs(b))
    ratio = smaller / (larger + indicator(larger == 0, a))
    result = exponential.log(larger) + exponential.log1p(ratio * ratio) / 2
    return where(isinf(a) | isinf(b), math.inf, result)


def log(a: Tensor, b: Tensor) -> Parts:
    """The natural logarithm."""
    return _log_of_modulus(a, b), circular.atan2(b, a)


def log1p(a: Tensor, b: Tensor) -> Parts:
    """The logarithm of 1 + z."""
    real, imag = log(1 + a, b)
    near_zero = exponential.log1p(a * (2 + a) + b * b) / 2
    return where((abs(a) < 0.5) & (abs(b) < 0.5), near_zero, real), imag


def extended_pow(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> Parts:
    """(a + bj) ** (c + dj) with a logarithm of twice the precision, for a finite logarithm."""
    scale = rescaling(abs(a) + abs(b))
    a, b = a * scale, b * scale
    square = extended.exact_product(a, a) + extended.exact_product(b, b)
    doublings = round(exponential.log(scale) * (-2 / math.log(2)))
    real, imag = extended.log(square, doublings).scaled(0.5), extended.atan2(b, a)
    growth, angle = Pair(c) * real - Pair(d) * imag, Pair(d) * real + Pair(c) * imag
    angle = angle - extended.PI * Pair(2 * round(angle.high / math.tau))
    cosine, sine = circular.cos(angle.high), circular.sin(angle.high)
    return (
        _times_exp(cosine + (cosine * growth.low - sine * angle.low), growth.high),
        _times_exp(sine + (sine * growth.low + cosine * angle.low), growth.high),
    )


def _hyperbolic_factors(a: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The finite factors of sinh(a) and cosh(a), and the factor that they share."""
    near = clamp(a, -_SAFE_EXPONENT, _SAFE_EXPONENT)
    return exponential.sinh(near), exponential.cosh(near), exponential.exp(abs(a - near))


def sinh(a: Tensor, b: Tensor) -> Parts:
    """The hyperbolic sine."""
    (odd, even, excess), (cosine, sine) = _hyperbolic_factors(a), _cosine_and_sine(a, b)
    real = where(a == 0, a * side(cosine), odd * cosine * excess)
    return real, where(b == 0, b, even * sine * excess)


def cosh(a: Tensor, b: Tensor) -> Parts:
    """The hyperbolic cosine."""
    (odd, even, excess), (cosine, sine) = _hyperbolic_factors(a), _cosine_and_sine(a, b)
    imag = where((a == 0) | (b == 0), 0 * side(a) * side(sine), odd * sine * excess)
    return even * cosine * excess, imag


def tanh(a: Tensor, b: Tensor) -> Parts:
    """The hyperbolic tangent: (sinh(a) cosh(a) + j sin(b) cos(b)) / (sinh(a)^2 + cos(b)^2)."""
    b = where(isinf(a), 0 * side(b), b)
    # From here on the real part rounds to 1.
    near = clamp(a, -22, 22)
    odd, cosine = exponential.sinh(near), circular.cos(b)
    divisor = odd * odd + cosine * cosine
    real = odd * square_root(1 + odd * odd) / divisor
    imag = circular.sin(b) * cosine / divisor * exponential.exp(-2 * abs(a - near))
    return where(a == 0, a, real), where(b == 0, b, imag)


def sin(a: Tensor, b: Tensor) -> Parts:
    """The sine."""
    return sinh(b, a)[::-1]


def cos(a: Tensor, b: Tensor) -> Parts:
    """The cosine."""
    return cosh(-b, a)


def tan(a: Tensor, b: Tensor) -> Parts:
    """The tangent."""
    return tanh(b, a)[::-1]


def _run_and_height(a: Tensor, b: Tensor) -> Parts:
    """Re sqrt(1 - z^2) and |Im asin(z)|, from the roots of 1 + z and 1 - z (Kahan)."""
    x, y = abs(a), abs(b)
    (p, q), (r, s) = _root_in_first_quadrant(1 + x, y), _root_in_first_quadrant(1 - x, y)
    # From here on 1 is lost beside z^2.
    is_large = (x > 2.0**30) | (y > 2.0**30)
    run = where(is_large, y, p * r + q * s)
    height = where(is_large, _log_of_modulus(a, b) + math.log(2), exponential.asinh(p * s + q * r))
    # On the imaginary axis the angle is known even if `b` is not.
    return where(a == 0, 1, run), height


def asin(a: Tensor, b: Tensor) -> Parts:
    """The inverse sine."""
    run, height = _run_and_height(a, b)
    return circular.atan2(a, run), height * side(b)


def acos(a: Tensor, b: Tensor) -> Parts:
    """The inverse cosine."""
    run, height = _run_and_height(a, b)
    return circular.atan2(run, a), -height * side(b)


def asinh(a: Tensor, b: Tensor) -> Parts:
    """The inverse hyperbolic sine."""
    return asin(b, a)[::-1]


def acosh(a: Tensor, b: Tensor) -> Parts:
    """The inverse hyperbolic cosine."""
    run, height = _run_and_height(a, b)
    return height, circular.atan2(run, a) * side(b)


def atanh(a: Tensor, b: Tensor) -> Parts:
    """The inverse hyperbolic tangent."""
    x = abs(a)
    distance = hypot(1 - x, b)
    # Closer to the pole the quotient would overflow, and only its logarithm is needed.
    limited = maximum(distance, 2.0**-400)
    beyond = exponential.log(limited / distance) / 2
    real = exponential.log1p((x / limited) * (4 / limited)) / 4
    real = where((a == 0) | isinf(distance), 0, real + beyond)
    imag = circular.atan2(b, ((1 - x) * (1 + x) - b * b) / 2) / 2
    return real * side(a), where(isinf(b), side(b) * (math.pi / 2), imag)


def atan(a: Tensor, b: Tensor) -> Parts:
    """The inverse tangent."""
    return atanh(b, a)[::-1]
