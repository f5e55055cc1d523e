"""logaddexp, whose two terms cancel without limit where the exponentials add up to nearly 1.

Those elements are computed again with twice the precision, and the few that need it with thrice.
"""

import math

import numpy as np

from ..._base import dtypes
from ..._tensor.base import Tensor
from ..control import scan
from ..creation import asarray, zeros_like
from ..data_types import astype, finfo
from ..manipulation import concat, stack
from . import extended
from .arithmetic import maximum, minimum
from .coefficients import LOG_2_DIGITS
from .floating import round
from .promotion import known_number
from .real_exponential import LOWEST_EXPONENT, exp, expm1, log1p
from .steps import clamp, patched

_PLACES = np.arange(1 + len(LOG_2_DIGITS))
#: A fixed-point vector is the sum of rows of limbs, which are multiples of these units.
_UNITS = 2.0 ** (-24 * _PLACES[:, None])


def logaddexp(x1: Tensor, x2: Tensor) -> Tensor:
    """The larger argument plus what the smaller adds."""
    if 0 in (known_number(x1), known_number(x2)):
        # Nothing is rounded in the difference, and nothing cancels in the sum.
        x = x2 if known_number(x1) == 0 else x1
        return maximum(x, 0) + log1p(exp(-abs(x)))
    high, low = (astype(pick(x1, x2), dtypes.float64) for pick in (maximum, minimum))
    largest = finfo(dtypes.float64).max
    share = exp(low - clamp(high, -largest, largest))
    if x1.dtype == dtypes.float64:
        # The rounding of that difference shows where `high` is small beside the share.
        rounding = extended.exact_sum(clamp(low, -1e3, 1e3), -clamp(high, -1e3, 1e3)).low
        share = share * (1 + rounding)
    increase = log1p(share)
    result, bearable_loss = high + increase, 1.5 if x1.dtype == dtypes.float64 else 2.0**26
    cancels = (abs(result) * bearable_loss < increase) & (low > LOWEST_EXPONENT)

    def near_zero(high: Tensor, low: Tensor) -> Tensor:
        excess = _excess_in_pairs(high, low)
        if x1.dtype == dtypes.float64:
            still_cancels = abs(excess) * 2.0**52 < high * low
            excess = patched(excess, still_cancels, _excess_in_limbs, high, low)
        return log1p(excess)

    return astype(patched(result, cancels, near_zero, high, low), x1.dtype)


def _excess_in_pairs(high: Tensor, low: Tensor) -> Tensor:
    """expm1(high) + exp(low) for vectors, with each term corrected by one Newton step."""
    terms = stack([expm1(high), exp(low)])
    guesses = extended.exact_sum(asarray([[1.0], [0.0]]), terms)
    errors: Tensor = guesses.high * (extended.log(guesses) - extended.Pair(stack([high, low]))).high
    return terms.sum(axis=0) - errors.sum(axis=0)


def _excess_in_limbs(high: Tensor, low: Tensor) -> Tensor:
    """The same to about 165 bits, from the series of expm1(x) / x."""
    halvings = round(low * (-1 / math.log(2)))
    reduced = _carried(_limbs(low) + halvings * (_UNITS * np.vstack([0, *LOG_2_DIGITS])))
    x = stack([reduced, _limbs(high)])

    def horner(total: Tensor, coefficient: Tensor) -> tuple[Tensor, tuple[()]]:
        return _carried(_times(total, x) + coefficient), ()

    series = asarray([_limbs_of_inverse(math.factorial(n)) for n in range(40, 0, -1)])
    ratios, _ = scan(horner, zeros_like(x), series)
    terms = _times(ratios, stack([reduced, _limbs(high * 2**halvings)]))
    return _carried(terms.sum(axis=0) + _limbs_of_inverse(1)).sum(axis=0) / 2**halvings


def _limbs(x: Tensor) -> Tensor:
    rounded = round(x / _UNITS) * _UNITS
    return concat([rounded[:1], rounded[1:] - rounded[:-1]])


def _limbs_of_inverse(n: int) -> list[list[float]]:
    return [[int(1 / unit) // n % 2**24 * unit] for unit in _UNITS.flat]


def _times(a: Tensor, b: Tensor) -> Tensor:
    """The products of two stacks of fixed-point vectors, without the carries."""
    products = (a[:, :, None] * b[:, None]).reshape(a.shape[0], _PLACES.size**2, a.shape[-1])
    places = np.add.outer(_PLACES, _PLACES).ravel()
    return asarray(np.equal.outer(_PLACES, places), dtype=a.dtype) @ products


def _carried(x: Tensor) -> Tensor:
    """The same numbers, with each limb but the first at most about half of the unit above."""
    moves = asarray(-np.diff(np.eye(_PLACES.size)))
    for _ in range(2):
        x = x + moves @ (round(x[..., 1:, :] / _UNITS[:-1]) * _UNITS[:-1])
    return x
