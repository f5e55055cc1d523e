"""Arithmetic with about 104 bits, on sums of two float64 values.

It serves where float64 cannot hold an intermediate result. Every value must be finite.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..._base import dtypes, splitting
from ..._tensor.base import Tensor
from ..creation import asarray
from ..data_types import astype
from . import coefficients
from .promotion import kernel
from .steps import indicator, polynomial, unit_sign

#: The tables have an entry at each multiple of this.
_STEP = 1 / 16
_FIRST_LOG_ENTRY = 11


@dataclass(frozen=True)
class Pair:
    """`high + low`, where `low` is below the last place of `high`. Each is a tensor or a float."""

    high: Any
    low: Any = 0.0

    def __add__(self, other: Pair) -> Pair:
        total = exact_sum(self.high, other.high)
        return _normalized(total.high, total.low + (self.low + other.low))

    def __sub__(self, other: Pair) -> Pair:
        return self + Pair(-other.high, -other.low)

    def __mul__(self, other: Pair) -> Pair:
        product = exact_product(self.high, other.high)
        cross = self.high * other.low + self.low * other.high
        return _normalized(product.high, product.low + cross)

    def __truediv__(self, other: Pair) -> Pair:
        guess = self.high / other.high
        return _normalized(guess, (self - other * Pair(guess)).high / other.high)

    def scaled(self, factor: Tensor | float) -> Pair:
        """The product with a signed power of two."""
        return Pair(self.high * factor, self.low * factor)


PI, _LOG_2 = Pair(*coefficients.PI), Pair(*coefficients.LOG_2)


def _normalized(large: Any, small: Any) -> Pair:
    high = large + small
    return Pair(high, small - (high - large))


def exact_sum(a: Any, b: Any) -> Pair:
    """a + b without rounding (Knuth)."""
    total = a + b
    part_of_b = total - a
    return Pair(total, (a - (total - part_of_b)) + (b - part_of_b))


def exact_product(a: Any, b: Any) -> Pair:
    """a * b without rounding."""
    return Pair(*splitting.exact_product(a, b))


def _entry(table: Sequence[tuple[float, float]], index: Tensor) -> Pair:
    columns = zip(*table, strict=True)
    return Pair(*[asarray(column)[astype(index, dtypes.int64)] for column in columns])


def _odd_series(t: Pair, sign: int) -> Pair:
    """atanh(t) for a sign of 1 and atan(t) for -1, where |t| <= 1 / 32."""
    square = (t * t).scaled(sign)
    total = Pair(polynomial(square.high, [1 / n for n in range(21, 9, -2)]))
    for n in range(9, 0, -2):
        total = total * square + Pair(1 / n, float(Fraction(1, n) - Fraction(1 / n)))
    return total * t


def log(x: Pair, doublings: Tensor | float = 0.0) -> Pair:
    """log(x * 2 ** doublings), for a positive normal `x`."""
    exponent = kernel("Round", kernel("Log", x.high) * (1 / math.log(2)))
    x = x.scaled(0.5**exponent)
    index = kernel("Round", x.high / _STEP)
    near = Pair(index * _STEP)
    rest = _odd_series((x - near) / (x + near), 1).scaled(2)
    known = _entry(coefficients.LOG_TABLE, index - _FIRST_LOG_ENTRY)
    return _LOG_2 * Pair(exponent + doublings) + known + rest


def atan2(y: Tensor, x: Tensor) -> Pair:
    """The angle of the point (x, y), whose distance from zero has a normal square."""
    rise, run = kernel("Min", abs(x), abs(y)), kernel("Max", abs(x), abs(y))
    index = kernel("Round", rise / run / _STEP)
    slope = index * _STEP
    turned = (Pair(rise) - exact_product(slope, run)) / (Pair(run) + exact_product(slope, rise))
    in_octant = _entry(coefficients.ATAN_TABLE, index) + _odd_series(turned, -1)
    is_steep = indicator(abs(y) > abs(x), x)
    axis = PI.scaled((1 - unit_sign(x) * (1 - is_steep)) / 2)
    return (axis + in_octant.scaled(unit_sign(x) * (1 - 2 * is_steep))).scaled(unit_sign(y))
