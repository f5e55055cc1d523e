"""A bounded cache whose hits cost one dict lookup."""

from collections.abc import Hashable
from typing import TypeVar

from .._base.locks import TABLES

T = TypeVar("T")


class Cache(dict[Hashable, T]):
    """A dict that forgets its oldest entries once `put` takes it past `limit`."""

    def __init__(self, limit: int) -> None:
        self.limit = limit

    def put(self, key: Hashable, entry: T) -> T:
        """Store `entry` and return it."""
        with TABLES:
            self[key] = entry
            while len(self) > self.limit:
                del self[next(iter(self))]
        return entry
