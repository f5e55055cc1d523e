"""The forward, unscaled transform of the columns of a matrix.

A fixed length with small prime factors takes one matrix product for each factor (Cooley-Tukey).
Any other becomes a convolution of a convenient length (Bluestein).
"""

import math

import numpy as np

from .._base import dims, dtypes
from .._base.dims import Size
from .._ops.control import cond
from .._ops.creation import asarray, zeros
from .._ops.data_types import astype
from .._ops.elementwise.complex_parts import from_parts, is_complex
from .._ops.elementwise.promotion import kernel
from .._ops.manipulation import concat, stack
from .._primitives import fourier, movement, sizes
from .._tensor.base import Tensor
from .._tensor.registry import apply

#: Past this, a prime factor's own matrix would cost accuracy in float32.
_LARGEST_PRIME = 127
#: Smaller factors are merged up to this size, where a product is still as cheap as a copy.
_RADIX = 20
#: The matrices of one run of stages grow with its length, so a longer one is split in two.
_LONGEST_RUN = 4096


def transform(x: Tensor) -> Tensor:
    """The transform of each column of a real or complex matrix, in its own precision."""
    n = x.shape[0]
    if isinstance(n, int) and _radices(n) is not None:
        return _factored(x)
    wide = astype(x, dtypes.complex128)
    if isinstance(n, int):
        result = _bluestein(wide, _convenient_length(2 * n - 1))
    else:
        # This length is read from `x`, so that no branch runs before the checks on `x` have.
        length = apply(sizes.axis_length, x.real, 0)
        result = cond(
            length & (length - 1) == 0,
            lambda: _convenient(wide),
            lambda: _bluestein(wide, _convenient_length(2 * n - 1)),
        )
    return astype(result, dtypes.complex_of(x.real.dtype))


def resized(x: Tensor, n: Size) -> Tensor:
    """`x`, cut or padded with zeros to `n` rows."""
    kept = apply(movement.slice_axis, x, 0, 0, n)
    padding = zeros((dims.maximum(n - x.shape[0], 0), x.shape[1]), dtype=x.dtype)
    return apply(movement.with_shape, concat([kept, padding]), (n, x.shape[1]))


def swapped(x: Tensor) -> Tensor:
    """`x` with its parts exchanged. Doing so before and after a transform inverts it."""
    return from_parts(x.imag, x.real)


def _roots(k: Tensor, n: Size) -> Tensor:
    """exp(-2 pi i k / n) for integers 0 <= k < n, exact at the quarter turns.

    The angle is folded into [-pi / 2, pi / 2] while it is still a whole number.
    """
    quarters = astype(k, dtypes.float64) * 4
    folded = abs(quarters - 2 * n) - n, n - abs(abs(quarters - n) - 2 * n)
    return from_parts(*[kernel("Sin", angle * (math.pi / 2 / n)) for angle in folded])


def _radices(n: int) -> list[int] | None:
    """Factors of `n`, largest first; None if it has a prime factor that is too large."""
    radices: list[int] = []
    while n > 1:
        fitting = [r for r in range(2, _LARGEST_PRIME + 1) if n % r == 0]
        if not fitting:
            return None
        radices.append(max(r for r in fitting if r <= max(_RADIX, fitting[0])))
        n //= radices[-1]
    return sorted(radices, reverse=True)


def _factored(x: Tensor) -> Tensor:
    """The transform for a length that has radices. A long one is read as a table (Bailey)."""
    n, count = int(x.shape[0]), x.shape[1]
    if n <= _LONGEST_RUN:
        return _staged(x)
    height = next(d for d in range(math.isqrt(n), 0, -1) if n % d == 0)
    width = n // height
    table = _factored(x.reshape(height, width * count)).reshape(height, width, count)
    twiddles = _roots(apply(movement.iota, height)[:, None] * apply(movement.iota, width), n)
    table = table * astype(twiddles, table.dtype)[..., None]
    table = apply(movement.transpose, table, [1, 0, 2])
    return _factored(table.reshape(width, height * count)).reshape(n, count)


def _staged(x: Tensor) -> Tensor:
    """The transform as one batched real matrix product for each radix.

    Each matrix of the batch stands for one frequency of the shorter transform made so far, and has
    that frequency's twiddle factors built in. The frequencies are put in order once, at the end.
    """
    n, count = int(x.shape[0]), x.shape[1]
    if n == 1:
        return from_parts(x.real, x.imag)
    parts = 2 if is_complex(x) else 1
    state = stack([x.real, x.imag][:parts])
    frequencies = np.zeros(1, np.int64)
    for radix in _radices(n) or ():
        done = len(frequencies)
        finer = frequencies[:, None] + done * np.arange(radix)
        powers = asarray(finer)[..., None] * apply(movement.iota, radix) % finer.size
        w = astype(_roots(powers, finer.size), dtypes.complex_of(state.dtype))
        blocks = [w.real, -w.imag][:parts] + [w.imag, w.real][:parts]
        matrices = concat(blocks, axis=2).reshape(done, 2 * radix, parts * radix)
        state = matrices @ state.reshape(done, parts * radix, n // finer.size * count)
        frequencies, parts = finer.ravel(), 2
    rows, order = state.reshape(2 * n, count), 2 * np.argsort(frequencies)
    return from_parts(rows[asarray(order)], rows[asarray(order + 1)])


def _convenient_length(least: Size) -> Size:
    """A length from `least` on that `_convenient` takes."""
    if isinstance(least, int):
        return min(odd << ((least - 1) // odd).bit_length() for odd in range(1, 16, 2))
    powers = asarray(2 ** np.arange(63, dtype=np.int64))
    return dims.of_value(powers[(powers < least).sum()]._read(), None)


def _convenient(x: Tensor) -> Tensor:
    """The transform for a fixed length that has radices, or for a dynamic power of two."""
    return _factored(x) if isinstance(x.shape[0], int) else apply(fourier.power_of_two_dft, x)


def _bluestein(x: Tensor, length: Size) -> Tensor:
    """The transform as a cyclic convolution with a chirp, over `length` >= 2 * n - 1 points."""
    n = x.shape[0]
    k = apply(movement.iota, n)[:, None]
    chirp = _roots(k * k % (2 * n), 2 * n)
    window = concat([resized(chirp, length - n + 1), chirp[:0:-1]])
    window = apply(movement.with_shape, from_parts(window.real, -window.imag), (length, 1))
    response = _convenient(window)
    response = from_parts(response.real / length, response.imag / length)
    spectrum = _convenient(resized(x * chirp, length)) * response
    convolved = swapped(_convenient(swapped(spectrum)))[:n]
    return apply(movement.with_shape, convolved, x.shape) * chirp
