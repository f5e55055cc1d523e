"""Running a graph on large input in blocks of rows, which stay in the processor's cache."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from .._base import dims, dtypes
from .._base.dtypes import Array, DType
from .._graph import values
from .._graph.values import Value
from .._runtime import threads
from .._runtime.session import Session
from .costs import is_slow, shape_key
from .stages import BLOCK, Port, Stage

#: The most bytes of one value in a block, and of all that a block holds at one time.
BLOCK_BYTES = 2**20
_WORKING_BYTES = 2**22
#: Blocks grow to this if each reads or writes something large in full.
_LARGEST_BLOCK = 2**23
#: What need not stay in the cache may be so many times as large.
_STREAMING = 4
_ALIGNMENT = 64

#: Makes the session from inputs to outputs, given whether it will run block after block.
Start: TypeAlias = Callable[[Sequence[Value], Sequence[Value], bool], Session]
#: The whole values at hand, and whether each is a stack of partial results.
_Store = dict[tuple[Value, bool], Array]


class BlockRunner:
    """Runs the `stages` that lead from `inputs` to `outputs`."""

    def __init__(
        self,
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        stages: Sequence[Stage],
        start: Start,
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

    def __init__(self, stage: Stage, start: Start) -> None:
        self.inputs, self.outputs = stage.inputs, stage.outputs
        self.is_pass = stage.rows is not None
        results = [port.own for port in stage.outputs]
        order = values.walk(results)
        self.counts_rows = stage.rows in order
        fed = [port.own for port in stage.inputs]
        fed += [stage.rows] if stage.rows and self.counts_rows else []
        self.session = start(fed, results, self.is_pass)
        streamed = _streamed(order, results)
        #: Each shape in a block, with the bytes of an element and whether it is streamed.
        self.footprints = {
            (shape_key(x), x.dtype, x in streamed): (x.shape, x.dtype.itemsize, x in streamed)
            for x in order
        }
        self.most_held = _most_held(order)
        #: The values that no later step needs.
        self.spent: list[tuple[Value, bool]] = []

    def run(self, feeds: list[Array], sizes: Mapping[str, int], count: int) -> list[Array]:
        if not self.is_pass:
            return run_once(self.session, feeds, [port.value for port in self.outputs], sizes)
        rows = self.block_rows(sizes, count)
        blocks = -(-count // rows)
        results = [
            _empty([blocks] * port.is_partial + _lengths(port.value.shape, sizes), port.own.dtype)
            for port in self.outputs
        ]
        for i, port in enumerate(self.inputs):
            if port.repeated_to:
                shape = [rows, *_lengths(port.repeated_to[1:], sizes)]
                feeds[i] = np.broadcast_to(feeds[i], shape).copy()

        def work(numbers: Iterator[int]) -> None:
            write = self.session.writer()
            for number in numbers:
                start = number * rows
                stop = min(start + rows, count)
                given = [_part(a, port, start, stop) for a, port in zip(feeds, self.inputs)]  # noqa: B905
                if self.counts_rows:
                    given.append(np.array(stop - start, dtypes.int64))
                targets = [
                    a[number : number + 1] if port.is_partial else _part(a, port, start, stop)
                    for a, port in zip(results, self.outputs, strict=True)
                ]
                write(given, targets)

        threads.share(work, blocks)
        return results

    def block_rows(self, sizes: Mapping[str, int], count: int) -> int:
        """How many rows a block has. It does not depend on the threads, so results do not."""
        row_bytes, shared_bytes = 1, 0
        for shape, itemsize, is_streamed in self.footprints.values():
            others = [n for n in shape if not dims.same(n, BLOCK)]
            known = [n for n in others if dims.is_known(n, sizes)]
            size = itemsize * math.prod(_lengths(known, sizes))
            if len(others) < len(shape):
                row_bytes = max(row_bytes, size // _STREAMING if is_streamed else size)
            else:
                shared_bytes = max(shared_bytes, size)
        partial_bytes = sum(
            math.prod(_lengths(port.value.shape, sizes)) * port.value.dtype.itemsize
            for port in self.outputs
            if port.is_partial
        )
        # What every block reads or writes in full must not outweigh its own rows.
        budget = max(
            min(BLOCK_BYTES, _WORKING_BYTES // self.most_held),
            min(4 * shared_bytes, _LARGEST_BLOCK),
            8 * partial_bytes,
        )
        blocks = -(-count // max(1, budget // row_bytes))
        return -(-count // (blocks + blocks % 2))


def run_once(
    session: Session, feeds: Sequence[Array], outputs: Sequence[Value], sizes: Mapping[str, int]
) -> list[Array]:
    """Run in one piece. NumPy allocates the results if it can, as it asks for huge pages."""
    if not all(
        "@type" not in y.attrs and all(dims.is_known(n, sizes) for n in y.shape) for y in outputs
    ):
        return session.run(feeds)
    results = [_empty(_lengths(y.shape, sizes), y.dtype) for y in outputs]
    session.writer()(feeds, results)
    return results


def _empty(shape: list[int], dtype: DType) -> Array:
    """A new array, aligned as onnxruntime's are: some processors copy far slower otherwise."""
    if dtype == dtypes.string or min(shape, default=0) < 0:
        return np.empty(shape, dtype)
    size = math.prod(shape) * dtype.itemsize + _ALIGNMENT
    if size > sys.maxsize:
        raise MemoryError(f"a result of shape {tuple(shape)} does not fit in memory")
    memory = np.empty(size, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _ALIGNMENT)


def _streamed(order: list[Value], results: Sequence[Value]) -> set[Value]:
    """The inputs that are read once and the results that are not read, in a stage that is quick."""
    if any(map(is_slow, order)):
        return set()
    uses = Counter(x for node in order if node.op != "Shape" for x in values.operands(node))
    inputs = {x for x in order if x.op == "Input" and uses[x] == 1}
    return inputs | {y for y in results if not uses[y]}


def _most_held(order: list[Value]) -> int:
    """How many values exist at one time, if they are computed in this order."""
    last_use = {x: i for i, node in enumerate(order) for x in values.operands(node)}
    held, most = 0, 1
    for i, node in enumerate(order):
        held += node.data is None
        most = max(most, held)
        held -= sum(last_use[x] == i and x.data is None for x in set(values.operands(node)))
    return most


def _lengths(shape: Sequence[dims.Size], sizes: Mapping[str, int]) -> list[int]:
    return [n if isinstance(n, int) else dims.evaluate(n, sizes) for n in shape]


def _part(array: Array, port: Port, start: int, stop: int) -> Array:
    if port.axis is None:
        return array
    if port.repeated_to:
        return array[: stop - start]
    if port.axis == 0:
        return array[start:stop]
    return array[(*[slice(None)] * port.axis, slice(start, stop))]
