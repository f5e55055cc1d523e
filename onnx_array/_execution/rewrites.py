"""Exact rewrites that make a traced graph faster. Each gives a node's new form, or None."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from .._base import dims, dtypes
from .._graph import values
from .._graph.cutting import PER_BLOCK
from .._graph.rebuilding import rebuild, unchanged
from .._graph.values import Value
from .._primitives.control import either
from .._primitives.elementwise import binary, compare, unary
from .._primitives.emit import constant, emit, ints
from .._primitives.movement import concat, slice_axis, squeeze, transpose, unsqueeze
from .._primitives.reductions import reduce_extreme, reduce_sum

Rewrite: TypeAlias = Callable[[Value], Value | None]

_MOST_PIECES = 256

#: By the operator that they start from.
REWRITES: dict[str, list[Rewrite]] = {}


def rewritten(outputs: Sequence[Value]) -> list[Value]:
    """`outputs` after every rewrite, outside subgraphs. Call it in the scope that made them."""
    uses = Counter([*outputs, *[x for y in values.walk(outputs) for x in values.operands(y)]])

    def make(value: Value, operands: tuple[Value, ...]) -> Value:
        # To absorb a product that others need too would compute it twice.
        shares_product = any(x.op == "MatMul" and uses[x] > 1 for x in value.inputs)
        if operands != values.operands(value):
            value = unchanged(value, operands)
        if shares_product:
            return value
        for rewrite in REWRITES.get(value.op, ()):
            if new := rewrite(value):
                return new
        return value

    return rebuild(outputs, {}, make)


def _rewrite(*ops: str) -> Callable[[Rewrite], Rewrite]:
    def register(rewrite: Rewrite) -> Rewrite:
        for op in ops:
            REWRITES.setdefault(op, []).append(rewrite)
        return rewrite

    return register


@_rewrite("Not")
def double_negation(y: Value) -> Value | None:
    """~~x is x."""
    (x,) = y.inputs
    return x.inputs[0] if x.op == "Not" else None


@_rewrite("Squeeze", "Unsqueeze")
def axes_put_back(y: Value) -> Value | None:
    """Axes of length 1 that are dropped and added again, or the reverse."""
    x = y.inputs[0]
    is_undone = {x.op, y.op} == {"Squeeze", "Unsqueeze"} and x.inputs[1:] == y.inputs[1:]
    return x.inputs[0] if is_undone else None


@_rewrite("Concat")
def nested_concat(y: Value) -> Value | None:
    """One Concat for several along one axis."""
    axis = y.attrs["axis"]
    pieces = [piece for x in y.inputs for piece in _pieces(x, axis)]
    is_nested = len(pieces) > len(y.inputs) and len(pieces) <= _MOST_PIECES
    return emit("Concat", pieces, y.dtype, y.shape, axis=axis) if is_nested else None


def _pieces(x: Value, axis: int) -> Sequence[Value]:
    return x.inputs if x.op == "Concat" and x.attrs["axis"] == axis else [x]


@_rewrite("Slice")
def slice_of_concat(y: Value) -> Value | None:
    """A slice reads the pieces themselves, so filling a tensor by columns is one Concat."""
    x, *bounds = y.inputs
    numbers = [int(b.data[0]) for b in bounds if b.data is not None and b.data.size == 1]
    if x.op != "Concat" or len(numbers) != 4 or numbers[2:] != [x.attrs["axis"], 1]:
        return None
    axis = numbers[2]
    lengths = [n for piece in x.inputs if isinstance(n := piece.shape[axis], int)]
    if len(lengths) < len(x.inputs):
        return None
    start, stop, _ = slice(*numbers[:2]).indices(sum(lengths))
    kept = []
    for piece, length in zip(x.inputs, lengths, strict=True):
        if max(start, 0) < min(stop, length):
            kept.append(slice_axis(piece, axis, max(start, 0), stop))
        start, stop = start - length, stop - length
    fits = all(dims.same(n, y.shape[i]) for z in kept for i, n in enumerate(z.shape) if i != axis)
    return concat(kept, axis) if kept and fits else None


@_rewrite("Gemm", "MatMul")
def transpose_times_vector(y: Value) -> Value | None:
    """x.T @ v as v @ x, which reads `x` in the order in which it is stored."""
    left, column, *bias = y.inputs
    is_turned = y.attrs == {"transA": 1, "transB": 0} if y.attrs else left.op == "Transpose"
    if bias or not (
        is_turned and y.ndim == 2 and column.op == "Unsqueeze" and dims.same(y.shape[1], 1)
    ):
        return None
    x, vector = left if y.attrs else left.inputs[0], column.inputs[0]
    if vector.ndim != 1 or not dims.same(vector.shape[0], column.shape[0]):
        return None
    row = emit("MatMul", [unsqueeze(vector, [0]), x], y.dtype, y.shape[::-1])
    return unsqueeze(squeeze(row, [0]), [1])


@_rewrite("Squeeze")
def matrix_times_vector(y: Value) -> Value | None:
    """x @ v as v @ x.T, for which float32 has a kernel that is five times as fast."""
    product = y.inputs[0]
    if (product.op, product.ndim, y.dtype) != ("MatMul", 2, dtypes.float32):
        return None
    x, column = product.inputs
    if not (dims.same(column.shape[1], 1) and dims.same_shape(y.shape, x.shape[:1]) and y.ndim):
        return None
    if x.op == "Transpose" or not dims.is_static(x.shape[1:]) or dims.same(x.shape[1], 0):
        return None
    factors = [transpose(column, [1, 0]), x]
    return squeeze(emit("Gemm", factors, y.dtype, (1, *y.shape), transA=0, transB=1), [0])


@_rewrite("Add", "Sub")
def product_with_bias(y: Value) -> Value | None:
    """x @ w + b in one pass. onnxruntime's optimizer does so only for a sum in float32."""
    product, bias = y.inputs
    if product.op != "MatMul" or bias.data is None or y.dtype.kind != "f" or y.ndim != 2:
        return None
    inner = product.inputs[1].shape[0]
    if not (dims.same_shape(product.shape, y.shape) and isinstance(inner, int) and inner):
        return None
    addend = constant(bias.data if y.op == "Add" else -bias.data, y.dtype)
    return emit("Gemm", [*product.inputs, addend], y.dtype, y.shape, transA=0, transB=0)


