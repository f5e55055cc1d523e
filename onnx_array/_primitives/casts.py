"""Conversions between dtypes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base import dtypes
from .._base.dtypes import DType
from .._graph.values import OpenShape, Value
from .._runtime.kernels import UNCASTABLE, carrier
from .emit import emit


def cast(x: Value, dtype: DType) -> Value:
    """Cast between real dtypes. Integers wrap."""
    if x.dtype == dtype:
        return x
    for each in {x.dtype, dtype}.intersection(UNCASTABLE):
        raise TypeError(
            f"onnxruntime has no kernel for {each}, so it can only be stored; convert the data "
            "with NumPy, as in np.asarray(x).astype(dtype)"
        )
    if dtype == dtypes.bool and x.dtype.name.startswith("float8"):
        # The kernel looks at the bits, and so takes -0.0 for true.
        x = emit("Abs", [cast(x, dtypes.float32)], dtypes.float32, x.shape)
    if dtype in dtypes.NARROW_INTEGERS and dtypes.kind(x.dtype) not in "biu":
        # The kernel would round a float, where every other cast truncates.
        x = cast(x, dtypes.int64)
    if (
        x.op == "Cast"
        and dtypes.kind(x.dtype) in "iu"
        and not np.can_cast(x.inputs[0].dtype, x.dtype)
    ):
        # onnxruntime merges two Casts even when the first changes the value.
        x = emit("BitwiseAnd", [x, x], x.dtype, x.shape)
    elif x.op == "Cast" and x.inputs[0].dtype == dtypes.string:
        # A merged Cast would lose the label that explains a failure to parse.
        x = emit("Max", [x, x], x.dtype, x.shape)
    return emit("Cast", [x], dtype, x.shape, to=dtypes.TABLE[dtype].code, **_rounding(dtype))


def _rounding(dtype: DType) -> dict[str, Any]:
    """The attributes with which a Cast to `dtype` rounds and overflows as ml_dtypes does."""
    if dtype == dtypes.float8_e8m0fnu:
        return {"saturate": 0, "round_mode": "nearest"}
    return {"saturate": 0} if dtype.name.startswith("float8") else {}


def bitcast(x: Value, dtype: DType) -> Value:
    """The same bits as another dtype of that width. Raises the model's opset to 26."""
    return emit("BitCast", [x], dtype, x.shape, to=dtypes.TABLE[dtype].code)


def carried(
    op: str, data: Sequence[Value], shape: OpenShape, extra: Sequence[Value] = (), **attrs: Any
) -> Value:
    """`op` on `data` of one dtype and then `extra`, run in a wider dtype if it lacks a kernel."""
    dtype = data[0].dtype
    wider = carrier(op, dtype)
    return cast(emit(op, [*(cast(x, wider) for x in data), *extra], wider, shape, **attrs), dtype)
