"""The decorators through which one definition serves eager and lazy tensors.

A parameter's annotation says what it takes (see `arguments`): `Tensor`, `Operand`, a `Size` that
may be symbolic, a sequence of those, or a static value.
"""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any, ParamSpec, TypeVar

from .._base import trees
from .._base.errors import USER_ERRORS, blame
from .._base.modules import is_users
from .._graph.values import LOOSE, Origin, Recording, Value, recording
from .arguments import Parameters, is_concrete, is_lazy, is_prepared, prepare
from .base import Tensor
from .dispatch import Call, describe, entries
from .eager import eager
from .lazy import lazy

P = ParamSpec("P")
R = TypeVar("R")

#: Every public operation.
REGISTRY: list[Callable[..., Any]] = []

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def operation(function: Callable[P, R]) -> Callable[P, R]:
    """Register a function that computes new tensors.

    Its body only ever sees lazy tensors of its own, which it may write to or return. On eager
    input it is traced once, with symbolic sizes and numbers, and run as one session.
    """
    parameters = Parameters(function)
    positional, most = parameters.positional, len(parameters.positional)
    is_recording, find = recording.get, entries.get

    def run(items: Sequence[Any], roles: Sequence[int], names: Sequence[str]) -> Any:
        def body(items: Sequence[Any]) -> Any:
            return _record(function, items, names)

        if is_recording() or any(map(is_lazy, items)):
            return body(items)
        return Call(body, items, roles, [function, *names]).run()

    prepared = _preparing(function, parameters, run)

    def call(*args: Any, **kwargs: Any) -> Any:
        if not is_recording():
            key: list[Any] = [function]
            feeds: list[Any] = []
            if kwargs or len(args) > most:
                key += kwargs
                roles = parameters.roles(len(args), kwargs)
                is_ready = describe((*args, *kwargs.values()), roles, key, feeds)
            else:
                is_ready = describe(args, positional, key, feeds)
            entry = find(tuple(key)) if is_ready else None
            if entry and (
                compiled := entry.general or entry.by_signature.get(entry.signature(feeds))
            ):
                try:
                    results = compiled.program.run(feeds)
                except USER_ERRORS:
                    pass  # The slow path finds the words.
                else:
                    if compiled.structure is None:
                        return eager(results[0])
                    return trees.unflatten(compiled.structure, map(eager, results))
        return prepared(*args, **kwargs)

    return _registered(call, function)


def composite(function: Callable[P, R]) -> Callable[P, R]:
    """Register a function whose body sees the caller's tensors, of either kind.

    This is for views, for creation, and for functions that only choose among operations.
    """

    def run(items: Sequence[Any], _: Sequence[int], names: Sequence[str]) -> Any:
        if recording.get() or any(map(is_lazy, items)):
            return _attributed(function, items, names)
        return _invoke(function, items, names)

    parameters = Parameters(function)
    prepared, role_of = _preparing(function, parameters, run), parameters.named.get

    def call(*args: Any, **kwargs: Any) -> Any:
        is_ready = (
            not recording.get()
            and len(args) <= len(parameters.positional)
            and all(map(is_prepared, args, parameters.positional))
            and (not kwargs or all(map(is_prepared, kwargs.values(), map(role_of, kwargs))))
        )
        if not is_ready:
            return prepared(*args, **kwargs)
        try:
            return function(*args, **kwargs)
        except USER_ERRORS as error:
            blame(error, function.__name__.lstrip("_"))
            raise

    return _registered(call, function)


def concretely(shortcut: Callable[..., Any]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Register an operation that calls `shortcut` in its place when every argument is known.

    Both take the same arguments. Only matrix factorizations, which ONNX lacks, may use this.
    """

    def register(function: Callable[P, R]) -> Callable[P, R]:
        def run(items: Sequence[Any], _: Sequence[int], names: Sequence[str]) -> Any:
            if all(map(is_concrete, items)):
                return _invoke(shortcut, items, names)
            return _record(function, items, names)

        return _registered(_preparing(function, Parameters(function), run), function)

    return register


def apply(primitive: Callable[..., Value], *args: Any, **kwargs: Any) -> Tensor:
    """Call a primitive, within an operation, on tensors in place of graph values."""
    return lazy(primitive(*[x._read() if isinstance(x, Tensor) else x for x in args], **kwargs))


def _registered(call: Callable[..., Any], function: Callable[P, R]) -> Callable[P, R]:
    functools.update_wrapper(call, function)
    if not function.__name__.startswith("_"):
        REGISTRY.append(call)
    return call


def _preparing(
    function: Callable[..., Any],
    parameters: Parameters,
    run: Callable[[Sequence[Any], Sequence[int], Sequence[str]], Any],
) -> Callable[..., Any]:
    """`run` on prepared arguments, with errors that open with the function's name."""

    def call(*args: Any, **kwargs: Any) -> Any:
        roles = parameters.roles(len(args), kwargs)
        try:
            return run(list(map(prepare, (*args, *kwargs.values()), roles)), roles, tuple(kwargs))
        except USER_ERRORS as error:
            blame(error, function.__name__.lstrip("_"))
            raise

    return call


def _invoke(function: Callable[..., Any], items: Sequence[Any], names: Sequence[str]) -> Any:
    if not names:
        return function(*items)
    return function(*items[: -len(names)], **dict(zip(names, items[-len(names) :], strict=True)))


def _record(function: Callable[..., Any], items: Sequence[Any], names: Sequence[str]) -> Any:
    """Run the body of an operation, which shares no memory with its caller."""
    return _detached(_attributed(function, items, names, _detached))


def _detached(item: Any) -> Any:
    if isinstance(item, Tensor):
        return lazy(item._read())
    if isinstance(item, tuple):
        return trees.pack(type(item), None, list(map(_detached, item)))
    return item


def _attributed(
    function: Callable[..., Any],
    items: Sequence[Any],
    names: Sequence[str],
    convert: Callable[[Any], Any] | None = None,
) -> Any:
    """Call `function`, and put the values that it makes down to the user's call."""
    now = recording.get()
    if not (now and now.origin):
        now = Recording(now.scope if now else LOOSE, _origin(function.__name__.lstrip("_")))
    token = recording.set(now)
    try:
        return _invoke(function, list(map(convert, items)) if convert else items, names)
    finally:
        recording.reset(token)


def _origin(name: str) -> Origin:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    # Within a library, such as SciPy, the user's line that called it says more.
    outer: FrameType | None = frame
    while outer and not is_users(outer.f_globals.get("__name__", "")):
        outer = outer.f_back
    frame = outer or frame
    return Origin(name, frame.f_code.co_filename, frame.f_lineno)
