"""A function that names onnx_array, made to compute in NumPy."""

import functools
import sys
from collections.abc import Callable
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import array_api_compat.numpy
import numpy as np

from .._base import dtypes


class _OnNumpy:
    """The standard's namespace on NumPy, with ours for the names that it lacks."""

    def __init__(self, theirs: ModuleType, ours: ModuleType) -> None:
        self._namespaces = theirs, ours

    def __getattr__(self, name: str) -> Any:
        theirs, ours = self._namespaces
        return getattr(theirs if hasattr(theirs, name) else ours, name)

    def astype(self, x: Any, dtype: Any, /, **options: Any) -> Any:
        """NumPy's, except that `string`, to NumPy the dtype of any object, means text."""
        source = np.astype(x, str) if dtype == dtypes.string else x
        return self._namespaces[0].astype(source, dtype, **options)


def on_numpy(fn: Callable[..., Any]) -> Callable[..., Any]:
    """`fn`, with NumPy wherever it, or a function of its module, refers to the onnx_array module.

    Without this, `xp.sin(x)` would be compared with itself.
    """
    if isinstance(fn, functools.partial):
        return functools.partial(on_numpy(fn.func), *fn.args, **fn.keywords)
    if isinstance(fn, MethodType):
        return MethodType(on_numpy(fn.__func__), fn.__self__)
    if not isinstance(fn, FunctionType):
        return fn
    ours = sys.modules["onnx_array"]
    stand_in = _OnNumpy(array_api_compat.numpy, ours)
    home = fn.__globals__
    variables: dict[str, Any] = {}

    def rebound_cell(cell: CellType) -> CellType:
        is_ours = cell != CellType() and cell.cell_contents is ours
        return CellType(stand_in) if is_ours else cell

    def rebound(value: Any) -> Any:
        if not (isinstance(value, FunctionType) and value.__globals__ is home):
            return stand_in if value is ours else value
        cells = tuple(map(rebound_cell, value.__closure__ or ()))
        copy = FunctionType(value.__code__, variables, None, value.__defaults__, cells)
        copy.__kwdefaults__ = value.__kwdefaults__
        return copy

    variables.update({name: rebound(value) for name, value in home.items()})
    result: Callable[..., Any] = rebound(fn)
    return result
