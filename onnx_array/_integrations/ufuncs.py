"""`__array_ufunc__`: NumPy's ufuncs and their methods, and those of `scipy.special`."""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import npx, special
from .._base import dtypes, trees
from .._base.errors import TracingError
from .._ops import elementwise as ew
from .._ops import statistical, utility
from .._ops.data_types import astype
from .._ops.linear_algebra import matmul, vecdot
from .._ops.searching import where
from .._tensor.base import Tensor
from .._tensor.convert import as_operand, as_tensor, result_dtype, to_tensor
from .calls import has_lazy, on_arrays, store, unsupported, wants_numpy

Function = Callable[..., Any]


def _cast(x: Any, dtype: dtypes.DType) -> Tensor:
    return astype(x, dtype, copy=False) if isinstance(x, Tensor) else to_tensor(x, dtype)


def _inexact(x: Tensor) -> Tensor:
    return _cast(x, dtypes.inexact_of(x.dtype))


def _float_power(x1: Any, x2: Any) -> Tensor:
    dtype = result_dtype(x1, x2, dtypes.float64)
    return ew.pow(_cast(x1, dtype), _cast(x2, dtype))


def _skipping_nan(pick: Function) -> Function:
    return lambda x1, x2: pick(where(x1 != x1, x2, x1), where(x2 != x2, x1, x2))


_CALLS: dict[np.ufunc, Function] = {
    ufunc: getattr(ew, name)
    for name in vars(ew)
    if isinstance(ufunc := getattr(np, name, None), np.ufunc)
}
_CALLS |= {
    np.matmul: matmul,
    np.vecdot: vecdot,
    np.matvec: lambda matrix, vector: matmul(matrix, vector[..., None])[..., 0],
    np.vecmat: lambda vector, matrix: matmul(ew.conj(vector)[..., None, :], matrix)[..., 0, :],
    np.divmod: divmod,
    np.exp2: lambda x: ew.pow(2, _inexact(x)),
    np.fabs: lambda x: ew.abs(_inexact(x)),
    np.rint: lambda x: ew.round(_inexact(x)),
    np.float_power: _float_power,
    np.reciprocal: npx.reciprocal,
    np.fmax: _skipping_nan(ew.maximum),
    np.fmin: _skipping_nan(ew.minimum),
}
_CALLS |= dict.fromkeys([np.deg2rad, np.radians], lambda x: _inexact(x) * (math.pi / 180))
_CALLS |= dict.fromkeys([np.rad2deg, np.degrees], lambda x: _inexact(x) * (180 / math.pi))

#: For `reduce` and `accumulate`: the operation, and the options that it takes.
_FOLDS: dict[tuple[np.ufunc, str], tuple[Function, set[str]]] = {
    (np.add, "reduce"): (statistical.sum, {"axis", "dtype", "keepdims"}),
    (np.multiply, "reduce"): (statistical.prod, {"axis", "dtype", "keepdims"}),
    (np.maximum, "reduce"): (statistical.max, {"axis", "keepdims"}),
    (np.minimum, "reduce"): (statistical.min, {"axis", "keepdims"}),
    (np.logical_and, "reduce"): (utility.all, {"axis", "keepdims"}),
    (np.logical_or, "reduce"): (utility.any, {"axis", "keepdims"}),
    (np.add, "accumulate"): (statistical.cumulative_sum, {"axis", "dtype"}),
    (np.multiply, "accumulate"): (statistical.cumulative_prod, {"axis", "dtype"}),
}
_DEFAULTS = {"casting": "same_kind", "dtype": None, "order": "K", "subok": True, "where": True}


def array_ufunc(self: object, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    """Call the operation that stands for a ufunc, or for one of its methods."""
    is_numpys = getattr(np, ufunc.__name__, None) is ufunc
    name = "numpy." * is_numpys + ufunc.__name__ + ("" if method == "__call__" else f".{method}")
    function = _CALLS.get(ufunc) or _special(ufunc)
    if function is None and (not is_numpys or wants_numpy(sys._getframe(1), inputs, kwargs)):
        return _by_its_library(name, getattr(ufunc, method), inputs, kwargs)
    options = {
        key: value
        for key, value in kwargs.items()
        if not (isinstance(value, (str, bool, type(None))) and (key, value) in _DEFAULTS.items())
    }
    outs = options.pop("out", (None,) * ufunc.nout)
    operands = list(map(as_operand, inputs))
    if (ufunc, method) in _FOLDS:
        function, known = _FOLDS[ufunc, method]
        options.setdefault("axis", 0)
    elif function and (method == "__call__" or (method == "outer" and not ufunc.signature)):
        known = {"dtype", "axis"} if ufunc is np.vecdot else {"dtype", "where"}
        function = functools.partial(_call, name, ufunc, function, outs)
    else:
        raise unsupported(name)
    if unknown := sorted(options.keys() - known):
        raise unsupported(name, f"the argument {unknown[0]!r}")
    if method == "outer":
        left, right = map(as_tensor, operands)
        operands = [left[(..., *[None] * right.ndim)], right]
    results = function(*operands, **options)
    if ufunc.nout == 1:
        return results if outs[0] is None else store(name, results, outs[0])
    return tuple(
        y if out is None else store(name, y, out) for y, out in zip(results, outs, strict=True)
    )


def _call(
    name: str,
    ufunc: np.ufunc,
    function: Function,
    outs: tuple[Any, ...],
    *operands: Any,
    **options: Any,
) -> Any:
    """`function` under the two options that every ufunc has."""
    mask = options.pop("where", None)
    if "dtype" in options:
        given = [type(x) if type(x) in (int, float) else result_dtype(x) for x in operands]
        wanted = (*[None] * ufunc.nin, *[np.dtype(options.pop("dtype"))] * ufunc.nout)
        loop = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout), signature=wanted)
        operands = tuple(map(_cast, operands, loop))
    result = function(*operands, **options)
    if mask is None:
        return result
    if ufunc.nout > 1 or outs[0] is None:
        raise unsupported(name, "the argument 'where' but no single 'out'")
    kept = as_tensor(outs[0])
    return where(mask, store(name, result, kept.copy()), kept)


def _special(ufunc: np.ufunc) -> Function | None:
    """Our counterpart of a ufunc of `scipy.special`."""
    is_scipys = getattr(sys.modules.get("scipy.special"), ufunc.__name__, None) is ufunc
    return getattr(special, ufunc.__name__, None) if is_scipys else None


def _by_its_library(
    name: str, method: Function, inputs: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Leave a ufunc without a counterpart to the library that owns or calls it."""
    if has_lazy(inputs, kwargs):
        raise TracingError(
            f"{name} is a compiled ufunc that onnx_array has no counterpart of, so it runs on "
            "eager tensors only. Write it in terms of onnx_array's functions"
        )
    leaves, structure = trees.flatten(on_arrays(method, inputs, kwargs))
    return trees.unflatten(structure, [y if y is None else as_tensor(y) for y in leaves])
