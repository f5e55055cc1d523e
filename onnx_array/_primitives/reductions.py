"""Operators that combine elements along axes: reductions, scans, sorting and MatMul."""

from collections.abc import Sequence

from .._base import dims, dtypes
from .._graph import shapes
from .._graph.cutting import PER_BLOCK
from .._graph.values import Value, current_scope
from .._runtime.kernels import carrier
from .casts import carried, cast
from .control import either
from .elementwise import binary, classify, is_small, may_be_misordered, single, unary, where
from .emit import constant, emit, emit_many, ints, per_part
from .movement import expand, gather_elements, reshape, slice_axis, squeeze, transpose, unsqueeze
from .sizes import require, shape_value, surely

#: float32 sums of up to this many terms keep NumPy's accuracy; longer ones run in float64.
_SHORT_SUM = 256
_FUSED_FLOAT64_OPSET = 24
_NEAREST = 32


def merge_to_last(x: Value, axes: Sequence[int]) -> Value:
    """`x` with `axes` merged into one, at the end."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    count = dims.size_of(tuple(x.shape[axis] for axis in axes))
    return reshape(transpose(x, [*kept, *sorted(axes)]), (*[x.shape[axis] for axis in kept], count))


def reduce(op: str, x: Value, axes: Sequence[int], keepdims: bool) -> Value:
    """A Reduce operator as its kernel has it."""
    if not axes:
        return x
    shape = shapes.reduced(x.shape, axes, keepdims)
    return carried(op, [x], shape, [ints(sorted(axes))], keepdims=int(keepdims))


@per_part
def reduce_sum(x: Value, axes: Sequence[int], keepdims: bool) -> Value:
    """The sum, which for integers is exact and wraps."""
    if not axes:
        return x
    if dtypes.kind(x.dtype) == "f":
        count = dims.size_of(tuple(x.shape[axis] for axis in axes))
        is_short = x.dtype == dtypes.float64 or surely(dims.at_least(_SHORT_SUM, count))
        return cast(
            reduce("ReduceSum", x if is_short else cast(x, dtypes.float64), axes, keepdims), x.dtype
        )
    # ReduceSum takes integers through float64, and saturates.
    total = x
    for axis in sorted(axes, reverse=True):
        rows = merge_to_last(total, [axis])
        total = matmul(rows, expand(constant(1, x.dtype), rows.shape[-1:]))
    return unsqueeze(total, axes) if keepdims else total


def _ordered(x: Value) -> Value:
    """uint64 as int64 in the same order; any other value itself."""
    if x.dtype != dtypes.uint64:
        return x
    return cast(binary("BitwiseXor", x, constant(2**63, x.dtype)), dtypes.int64)


def _unordered(x: Value, like: Value) -> Value:
    """The inverse of `_ordered(like)`."""
    x = cast(x, like.dtype)
    return binary("BitwiseXor", x, constant(2**63, x.dtype)) if x.dtype == dtypes.uint64 else x


def reduce_any(mask: Value, axes: Sequence[int], keepdims: bool) -> Value:
    """Whether any element is true; false if there is none."""
    return reduce("ReduceMax", mask, axes, keepdims)


def any_element(mask: Value) -> Value:
    """`reduce_any` over all axes."""
    return reduce_any(mask, range(mask.ndim), False)


def anywhere(mask: Value) -> Value:
    """Whether any element is true, for a branch or loop that only saves work.

    The caller vouches that no element's result depends on the other elements, so each block of
    rows may answer for itself.
    """
    flags = cast(mask, dtypes.uint8)
    return cast(emit("ReduceMax", [flags], flags.dtype, (), PER_BLOCK, keepdims=0), dtypes.bool)


def reduce_extreme(op: str, x: Value, axes: Sequence[int], keepdims: bool) -> Value:
    """ReduceMax or ReduceMin over axes that are not empty. NaN wins."""
    if axes and may_be_misordered(op, x):
        rows = merge_to_last(x, axes)
        last = rows.ndim - 1
        winners = arg_extreme(op.replace("Reduce", "Arg"), rows, last, True)
        result = squeeze(gather_elements(rows, winners, last), [last])
        return unsqueeze(result, axes) if keepdims else result
    result = _unordered(reduce(op, _ordered(x), axes, keepdims), x)
    if dtypes.kind(x.dtype) != "f" or not axes:
        return result
    # The kernel skips NaN. This lies beyond every element, so it counts only when it is NaN.
    if len(axes) == x.ndim or is_small(x.shape):
        size = reduce("ReduceL1", x, axes, keepdims)
    else:
        size = reduce("ReduceSum", unary("Abs", x), axes, keepdims)
    if op == "ReduceMax":
        return binary("Min", result, binary("Add", size, constant(1, x.dtype)))
    return binary("Max", result, binary("Sub", constant(-1, x.dtype), size))


def arg_extreme(op: str, x: Value, axis: int, keepdims: bool) -> Value:
    """ArgMax or ArgMin over an axis that is not empty. The first NaN wins."""
    shape = shapes.reduced(x.shape, [axis], keepdims)

    def position(op: str, keys: Value) -> Value:
        keys = cast(keys, carrier(op, keys.dtype))
        return emit(op, [keys], dtypes.int64, shape, axis=axis, keepdims=int(keepdims))

    if dtypes.kind(x.dtype) != "f":
        return position(op, _ordered(x))
    x = cast(x, carrier(op, x.dtype))

    def minding_nan() -> Value:
        is_nan = classify("IsNaN", x)
        has_nan = reduce_any(is_nan, [axis], keepdims)
        return where(has_nan, position("ArgMax", is_nan), position(op, x))

    if is_small(x.shape):
        return minding_nan()
    size = emit("ReduceL1", [x], x.dtype, (), PER_BLOCK, keepdims=0)
    return either(classify("IsNaN", size), minding_nan, lambda: position(op, x))


@per_part
def cumulate(x: Value, op: str, axis: int) -> Value:
    """CumSum, or CumProd of real values, which raises the model's opset to 26."""
    return carried(op, [x], x.shape, [ints(axis)])


