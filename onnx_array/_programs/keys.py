"""Telling apart the arguments of a `jit` function that are not arrays."""

import dataclasses
from collections.abc import Hashable
from typing import Any


def static_key(item: Any) -> tuple[Any, ...]:
    """What tells a static argument from others. `Watch` notices changes within an object."""
    kind = type(item)
    if isinstance(item, (float, complex)):
        return kind, repr(item)
    if isinstance(item, (set, frozenset)):
        return kind, frozenset(map(static_key, item))
    if isinstance(item, slice):
        return kind, *map(static_key, (item.start, item.stop, item.step))
    if isinstance(item, (tuple, list)):
        return kind, *map(static_key, item)
    if dataclasses.is_dataclass(item) and not isinstance(item, type):
        return kind, *map(static_key, attributes(item))
    return kind, item if isinstance(item, Hashable) else _ById(item)


class _ById:
    """Stands for an object that cannot be hashed, and keeps it alive."""

    def __init__(self, item: object) -> None:
        self.item = item

    def __hash__(self) -> int:
        return id(self.item)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ById) and other.item is self.item


def attributes(item: object) -> list[object]:
    """What an object holds, other than as a container."""
    if dataclasses.is_dataclass(item) and not isinstance(item, type):
        return [getattr(item, each.name) for each in dataclasses.fields(item)]
    return list(getattr(item, "__dict__", {}).values())
