"""Control flow on values: Python's own on eager tensors, and If, Loop and Scan when lazy.

Operands, carries and results are tensors, or tuples, lists and dicts of them. They are passed by
value, so a write to one is never seen through another.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from .._base import dims, dtypes, trees
from .._base.dims import Size
from .._graph import shapes
from .._graph.shapes import TypeName
from .._graph.values import Value, recording
from .._primitives import control, movement
from .._tensor.arguments import is_concrete, is_lazy
from .._tensor.base import Tensor
from .._tensor.convert import as_operand, as_tensor, result_dtype, to_tensor, value_in
from .._tensor.lazy import lazy
from .creation import zeros
from .manipulation import flip

__all__ = ["cond", "scan", "while_loop"]

T = TypeVar("T")


def _split(tree: Any) -> tuple[list[Tensor], trees.Structure]:
    leaves, structure = trees.flatten(tree)
    return list(map(as_tensor, leaves)), structure


def _copies(structure: trees.Structure, leaves: Sequence[Tensor]) -> Any:
    return trees.unflatten(structure, [x.copy() for x in leaves])


def _read(leaves: Sequence[Tensor]) -> list[Value]:
    return [x._read() for x in leaves]


def _must_record(leaves: Sequence[Tensor]) -> bool:
    return bool(recording.get()) or is_lazy(tuple(leaves))


def _predicate(function: str, pred: Any) -> Tensor:
    tensor = as_tensor(pred)
    if tensor.ndim:
        raise ValueError(
            f"{function}: the condition has shape {tensor.shape}, not (); use any or all"
        )
    return tensor


def _show(structure: trees.Structure, leaves: Sequence[Tensor]) -> str:
    return repr(trees.unflatten(structure, map(TypeName, leaves)))


def _matched(
    tree: Any, like: Sequence[Tensor], structure: trees.Structure, what: str
) -> list[Tensor]:
    """The leaves of `tree`, which must agree with `like`. Python scalars take on its dtypes."""
    given, form = trees.flatten(trees.in_order_of(trees.unflatten(structure, like), tree))
    leaves = list(map(as_tensor, given))
    error: type[Exception] | None = TypeError
    if form == structure:
        for i, (leaf, model) in enumerate(zip(map(as_operand, given), like, strict=True)):
            if not isinstance(leaf, Tensor) and result_dtype(leaf, model) == model.dtype:
                leaves[i] = to_tensor(leaf, model.dtype)
        pairs = list(zip(like, leaves, strict=True))
        if all(a.dtype == b.dtype for a, b in pairs):
            fits = all(
                a.ndim == b.ndim and not any(map(shapes.differ, a.shape, b.shape)) for a, b in pairs
            )
            error = None if fits else ValueError
    if error:
        raise error(
            f"{what} must agree in structure, dtype and shape, but they are "
            f"{_show(structure, like)} and {_show(form, leaves)}"
        )
    return leaves


def _next_state(
    tree: Any, state: Sequence[Tensor], structure: trees.Structure, function: str
) -> list[Tensor]:
    what = f"{function}: the carries before and after a step"
    leaves = _matched(tree, state, structure, what)
    return [
        new
        if dims.same_shape(new.shape, old.shape)
        else lazy(
            movement.checked_shape(new._read(), old.shape, ValueError, f"{what} differ in shape")
        )
        for new, old in zip(leaves, state, strict=True)
    ]


def cond(
    pred: Any, true_fun: Callable[..., Any], false_fun: Callable[..., Any], *operands: Any
) -> Any:
    """`true_fun(*operands)` if the 0-d `pred` holds, and else `false_fun(*operands)`.

    Only the chosen branch runs. The branches must agree in structure, dtype and shape.
    """
    condition = _predicate("cond", pred)
    given, form = _split(operands)
    if is_concrete(condition):
        leaves, structure = _split((true_fun if condition else false_fun)(*_copies(form, given)))
        return _copies(structure, leaves)
    first: list[Any] = []

    def then(_: object) -> list[Value]:
        first.extend(_split(true_fun(*_copies(form, given))))
        return _read(first[0])

    def otherwise(_: object) -> list[Value]:
        # A Python scalar keeps its default dtype, as it does when this branch runs alone, eagerly.
        leaves, structure = _split(false_fun(*_copies(form, given)))
        result = trees.unflatten(structure, leaves)
        return _read(_matched(result, first[0], first[1], "cond: the branches"))

    (yes, like), (no, _) = control.trace_body(then), control.trace_body(otherwise)
    results = control.branch(value_in(condition, dtypes.bool), yes, no, like)
    return trees.unflatten(first[1], map(lazy, results))


def while_loop(cond_fun: Callable[[T], Any], body_fun: Callable[[T], T], init_val: T) -> T:
    """Apply `body_fun` to the carry for as long as `cond_fun` of it holds; return the last carry.

    The carry keeps its structure, dtypes and shapes.
    """
    state, structure = _split(init_val)

    def goes_on(state: Sequence[Tensor]) -> Tensor:
        return _predicate("while_loop", cond_fun(_copies(structure, state)))

    def step(state: Sequence[Tensor]) -> list[Tensor]:
        return _next_state(body_fun(_copies(structure, state)), state, structure, "while_loop")

    while not _must_record([condition := goes_on(state), *state]):
        if not condition:
            return cast(T, _copies(structure, state))
        state = step(state)

    def body(carry: list[Value]) -> list[Value]:
        new = step(list(map(lazy, carry)))
        return [value_in(goes_on(new), dtypes.bool), *_read(new)]

    if not state:
        raise ValueError("while_loop: the carry is empty, so the condition can never change")
    results = control.loop(value_in(condition, dtypes.bool), body, _read(state))
    return cast(T, trees.unflatten(structure, map(lazy, results)))


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: Size | None = None,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """Call `carry, y = f(carry, x)` for each slice `x` along the first axis of `xs`.

    Returns the last carry and the stacked `y`s. With no `xs`, `length` is the number of steps.
    """
    state, structure = _split(init)
    sequences, form = _split(xs)
    count = len(sequences)
    if length is not None:
        sequences.append(zeros((length,), dtype=dtypes.bool))
    if not sequences or not all(x.ndim for x in sequences):
        raise ValueError("scan: needs a length, or xs with at least one axis")
    if any(shapes.differ(x.shape[0], sequences[0].shape[0]) for x in sequences):
        raise ValueError(f"scan: the lengths {[x.shape[0] for x in sequences]} differ")
    sequences = [flip(x, axis=0) if reverse else x for x in sequences]
    first: list[Any] = []

    def step(
        state: Sequence[Tensor], slices: Sequence[Tensor]
    ) -> tuple[list[Tensor], list[Tensor]]:
        carry, y = f(_copies(structure, state), _copies(form, slices[:count]))
        outputs = (
            _matched(y, first[0], first[1], "scan: the outputs of the steps") if first else None
        )
        if outputs is None:
            first.extend(_split(y))
        return _next_state(carry, state, structure, "scan"), [x.copy() for x in outputs or first[0]]

    results = None if _must_record(state + sequences) else _scan_eagerly(step, state, sequences)
    if results is None:
        first.clear()
        results = _scan_lazily(step, state, sequences)
    stacked = [flip(y, axis=0).copy() if reverse else y for y in results[len(state) :]]
    return _copies(structure, results[: len(state)]), trees.unflatten(first[1], stacked)


_Step = Callable[[Sequence[Tensor], Sequence[Tensor]], tuple[list[Tensor], list[Tensor]]]


def _scan_eagerly(step: _Step, state: list[Tensor], sequences: list[Tensor]) -> list[Tensor] | None:
    """The last carry and the stacked outputs, or None if the step turns out to be lazy."""
    if not len(sequences[0]):
        # Only a trace of the step can tell the dtypes and shapes of its outputs.
        outputs = _scan_lazily(step, state, sequences)[len(state) :]
        return state + [zeros(y.shape, dtype=y.dtype) for y in outputs]
    rows = []
    for slices in zip(*sequences, strict=True):
        state, outputs = step(state, slices)
        if is_lazy((*state, *outputs)):
            return None
        rows.append(outputs)
    return state + [_stacked(column) for column in zip(*rows, strict=True)]


def _stacked(rows: Sequence[Tensor]) -> Tensor:
    """`stack`, with no session that takes one input for each row."""
    result = zeros((len(rows), *rows[0].shape), dtype=rows[0].dtype)
    for i, row in enumerate(rows):
        result[i, ...] = row
    return result


def _scan_lazily(step: _Step, state: list[Tensor], sequences: list[Tensor]) -> list[Tensor]:
    def body(inputs: list[Value]) -> list[Value]:
        tensors: list[Tensor] = list(map(lazy, inputs))
        carry, outputs = step(tensors[: len(state)], tensors[len(state) :])
        return _read(carry + outputs)

    length = sequences[0].shape[0]
    message = "scan: the lengths of xs differ"
    inputs = [
        movement.checked_shape(x._read(), (length, *x.shape[1:]), ValueError, message)
        for x in sequences
    ]
    return list(map(lazy, control.scan(body, _read(state), inputs)))
