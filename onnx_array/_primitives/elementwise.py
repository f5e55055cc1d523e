"""Elementwise operators on real values. Operands have one dtype, and broadcast."""

import math

import numpy as np

from .._base import dims, dtypes
from .._graph import shapes
from .._graph.values import Value, current_scope
from .._runtime.kernels import carrier
from .casts import bitcast, carried, cast
from .emit import constant, emit, ints, joined, parts

_LOGICAL = {"BitwiseAnd": "And", "BitwiseOr": "Or", "BitwiseXor": "Xor", "BitwiseNot": "Not"}
_BITCAST_OPSET, _SIGNED_SHIFT_OPSET, _ORDERED_INT64_OPSET = 26, 28, 28
#: On fewer elements than this, the number of nodes matters more than their speed.
_SMALL = 1024


def unary(op: str, x: Value) -> Value:
    """An operator whose result has the dtype of its input."""
    if x.dtype == dtypes.bool:
        op = _LOGICAL.get(op, op)
    elif op == "Sign" and may_be_misordered(op, x):
        zero = constant(0, x.dtype)
        return binary(
            "Sub", *[cast(compare("Less", *ab), x.dtype) for ab in [(zero, x), (x, zero)]]
        )
    return carried(op, [x], x.shape)


def may_be_misordered(op: str, x: Value) -> bool:
    """Whether the model may run where Max, Min, Sign and their reductions get int64 wrong.

    Before 1.32, onnxruntime compares the lower 32 bits as if they had a sign.
    """
    return carrier(op, x.dtype) == dtypes.int64 and current_scope().opset < _ORDERED_INT64_OPSET


def classify(op: str, x: Value) -> Value:
    """IsNaN or IsInf."""
    return emit(op, [x], dtypes.bool, x.shape)


def binary(op: str, a: Value, b: Value) -> Value:
    """An operator whose result has the dtype of its inputs. Integers divide through `divmod_`."""
    if a.dtype == dtypes.bool:
        op = _LOGICAL.get(op, op)
    elif dtypes.kind(a.dtype) == "f" and (guarded := _unoptimizable(op, a, b)):
        return guarded
    elif op in ("Max", "Min") and may_be_misordered(op, a):
        return where(compare("Less", a, b), *((b, a) if op == "Max" else (a, b)))
    operands = [a, b] if op == "Pow" else _ranked(a, b)
    return carried(op, operands, shapes.broadcast(a.shape, b.shape))


def _ranked(a: Value, b: Value) -> list[Value]:
    """The operands, with a scalar beside what may be a column in the rank of that.

    The kernels would start anew for each row, which takes forty times as long.
    """

    def ranked(x: Value, other: Value) -> Value:
        is_scalar = x.ndim < other.ndim and dims.same_shape(x.shape, (1,) * x.ndim)
        if other.ndim < 2 or not is_scalar or shapes.differ(other.shape[-1], 1):
            return x
        if x.data is not None:
            return constant(x.data.reshape([1] * other.ndim), x.dtype)
        return carried("Unsqueeze", [x], [1] * other.ndim, [ints(range(other.ndim - x.ndim))])

    return [ranked(a, b), ranked(b, a)]


def single(x: Value) -> float | None:
    """The number in a constant that has just one."""
    return x.data.item() if x.data is not None and x.data.size == 1 else None


def _unoptimizable(op: str, a: Value, b: Value) -> Value | None:
    """Another spelling for what onnxruntime's optimizer would change the value of.

    It deletes x + c and x * c when c is 0 or 1 in float32, and turns (1 / x) * y into y / x.
    """
    if op in ("Add", "Mul") and single(b) is None:
        a, b = b, a
    number = single(b)
    if number is not None and abs(number) < 2:
        if op in ("Add", "Sub") and np.float32(number) == 0:
            addend = b if op == "Add" else unary("Neg", b)
            return carried("Sum", [a, addend], shapes.broadcast(a.shape, b.shape))
        if op in ("Mul", "Div") and number != 1 and np.float32(number) == 1:
            return unary("Neg", binary(op, a, unary("Neg", b)))
    if op == "Div" and single(a) == 1:
        if a.ndim <= b.ndim:
            return unary("Reciprocal", b)
        return unary("Neg", binary(op, unary("Neg", a), b))
    return None


def compare(op: str, a: Value, b: Value) -> Value:
    """Equal, Less or LessOrEqual."""
    wider = carrier(op, a.dtype)
    shape = shapes.broadcast(a.shape, b.shape)
    return emit(op, _ranked(cast(a, wider), cast(b, wider)), dtypes.bool, shape)


def fmod(a: Value, b: Value) -> Value:
    """The exact float remainder with the sign of `a`."""
    return carried("Mod", [a, b], shapes.broadcast(a.shape, b.shape), fmod=1)


def divmod_(a: Value, b: Value) -> tuple[Value, Value]:
    """Integer floor division and its remainder. Both are 0 where `b` is, as in NumPy."""
    zero, one = constant(0, a.dtype), constant(1, a.dtype)
    is_signed = dtypes.kind(a.dtype) == "i"
    # Dividing by 0, or the lowest integer by -1, would end the process.
    unsafe = compare("Equal", b, zero)
    if is_signed:
        unsafe = binary("BitwiseOr", unsafe, compare("Equal", b, constant(-1, a.dtype)))
    is_safe = unsafe.data is not None and not unsafe.data.any()
    divisor = b if is_safe else where(unsafe, one, b)
    remainder = binary("Mod", a, divisor)
    quotient = binary("Div", a, divisor)
    if is_signed:
        # Div truncates; Mod follows the divisor. They disagree where the quotient is one too high.
        exact = compare("Equal", remainder, zero)
        opposite = compare("Less", binary("BitwiseXor", a, divisor), zero)
        too_high = binary("BitwiseAnd", opposite, unary("BitwiseNot", exact))
        quotient = binary("Sub", quotient, cast(too_high, a.dtype))
    return quotient if is_safe else where(unsafe, binary("Mul", a, b), quotient), remainder


