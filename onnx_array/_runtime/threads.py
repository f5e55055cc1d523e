"""The one pool of threads that all large runs share."""

import contextlib
import functools
import operator
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

__all__ = ["get_num_threads", "set_num_threads"]

T = TypeVar("T")

_limit: int | None = None


def get_num_threads() -> int:
    """The most threads that one call uses, the calling thread included."""
    if _limit:
        return _limit
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def set_num_threads(count: int | None) -> None:
    """Limit the threads that one call uses. None means the cores that the process may use."""
    global _limit
    if count is not None and operator.index(count) < 1:
        raise ValueError(f"set_num_threads: takes 1 or more, or None for every core, not {count}")
    _limit = count and operator.index(count)


def share(work: Callable[[Iterator[int]], None], count: int) -> None:
    """Call `work` on several threads, with iterators that deal out `range(count)` among them.

    After an error or Ctrl-C in any of them, each stops at its next number.
    """
    pending = list(reversed(range(count)))

    def numbers() -> Iterator[int]:
        with contextlib.suppress(IndexError):
            while True:
                yield pending.pop()

    def take_part() -> None:
        try:
            work(numbers())
        finally:
            pending.clear()

    helpers: list[Future[None]] = []
    try:
        threads = get_num_threads()
        # The pool refuses work once the interpreter is shutting down.
        with contextlib.suppress(RuntimeError):
            for _ in range(min(threads, count) - 1):
                helpers.append(_pool("helper", threads - 1).submit(take_part))
        work(numbers())
    finally:
        pending.clear()
        # A helper that is still busy with another caller's work is not waited for.
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()


def aside(function: Callable[..., T], *args: object) -> T:
    """The result of `function`, computed on a spare thread while this one listens for signals."""
    try:
        future = _pool("spare", 1).submit(function, *args)
    except RuntimeError:
        return function(*args)
    return future.result()


class Turns:
    """A lock for long work. A forked child gets a new one, as it lacks the thread that held it."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.RLock] = {}

    def __enter__(self) -> None:
        self._locks.setdefault(os.getpid(), threading.RLock()).acquire()

    def __exit__(self, *_: object) -> None:
        self._locks[os.getpid()].release()


@functools.lru_cache(maxsize=2)
def _pool(name: str, size: int) -> ThreadPoolExecutor:
    """A pool whose threads start when they are needed, and end once it has left this cache."""
    return ThreadPoolExecutor(size, f"onnx_array {name}")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