@_rewrite("Div")
def division_by_a_power_of_two(y: Value) -> Value | None:
    """Its reciprocal is exact, and a product takes half the time."""
    x, divisor = y.inputs
    if divisor.data is None or divisor.data.size != 1 or dtypes.kind(y.dtype) != "f":
        return None
    fraction, exponent = np.frexp(divisor.data.item())
    is_exact = abs(fraction) == 0.5 and abs(exponent) < 100
    return binary("Mul", x, constant(1 / divisor.data, y.dtype)) if is_exact else None


@_rewrite("Div")
def softmax(y: Value) -> Value | None:
    """e / sum(e) for e = exp(x - max(x)) along the last axis.

    A NaN spreads through the sum, so the maximum need not look for one.
    """
    powers, total = y.inputs
    if powers.op != "Exp" or powers.inputs[0].op != "Sub" or not y.ndim:
        return None
    x, largest = powers.inputs[0].inputs
    last = [y.ndim - 1]
    if not (
        x.ndim == y.ndim
        and total is reduce_sum(powers, last, True)
        and largest is reduce_extreme("ReduceMax", x, last, True)
    ):
        return None

    def in_steps() -> Value:
        # Spelt unlike the maximum above, this one is computed only in its branch.
        largest = emit("ReduceMax", [x, ints([-1])], x.dtype, total.shape, keepdims=1)
        powers = unary("Exp", binary("Sub", x, largest))
        return binary("Div", powers, reduce_sum(powers, last, True))

    if y.dtype != dtypes.float32 or total.op != "ReduceSum":
        return in_steps()
    # The float32 kernel is twice as fast, but gives zero for a result that is subnormal.
    ends = [emit(op, [x], x.dtype, (), PER_BLOCK, keepdims=0) for op in ("ReduceMax", "ReduceMin")]
    is_normal = compare("Less", binary("Sub", *ends), constant(80, x.dtype))
    return either(is_normal, lambda: emit("Softmax", [x], y.dtype, y.shape), in_steps)
