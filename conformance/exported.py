"""The Array API namespace of the exported route: onnx_array, with every call run as a model."""

import functools
import inspect
import sys
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

import onnx_array as xp
from onnx_array._tensor.arguments import NUMBER, SIZE, TENSOR, Parameters
from onnx_array._tensor.eager import eager

from .models import NO_TENSOR, Held, calls, send

_QUERIES = {
    *("__array_namespace_info__", "broadcast_shapes", "can_cast", "result_type"),
    *("finfo", "iinfo", "isdtype"),
}
_CONVERSIONS = ("bool", "int", "float", "complex", "index", "dlpack", "dlpack_device")
_ARITHMETIC = (
    *("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"),
    *("and", "or", "xor", "lshift", "rshift"),
)
_OPERATORS = (
    *("abs", "invert", "neg", "pos", "eq", "ne", "lt", "le", "gt", "ge"),
    *[prefix + name for prefix in ("", "r", "i") for name in _ARITHMETIC],
)


def _takes_sizes(role: int) -> bool:
    """Python scalars beside tensors are not sizes: they go into the model as constants."""
    return bool(role & SIZE) and not (role & TENSOR and role & NUMBER)


def _sent(function: Callable[..., Any]) -> Callable[..., Any]:
    parameters = Parameters(inspect.unwrap(function))

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        keywords = [None] * len(args) + list(kwargs)
        has_sizes = map(_takes_sizes, parameters.roles(len(args), kwargs))
        arguments = zip(keywords, (*args, *kwargs.values()), has_sizes, strict=True)
        return send(function, list(arguments), Array)

    return call


def _queried(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        calls[NO_TENSOR, function.__name__] += 1
        return function(*[x.tensor() if isinstance(x, Array) else x for x in args], **kwargs)

    return call


def _getitem(x: xp.Tensor, key: Any) -> xp.Tensor:
    return x[key]


def _setitem(x: xp.Tensor, key: Any, value: Any) -> xp.Tensor:
    x[key] = value
    return x


class Array(Held):
    """An array whose operators, indexing and assignment run as models."""

    __slots__ = ()
    __hash__ = None

    dtype = property(lambda self: self.array.dtype)
    shape = property(lambda self: self.array.shape)
    ndim = property(lambda self: self.array.ndim)
    size = property(lambda self: self.array.size)
    device = property(lambda self: self.tensor().device)
    T = property(_sent(xp.Tensor.T.fget))
    mT = property(_sent(xp.Tensor.mT.fget))
    to_device = _sent(xp.Tensor.to_device)

    def tensor(self) -> xp.Tensor:
        return eager(self.array)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        self.tensor().__array_namespace__(api_version=api_version)
        return sys.modules[__name__]

    def __getitem__(self, key: Any, /) -> Any:
        return send(_getitem, [(None, self, False), (None, key, True)], Array)

    def __setitem__(self, key: Any, value: Any, /) -> None:
        send(_setitem, [(None, self, False), (None, key, True), (None, value, False)], Array)

    def __repr__(self) -> str:
        return repr(self.tensor())


for _names, _wrap in (_OPERATORS, _sent), (_CONVERSIONS, _queried):
    for _name in _names:
        setattr(Array, f"__{_name}__", _wrap(getattr(xp.Tensor, f"__{_name}__")))


def _routed(module: ModuleType) -> dict[str, Any]:
    """The public members of `module`, with its functions wrapped."""
    return {
        name: (_queried if name in _QUERIES else _sent)(member)
        if inspect.isfunction(member)
        else member
        for name, member in vars(module).items()
        if not name.startswith("_") or name.startswith("__array_")
    }


_MEMBERS = _routed(xp) | {
    name: SimpleNamespace(**_routed(getattr(xp, name))) for name in ("fft", "linalg")
}


def __getattr__(name: str) -> Any:
    if name not in _MEMBERS:
        raise AttributeError(f"onnx_array has no {name}")
    return _MEMBERS[name]
