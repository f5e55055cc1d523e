"""Taking complex values apart and putting them together."""

from collections.abc import Callable

from ..._base import dtypes
from ..._primitives.emit import pair, parts
from ..._tensor.base import Tensor
from ..._tensor.convert import result_dtype, value_in
from ..._tensor.lazy import lazy
from ..creation import zeros_like
from ..data_types import astype
from ..manipulation import broadcast_arrays
from .promotion import unary

__all__ = ["conj", "imag", "real"]

#: A real and an imaginary part.
Parts = tuple[Tensor, Tensor]


def is_complex(x: Tensor) -> bool:
    """Whether `x` has a complex dtype."""
    return x.dtype.kind == "c"


def from_parts(real: Tensor, imag: Tensor) -> Tensor:
    """real + imag * 1j, exactly, for use within an operation."""
    dtype = dtypes.real_of(dtypes.complex_of(result_dtype(real, imag)))
    return lazy(pair(*[value_in(part, dtype) for part in broadcast_arrays(real, imag)]))


def on_parts(function: Callable[..., Parts], *operands: Tensor) -> Tensor:
    """`function` of the float64 parts of complex operands, rounded to the dtype they share."""
    pieces = [astype(part, dtypes.float64) for z in operands for part in (z.real, z.imag)]
    return astype(from_parts(*function(*pieces)), operands[0].dtype)


@unary("biufc")
def real(x: Tensor, /) -> Tensor:
    """A copy of the real part."""
    return lazy(parts(x._read())[0])


@unary("biufc")
def imag(x: Tensor, /) -> Tensor:
    """A copy of the imaginary part, which is zero for real input."""
    return lazy(parts(x._read())[1]) if is_complex(x) else zeros_like(x)


@unary("biufc")
def conj(x: Tensor, /) -> Tensor:
    """The complex conjugate."""
    return from_parts(x.real, -x.imag) if is_complex(x) else x
