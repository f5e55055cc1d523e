"""Single operators for what scikit-learn's helpers spell out in many.

Equal computations are one value, so a helper is found by calling it again on a value of the graph.
The operators treat NaN differently, and replace it only where the guards leave no NaN.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from sklearn.utils._array_api import _logsumexp
from sklearn.utils.extmath import row_norms, softmax

from .._base import dtypes
from .._graph import values
from .._graph.values import Value
from .._ops.searching import argmax
from .._primitives.emit import emit
from .._primitives.reductions import reduce
from .._tensor.base import Tensor
from .._tensor.lazy import lazy

#: These give finite results for finite inputs, short of overflow.
_FINITE = {
    *["Abs", "Add", "Cast", "Gemm", "MatMul", "Mul", "Neg", "ReduceSum", "Sub", "Sum"],
    *["Concat", "Expand", "Gather", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"],
}
#: The operators add up in the dtype of their input, which for float32 suits short rows only.
_LONGEST = {dtypes.float32: 256, dtypes.float64: np.inf}

_Idiom = tuple[Callable[[Tensor], Tensor], Callable[[Value], Value]]
_OF_SCORES: list[_Idiom] = [
    (softmax, lambda x: emit("Softmax", [x], x.dtype, x.shape, axis=1)),
    (lambda x: _logsumexp(x, axis=1), lambda x: reduce("ReduceLogSumExp", x, [1], False)),
    (
        lambda x: argmax(x, axis=1),
        lambda x: emit("ArgMax", [x], dtypes.int64, x.shape[:1], axis=1, keepdims=0),
    ),
]
_OF_SQUARES: list[_Idiom] = [
    (lambda x: row_norms(x, squared=True), lambda x: reduce("ReduceSumSquare", x, [1], False)),
]


def shortened(results: Sequence[Tensor], finite: Iterable[Tensor]) -> list[Tensor]:
    """`results` with fewer nodes, given tensors that hold no NaN or infinity."""
    graph = values.walk([y._read() for y in results])
    shorter = dict(_matches(graph, {x._read() for x in finite}))
    new: dict[Value, Value] = {}
    for y in graph:
        inputs = tuple(new.get(x, x) for x in y.inputs)
        if y in shorter:
            x, fuse = shorter[y]
            new[y] = fuse(new.get(x, x))
        elif _is_identity_table(y):
            new[y] = inputs[1]
        elif inputs != y.inputs:
            new[y] = values.node(y.op, inputs, y.dtype, y.shape, y.attrs, y.label)
    return [lazy(new.get(y._read(), y._read())) for y in results]


def _matches(
    graph: list[Value], finite: set[Value]
) -> Iterator[tuple[Value, tuple[Value, Callable[[Value], Value]]]]:
    """Values that a helper computes, each with the helper's argument and its one operator."""
    for y in graph:
        if _is_finite(y, finite):
            finite.add(y)
        if not y.inputs or (x := y.inputs[0]).ndim != 2:
            continue
        width = x.shape[1]
        if not isinstance(width, int) or not 0 < width <= _LONGEST.get(x.dtype, 0):
            continue
        is_scores = y.op in ("ArgMax", "ReduceMax") and x in finite
        is_square = y.op == "Mul" and y.inputs[1] is x
        for helper, fuse in _OF_SCORES * is_scores + _OF_SQUARES * is_square:
            yield helper(lazy(x))._read(), (x, fuse)


def _is_finite(y: Value, finite: set[Value]) -> bool:
    if y.dtype.kind in "biu":
        return True
    if y.data is not None:
        return y.dtype.kind == "f" and bool(np.isfinite(y.data).all())
    if y.op in ("Div", "Pow"):
        other = y.inputs[1].data
        is_safe = other is not None and (other != 0 if y.op == "Div" else other == 2).all()
    else:
        is_safe = y.op in _FINITE
    return bool(is_safe) and finite.issuperset(y.inputs)


def _is_identity_table(y: Value) -> bool:
    """Whether `y` looks up the winner among the labels 0, 1, 2 and so on."""
    if y.op not in ("Gather", "GatherElements") or y.inputs[0].data is None:
        return False
    table, index = y.inputs[0].data, y.inputs[1]
    if index.op == "ArgMax":
        count = index.inputs[0].shape[index.attrs["axis"]]
    else:
        count = 2 if index.op == "Cast" and index.inputs[0].dtype == dtypes.bool else 0
    is_known = isinstance(count, int) and count > 0 and index.dtype == y.dtype
    return is_known and np.array_equal(table, np.arange(int(count)))
