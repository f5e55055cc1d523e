"""A bounded cache whose hits cost one dict lookup."""

import threading
from collections.abc import Hashable
from typing import TypeVar

T = TypeVar("T")


class Cache(dict[Hashable, T]):
    """A dict that forgets its oldest entries once `put` takes it past `limit`."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._lock = threading.RLock()

    def put(self, key: Hashable, entry: T) -> T:
        """Store `entry` and return it."""
        with self._lock:
            self[key] = entry
            while len(self) > self.limit:
                del self[next(iter(self))]
        return entry
