"""What the two protocols share: refusing by name, and NumPy's `out`."""

from typing import Any

import numpy as np

from .._base import dtypes
from .._base.errors import TracingError
from .._tensor.arguments import is_concrete
from .._tensor.base import Tensor


def unsupported(name: str, what: str = "") -> TypeError:
    """The error for a function that has no counterpart, or for `what` among its arguments."""
    return TypeError(
        f"{name}{what and f' with {what}'} is not supported on onnx_array's tensors. Write it in "
        "terms of onnx_array's functions; on an eager tensor, np.asarray(x) gives NumPy the values"
    )


def as_array(item: Any) -> Any:
    """The NumPy array behind a tensor. Anything else is left as it is."""
    return np.asarray(item) if isinstance(item, Tensor) else item


def store(name: str, result: Tensor, out: Any) -> Any:
    """Write `result` into `out`, a tensor or a NumPy array, and return that."""
    if not np.can_cast(dtypes.widened(result.dtype), dtypes.widened(out.dtype), "same_kind"):
        raise TypeError(f"{name}: a {result.dtype} result does not fit a {out.dtype} output")
    if result.ndim > out.ndim:
        raise ValueError(f"{name}: a result of shape {result.shape} does not fit {out.shape}")
    if not (isinstance(out, Tensor) or is_concrete(result)):
        raise TracingError(
            f"{name}: a lazy tensor cannot be written into a NumPy array. Use a = a + x in place "
            "of a += x, or make the array with np.zeros_like(x, shape=...)"
        )
    out[...] = result
    return out
