"""Exact float64 arithmetic, for Python floats and tensors alike."""

from typing import Any


def halves(x: Any) -> tuple[Any, Any]:
    """Two numbers of 26 bits that add up to `x`, so that their products are exact (Veltkamp)."""
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high
