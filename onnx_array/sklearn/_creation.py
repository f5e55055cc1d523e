"""Stand-ins for the functions that do not ask a tensor what to do, in code that is being traced.

`np.log(x)` asks `x` what to do, but `np.asarray(x)` and `np.zeros((n, 3))` ask nobody. So while an
estimator is traced, its own modules see a NumPy in which these return tensors, a `len` that can
return a dynamic size, and an `isinstance` that takes a tensor for what it stands for.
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

from .._integrations.functions import array_function
from .._ops.creation import zeros
from .._tensor.base import Tensor
from .._tensor.convert import is_symbolic
from .._tensor.lazy import LazyTensor
from ._frame import Frame, without_frames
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


def _following_its_argument(create: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **options: Any) -> Any:
        is_wanted = only_tensors.get() and sklearn.get_config()["array_api_dispatch"]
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


_STAND_IN = _NumPy("numpy")
vars(_STAND_IN).update({name: _following_its_argument(getattr(np, name)) for name in _CREATORS})
vars(_STAND_IN).update(ascontiguousarray=_STAND_IN.asarray, c_=_Columns())


@contextmanager
def traceable_numpy(estimators: Iterable[Any]) -> Iterator[None]:
    """Put the stand-in where the estimators' code, and the functions that it names, find NumPy."""
    members = [
        member
        for each in estimators
        for holder in (each, *type(each).__mro__)
        for member in vars(holder).values()
    ]
    near = _modules_of(members)
    # Copies, because other threads may be adding to these modules.
    spaces = near | _modules_of(x for space in near.values() for x in space.copy().values())
    places = [(each, key) for each in spaces.values() for key, x in each.copy().items() if x is np]
    users = [space for space in near.values() if is_users(space.get("__name__", ""))]
    shadows = [
        (space, name, stand_in)
        for name, stand_in, among in (
            ("len", _len, near.values()),
            ("isinstance", _isinstance, users),
        )
        for space in among
        if name not in space
    ]
    for space, key in places:
        space[key] = _STAND_IN
    for space, name, stand_in in shadows:
        space[name] = stand_in
    try:
        yield
    finally:
        for space, key in places:
            space[key] = np
        for space, name, _ in shadows:
            del space[name]


def _modules_of(members: Iterable[Any]) -> dict[int, dict[str, Any]]:
    """The globals of the functions among `members`, by id."""
    functions = [inspect.unwrap(each) for each in members if type(each) is FunctionType]
    spaces = [each.__globals__ for each in functions if type(each) is FunctionType]
    return {id(x): x for x in spaces if not f"{x.get('__name__')}.".startswith(_LIBRARIES)}
