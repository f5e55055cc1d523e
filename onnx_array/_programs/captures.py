"""Noticing that something which a traced function reads from outside has changed.

A function reaches out through its closure, its defaults and the globals that it names, and from
there through containers, attributes and further functions. The code of installed packages is
taken to stay as it is.
"""

import collections
import functools
import hashlib
import operator
import pickle
import sys
import types
import uuid
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from .._base.dtypes import Array
from .._base.errors import TracingError
from .._base.modules import is_users, package_of
from .._tensor.eager import EagerTensor
from .._tensor.lazy import LazyTensor

#: True for as long as one thing stays as it was.
Check: TypeAlias = Callable[[], bool]

#: The search, which takes the nearest objects first, ends after so many.
MOST_OBJECTS = 2000
_ATOMS = (type(None), bool, int, float, complex, str, bytes, np.generic, np.dtype)
_MAPS = (dict, types.MappingProxyType)
#: Where Python's own callables keep what they call.
_WRAPPERS = {
    types.MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    property: ("fget",),
    classmethod: ("__func__",),
}


class Watch:
    """The state of all that `roots` reach, taken before a trace."""

    def __init__(self, roots: Iterable[object]) -> None:
        self._bindings: list[Check] = []
        self._getters: list[Callable[[], object]] = []
        self._arrays: dict[Hashable, Check] = {}
        #: The names in the code so far, and the classes, modules and objects that may have them.
        self._names = {"__call__"}
        self._namespaces: list[Mapping[str, Any]] = []
        #: Each object with whether code names it. Other arrays count only if the trace reads them.
        self._pending = [(root, True) for root in roots]
        seen: set[tuple[int, bool]] = set()
        for item, is_named in self._pending:
            if len(seen) == MOST_OBJECTS:
                break
            if not isinstance(item, _ATOMS) and (id(item), is_named) not in seen:
                seen.add((id(item), is_named))
                self._visit(item, is_named)

    def checks(self, read: Iterable[Array]) -> list[Check]:
        """The checks, after a trace that has `read` these arrays.

        A name that the function itself rebinds, such as a counter, is left out.
        """
        if any(isinstance(get(), LazyTensor) for get in self._getters):
            raise TracingError(
                "jit: the function keeps a tensor in a global or an attribute, which later calls "
                "would not update. Return the new state, and pass it to the next call"
            )
        for array in read:
            self._watch_array(array)
        return [check for check in self._bindings if check()] + list(self._arrays.values())

    def _visit(self, item: Any, is_named: bool) -> None:
        if isinstance(item, (np.ndarray, EagerTensor)):
            if is_named:
                self._watch_array(np.asarray(item))
        elif isinstance(item, (tuple, list, set, collections.deque, *_MAPS)):
            self._watch_container(item, is_named)
        elif isinstance(item, types.FunctionType):
            self._visit_function(item)
        elif isinstance(item, types.ModuleType):
            if is_users(item.__name__):
                self._add_namespace(vars(item))
        elif isinstance(item, type):
            for base in item.__mro__:
                if is_users(base.__module__):
                    self._add_namespace(vars(base))
        elif _is_frame(item):
            if is_named:
                self._arrays[id(item)] = functools.partial(item.equals, item.copy())
        else:
            self._visit_object(item)

    def _visit_function(self, function: types.FunctionType) -> None:
        if _is_users_code(function):
            names = _names(function.__code__)
            self._reach(function.__defaults__, *(function.__kwdefaults__ or {}).values())
            self._look_up(function.__globals__, names)
            for namespace in self._namespaces:
                self._look_up(namespace, names - self._names)
            self._names |= names
        if package_of(function.__module__ or "") != "onnx_array":
            for cell in function.__closure__ or ():
                self._watch_name(functools.partial(_content, cell))

    def _visit_object(self, item: Any) -> None:
        kind = type(item)
        self._reach(kind, *[getattr(item, name) for name in _WRAPPERS.get(kind, ())])
        if callable(item):
            self._reach(getattr(item, "__wrapped__", None))
        if _has_own_state(item):
            self._watch_container(vars(item), is_named=False)
            self._add_namespace(vars(item))
        for name in getattr(kind, "__slots__", ()) if is_users(kind.__module__) else ():
            self._watch_name(functools.partial(getattr, item, name, None))

    def _reach(self, *items: object) -> None:
        self._pending += [(item, True) for item in items]

    def _add_namespace(self, namespace: Mapping[str, Any]) -> None:
        self._namespaces.append(namespace)
        self._look_up(namespace, self._names)

    def _look_up(self, namespace: Mapping[str, Any], names: set[str]) -> None:
        for name in sorted(names & namespace.keys()):
            self._watch_name(functools.partial(namespace.get, name))

    def _watch_name(self, get: Callable[[], object]) -> None:
        saved = get()
        if isinstance(saved, (np.ndarray, EagerTensor, np.number, int, float)):
            self._getters.append(get)
        if not isinstance(saved, types.ModuleType):
            self._bindings.append(lambda: get() is saved)
        self._reach(saved)

    def _watch_container(self, container: Any, is_named: bool) -> None:
        is_map = isinstance(container, _MAPS)
        for view in (container, container.values()) if is_map else [container]:
            saved = list(view)
            if not isinstance(container, tuple):
                self._bindings.append(functools.partial(_has_items, view, saved))
        self._pending += [(item, is_named) for item in saved[:MOST_OBJECTS]]

    def _watch_array(self, array: Array) -> None:
        if _is_frozen(array):
            return
        if array.flags.f_contiguous and not array.flags.c_contiguous:
            array = array.T
        is_dense = array.flags.c_contiguous and array.dtype.kind in "biufc"
        place = array.__array_interface__["data"][0]
        key = (place, array.nbytes) if is_dense else (place, array.shape, array.strides)
        if key in self._arrays:
            return
        if is_dense:
            # This compares in place, as fast as memory can be read.
            self._arrays[key] = functools.partial(array.tobytes().startswith, array)  # type: ignore[arg-type]
            return
        stored = array[(*[slice(None if stride else 1) for stride in array.strides], ...)]
        # The bytes of an array of strings are addresses, which the copy keeps from being reused.
        saved = stored.copy()
        self._arrays[key] = lambda: stored.tobytes() == saved.tobytes()


