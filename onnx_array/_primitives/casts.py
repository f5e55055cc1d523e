"""Conversions between dtypes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base import dtypes
from .._base.dtypes import DType
from .._graph.values import OpenShape, Value
from .._runtime.kernels import carrier
from .emit import emit


def cast(x: Value, dtype: DType) -> Value:
    """Cast between real dtypes. Integers wrap."""
    if x.dtype == dtype:
        return x
    if (
        x.op == "Cast"
        and dtypes.kind(x.dtype) in "iu"
        and not np.can_cast(x.inputs[0].dtype, x.dtype)
    ):
        # onnxruntime merges two Casts even when the first changes the value.
        x = emit("BitwiseAnd", [x, x], x.dtype, x.shape)
    return emit("Cast", [x], dtype, x.shape, to=dtypes.TABLE[dtype].code)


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
