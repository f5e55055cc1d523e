"""Powers and roots."""

import math
from functools import partial

from ..._base import dtypes
from ..._primitives import reductions, sizes
from ..._tensor.base import Tensor
from ..._tensor.convert import Operand, result_dtype
from ..._tensor.registry import apply, composite, operation
from ..control import while_loop
from ..creation import ones_like
from ..data_types import astype
from ..manipulation import broadcast_arrays
from ..searching import where
from . import complex_functions
from .complex_parts import is_complex, on_parts
from .promotion import in_one_dtype, kernel, known_number, unary, working_dtype
from .steps import patched, square_root

__all__ = ["pow", "sqrt"]

#: Exponents for which a few products or a root are accurate, and much faster than Pow.
_SIMPLE_EXPONENTS = frozenset([-1, -0.5, 0.5, 1, 2, 3, 4])


@unary("fc")
def sqrt(x: Tensor, /) -> Tensor:
    """The square root, with a real part that is not negative."""
    return on_parts(complex_functions.sqrt, x) if is_complex(x) else square_root(x)


@composite
def pow(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 ** x2. Integer powers are exact and wrap; their exponents cannot be negative."""
    if isinstance(x2, (int, float)) and x2 in _SIMPLE_EXPONENTS:
        return _pow_by(x1, x2)
    return _pow(x1, x2)


@operation
def _pow(x1: Operand, x2: Operand) -> Tensor:
    return in_one_dtype(_power, working_dtype(result_dtype(x1, x2), "iufc"), x1, x2)


@operation
def _pow_by(x1: Operand, x2: float) -> Tensor:
    """`_pow`, with an exponent that the body sees in eager calls too."""
    return _pow(x1, x2)


def _power(base: Tensor, exponent: Tensor) -> Tensor:
    if dtypes.kind(base.dtype) in "iu":
        return _integer_power(base, exponent)
    known = known_number(exponent)
    if known is not None and known in _SIMPLE_EXPONENTS:
        result = _root(base) if abs(known) == 0.5 else _product(base, abs(int(known)))
        return result if known > 0 else 1 / result
    return _complex_power(base, exponent) if is_complex(base) else kernel("Pow", base, exponent)


def _root(x: Tensor) -> Tensor:
    """x ** 0.5, which unlike the square root is positive at -0.0 and -inf."""
    return sqrt(x) if is_complex(x) else abs(sqrt(where(x == -math.inf, math.inf, x)))


def _product(x: Tensor, count: int) -> Tensor:
    """x ** count, for a positive count, by repeated squaring."""
    result = x
    for bit in f"{count:b}"[1:]:
        result = result * result * x if bit == "1" else result * result
    return result


def _complex_power(base: Tensor, exponent: Tensor) -> Tensor:
    """exp(exponent * log(base)). In complex128, a large product needs twice the precision."""
    product = exponent * on_parts(complex_functions.log, astype(base, dtypes.complex128))
    result = on_parts(complex_functions.exp, product)
    if base.dtype == dtypes.complex128:
        size, reach = (abs(z.real) + abs(z.imag) for z in (product, exponent))
        is_large = (size > 0.25) & (size + reach < 2.0**50)
        precise = partial(on_parts, complex_functions.extended_pow)
        result = patched(result, is_large, precise, base, exponent)
    return where(exponent == 0, 1, astype(result, base.dtype))


def _integer_power(base: Tensor, exponent: Tensor) -> Tensor:
    """Repeated squaring, because the Pow kernel takes integers through float64."""
    message = "an integer has no negative power; cast it to a floating dtype"
    exponent = apply(
        sizes.check, exponent, ~apply(reductions.any_element, exponent < 0), ValueError, message
    )
    if known := known_number(exponent):
        return _product(base, int(known))

    def square(state: tuple[Tensor, Tensor, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        result, base, exponent = state
        return result * (1 + (exponent & 1) * (base - 1)), base * base, exponent >> 1

    ones = ones_like(broadcast_arrays(base, exponent)[0])
    return while_loop(
        lambda state: apply(reductions.any_element, state[2] != 0), square, (ones, base, exponent)
    )[0]
