"""What the two protocols share: refusing by name, leaving a call to NumPy, and `out`."""

from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from .._base import dtypes, trees
from .._base.errors import TracingError
from .._base.modules import package_of
from .._tensor.arguments import is_concrete, is_lazy
from .._tensor.base import Tensor

#: Where these call NumPy by name, they go on to treat the result as a NumPy array.
_WRITTEN_FOR_NUMPY = {"matplotlib", "pandas", "scipy"}


def unsupported(name: str, what: str = "") -> TypeError:
    """The error for a function that has no counterpart, or for `what` among its arguments."""
    return TypeError(
        f"{name}{what and f' with {what}'} is not supported on onnx_array's tensors. Write it in "
        "terms of onnx_array's functions; on an eager tensor, np.asarray(x) gives NumPy the values"
    )


def has_lazy(*tree: Any) -> bool:
    """Whether anything among the arguments of a call is lazy."""
    return is_lazy(tuple(trees.flatten(tree)[0]))


def wants_numpy(caller: FrameType, *tree: Any) -> bool:
    """Whether a call comes from a library that computes in NumPy, and has values to compute on."""
    package = package_of(caller.f_globals.get("__name__", ""))
    return package in _WRITTEN_FOR_NUMPY and not has_lazy(*tree)


def on_arrays(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """Call `function` with the NumPy array behind each tensor."""
    leaves, structure = trees.flatten((args, kwargs))
    arrays = [np.asarray(leaf) if isinstance(leaf, Tensor) else leaf for leaf in leaves]
    args, kwargs = trees.unflatten(structure, arrays)
    return function(*args, **kwargs)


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
