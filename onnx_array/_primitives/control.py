"""If, Loop and Scan on flat lists of values."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from .._base import dims, dtypes
from .._base.dims import Shape
from .._base.dtypes import DType
from .._base.errors import TracingError
from .._graph import values
from .._graph.values import ABSENT, Scope, Subgraph, Value
from .emit import constant, emit_many, joined, parts
from .movement import expand, gather, unsqueeze
from .sizes import condition_value

Body: TypeAlias = Callable[[list[Value]], Sequence[Value]]
Types: TypeAlias = Sequence[tuple[DType, Shape]]

MAX_NESTING = 24


def _real(xs: Sequence[Value]) -> tuple[Value, ...]:
    return tuple(part for x in xs for part in parts(x))


def _regrouped(flat: Sequence[Value], like: Sequence[Value]) -> list[Value]:
    pieces = iter(flat)
    return [joined([next(pieces) for _ in parts(x)]) for x in like]


def _types(xs: Sequence[Value]) -> Types:
    return [(x.dtype, x.shape) for x in xs]


def trace_body(body: Body, types: Types = ()) -> tuple[Subgraph, Sequence[Value]]:
    """Record `body` on new inputs of these types; also return its results, complex ones whole."""
    outer: Scope | None = values.current_scope()
    scope = Scope(outer)
    for _ in range(MAX_NESTING):
        outer = outer and outer.parent
    if outer:
        raise TracingError(f"control flow is nested more than {MAX_NESTING} deep")
    with values.entered(scope):
        inputs = [
            joined(
                [
                    values.parameter(dtypes.real_of(dtype), shape)
                    for _ in range(1 + (dtype.kind == "c"))
                ]
            )
            for dtype, shape in types
        ]
        results = body(inputs)
    outputs = _real(results)
    reached = values.walk(
        outputs, children=lambda x: values.operands(x) if x.scope is scope else ()
    )
    captures = tuple(x for x in reached if x.scope is not scope)
    return Subgraph(_real(inputs), outputs, captures), results


def branch(
    condition: Value, then: Subgraph, otherwise: Subgraph, like: Sequence[Value]
) -> list[Value]:
    """If. The branches' results agree in dtype and rank with each other, and with `like`."""
    if not like:
        return []
    results = [
        (a.dtype, [m if dims.same(m, n) else None for m, n in zip(a.shape, b.shape, strict=True)])
        for a, b in zip(then.outputs, otherwise.outputs, strict=True)
    ]
    return _regrouped(
        emit_many("If", [condition], results, then_branch=then, else_branch=otherwise), like
    )


def either(condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
    """If, for branches that give one real value."""
    if condition.data is not None:
        return then() if condition.data else otherwise()
    (yes, like), (no, _) = trace_body(lambda _: [then()]), trace_body(lambda _: [otherwise()])
    return branch(condition, yes, no, like)[0]


def whole_branch(outputs: Sequence[Value]) -> Subgraph:
    """A branch that computes `outputs` itself, but for what its graph has computed already."""
    return Subgraph((), _real(outputs))


def loop(proceed: Value, step: Body, state: Sequence[Value]) -> list[Value]:
    """Loop. `step` maps the state to whether to go on and the next state, of the same types."""
    counters: Types = [(dtypes.int64, ()), (dtypes.bool, ())]
    body, _ = trace_body(lambda inputs: step(inputs[2:]), [*counters, *_types(state)])
    flat = _real(state)
    return _regrouped(emit_many("Loop", [ABSENT, proceed, *flat], _types(flat), body=body), state)


def scan(step: Body, state: Sequence[Value], xs: Sequence[Value]) -> list[Value]:
    """Scan. `step` maps the state and a slice of each of `xs` to the next state and its outputs."""
    length = xs[0].shape[0]

    def overwriting(inputs: list[Value]) -> list[Value]:
        # Scan reuses the buffers of its state, and StringConcat appends to what its output holds.
        return [
            gather(unsqueeze(y, [0]), constant(0), 0) if y.dtype == dtypes.string else y
            for y in step(inputs)
        ]

    body, results = trace_body(overwriting, [*_types(state), *[(x.dtype, x.shape[1:]) for x in xs]])
    flat = _real(state)
    stacked = [(y.dtype, (length, *y.shape)) for y in body.outputs[len(flat) :]]
    scope = body.inputs[0].scope
    for _, shape in stacked:
        if any(
            a.kind == "value" and a.args[0].scope is scope for n in shape for a in dims.atoms_of(n)
        ):
            raise TracingError(
                "each step must give outputs of one shape, but theirs depends on the data"
            )

    def run(_: object = None) -> list[Value]:
        types = [*_types(flat), *stacked]
        return emit_many("Scan", flat + _real(xs), types, body=body, num_scan_inputs=len(_real(xs)))

    def skip(_: object = None) -> list[Value]:
        blanks = [constant("" if dtype == dtypes.string else 0, dtype) for dtype, _ in stacked]
        return [*flat, *[expand(x, shape) for x, (_, shape) in zip(blanks, stacked, strict=True)]]

    if not results:
        return []
    # The kernel refuses a length of zero.
    has_steps = dims.at_least(length, 1)
    answer = has_steps.settle()
    if answer is not None:
        return _regrouped(run() if answer else skip(), results)
    return branch(condition_value(has_steps), trace_body(run)[0], trace_body(skip)[0], results)
