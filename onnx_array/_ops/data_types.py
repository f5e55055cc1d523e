"""Data type functions."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

from .._base import dtypes
from .._base.dtypes import DType, DTypeLike
from .._base.scalars import Symbolic
from .._primitives.convert import convert
from .._tensor.base import Tensor, check_device
from .._tensor.convert import PYTHON_SCALARS, Operand, result_dtype
from .._tensor.registry import apply, composite, operation
from .numerals import parsed, spelled

__all__ = ["astype", "can_cast", "finfo", "iinfo", "isdtype", "result_type"]


@composite
def astype(
    x: Tensor, dtype: DTypeLike, /, *, copy: bool = True, device: str | None = None
) -> Tensor:
    """`x` in another dtype.

    Floats truncate towards zero, and integers wrap. Numbers become the shortest strings that
    tell them apart, and a string that is not a number is an error.
    """
    check_device(device)
    target = dtypes.as_dtype(dtype)
    if target == x.dtype:
        return x.copy() if copy else x
    return _astype(x, target)


@operation
def _astype(x: Tensor, dtype: DType) -> Tensor:
    if dtype == dtypes.string:
        return spelled(x)
    return parsed(x, dtype) if x.dtype == dtypes.string else apply(convert, x, dtype)


def _dtype_of(x: object) -> DType:
    return dtypes.as_dtype(x if isinstance(x, type) else getattr(x, "dtype", x))  # type: ignore[arg-type]


def can_cast(from_: Tensor | DTypeLike, to: DTypeLike, /) -> bool:
    """Whether promotion takes `from_` to `to`."""
    source, target = _dtype_of(from_), dtypes.as_dtype(to)
    if dtypes.kind(source) in "sn" or dtypes.kind(target) in "sn":
        return source == target
    return dtypes.promote(source, target) == target


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    @property
    def tiny(self) -> float:
        """NumPy's name for `smallest_normal`."""
        return self.smallest_normal


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: Tensor | DTypeLike, /) -> FloatInfo:
    """The limits of a floating dtype, or of each part of a complex one."""
    dtype = dtypes.real_of(_dtype_of(type))
    if "float" not in dtype.name:
        raise ValueError(f"finfo: takes a floating dtype, not {dtypes.name(dtype)}")
    info = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    limits = (info.eps, info.max, info.min, info.smallest_normal)
    eps, highest, lowest, smallest = map(float, limits)
    return FloatInfo(info.bits, eps, highest, lowest, smallest, dtype)


def iinfo(type: Tensor | DTypeLike, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = _dtype_of(type)
    if "int" not in dtype.name:
        raise ValueError(f"iinfo: takes an integer dtype, not {dtypes.name(dtype)}")
    info = ml_dtypes.iinfo(dtype)  # type: ignore[no-untyped-call]
    return IntegerInfo(info.bits, int(info.max), int(info.min), dtype)


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> bool:
    """Whether `dtype` is the dtype `kind`, is of the kind so named, or is any in a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return dtypes.as_dtype(dtype) == dtypes.as_dtype(kind)
    if kind not in dtypes.KIND_NAMES:
        raise ValueError(f"isdtype: {kind!r} is not one of the kinds {list(dtypes.KIND_NAMES)}")
    return dtypes.kind(dtypes.as_dtype(dtype)) in dtypes.KIND_NAMES[kind]


def result_type(*arrays_and_dtypes: Operand | DTypeLike) -> DType:
    """The dtype that tensors, dtypes and Python scalars promote to."""
    if not arrays_and_dtypes:
        raise ValueError("result_type: needs at least one tensor or dtype")
    return result_dtype(*[x if _is_weak(x) else _dtype_of(x) for x in arrays_and_dtypes])  # type: ignore[arg-type]


def _is_weak(x: object) -> bool:
    is_number = isinstance(x, PYTHON_SCALARS) and not isinstance(x, (str, np.generic))
    return is_number or isinstance(x, Symbolic)
