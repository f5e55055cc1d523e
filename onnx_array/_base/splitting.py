"""Exact float64 arithmetic, for Python floats and tensors alike."""

from typing import Any


def halves(x: Any) -> tuple[Any, Any]:
    """Two numbers of 26 bits that add up to `x`, so that their products are exact (Veltkamp)."""
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def exact_product(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded a * b, and what the rounding lost (Dekker)."""
    (a1, a2), (b1, b2), product = halves(a), halves(b), a * b
    return product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2