def _has_items(view: Collection[object], saved: list[object]) -> bool:
    return len(view) == len(saved) and all(map(operator.is_, view, saved))


def _content(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _is_frozen(array: Any) -> bool:
    """Whether neither `array` nor what holds its memory can be written to."""
    while isinstance(array, np.ndarray) and not array.flags.writeable:
        array = array.base
    return array is None or isinstance(array, bytes)


def _is_frame(item: object) -> bool:
    """Whether `item` is a pandas frame or series, whose columns are out of the search's sight."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(item, (pandas.DataFrame, pandas.Series))


def _is_users_code(function: types.FunctionType) -> bool:
    return is_users(function.__globals__.get("__name__", ""))


def _has_own_state(item: object) -> bool:
    """Whether the attributes of `item` may hold parameters. Those of a logger or a lock do not."""
    if not hasattr(item, "__dict__"):
        return False
    package = package_of(type(item).__module__)
    if isinstance(item, types.SimpleNamespace) or package in ("argparse", "collections"):
        return True
    return package not in sys.stdlib_module_names and package != "onnx_array"


def _names(code: types.CodeType) -> set[str]:
    inner = [each for each in code.co_consts if isinstance(each, types.CodeType)]
    # A string may be a name for getattr.
    texts = [each for each in code.co_consts if isinstance(each, str)]
    return {*code.co_names, *texts}.union(*map(_names, inner))


def fingerprint(root: object) -> bytes:
    """Bytes that differ, within this process, whenever anything that `root` reaches does."""
    digest = hashlib.sha256()
    try:
        _Fingerprinter(types.SimpleNamespace(write=digest.update), protocol=5).dump(root)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RecursionError):
        return uuid.uuid4().bytes
    return digest.digest()


class _Fingerprinter(pickle.Pickler):
    """Writes a function as its identity and what it reaches, and so takes local ones too."""

    def reducer_override(self, obj: Any) -> Any:
        if obj is list or obj is str:
            return NotImplemented
        if isinstance(obj, (type, types.ModuleType)):
            return str, (id(obj),)
        if isinstance(obj, types.FunctionType):
            reached: list[object] = [id(obj.__code__), obj.__defaults__, obj.__kwdefaults__]
            if _is_users_code(obj):
                reached += [obj.__globals__.get(name) for name in sorted(_names(obj.__code__))]
            if _is_users_code(obj) or "<locals>" in obj.__qualname__:
                reached += map(_content, obj.__closure__ or ())
            return list, (), None, iter(reached)
        if callable(obj) and hasattr(obj, "__wrapped__"):
            return list, (), None, iter([obj.__wrapped__])
        return NotImplemented
