"""Which dtypes onnxruntime has kernels for, where that is fewer than we need.

The table is fixed, not read from the installed runtime, so that a model's bytes do not depend on
where it was exported. It holds only what older runtimes have too.
"""

from functools import cache

import numpy as np

from .._base import dtypes as dt
from .._base.dtypes import DType

_FLOATS = (dt.float32, dt.float64)
_WIDE = (dt.int32, dt.int64, *_FLOATS)
_NUMBERS = (dt.uint8, dt.int8, dt.uint16, dt.int16, dt.uint32, dt.uint64, *_WIDE)
_PLAIN = (dt.bool, *_NUMBERS, dt.string)
_MOVABLE = (*_PLAIN, *dt.HALVES)

#: The types that no Cast kernel reads or writes.
UNCASTABLE = (dt.float4_e2m1fn, dt.float6_e2m3fn, dt.float6_e3m2fn)

_KERNELS: dict[str, tuple[DType, ...]] = {
    op: supported
    for ops, supported in {
        "Add Sub Mul Div Mod Abs Sign Less LessOrEqual": _NUMBERS,
        "Neg": (dt.int8, *_WIDE),
        "Min Max": (dt.uint32, dt.uint64, *_WIDE),
        "Where": (dt.uint8, *_WIDE, dt.string),
        "ReduceMax ReduceMin ArgMax ArgMin": (dt.uint8, dt.int8, *_WIDE),
        "CumSum CumProd TopK MatMul ReduceSum ReduceProd": _WIDE,
        "BitShift": (dt.uint8, dt.uint32, dt.uint64),
        "Pad Trilu": (dt.int64, *_FLOATS),
        "Expand": (*_PLAIN, dt.float16),
        "Identity Shape Reshape Squeeze Unsqueeze Transpose Concat Slice": _MOVABLE,
        "Gather GatherElements GatherND": _MOVABLE,
    }.items()
    for op in ops.split()
}


@cache
def carrier(op: str, dtype: DType) -> DType:
    """The dtype in which `op` runs on `dtype`: itself, or the narrowest that holds its values.

    uint64 has nothing above it and is carried as int64, with the same bits. Half
    precision is computed in float32, so that a Cast rounds each result; the runtime would not.
    """
    supported = _KERNELS.get(op, _PLAIN)
    if dtype in supported:
        return dtype
    if dtype == dt.uint64:
        return dt.int64
    if dt.kind(dtype) not in "biu":
        return dt.float32
    return next(wider for wider in supported if np.can_cast(dtype, wider))
