"""Conversion between any two dtypes, and of Python numbers to a dtype."""

from typing import Any

import ml_dtypes
import numpy as np

from .._base import dims, dtypes
from .._base.dims import Dim
from .._base.dtypes import Array, DType
from .._base.scalars import Symbolic
from .._graph.values import Value
from .casts import cast
from .elementwise import binary, compare, unary, where
from .emit import constant, pair, parts
from .movement import expand
from .sizes import float_value, number_value, require

_INT64 = np.iinfo(np.int64)


def convert(x: Value, dtype: DType) -> Value:
    """`x` in `dtype`, as NumPy's astype gives it."""
    if x.dtype == dtype:
        return x
    if dtypes.string in (x.dtype, dtype):
        names = f"{dtypes.name(x.dtype)} does not become {dtypes.name(dtype)}"
        raise TypeError(f"{names} by itself; cast first, with astype")
    if dtype.kind == "c":
        real, *imag = [cast(part, dtypes.real_of(dtype)) for part in parts(x)]
        return pair(real, imag[0] if imag else expand(constant(0, real.dtype), x.shape))
    if x.dtype.kind != "c":
        return cast(_off_the_edges(_rounding_once(x, dtype), dtype), dtype)
    if dtype == dtypes.bool:
        return binary("BitwiseOr", *[cast(part, dtype) for part in parts(x)])
    raise TypeError(
        f"casting {x.dtype} to {dtypes.name(dtype)} would drop the imaginary part; "
        "take real or abs first"
    )


def _rounding_once(x: Value, dtype: DType) -> Value:
    """`x`, or a stand-in that rounds to `dtype` as it should, although Cast goes by float32."""
    is_short_float = dtype.itemsize < 4 and "float" in dtype.name
    if not is_short_float or np.can_cast(x.dtype, dtypes.float32):
        return x
    if dtypes.kind(x.dtype) in "iu" and float(ml_dtypes.finfo(dtype).max) < 2**24:  # type: ignore[no-untyped-call]
        # An integer that float32 rounds overflows anyway.
        return x
    if dtypes.kind(x.dtype) in "iu" and x.dtype.itemsize == 8:
        x = _rounded_to_odd(x)
    x = _clipped(cast(x, dtypes.float64), -(2.0**130), 2.0**130)
    # Every tie is a number of 12 bits. Take the nearest (Veltkamp), and step off it towards x.
    scaled = binary("Mul", x, constant(2.0**41 + 1))
    nearest = binary("Sub", scaled, binary("Sub", scaled, x))
    step = binary("Mul", unary("Abs", nearest), constant(2.0**-14))
    return binary("Sub", nearest, binary("Mul", unary("Sign", binary("Sub", nearest, x)), step))


def _rounded_to_odd(x: Value) -> Value:
    """64-bit integers that float64 holds, with one bit to mark where any were dropped."""
    mask = constant(2**11 - 1, x.dtype)
    marked = binary("BitwiseOr", x, binary("Add", binary("BitwiseAnd", x, mask), mask))
    fits = compare("Less", unary("Abs", cast(x, dtypes.float64)), constant(2.0**53))
    return where(fits, x, binary("BitwiseAnd", marked, unary("BitwiseNot", mask)))


def _off_the_edges(x: Value, dtype: DType) -> Value:
    """`x`, rounded already where it is just outside `dtype` and Cast would give NaN."""
    if dtype not in (dtypes.float8_e5m2, dtypes.float8_e8m0fnu):
        return x
    x = cast(x, dtypes.float64)
    if dtype == dtypes.float8_e5m2:
        overflows = compare("LessOrEqual", constant(1.875 * 2**15), unary("Abs", x))
        return binary("Mul", x, where(overflows, constant(np.inf), constant(1.0)))
    has_value = binary(
        "BitwiseAnd", compare("Less", constant(0.0), x), compare("Less", x, constant(1.5 * 2**127))
    )
    return where(has_value, _clipped(x, 2.0**-127, 2.0**127), x)


def _clipped(x: Value, low: float, high: float) -> Value:
    return binary("Min", binary("Max", x, constant(low)), constant(high))


def range_conditions(number: dims.Size, dtype: DType) -> list[dims.Condition]:
    """What must hold for an integer to fit the integer `dtype`. A symbolic one is an int64."""
    info = np.iinfo(dtype)
    is_static = not isinstance(number, Dim)
    above = [dims.at_least(number, info.min)] if is_static or info.min > _INT64.min else []
    below = [dims.at_least(info.max, number)] if is_static or info.max < _INT64.max else []
    return above + below


def scalar_array(scalar: Any, dtype: DType) -> Array:
    """A Python scalar as a 0-d array. An integer must fit; a float may round to infinity."""
    if dtype == dtypes.string:
        return np.array(str(scalar), dtype)
    with np.errstate(over="ignore"):
        return np.array(scalar, dtype)


def scalar_value(scalar: Any, dtype: DType) -> Value:
    """A Python or symbolic scalar as a 0-d value."""
    if not isinstance(scalar, Symbolic):
        return constant(scalar_array(scalar, dtype))
    if isinstance(scalar, Dim) and dims.may_overflow(scalar) and dtypes.kind(dtype) in "fc":
        return convert(float_value(scalar), dtype)
    value = number_value(scalar)
    if isinstance(scalar, Dim) and dtypes.kind(dtype) in "iu":
        for fits in range_conditions(scalar, dtype):
            value = require(value, fits, OverflowError, f"{scalar} is out of bounds for {dtype}")
    return convert(value, dtype)
