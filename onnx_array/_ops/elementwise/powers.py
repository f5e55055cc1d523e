"""Powers and roots."""

from ..._base import dtypes
from ..._primitives import elementwise, reductions, sizes
from ..._tensor.base import Tensor
from ..._tensor.registry import apply
from ..control import while_loop
from ..creation import ones_like
from ..manipulation import broadcast_arrays
from ..searching import where
from .complex_parts import from_parts, is_complex
from .floating import is_negative
from .promotion import binary, kernel, unary

__all__ = ["pow", "sqrt"]


@unary("fc")
def sqrt(x: Tensor, /) -> Tensor:
    """The square root, with a real part that is not negative."""
    if not is_complex(x):
        return kernel("Sqrt", x)
    larger = sqrt(abs(x) / 2 + abs(x.real) / 2)
    smaller = where(larger == 0, larger, abs(x.imag) / (2 * larger))
    real, imag = where(x.real < 0, smaller, larger), where(x.real < 0, larger, smaller)
    return from_parts(real, where(is_negative(x.imag), -imag, imag))


@binary("iuf")
def pow(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 ** x2. Integer powers are exact and wrap; their exponents cannot be negative."""
    return kernel("Pow", x1, x2) if dtypes.kind(x1.dtype) == "f" else _integer_power(x1, x2)


def _any(mask: Tensor) -> Tensor:
    return apply(reductions.reduce_any, mask, range(mask.ndim), False)


def _integer_power(base: Tensor, exponent: Tensor) -> Tensor:
    """Repeated squaring, because the Pow kernel takes integers through float64."""
    message = "an integer has no negative power; cast it to a floating dtype"
    exponent = apply(sizes.check, exponent, ~_any(exponent < 0), ValueError, message)
    result = ones_like(broadcast_arrays(base, exponent)[0])
    known = elementwise.single(exponent._read())
    if known is not None:
        for bit in f"{known:b}":
            result = result * result * base if bit == "1" else result * result
        return result

    def square(state: tuple[Tensor, Tensor, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        result, base, exponent = state
        return result * (1 + (exponent & 1) * (base - 1)), base * base, exponent >> 1

    return while_loop(lambda state: _any(state[2] != 0), square, (result, base, exponent))[0]
