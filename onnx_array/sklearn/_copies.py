"""Copies of a fitted estimator, with its arrays in another namespace."""

import copy
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

import array_api_compat
import numpy as np

from .._tensor.convert import as_tensor, to_tensor

E = TypeVar("E")

#: Called with each object, its finished copy and the path of names that leads to it.
Visit = Callable[[Any, Any, str], None]


def to_eager(estimator: E) -> E:
    """A copy of a fitted estimator whose arrays, and those of its steps, are eager tensors.

    With scikit-learn's `array_api_dispatch` on, the copy takes and returns eager tensors.
    """
    return copied(estimator, tensor_of)


def tensor_of(array: Any) -> Any:
    """A tensor with the elements of `array`, or `array` itself if no tensor can hold them."""
    try:
        return to_tensor(array, copy=True)
    except (TypeError, ValueError):
        return array


def numpy_of(array: Any) -> Any:
    """A copy of `array` in NumPy."""
    return copy.copy(array) if isinstance(array, np.ndarray) else np.array(as_tensor(array))


def is_estimator(obj: Any) -> bool:
    """Whether `obj` is an estimator, whatever it inherits from."""
    return hasattr(type(obj), "fit") and hasattr(obj, "__dict__")


def copied(estimator: E, convert: Callable[[Any], Any], visit: Visit | None = None) -> E:
    """`estimator` with every estimator in it copied, and `convert` applied to their arrays."""
    copies: dict[int, Any] = {}

    def walk(obj: Any, path: str) -> Any:
        if id(obj) in copies:
            return copies[id(obj)]
        if isinstance(obj, np.ndarray) and obj.size and is_estimator(obj.flat[0]):
            return np.frompyfunc(lambda item: walk(item, path), 1, 1)(obj)
        if array_api_compat.is_array_api_obj(obj) and not isinstance(obj, (np.generic, type)):
            return convert(obj)
        if isinstance(obj, (set, deque, np.random.RandomState, np.random.Generator)):
            return copy.deepcopy(obj)
        if type(obj) in (list, tuple):
            is_named_step = type(obj) is tuple and obj and isinstance(obj[0], str)
            inner = f"{path}/{obj[0]}" if is_named_step else path
            return type(obj)(walk(item, inner) for item in obj)
        if isinstance(obj, dict):
            result = copies[id(obj)] = copy.copy(obj)
            result.update({key: walk(item, path) for key, item in obj.items()})
            return result
        if not is_estimator(obj) and not _is_holder(obj):
            return obj
        result = copies[id(obj)] = copy.copy(obj)
        for name, item in vars(obj).items():
            # scikit-learn compares these with a data frame's columns, in NumPy.
            vars(result)[name] = item if name == "feature_names_in_" else walk(item, path)
        if visit and is_estimator(obj):
            visit(obj, result, path.removeprefix("/"))
        return result

    return walk(estimator, "")  # type: ignore[no-any-return]


def _is_holder(obj: Any) -> bool:
    """Whether `obj` is a plain object that keeps estimators, as a calibrated classifier does."""
    attributes = getattr(obj, "__dict__", None)
    return (
        type(attributes) is dict
        and not callable(obj)
        and any(map(is_estimator, attributes.values()))
    )
