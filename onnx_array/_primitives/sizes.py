"""Symbolic sizes as graph values, and checks that make a model refuse an input."""

import functools
from typing import Any

from .._base import dims, dtypes
from .._base.dims import Atom, Condition, Dim, Shape, Size
from .._base.dtypes import DType
from .._base.scalars import Scalar
from .._graph import values
from .._graph.values import Value
from .._runtime.kernels import carrier
from .casts import carried, cast
from .elementwise import binary, compare, divmod_, unary, where
from .emit import constant, emit, failure, ints, per_part


def _shape(x: Value, length: int, **span: Any) -> Value:
    return emit("Shape", [cast(x, carrier("Shape", x.dtype))], dtypes.int64, (length,), **span)


def axis_length(x: Value, axis: int) -> Value:
    """The length of an axis as the runtime sees it."""
    return emit("Squeeze", [_shape(x, 1, start=axis, end=axis + 1)], dtypes.int64, ())


def size_value(size: Size) -> Value:
    """`size` as a 0-d int64 value."""
    exact = _polynomial(size, dtypes.int64)
    if not dims.may_overflow(size):
        return exact
    message = f"{size} does not fit in int64; compute it in floats, as in (n * 1.0) ** 3"
    return check(exact, _fits_int64(size), OverflowError, message)


def _polynomial(size: Size, dtype: DType) -> Value:
    terms = []
    for atoms, factor in dims.terms_of(size).items():
        factors = [cast(_atom_value(atom), dtype) for atom in atoms]
        if factor != 1 or not atoms:
            factors.append(constant(wrapped(factor) if dtype == dtypes.int64 else factor, dtype))
        terms.append(functools.reduce(functools.partial(binary, "Mul"), factors))
    return functools.reduce(functools.partial(binary, "Add"), terms)


def wrapped(number: int) -> int:
    """The int64 with the same lower 64 bits."""
    return (number + 2**63) % 2**64 - 2**63


def _fits_int64(size: Size) -> Value:
    return compare("Less", unary("Abs", _polynomial(size, dtypes.float64)), constant(2.0**63))


def float_value(number: Any) -> Value:
    """A Python or symbolic number as a 0-d float64 value, also if it is beyond int64."""
    if not (isinstance(number, Dim) and dims.may_overflow(number)):
        return cast(number_value(number), dtypes.float64)
    exact = cast(_polynomial(number, dtypes.int64), dtypes.float64)
    return where(_fits_int64(number), exact, _polynomial(number, dtypes.float64))


def _atom_value(atom: Atom) -> Value:
    if atom.kind == "name":
        return values.named_size(atom.args[0])
    if atom.kind == "value":
        source: Value = atom.args[0]
        return source if atom.args[1] is None else axis_length(source, atom.args[1])
    first, *rest = map(size_value, atom.args)
    if atom.kind == "relu":
        return binary("Max", first, ints(0))
    if atom.kind == "floordiv":
        divisor = atom.args[1]
        if isinstance(divisor, int) and atom.low >= 0:
            return binary("Div", first, rest[0])
        return divmod_(first, rest[0])[0]
    for other in rest:
        first = where(compare("Equal", first, ints(1)), other, first)
    return first


def as_size(x: Value) -> Size:
    """The size that a 0-d integer value holds."""
    if x.data is not None:
        return int(x.data)
    return dims.of_value(cast(x, dtypes.int64), None, low=float("-inf"))


def shape_value(shape: Shape) -> Value:
    """Sizes as a 1-d int64 value."""
    if dims.is_static(shape):
        return constant(shape, dtypes.int64)
    pieces = [_as_vector(size_value(size)) for size in shape]
    return (
        pieces[0]
        if len(pieces) == 1
        else emit("Concat", pieces, dtypes.int64, (len(shape),), axis=0)
    )


def _as_vector(x: Value) -> Value:
    if x.op == "Squeeze" and x.inputs[0].ndim == 1:
        return x.inputs[0]
    return emit("Unsqueeze", [x, ints([0])], x.dtype, (1,))


def number_value(number: Any) -> Value:
    """A Python or symbolic number as a 0-d value: int64 for a size, else in double precision."""
    if isinstance(number, Dim):
        return size_value(number)
    if not isinstance(number, Scalar):
        return constant(number, dtypes.float64)
    if number.op == "Value":
        source: Value = number.args[0]
        return source
    # A loop such as `t += 1 / n` makes a long chain, so each link is emitted once, oldest first.
    made = values.current_scope().interned
    pending = [] if number in made else [number]
    kept = []  # Outside a trace, `made` alone keeps nothing alive.
    while pending:
        last = pending[-1]
        if waiting := [x for x in last.args if _is_computed(x) and x not in made]:
            pending += waiting
            continue
        args = list(map(float_value, pending.pop().args))
        made[last] = value = binary(last.op, *args)
        kept.append(value)
    return made[number]


def _is_computed(number: Any) -> bool:
    return isinstance(number, Scalar) and number.op != "Value"


def condition_value(condition: Condition) -> Value:
    """`condition` as a 0-d bool value."""
    offset = dims.terms_of(condition.size).get((), 0)
    op = "Equal" if condition.is_equality else "LessOrEqual"
    return compare(op, ints(-offset), size_value(condition.size - offset))


@per_part
def check(x: Value, ok: Value, error: type[Exception], message: str) -> Value:
    """`x`, in a model that fails with `message` unless the 0-d value `ok` is true.

    ONNX has no assert, so an out-of-range Gather carries the message in its name.
    """
    if ok.data is not None:
        if not ok.data:
            raise error(message)
        return x
    index = cast(unary("Not", ok), dtypes.int64)
    zero = emit("Gather", [ints([0]), index], dtypes.int64, (), failure(error, message))
    return carried("Reshape", [x], x.shape, [binary("Add", _shape(x, x.ndim), zero)], allowzero=1)


def require(x: Value, condition: Condition, error: type[Exception], message: str) -> Value:
    """`x`, provided that `condition` holds: checked now if it can be, and else by the model."""
    answer = condition.settle()
    if answer is False and values.current_scope().parent:
        # The sizes of this call do not matter to a branch that it may never take.
        answer = condition.within(*dims.bounds(condition.size))
    return check(
        x, condition_value(condition) if answer is None else constant(answer), error, message
    )


def surely(condition: dims.Condition) -> bool:
    """Whether a condition that only decides the speed is known to hold.

    An eager operation may have a session for each answer. A user's function is not traced twice.
    """
    if values.current_scope().is_one_operation:
        return bool(condition.settle())
    return bool(condition.within(*dims.bounds(condition.size)))