def shift(direction: str, a: Value, b: Value) -> Value:
    """Shift integers LEFT or RIGHT, arithmetically, by any number of bits."""
    dtype = a.dtype
    if current_scope().opset >= _SIGNED_SHIFT_OPSET:
        return emit(
            "BitShift", [a, b], dtype, shapes.broadcast(a.shape, b.shape), direction=direction
        )
    if direction == "RIGHT" and dtypes.kind(dtype) == "i":
        sign = unary("Neg", cast(compare("Less", a, constant(0, dtype)), dtype))
        return binary(
            "BitwiseXor", _logical_shift(direction, binary("BitwiseXor", a, sign), b), sign
        )
    return _logical_shift(direction, a, b)


def _logical_shift(direction: str, a: Value, b: Value) -> Value:
    unsigned = np.dtype(f"u{a.dtype.itemsize}")
    bits = cast(b, unsigned)
    shape = shapes.broadcast(a.shape, b.shape)
    shifted = carried("BitShift", [cast(a, unsigned), bits], shape, direction=direction)
    # Older runtimes wrap a count that reaches the width.
    in_range = compare("Less", bits, constant(8 * unsigned.itemsize, unsigned))
    return cast(binary("Mul", shifted, cast(in_range, unsigned)), a.dtype)


def is_small(shape: dims.Shape) -> bool:
    """Whether few nodes are worth more than fast ones, as is taken to be so within control flow."""
    return bool(current_scope().parent) or (dims.is_static(shape) and math.prod(shape) < _SMALL)


def where(condition: Value, a: Value, b: Value) -> Value:
    """`a` where `condition` holds and `b` elsewhere, for any dtype, with the sign of zero kept.

    The Where kernel costs as much as thirty additions on an irregular mask, so it is a last resort.
    """
    if a.op == "Complex":
        return joined([where(condition, *both) for both in zip(parts(a), parts(b), strict=True)])
    while condition.op == "Not":
        condition, a, b = condition.inputs[0], b, a
    shape = shapes.broadcast(condition.shape, a.shape, b.shape)
    dtype = a.dtype
    if dtype == dtypes.bool:
        return binary("Xor", b, binary("And", condition, binary("Xor", a, b)))
    wider = carrier("Where", dtype)
    a, b = cast(a, wider), cast(b, wider)
    if is_small(shape) or wider == dtypes.string:
        result = _select_by_kernel(condition, a, b)
    elif dtypes.kind(wider) != "f":
        result = _select_integers(condition, a, b)
    elif current_scope().opset >= _BITCAST_OPSET:
        result = bitcast(_select_integers(condition, _bits(a), _bits(b)), wider)
    elif all(dims.same_shape(x.shape, shape) for x in (condition, a, b)):
        result = _select_by_gathering(condition, a, b)
    else:
        result = _select_by_kernel(condition, a, b)
    return cast(result, dtype)


def _bits(x: Value) -> Value:
    dtype = np.dtype(f"i{x.dtype.itemsize}")
    return x.inputs[0] if x.op == "BitCast" and x.inputs[0].dtype == dtype else bitcast(x, dtype)


def _select_integers(condition: Value, a: Value, b: Value) -> Value:
    """b + condition * (a - b), which is exact because it wraps."""
    ones = cast(condition, a.dtype)
    if single(b) == 0 and not b.ndim:
        return binary("Mul", ones, a)
    return binary("Add", b, binary("Mul", ones, binary("Sub", a, b)))


def _select_by_gathering(condition: Value, a: Value, b: Value) -> Value:
    """Stack values of one shape, and index the stack with the mask."""
    first, shape = ints([0]), (1, *a.shape)
    index, *both = (
        emit("Unsqueeze", [x, first], x.dtype, shape) for x in (cast(condition, dtypes.int32), b, a)
    )
    stack = emit("Concat", both, a.dtype, (2, *a.shape), axis=0)
    chosen = emit("GatherElements", [stack, index], a.dtype, shape, axis=0)
    return emit("Squeeze", [chosen, first], a.dtype, a.shape)


def _select_by_kernel(condition: Value, a: Value, b: Value) -> Value:
    dtype = a.dtype

    def select(mask: Value, x: Value, y: Value) -> Value:
        return emit("Where", [mask, x, y], dtype, shapes.broadcast(mask.shape, x.shape, y.shape))

    # The kernel turns -0.0 into 0.0, except in its last input when the middle one is a scalar.
    if dtypes.kind(dtype) != "f" or (
        _lacks_negative_zero(a) and (not a.ndim or _lacks_negative_zero(b))
    ):
        return select(condition, a, b)
    # The optimizer would undo a Not by swapping the branches back.
    opposite = binary("BitwiseXor", condition, constant(True))
    if _lacks_negative_zero(b) and not b.ndim:
        return select(opposite, b, a)
    one = constant(1, dtype)
    factors = [select(opposite, one, a), select(condition, one, b)]
    return emit("Mul", factors, dtype, shapes.broadcast(condition.shape, a.shape, b.shape))


def _lacks_negative_zero(x: Value) -> bool:
    if x.data is not None:
        return not np.any(np.signbit(x.data) & (x.data == 0))
    if x.op in ("Add", "Sub"):
        return any(single(each) for each in x.inputs)
    if x.op == "Mul":
        return x.inputs[0] is x.inputs[1]
    return x.op in ("Abs", "Exp") or (x.op == "Cast" and dtypes.kind(x.inputs[0].dtype) in "biu")
