"""Making a graph again, node by node, with changes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from .._base.dims import Shape
from . import values
from .values import Subgraph, Value

#: Gives the new form of a value from the new forms of its `values.operands`.
Make: TypeAlias = Callable[[Value, tuple[Value, ...]], Value]


def rebuild(outputs: Sequence[Value], known: Mapping[Value, Value], make: Make) -> list[Value]:
    """The new forms of `outputs`, given those of the `known` values."""
    new = dict(known)
    for value in values.walk(outputs, known):
        new[value] = make(value, tuple([new[x] for x in values.operands(value)]))
    return [new[y] for y in outputs]


def with_operands(
    value: Value, operands: tuple[Value, ...], makers: Iterable[Make], shape: Shape | None = None
) -> Value:
    """`value` on other operands. Each of its subgraphs is rebuilt by the next of `makers`."""
    inputs, attrs = operands[: len(value.inputs)], value.attrs
    if values.subgraphs(value):
        captures, makers, attrs = iter(operands[len(inputs) :]), iter(makers), dict(attrs)
        for key, graph in value.attrs.items():
            if isinstance(graph, Subgraph):
                known = {x: next(captures) for x in graph.captures}
                attrs[key] = _rebuilt_subgraph(graph, known, next(makers))
    elif inputs == value.inputs:
        return value
    return _like(value, inputs, attrs, value.shape if shape is None else shape)


def unchanged(value: Value, operands: tuple[Value, ...]) -> Value:
    """The `Make` that only passes on changes to operands."""
    return with_operands(value, operands, [unchanged] * len(value.attrs))


def taken_inside(value: Value, is_chosen: Callable[[Value], bool]) -> Value:
    """`value`, with subgraphs that compute the chosen captures for themselves."""
    attrs = dict(value.attrs)
    for key, graph in value.attrs.items():
        if isinstance(graph, Subgraph):
            kept = {x: x for x in graph.captures if not is_chosen(x)}
            attrs[key] = _rebuilt_subgraph(graph, kept, unchanged)
    return _like(value, value.inputs, attrs, value.shape)


def _like(value: Value, inputs: tuple[Value, ...], attrs: dict[str, Any], shape: Shape) -> Value:
    result = values.node(value.op, inputs, value.dtype, shape, attrs, value.label)
    result.origin = value.origin
    return result


def _rebuilt_subgraph(graph: Subgraph, known: dict[Value, Value], make: Make) -> Subgraph:
    """The new subgraph, which lists as captures all that it takes from outside."""
    new = rebuild([*graph.inputs, *graph.outputs], known, make)
    inputs, outputs = tuple(new[: len(graph.inputs)]), tuple(new[len(graph.inputs) :])
    outside = set(known.values())
    reached = values.walk(outputs, children=lambda x: () if x in outside else values.operands(x))
    captures = [
        x for x in reached if x in outside or (x.op in ("Input", "Dim") and x not in inputs)
    ]
    return Subgraph(inputs, outputs, tuple(captures))
