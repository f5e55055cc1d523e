"""Single operators for what scikit-learn's helpers spell out in many.

Equal computations are one value, so a helper is found by calling it again on a value of the graph.
The operators treat NaN differently, and replace it only where the guards leave no NaN.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from sklearn.utils._array_api import _logsumexp
from sklearn.utils.extmath import row_norms, softmax

from .._base import dtypes
from .._graph import values
from .._graph.rebuilding import rebuild, unchanged
from .._graph.values import Value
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

Fuse = Callable[[Value], Value]
_OF_SCORES: list[tuple[Callable[[Tensor], Tensor], Fuse]] = [
    (softmax, lambda x: emit("Softmax", [x], x.dtype, x.shape, axis=1)),
    (lambda x: _logsumexp(x, axis=1), lambda x: reduce("ReduceLogSumExp", x, [1], False)),
]
_OF_SQUARES: list[tuple[Callable[[Tensor], Tensor], Fuse]] = [
    (lambda x: row_norms(x, squared=True), lambda x: reduce("ReduceSumSquare", x, [1], False)),
]


def shortened(results: Sequence[Tensor], finite: Iterable[Tensor]) -> list[Tensor]:
    """`results` with fewer nodes, given tensors that hold no NaN or infinity."""
    outputs = [y._read() for y in results]
    shorter = {y: (x, fuse) for y, x, fuse in _matches(outputs, {x._read() for x in finite})}
    new: dict[Value, Value] = {}

    def make(y: Value, operands: tuple[Value, ...]) -> Value:
        if y in shorter:
            x, fuse = shorter[y]
            new[y] = fuse(new[x])
        else:
            new[y] = _without_identity_table(unchanged(y, operands))
        return new[y]

    return list(map(lazy, rebuild(outputs, {}, make)))


def _matches(outputs: list[Value], finite: set[Value]) -> Iterator[tuple[Value, Value, Fuse]]:
    """Values that one operator can compute, each with that operator's input and the operator."""
    for y in values.walk(outputs):
        if _is_finite(y, finite):
            finite.add(y)
        if (bare := _position_without_nan(y)) and bare.inputs[0] in finite:
            yield y, bare.inputs[0], functools.partial(_repeated, bare)
        if not y.inputs or (x := y.inputs[0]).ndim != 2:
            continue
        if isinstance(width := x.shape[1], int) and 0 < width <= _LONGEST.get(x.dtype, 0):
            is_scores = y.op == "ReduceMax" and x in finite
            is_square = y.op == "Mul" and y.inputs[1] is x
            for helper, fuse in _OF_SCORES * is_scores + _OF_SQUARES * is_square:
                yield helper(lazy(x))._read(), x, fuse


def _position_without_nan(y: Value) -> Value | None:
    """If `y` is a result of argmax or argmin, its branch for an input that has no NaN."""
    if y.op == "Output" and y.origin and y.origin.function in ("argmax", "argmin"):
        bare: Value = y.inputs[0].attrs["else_branch"].outputs[0]
        return bare
    return None


def _repeated(y: Value, x: Value) -> Value:
    return emit(y.op, [x], y.dtype, y.shape, **y.attrs)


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


def _without_identity_table(y: Value) -> Value:
    """`y`, or the position of the winner if `y` looks that up among the labels 0, 1, 2..."""
    if y.op not in ("Gather", "GatherElements") or (table := y.inputs[0].data) is None:
        return y
    index = y.inputs[1]
    if index.op == "ArgMax":
        count = index.inputs[0].shape[index.attrs["axis"]]
    elif index.op == "Cast" and index.inputs[0].dtype == dtypes.bool:
        count = 2
    else:
        return y
    is_identity = isinstance(count, int) and np.array_equal(table, np.arange(count))
    return index if is_identity and index.dtype == y.dtype else y
