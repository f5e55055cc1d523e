"""Stand-ins for the functions that do not ask a tensor what to do, in code that is being traced.

`np.log(x)` asks `x` what to do, but `np.asarray(x)` and `np.zeros((n, 3))` ask nobody. So while an
estimator is traced, its own modules see a NumPy in which these return tensors, a pandas that makes
traced frames, a `len` that can return a dynamic size, and an `isinstance` that takes a tensor for
what it stands for.
"""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import sklearn

from .._base import trees
from .._integrations.functions import array_function
from .._ops.creation import zeros
from .._tensor.base import Tensor
from .._tensor.convert import is_symbolic
from .._tensor.lazy import LazyTensor
from ._frame import Frame, without_frames
from ._pandas import COUNTERPARTS
from ._series import Series

_CREATORS = ("arange", "array", "asanyarray", "asarray", "empty", "full", "ones", "zeros")
#: Their modules expect NumPy itself.
_LIBRARIES = ("numpy.", "onnx_array.", "pandas.", "scipy.", "sklearn.utils.")

#: Whether arrays of constants become tensors too, so that `np.array(labels)[x > 0]` traces.
only_tensors = ContextVar("only_tensors", default=False)
#: Whether users' code takes the branch that it takes for real arrays and frames.
disguised = ContextVar("disguised", default=False)


def is_users(module: str) -> bool:
    """Whether a module is none of scikit-learn's."""
    return not f"{module}.".startswith("sklearn.")


def _is_tracing() -> bool:
    """False on other threads, and while a step runs in NumPy to be compared."""
    return bool(sklearn.get_config()["array_api_dispatch"])


def _following_its_argument(create: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **options: Any) -> Any:
        is_wanted = only_tensors.get() and _is_tracing()
        if not is_wanted and not is_symbolic(without_frames(args[:1])):
            return create(*args, **options)
        # A graph has no memory layout.
        options.pop("order", None)
        return array_function(zeros(()), create, (), without_frames(args), options)

    return call


def _len(x: Any, /) -> Any:
    return x.shape[0] if isinstance(x, (Frame, LazyTensor)) and x.shape else len(x)


def _isinstance(x: Any, classes: Any, /) -> bool:
    if isinstance(x, classes):
        return True
    if not disguised.get() or not isinstance(x, (Frame, Tensor)):
        return False
    if isinstance(x, (Frame, Series)) and (pandas := sys.modules.get("pandas")):
        return issubclass(pandas.DataFrame if isinstance(x, Frame) else pandas.Series, classes)
    return issubclass(np.ndarray, classes)


class _Columns:
    """`np.c_`."""

    def __getitem__(self, key: Any) -> Any:
        return np.column_stack(key) if is_symbolic(without_frames(key)) else np.c_[key]


class _NumPy(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)


_NUMPY = _NumPy("numpy")
vars(_NUMPY).update({name: _following_its_argument(getattr(np, name)) for name in _CREATORS})
vars(_NUMPY).update(ascontiguousarray=_NUMPY.asarray, c_=_Columns())


class _Either:
    """A function or class of pandas that gives way to its counterpart for traced data."""

    def __init__(self, real: Any, counterpart: Callable[..., Any]) -> None:
        self._real, self._counterpart = real, counterpart

    def __call__(self, *args: Any, **options: Any) -> Any:
        leaves, _ = trees.flatten((args, options))
        is_traced = any(isinstance(x, (Frame, LazyTensor)) for x in leaves)
        return (self._counterpart if is_traced else self._real)(*args, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __or__(self, other: Any) -> Any:
        return self._real | getattr(other, "_real", other)

    __ror__ = __or__

    def __instancecheck__(self, x: Any) -> bool:
        return isinstance(x, self._real)

    def __subclasscheck__(self, kind: type) -> bool:
        return issubclass(kind, self._real)


class _Pandas(ModuleType):
    def __getattr__(self, name: str) -> Any:
        real = getattr(sys.modules["pandas"], name)
        return _Either(real, COUNTERPARTS[name]) if name in COUNTERPARTS and _is_tracing() else real


@contextmanager
def stand_ins(estimators: Iterable[Any]) -> Iterator[None]:
    """Put the stand-ins in the modules of the estimators' code and of the functions it names."""
    members = [
        member
        for each in estimators
        for holder in (each, *type(each).__mro__)
        for member in vars(holder).values()
    ]
    near = _modules_of(members)
    # Copies, because other threads may be adding to these modules.
    spaces = near | _modules_of(x for space in near.values() for x in space.copy().values())
    modules: dict[int, ModuleType] = {id(np): _NUMPY}
    if pandas := sys.modules.get("pandas"):
        modules[id(pandas)] = _Pandas("pandas")
    replaced = [
        (space, name, x)
        for space in spaces.values()
        for name, x in space.copy().items()
        if id(x) in modules
    ]
    shadows = [
        (space, name, stand_in)
        for space in near.values()
        for name, stand_in in (("len", _len), ("isinstance", _isinstance))
        if name not in space and (name == "len" or is_users(space.get("__name__", "")))
    ]
    for space, name, module in replaced:
        space[name] = modules[id(module)]
    for space, name, stand_in in shadows:
        space[name] = stand_in
    try:
        yield
    finally:
        for space, name, module in replaced:
            space[name] = module
        for space, name, _ in shadows:
            del space[name]


def _modules_of(members: Iterable[Any]) -> dict[int, dict[str, Any]]:
    """The globals of the functions among `members`, by id."""
    functions = [inspect.unwrap(each) for each in members if type(each) is FunctionType]
    spaces = [each.__globals__ for each in functions if type(each) is FunctionType]
    return {id(x): x for x in spaces if not f"{x.get('__name__')}.".startswith(_LIBRARIES)}