def top_k(x: Value, k: dims.Size, axis: int, largest: bool) -> tuple[Value, Value]:
    """The `k` largest or smallest elements in order, and their indices. Stable; NaN is largest."""
    if dims.same(k, 0):
        empty = slice_axis(x, axis, 0, 0)
        return empty, expand(ints(0), empty.shape)
    keys = _ordered(x)
    keys = cast(keys, carrier("TopK", keys.dtype))
    shape = shapes.replaced(x.shape, axis, k)
    results = [(keys.dtype, shape), (dtypes.int64, shape)]
    found, indices = emit_many(
        "TopK", [keys, shape_value((k,))], results, axis=axis, largest=int(largest)
    )
    return _unordered(found, x), indices


def matmul(a: Value, b: Value) -> Value:
    """The matrix product of real values with at least one axis each."""
    inner = b.shape[max(b.ndim - 2, 0)]
    message = f"shapes {a.shape} and {b.shape} do not align: {a.shape[-1]} is not {inner}"
    a = require(a, dims.equal(a.shape[-1], inner), ValueError, message)
    left = unsqueeze(a, [0]) if a.ndim == 1 else a
    right = unsqueeze(b, [1]) if b.ndim == 1 else b
    shape = (*shapes.broadcast(left.shape[:-2], right.shape[:-2]), left.shape[-2], right.shape[-1])
    product = _product(left, right, shape)
    added = [len(shape) - 2] * (a.ndim == 1) + [len(shape) - 1] * (b.ndim == 1)
    return squeeze(product, added)


def _product(a: Value, b: Value, shape: dims.Shape) -> Value:
    """MatMul. Older runtimes fuse it with a Transpose into a kernel that lacks float64."""
    if a.dtype == dtypes.float64 and current_scope().opset < _FUSED_FLOAT64_OPSET:
        if len(shape) == 2 and (_follows_transpose(a) or _follows_transpose(b)):
            plain = [x.inputs[0] if x.op == "Transpose" else x for x in (a, b)]
            turned = {"transA": int(plain[0] is not a), "transB": int(plain[1] is not b)}
            return emit("Gemm", plain, a.dtype, shape, "", **turned)
        a, b = (_fenced(x) if _follows_transpose(x) else x for x in (a, b))
    return carried("MatMul", [_unfusable(a), _unfusable(b)], shape)


def _follows_transpose(x: Value) -> bool:
    """Whether a Transpose is among the nearest nodes, which the optimizer may move it past."""
    nearest = [x]
    for value in nearest:
        if value.op == "Transpose":
            return True
        if len(nearest) < _NEAREST and value.op not in ("Gemm", "MatMul", "Reshape"):
            nearest += value.inputs
    return False


def _unfusable(x: Value) -> Value:
    """`x`, spelled so that the optimizer cannot move its scalar factor past a MatMul."""
    if x.op == "Transpose":
        return transpose(_unfusable(x.inputs[0]), x.attrs["perm"])
    is_scaled = x.op in ("Mul", "Div") and any(single(each) is not None for each in x.inputs)
    return _fenced(x) if is_scaled and dtypes.kind(x.dtype) == "f" else x


def _fenced(x: Value) -> Value:
    """`x`, behind a Reshape that changes nothing and that no fusion looks through."""
    return emit("Reshape", [x, ints([0] * x.ndim)], x.dtype, x.shape)
