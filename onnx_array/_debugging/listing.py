"""A graph as lines of text."""

from collections.abc import Iterator
from typing import Any

from .outline import Outline, outline, printable

__all__ = ["listing"]


def listing(source: Any, /, *, limit: int | None = 60) -> str:
    """A model, a model's file, or lazy tensors as text: a line for each operator, with its type.

    Beyond `limit` lines the middle is left out. None shows all.
    """
    lines = list(_lines(outline(source), ""))
    if limit is not None and len(lines) > limit:
        tail = limit // 2
        gap = f"... {len(lines) - limit:,} more lines"
        lines = [*lines[: limit - tail], gap, *lines[len(lines) - tail :]]
    return "\n".join(map(printable, lines))


def _lines(graph: Outline, indent: str) -> Iterator[str]:
    for name, kind in graph.inputs.items():
        yield f"{indent}input {name}: {kind}"
    for node in graph.nodes:
        results = ", ".join(f"{name}: {kind}" for name, kind in node.results.items())
        arguments = [x.text for x in node.operands]
        arguments += [f"{key}={text}" for key, text in node.attributes.items()]
        yield f"{indent}{results} = {node.op}({', '.join(arguments)})"
        for key, body in node.bodies.items():
            yield f"{indent}  {key}:"
            yield from _lines(body, indent + "    ")
    yield f"{indent}return {', '.join(x.text for x in graph.outputs.values())}"
