"""Steps from which functions of real floats are built.

They choose by arithmetic, since Where costs as much as twenty additions on an irregular mask.
"""

from collections.abc import Sequence

from ..._primitives.casts import carried
from ..._primitives.emit import constant
from ..._tensor.base import Tensor
from ..._tensor.lazy import lazy
from ..data_types import astype
from .promotion import kernel


def polynomial(x: Tensor, coefficients: Sequence[float]) -> Tensor:
    """Horner's rule, for two or more coefficients with the highest power first."""
    result = x * coefficients[0] + coefficients[1]
    for coefficient in coefficients[2:]:
        result = result * x + coefficient
    return result


def clamp(x: Tensor, low: float, high: float) -> Tensor:
    """`x` limited to a range, in one node. NaN stays NaN."""
    return lazy(carried("Clip", [x._read(), *[constant(n, x.dtype) for n in (low, high)]], x.shape))


def indicator(mask: Tensor, like: Tensor) -> Tensor:
    """1 where `mask` holds and 0 elsewhere, in the dtype of `like`."""
    return astype(mask, like.dtype)


def blend(mask: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """`where` for finite values whose zeros need no sign."""
    return a * indicator(mask, a) + b * indicator(~mask, b)


def unit_sign(x: Tensor) -> Tensor:
    """-1 or 1 with the sign of `x`, zeros included; NaN for NaN."""
    return kernel("Sign", x + 1 / x)


def square_root(x: Tensor) -> Tensor:
    """The Sqrt kernel."""
    return kernel("Sqrt", x)
