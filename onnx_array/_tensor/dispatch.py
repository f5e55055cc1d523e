"""Running an operation on eager tensors: trace its body once, and keep the session."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._base import dims, trees
from .._base.dtypes import Array
from .._base.errors import USER_ERRORS
from .._base.scalars import Scalar
from .._execution.program import Program
from .._graph import values
from .._graph.values import Value
from .._primitives.boundary import new_input
from .._primitives.cases import Guards, Outcome, explore, guards_hold
from .._runtime.cache import Cache
from .._runtime.session import newest_opset
from .arguments import NUMBER, SEQUENCE, SIZE, TENSOR
from .eager import EagerTensor, eager
from .lazy import lazy

#: An operation's body, applied to all of a call's arguments in one list.
Body = Callable[[Sequence[Any]], Any]

_PLAIN = {type(None), bool, int, str, type}
_MOST_VARIANTS = 8
_MOST_SIGNATURES = 32


def describe(
    items: Iterable[Any], roles: Iterable[int], key: list[Any], feeds: list[Array]
) -> bool:
    """Add what a session for these arguments depends on to `key`, and what it is fed to `feeds`.

    False if some argument is not prepared, or is lazy.
    """
    for item, role in zip(items, roles):  # noqa: B905
        kind = type(item)
        if kind is EagerTensor and role & (TENSOR | SEQUENCE) == TENSOR:
            array = item._array
            key += array.dtype, array.ndim
            feeds.append(array)
        elif _is_fed_number(item, role):
            key.append(kind)
            feeds.append(np.array(item))
        elif (kind is tuple or kind is list) and role & (TENSOR | SEQUENCE) != TENSOR:
            key += tuple, len(item)
            if not describe(item, itertools.repeat(role & ~SEQUENCE), key, feeds):
                return False
        elif role & (TENSOR | NUMBER) == TENSOR and item is not None:
            return False
        elif kind in _PLAIN or isinstance(item, np.dtype):
            key += kind, item
        elif kind is float or kind is complex:
            key += kind, repr(item)
        else:
            return False
    return True


def _is_fed_number(item: Any, role: int) -> bool:
    kind = type(item)
    if kind is int:
        return role & SIZE != 0 and -(2**63) < item < 2**63
    return role & NUMBER != 0 and (kind is float or kind is complex)


def _replace_fed(item: Any, role: int, replace: Callable[[Any], Any]) -> Any:
    """A prepared argument, with `replace` applied to whatever `describe` feeds, in its order."""
    if type(item) is tuple:
        return tuple([_replace_fed(each, role, replace) for each in item])
    return replace(item) if type(item) is EagerTensor or _is_fed_number(item, role) else item


@dataclass(slots=True)
class Compiled:
    """A session for one operation, right wherever `guards` hold."""

    program: Program
    structure: trees.Structure
    guards: Guards
    #: For each size that the guards may name: its feed, and its axis or None for the content.
    sources: dict[str, tuple[int, int | None]]


def _fed_sizes(
    sources: dict[str, tuple[int, int | None]], feeds: Sequence[Array]
) -> dict[str, int]:
    return {
        key: int(feeds[i]) if axis is None else feeds[i].shape[axis]
        for key, (i, axis) in sources.items()
    }


@dataclass(slots=True)
class Entry:
    """The sessions for one key: one that serves all sizes, or several with guards."""

    #: Which of the feeds are Python numbers.
    numbers: list[int]
    general: Compiled | None = None
    variants: list[Compiled] = field(default_factory=list)
    by_signature: Cache[Compiled] = field(default_factory=lambda: Cache(_MOST_SIGNATURES))

    def signature(self, feeds: Sequence[Array]) -> Hashable:
        """The shapes and numbers of a call."""
        shapes = [array.shape for array in feeds]
        return (
            (*shapes, *[feeds[i].tobytes() for i in self.numbers])
            if self.numbers
            else tuple(shapes)
        )


entries: Cache[Entry] = Cache(limit=1024)


class Call:
    """A call with prepared eager arguments, for which no session may be at hand."""

    def __init__(
        self, body: Body, items: Sequence[Any], roles: Sequence[int], key: list[Any]
    ) -> None:
        self.body, self.items, self.roles = body, items, roles
        self.feeds: list[Array] = []
        if not describe(items, roles, key, self.feeds):
            types = ", ".join(type(item).__name__ for item in items)
            raise TypeError(f"cannot take arguments of the types ({types})")
        self.key = tuple(key)
        #: The tensor or Python number behind each feed.
        self.fed: list[Any] = []
        for item, role in zip(items, roles, strict=True):
            _replace_fed(item, role, self.fed.append)

    def run(self) -> Any:
        """The result. A failure is reported as tracing with these very sizes reports it."""
        compiled = self._find()
        try:
            return trees.unflatten(compiled.structure, map(eager, compiled.program.run(self.feeds)))
        except USER_ERRORS as error:
            failure = error
        with values.entered(values.Scope(opset=newest_opset())):
            self._trace(
                item if type(item) is not EagerTensor or item.dtype.kind in "iu" else lazy(x)
                for item, x in zip(self.fed, self._inputs(is_exact=True), strict=True)
            )
        raise failure

    def _find(self) -> Compiled:
        entry = entries.get(self.key)
        if entry is None:
            numbers = [i for i, item in enumerate(self.fed) if type(item) is not EagerTensor]
            entry = entries.put(self.key, Entry(numbers))
        signature = entry.signature(self.feeds)
        compiled = entry.general or entry.by_signature.get(signature)
        if compiled is None:
            compiled = self._variant(entry) or self._compile(is_exact=True)
            entry.by_signature.put(signature, compiled)
        return compiled

    def _variant(self, entry: Entry) -> Compiled | None:
        """A session with symbolic sizes, unless the body needs these very ones."""
        for compiled in entry.variants:
            if guards_hold(compiled.guards, _fed_sizes(compiled.sources, self.feeds)):
                return compiled
        try:
            compiled = self._compile(is_exact=False)
        except USER_ERRORS:
            return None
        if compiled.guards:
            entry.variants = [compiled, *entry.variants[: _MOST_VARIANTS - 1]]
        else:
            entry.general = compiled
        return compiled

    def _inputs(self, is_exact: bool) -> list[Value]:
        return [
            new_input(
                a.dtype, a.shape if is_exact else [dims.named(f"x{i}_{n}") for n in range(a.ndim)]
            )
            for i, a in enumerate(self.feeds)
        ]

    def _compile(self, is_exact: bool) -> Compiled:
        with values.entered(values.Scope(opset=newest_opset(), is_one_operation=True)):
            inputs = self._inputs(is_exact)
            stand_ins: list[Any] = []
            sources: dict[str, tuple[int, int | None]] = {}
            for i, (item, x) in enumerate(zip(self.fed, inputs, strict=True)):
                if type(item) is EagerTensor:
                    stand_ins.append(lazy(x))
                    sizes = enumerate(x.shape)
                    sources |= {n.key: (i, axis) for axis, n in sizes if isinstance(n, dims.Dim)}
                elif is_exact:
                    stand_ins.append(item)
                elif type(item) is int:
                    stand_ins.append(dims.of_value(x, None, low=float("-inf")))
                    sources[stand_ins[-1].key] = i, None
                else:
                    stand_ins.append(Scalar("Value", (x,), type(item)))
            known = _fed_sizes(sources, self.feeds)
            outcome, guards = explore(lambda: self._trace(iter(stand_ins)), known)
        return Compiled(Program(inputs, outcome.values), outcome.structure, guards, sources)

    def _trace(self, stand_ins: Iterator[Any]) -> Outcome:
        items = [
            _replace_fed(item, role, lambda _: next(stand_ins))
            for item, role in zip(self.items, self.roles, strict=True)
        ]
        leaves, structure = trees.flatten(self.body(items))
        return Outcome([leaf._read() for leaf in leaves], structure)
