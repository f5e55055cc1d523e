"""The one dtype table, and type promotion.

Our dtypes are NumPy's dtype objects, so code that hands `x.dtype` to NumPy works.
"""

import builtins
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
from onnx import TensorProto, helper

DType: TypeAlias = np.dtype[Any]
DTypeLike: TypeAlias = npt.DTypeLike
Array: TypeAlias = npt.NDArray[Any]


@dataclass(frozen=True)
class TypeInfo:
    """One row of the dtype table.

    `kind` is a letter: b(ool), i(nt), u(nsigned), f(loat), c(omplex), s(tring), or
    n(arrow) for the types that are stored and cast but have no arithmetic.
    """

    code: int
    np_dtype: DType
    storage_dtype: int
    name: str
    kind: str


def _row(code: int) -> TypeInfo:
    dtype = helper.tensor_dtype_to_np_dtype(code)
    if code == TensorProto.STRING:
        kind = "s"
    elif code == TensorProto.BFLOAT16:
        kind = "f"
    else:
        kind = dtype.kind if dtype.type.__module__ == "numpy" else "n"
    storage = helper.tensor_dtype_to_storage_tensor_dtype(code)
    return TypeInfo(code, dtype, storage, helper.tensor_dtype_to_string(code), kind)


BY_CODE = {code: _row(code) for code in sorted(helper.get_all_tensor_dtypes())}
TABLE = {row.np_dtype: row for row in BY_CODE.values()}

bool: DType = np.dtype("bool")
int8: DType = np.dtype("int8")
int16: DType = np.dtype("int16")
int32: DType = np.dtype("int32")
int64: DType = np.dtype("int64")
uint8: DType = np.dtype("uint8")
uint16: DType = np.dtype("uint16")
uint32: DType = np.dtype("uint32")
uint64: DType = np.dtype("uint64")
float16: DType = np.dtype("float16")
float32: DType = np.dtype("float32")
float64: DType = np.dtype("float64")
complex64: DType = np.dtype("complex64")
complex128: DType = np.dtype("complex128")
bfloat16: DType = BY_CODE[TensorProto.BFLOAT16].np_dtype
string: DType = BY_CODE[TensorProto.STRING].np_dtype
float8_e4m3fn: DType = np.dtype("float8_e4m3fn")
float8_e4m3fnuz: DType = np.dtype("float8_e4m3fnuz")
float8_e5m2: DType = np.dtype("float8_e5m2")
float8_e5m2fnuz: DType = np.dtype("float8_e5m2fnuz")
float8_e8m0fnu: DType = np.dtype("float8_e8m0fnu")
float6_e2m3fn: DType = np.dtype("float6_e2m3fn")
float6_e3m2fn: DType = np.dtype("float6_e3m2fn")
float4_e2m1fn: DType = np.dtype("float4_e2m1fn")
int4: DType = np.dtype("int4")
uint4: DType = np.dtype("uint4")
int2: DType = np.dtype("int2")
uint2: DType = np.dtype("uint2")

SIGNED = (int8, int16, int32, int64)
UNSIGNED = (uint8, uint16, uint32, uint64)
STANDARD = (bool, *SIGNED, *UNSIGNED, float32, float64, complex64, complex128)
HALVES = (float16, bfloat16)
NARROW_INTEGERS = (int4, uint4, int2, uint2)

#: The kinds that each of the standard's names stands for.
KIND_NAMES = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}

_PYTHON_DEFAULTS: dict[type, DType] = {
    builtins.bool: bool,
    int: int64,
    float: float64,
    complex: complex128,
    str: string,
}
_KIND_RANK = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


def as_dtype(dtype: DTypeLike | None) -> DType:
    """The table's dtype for anything that NumPy takes as one."""
    result = string if isinstance(dtype, str) and dtype == "string" else np.dtype(dtype)
    if result in TABLE:
        return result
    if result.kind in "UST":
        return string
    if result.newbyteorder("=") in TABLE:
        return result.newbyteorder("=")
    raise TypeError(f"ONNX has no type for {result}; convert the data to numbers or strings")


def kind(dtype: DType) -> str:
    """The kind letter of `dtype`."""
    return TABLE[dtype].kind


def name(dtype: DType) -> str:
    """The name of `dtype` in the namespace."""
    return "string" if dtype == string else dtype.name


def real_of(dtype: DType) -> DType:
    """The dtype of each part of a complex dtype; any other dtype itself."""
    return {complex64: float32, complex128: float64}.get(dtype, dtype)


def complex_of(dtype: DType) -> DType:
    """The narrowest complex dtype that holds `dtype`."""
    return promote(dtype, complex64)


def inexact_of(dtype: DType) -> DType:
    """The dtype in which NumPy takes the sine of `dtype`."""
    return promote(dtype, float16) if kind(dtype) in "biu" else dtype


def widened(dtype: DType) -> DType:
    """The dtype in which arithmetic on `dtype` is done."""
    return float32 if dtype in HALVES else dtype


@cache
def promote(*operands: DType | type) -> DType:
    """The result dtype of dtypes and Python scalar types, which are weak."""
    strong = list(dict.fromkeys(each for each in operands if isinstance(each, np.dtype)))
    weak = [_PYTHON_DEFAULTS[each] for each in operands if isinstance(each, type)]
    distinct = dict.fromkeys(strong + weak)
    if len(distinct) == 1:
        return next(iter(distinct))
    if any(kind(each) in "sn" for each in distinct):
        names = " and ".join(map(name, distinct))
        raise TypeError(f"{names} have no common dtype; cast first, with astype")
    # bfloat16 holds every 8-bit integer, but neither float16 nor any wider type.
    if bfloat16 in strong and any(each.itemsize > 1 and each != bfloat16 for each in strong):
        strong = [widened(each) for each in strong]
    result = np.result_type(*(strong or weak))
    for scalar in weak:
        if _KIND_RANK[kind(scalar)] > _KIND_RANK[kind(result)]:
            result = complex_of(widened(result)) if kind(result) == "f" else scalar
    return result


def require_kind(dtype: DType, kinds: str) -> None:
    """Raise TypeError unless `dtype` is of one of `kinds`."""
    if kind(dtype) not in kinds:
        words = {"b": "bool", "i": "integer", "f": "real floating", "c": "complex", "s": "string"}
        allowed = " or ".join(word for letter, word in words.items() if letter in kinds)
        raise TypeError(f"takes {allowed} input, not {name(dtype)}; cast first, with astype")
