"""Steps from which functions of real floats are built.

They choose by arithmetic, since Where costs as much as twenty additions on an irregular mask.
"""

from collections.abc import Callable, Sequence

from ..._primitives.casts import carried
from ..._primitives.reductions import anywhere
from ..._tensor.base import Tensor
from ..._tensor.convert import value_in
from ..._tensor.lazy import lazy
from ..._tensor.registry import apply
from ..control import cond
from ..data_types import astype
from ..manipulation import broadcast_to
from .promotion import kernel


def polynomial(x: Tensor, coefficients: Sequence[float]) -> Tensor:
    """Horner's rule, for two or more coefficients with the highest power first."""
    result = x * coefficients[0] + coefficients[1]
    for coefficient in coefficients[2:]:
        result = result * x + coefficient
    return result


def clamp(x: Tensor, low: float, high: float) -> Tensor:
    """`x` limited to a range, in one node. NaN stays NaN."""
    return lazy(carried("Clip", [value_in(each, x.dtype) for each in (x, low, high)], x.shape))


def indicator(mask: Tensor, like: Tensor) -> Tensor:
    """1 where `mask` holds and 0 elsewhere, in the dtype of `like`."""
    return astype(mask, like.dtype)


def unit_sign(x: Tensor) -> Tensor:
    """-1 or 1 with the sign of `x`, zeros included; NaN for NaN."""
    return clamp(x + 1 / x, -1, 1)


def is_negative(x: Tensor) -> Tensor:
    """`signbit` in the default opset, which cannot see the sign of NaN."""
    return x + 1 / x < 0


def side(x: Tensor) -> Tensor:
    """Like `unit_sign`, but 1 for NaN."""
    return 1 - 2 * indicator(is_negative(x), x)


def rescaling(size: Tensor) -> Tensor:
    """2 ** 600, 1 or 2 ** -600: what takes a float64 to where its square is a normal number."""
    grow, stay = indicator(size < 2.0**-400, size), indicator(size < 2.0**400, size)
    return grow * 2.0**600 + stay + 2.0**-600


def square_root(x: Tensor) -> Tensor:
    """The Sqrt kernel."""
    return kernel("Sqrt", x)


def patched(
    result: Tensor, mask: Tensor, function: Callable[..., Tensor], *operands: Tensor
) -> Tensor:
    """`result`, with a costly elementwise `function` in its place, run only where `mask` holds."""

    def patch(result: Tensor) -> Tensor:
        result[mask] = function(*[broadcast_to(x, mask.shape)[mask] for x in operands])
        return result

    mended: Tensor = cond(apply(anywhere, mask), patch, lambda result: result, result)
    return mended
