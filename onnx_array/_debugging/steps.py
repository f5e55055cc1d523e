"""Logs of the operations that a function calls, on tensors and on NumPy arrays."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from types import FrameType, ModuleType
from typing import Any, NamedTuple, TypeAlias

import array_api_compat
import numpy as np

from .._base import trees
from .._base.dtypes import Array
from .._base.modules import is_users
from .._tensor.base import Tensor
from .._tensor.registry import REGISTRY

#: A file and a line.
Place: TypeAlias = tuple[str, int]


class Step(NamedTuple):
    """One call of an operation. Equal steps of two runs are the same point of the program."""

    function: str
    #: The user's line.
    place: Place
    #: The line that calls the operation, which may be in a library that the user's line calls.
    caller: Place
    #: How many times those lines had called that operation before.
    repeat: int


def _folder(module: ModuleType) -> str:
    return os.path.dirname(module.__file__ or "") + os.sep


_HERE = os.path.dirname(__file__)
_OURS = os.path.dirname(_HERE) + os.sep
_LIBRARIES = (_OURS, _folder(np), _folder(array_api_compat))


def _place(frame: FrameType) -> Place:
    return frame.f_code.co_filename, frame.f_lineno


def _is_users(frame: FrameType) -> bool:
    return is_users(frame.f_globals.get("__name__", ""))


class Log:
    """What each operation of a run gave, and which of the user's lines the run reached."""

    def __init__(self) -> None:
        self.results: dict[Step, list[Any]] = {}
        self.reached: set[Place] = set()
        self._counts: Counter[tuple[str, Place, Place]] = Counter()

    def add(self, function: str, frame: FrameType, results: list[Any]) -> None:
        """Note the results of an operation that was called from `frame`, or from further out."""
        while frame.f_back and frame.f_code.co_filename.startswith(_LIBRARIES):
            frame = frame.f_back
        outer = frame
        while outer.f_back and not (_is_users(outer) or outer.f_code.co_filename.startswith(_HERE)):
            outer = outer.f_back
        site = function, _place(outer if _is_users(outer) else frame), _place(frame)
        self.results[Step(*site, self._counts[site])] = [x.copy() for x in results]
        self._counts[site] += 1

    def follow(self, call: Callable[[], Any], on_line: Callable[[FrameType], None] | None) -> None:
        """Run `call`, and note each line of the user's as it begins."""

        def watch(frame: FrameType, event: str, _: Any) -> Any:
            if event == "line":
                self.reached.add(_place(frame))
                if on_line:
                    on_line(frame)
            return watch if _is_users(frame) else None

        before = sys.gettrace()
        sys.settrace(watch)
        try:
            call()
        finally:
            sys.settrace(before)


def tensor_steps(call: Callable[..., Any], tensors: Sequence[Tensor]) -> Log:
    """What each operation gave during `call(*tensors)`. Control flow counts as one operation.

    A profile hook sees the calls, so that operations pay nothing for this when it is not in use.
    """
    names = {each.__name__ for each in REGISTRY} | {"cond", "while_loop", "scan", "getitem"}
    log = Log()
    entry: FrameType | None = None
    name = ""

    def watch(frame: FrameType, event: str, result: Any) -> None:
        nonlocal entry, name
        file = frame.f_code.co_filename
        if event == "call" and not name and file.startswith(_OURS) and not file.startswith(_HERE):
            entry = entry or frame
            name = found if (found := _name_of(frame)) in names else ""
        elif event == "return" and frame is entry:
            results = [x for x in trees.flatten(result)[0] if isinstance(x, Tensor)]
            if name and results:
                log.add(name, frame, results)
            entry, name = None, ""

    before = sys.getprofile()
    sys.setprofile(watch)
    try:
        log.follow(lambda: call(*tensors), None)
    finally:
        sys.setprofile(before)
    return log


def _name_of(frame: FrameType) -> str:
    """The name of a frame's function, or of the one that it wraps."""
    is_wrapper = "function" in frame.f_code.co_freevars
    return str(frame.f_locals["function"].__name__ if is_wrapper else frame.f_code.co_name)


def numpy_steps(call: Callable[..., Any], arrays: Sequence[Array]) -> Log:
    """What each NumPy function gave during `call(*arrays)`, under the standard's name for it."""
    log = Log()
    token = _numpy_log.set(log)
    try:
        log.follow(lambda: call(*[array.view(_Watched) for array in arrays]), _watch_locals)
    finally:
        _numpy_log.reset(token)
    return log


def _watch_locals(frame: FrameType) -> None:
    """Take up the arrays that are made anew, or that a library gives back as plain ones."""
    variables = frame.f_locals
    for name, value in list(variables.items()):
        if type(value) is np.ndarray and name in frame.f_code.co_varnames:
            variables[name] = value.view(_Watched)


_numpy_log: ContextVar[Log | None] = ContextVar("numpy_log", default=None)

#: NumPy has the standard's names as aliases: `np.atan.__name__` is "arctan".
_STANDARD_NAMES = {
    getattr(np, each.__name__).__name__: each.__name__
    for each in REGISTRY
    if hasattr(np, each.__name__)
}


def _logged(name: str, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    leaves, structure = trees.flatten((args, kwargs))
    plain = [x.view(np.ndarray) if isinstance(x, _Watched) else x for x in leaves]
    args, kwargs = trees.unflatten(structure, plain)
    leaves, structure = trees.flatten(function(*args, **kwargs))
    is_array = [isinstance(x, (np.ndarray, np.generic)) for x in leaves]
    if log := _numpy_log.get():
        arrays = [np.asarray(x) for x, flag in zip(leaves, is_array, strict=True) if flag]
        log.add(_STANDARD_NAMES.get(name, name), sys._getframe(), arrays)
    watched = [
        np.asarray(x).view(_Watched) if flag else x
        for x, flag in zip(leaves, is_array, strict=True)
    ]
    return trees.unflatten(structure, watched)


class _Watched(np.ndarray):
    """An array that logs what is computed from it."""

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return _logged(name, getattr(ufunc, method), args, kwargs)

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _logged(func.__name__, func, args, kwargs)


def _watch_method(method: str, name: str) -> None:
    def call(*args: Any, **kwargs: Any) -> Any:
        return _logged(name, getattr(np.ndarray, method), args, kwargs)

    setattr(_Watched, method, call)


_watch_method("__getitem__", "getitem")
for _name in _STANDARD_NAMES.values():
    if callable(getattr(np.ndarray, _name, None)):
        _watch_method(_name, _name)
