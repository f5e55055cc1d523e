"""Running a graph on large input in blocks of rows, which stay in the processor's cache."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._base import dims, dtypes
from .._base.dtypes import Array
from .._graph import values
from .._graph.values import Value
from .._runtime import threads
from .._runtime.session import Session
from .stages import BLOCK, Port, Stage

#: The size of the largest value in a block, so that a few such fit the second-level cache.
BLOCK_BYTES = 2**17
#: A pass of only a few nodes gains nothing from the cache, so its blocks may be larger.
_SHORT_PASS = 12
_LARGEST_BLOCK = 2**23

#: The whole values at hand, and whether each is a stack of partial results.
_Store = dict[tuple[Value, bool], Array]


class BlockRunner:
    """Runs the `stages` that lead from `inputs` to `outputs`."""

    def __init__(
        self,
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        stages: Sequence[Stage],
        start: Callable[[Sequence[Value], Sequence[Value]], Session],
    ) -> None:
        self.inputs, self.outputs = inputs, outputs
        self.steps = [_Step(stage, start) for stage in stages]
        last_use = {
            (port.value, port.is_partial): step for step in self.steps for port in step.inputs
        }
        kept = {(y, False) for y in outputs}
        for key, step in last_use.items():
            if key not in kept:
                step.spent.append(key)

    def run(self, arrays: Sequence[Array], sizes: Mapping[str, int], count: int) -> list[Array]:
        """The outputs, for arrays that have these `sizes` and `count` rows."""
        store: _Store = {(x, False): a for x, a in zip(self.inputs, arrays, strict=True)}
        for step in self.steps:
            feeds = [_whole(port.value, store, sizes, port.is_partial) for port in step.inputs]
            results = step.run(feeds, sizes, count)
            for port, result in zip(step.outputs, results, strict=True):
                store[port.value, port.is_partial] = result
            for key in step.spent:
                store.pop(key, None)
        seen = set(self.inputs)
        results = []
        for y in self.outputs:
            result = _whole(y, store, sizes)
            results.append(result.copy() if y in seen or y.data is not None else result)
            seen.add(y)
        return results


def _whole(x: Value, store: _Store, sizes: Mapping[str, int], is_partial: bool = False) -> Array:
    if x.op == "Dim":
        return np.array(sizes[dims.named(x.attrs["name"]).key], dtypes.int64)
    return store[x, is_partial] if x.data is None else x.data


class _Step:
    """A stage and its session."""

    def __init__(
        self, stage: Stage, start: Callable[[Sequence[Value], Sequence[Value]], Session]
    ) -> None:
        self.inputs, self.outputs = stage.inputs, stage.outputs
        self.is_pass = stage.rows is not None
        results = [port.own for port in stage.outputs]
        self.counts_rows = stage.rows in values.walk(results)
        fed = [port.own for port in stage.inputs]
        self.session = start(
            [*fed, stage.rows] if stage.rows and self.counts_rows else fed, results
        )
        self.length = len(stage.footprints)
        self.footprints = {(repr(shape), size): (shape, size) for shape, size in stage.footprints}
        #: The values that no later step needs.
        self.spent: list[tuple[Value, bool]] = []

    def run(self, feeds: list[Array], sizes: Mapping[str, int], count: int) -> list[Array]:
        if not self.is_pass:
            return self.session.run(feeds)
        rows = self.block_rows(sizes, count)
        blocks = -(-count // rows)
        results = [
            np.empty(
                [blocks] * port.is_partial + [dims.evaluate(n, sizes) for n in port.value.shape],
                port.value.dtype,
            )
            for port in self.outputs
        ]

        def work(numbers: Iterator[int]) -> None:
            write = self.session.writer()
            for number in numbers:
                span = slice(number * rows, (number + 1) * rows)
                given = [_part(a, port, span) for a, port in zip(feeds, self.inputs, strict=True)]
                if self.counts_rows:
                    given.append(np.array(min(rows, count - span.start), dtypes.int64))
                targets = [
                    a[number : number + 1] if port.is_partial else _part(a, port, span)
                    for a, port in zip(results, self.outputs, strict=True)
                ]
                write(given, targets)

        threads.share(work, blocks)
        return results

    def block_rows(self, sizes: Mapping[str, int], count: int) -> int:
        """How many rows a block has. It does not depend on the threads, so results do not."""
        row_bytes, shared_bytes = 1, 0
        for shape, itemsize in self.footprints.values():
            others = [n for n in shape if not dims.same(n, BLOCK)]
            size = itemsize * math.prod(_length(n, sizes) for n in others)
            if len(others) < len(shape):
                row_bytes = max(row_bytes, size)
            else:
                shared_bytes = max(shared_bytes, size)
        # What every block reads or writes in full must not outweigh its own rows.
        budget = BLOCK_BYTES * max(1, _SHORT_PASS // self.length)
        budget = max(budget, min(4 * shared_bytes, _LARGEST_BLOCK))
        partial_bytes = sum(
            math.prod(dims.evaluate(n, sizes) for n in port.value.shape) * port.value.dtype.itemsize
            for port in self.outputs
            if port.is_partial
        )
        rows = max(1, max(budget, 8 * partial_bytes) // row_bytes)
        blocks = -(-count // rows)
        return -(-count // (blocks + blocks % 2))


def _length(size: dims.Size, sizes: Mapping[str, int]) -> int:
    return dims.evaluate(size, sizes) if all(a.key in sizes for a in dims.atoms_of(size)) else 1


def _part(array: Array, port: Port, span: slice) -> Array:
    if port.axis is None:
        return array
    key: Any = span if port.axis == 0 else (*[slice(None)] * port.axis, span)
    part: Array = array[key]
    return part
