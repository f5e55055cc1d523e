"""`__array_function__`: a call in NumPy's words, put to its spelling."""

import functools
import inspect
import sys
from collections.abc import Callable, Collection
from inspect import Parameter
from typing import Any

import numpy as np

from .._tensor.base import Tensor
from .calls import on_arrays, store, unsupported, wants_numpy
from .spellings import SPELLINGS

#: These compute nothing: they print, save or inspect the buffer of an eager tensor.
_ON_THE_BUFFER = {
    np.array2string,
    np.array_repr,
    np.array_str,
    np.may_share_memory,
    np.save,
    np.savetxt,
    np.savez,
    np.savez_compressed,
    np.shares_memory,
}

_signature = functools.cache(inspect.signature)


def array_function(
    self: Tensor,
    function: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    """Call the spelling of a NumPy function, unless another library's array takes part."""
    if not all(issubclass(each, (Tensor, np.ndarray)) for each in types):
        return NotImplemented
    if function in _ON_THE_BUFFER or wants_numpy(sys._getframe(1), args, kwargs):
        return on_arrays(function, args, kwargs)
    name = f"{function.__module__}.{function.__name__}"
    if function not in SPELLINGS:
        raise unsupported(name)
    spelling = SPELLINGS[function]
    required, options = _split(_signature(function), args, kwargs)
    out = options.pop("out", None)
    for option in options:
        if option not in _signature(spelling).parameters:
            raise unsupported(name, f"the argument {option!r}")
    result = spelling(*required, **options)
    return result if out is None else store(name, result, out)


def _split(
    signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """The arguments that go by position, and by name the options that leave their defaults."""
    required: list[Any] = []
    options: dict[str, Any] = {}
    for name, value in signature.bind(*args, **kwargs).arguments.items():
        kind, default = signature.parameters[name].kind, signature.parameters[name].default
        if kind is Parameter.VAR_POSITIONAL:
            required += value
        elif kind is Parameter.VAR_KEYWORD:
            options |= value
        elif kind is Parameter.POSITIONAL_ONLY or default is Parameter.empty:
            required.append(value)
        elif not (type(value) is type(default) and value == default):
            options[name] = value
    return required, options
