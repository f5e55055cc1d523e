"""Row-wise functions and models on Dask arrays. Needs the `dask` extra."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import dask.array
import numpy as np
import onnx

from ._base import dims, dtypes
from ._base.dtypes import Array
from ._graph.values import Value
from ._primitives.boundary import new_input
from ._programs.jit import Jitted, jit
from ._programs.models import Model, load
from ._programs.tracing import Form, Trace, split, trace
from ._tensor.lazy import lazy

__all__ = ["map_rows"]

_ROWS = dims.named("N")


@dataclass
class _Task:
    """A function with all its arguments but the Dask arrays."""

    function: Callable[..., Any]
    arguments: Form
    #: The results for a block without rows, which the function need not accept.
    empty: list[Array] = field(default_factory=list)
    #: Whether the function writes to a block.
    writes: bool = False

    def call(self, *blocks: Any) -> Any:
        args, kwargs = self.arguments.fill(blocks)
        return self.function(*args, **kwargs)


def map_rows(fn: Callable[..., Any] | onnx.ModelProto, /, *args: Any, **kwargs: Any) -> Any:
    """`fn(*args, **kwargs)` as Dask arrays, computed for each block of rows on its own.

    `fn` is a `jit` function, a plain function, or a model, loaded or not. The Dask arrays among the
    arguments share their first axis; other arguments reach every block whole.

    Raises:
        ValueError: A row of the result may depend on other rows, or on how many there are.
    """
    if isinstance(fn, onnx.ModelProto):
        fn = load(fn)
    arrays, form = split((args, kwargs), lambda x: isinstance(x, dask.array.Array))
    task = _Task(fn if isinstance(fn, (Jitted, Model)) else jit(fn), form)
    traced = _trace(task, arrays)
    outputs, task.writes = traced.outputs, bool(traced.written)
    task.empty = [
        np.empty([0, *[n if isinstance(n, int) else 0 for n in y.shape[1:]]], y.dtype)
        for y in outputs
    ]
    indexed = [
        part
        for i, x in enumerate(arrays)
        for part in (x, ("rows", *[f"{i} {axis}" for axis in range(1, x.ndim)]))
    ]
    # As one key of the graph, the task is sent to each worker once.
    shared = dask.delayed(task, pure=False, traverse=False)
    blocks = dask.array.blockwise(
        _map_rows, ("rows",), shared, None, *indexed, concatenate=True, meta=np.empty(0, object)
    )
    return traced.form.fill([_output(blocks, i, y) for i, y in enumerate(outputs)])


def _trace(task: _Task, arrays: Sequence[Any]) -> Trace:
    """What the task does with a block, provided that it is row-wise."""
    shapes = [x.shape for x in arrays]
    if not shapes or not all(shapes):
        raise TypeError("map_rows: takes at least one Dask array, and each needs an axis of rows")
    if any(math.isnan(n) for shape in shapes for n in shape[len(shapes) == 1 :]):
        raise ValueError(f"map_rows: needs the sizes in {shapes}; call compute_chunk_sizes() first")
    if len({shape[0] for shape in shapes}) > 1:
        raise ValueError(f"map_rows: the Dask arrays must have equal numbers of rows, not {shapes}")
    inputs = [new_input(dtypes.as_dtype(x.dtype), (_ROWS, *x.shape[1:])) for x in arrays]
    if not jit(task.call).is_row_wise(*map(lazy, inputs)):
        raise ValueError(
            "map_rows: the function is not row-wise, so each block would get a wrong answer. "
            "Compute what spans the rows, such as a mean, with Dask, and pass it as an argument"
        )
    return trace(lambda xs: split(task.call(*xs)), inputs, assumed=[dims.at_least(_ROWS, 1)])


def _map_rows(task: _Task, *blocks: Array) -> list[Array]:
    if not len(blocks[0]):
        return task.empty
    # Dask may use a block again, so writes must not reach it.
    arrays = [block.copy() for block in blocks] if task.writes else blocks
    return list(map(np.asarray, split(task.call(*arrays))[0]))


def _output(blocks: Any, index: int, like: Value) -> Any:
    """One of the results that each of `blocks` holds."""
    axes = {
        str(axis): n if isinstance(n, int) else math.nan for axis, n in enumerate(like.shape[1:])
    }
    meta = np.empty((0,) * like.ndim, like.dtype)
    return dask.array.blockwise(
        operator.getitem, ("rows", *axes), blocks, ("rows",), index, None, new_axes=axes, meta=meta
    )
