"""What each parameter of an operation takes, read from its annotation."""

import collections.abc
import inspect
import typing
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.dims import Dim
from .._base.scalars import Symbolic
from .._primitives.emit import known
from .._primitives.sizes import as_size
from .base import Tensor
from .convert import PYTHON_SCALARS, as_tensor
from .eager import EagerTensor
from .lazy import LazyTensor

#: Flags for the types in an annotation. A parameter with none of the first three is static,
#: one annotated `object` is RAW: passed on as it is, and one annotated `bool` is a SWITCH.
TENSOR, SIZE, NUMBER, SEQUENCE, RAW, OPTIONAL, SWITCH = 1, 2, 4, 8, 16, 32, 64
_INT = frozenset([int])
_ROLES = {Tensor: TENSOR, Dim: SIZE, Symbolic: NUMBER | SIZE, type(None): OPTIONAL}
_WHOLE_ROLES = {object: RAW, bool: SWITCH}


def _role(annotation: Any) -> int:
    role = _ROLES.get(annotation, 0) if isinstance(annotation, type) else 0
    if typing.get_origin(annotation) in (collections.abc.Sequence, tuple, list):
        role |= SEQUENCE
    for inner in typing.get_args(annotation):
        role |= _role(inner)
    return role


class Parameters:
    """The roles of a function's parameters."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.positional: list[int] = []
        self.named: dict[str, int] = {}
        #: The role of any further positional arguments.
        self.rest = 0
        signature = inspect.signature(function, follow_wrapped=False, eval_str=True)
        for name, parameter in signature.parameters.items():
            annotation = parameter.annotation
            role = self.named[name] = _WHOLE_ROLES.get(annotation) or _role(annotation)
            if parameter.kind is parameter.VAR_POSITIONAL:
                self.rest = role
            elif parameter.kind is not parameter.KEYWORD_ONLY:
                self.positional.append(role)

    def roles(self, count: int, names: typing.Iterable[str]) -> list[int]:
        """The roles of `count` positional arguments and then of the named ones."""
        positional = self.positional[:count] + [self.rest] * (count - len(self.positional))
        return positional + [self.named.get(name, 0) for name in names]


def prepare(item: Any, role: int) -> Any:
    """An argument as the body expects it: tensors where it takes them, and else plain values."""
    if role == SWITCH:
        return bool(item)
    if item is None and role & (TENSOR | OPTIONAL) == TENSOR:
        raise TypeError("takes a tensor, not None")
    if item is None or role == RAW:
        return item
    if role & TENSOR:
        if role & SEQUENCE:
            return tuple([prepare(each, role & ~SEQUENCE) for each in item])
        if isinstance(item, Tensor):
            return item
        is_scalar = type(item) in PYTHON_SCALARS or isinstance(item, Symbolic)
        if (role & NUMBER and is_scalar) or (role & SIZE and type(item) in (int, Dim)):
            return item
        return as_tensor(item)
    if isinstance(item, (list, tuple, range)):
        return tuple([prepare(each, role) for each in item])
    if role & SIZE and isinstance(item, LazyTensor) and item.dtype.kind in "iu" and item.ndim < 2:
        return prepare(list(item), role) if item.ndim else as_size(item._read())
    if isinstance(item, (Tensor, np.ndarray, np.generic)):
        return prepare(item.tolist(), role)
    if role & (SIZE | NUMBER) == SIZE and isinstance(item, (float, complex, str)):
        raise TypeError(f"takes an integer, not {item!r}")
    return item


def is_prepared(item: Any, role: int | None) -> bool:
    """A quick test for the usual eager arguments, which `prepare` would leave as they are."""
    kind = type(item)
    if role is None or role == SWITCH:
        return False
    if kind is EagerTensor:
        return role & (TENSOR | SEQUENCE) == TENSOR
    return not role & TENSOR and (
        kind is int or (kind is tuple and _INT.issuperset(map(type, item)))
    )


def is_lazy(item: Any) -> bool:
    """Whether a prepared argument can only be recorded."""
    if type(item) is tuple:
        return any(map(is_lazy, item))
    return isinstance(item, (LazyTensor, Symbolic))


def is_concrete(item: Any) -> bool:
    """Whether the value of a prepared argument is known, be it eager or a constant."""
    if type(item) is tuple:
        return all(map(is_concrete, item))
    if isinstance(item, LazyTensor):
        return known(item._read()) is not None
    return not isinstance(item, Symbolic)
