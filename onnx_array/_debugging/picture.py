"""A graph as a picture, laid out by Graphviz."""

import html
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .outline import Node, Operand, outline, printable

__all__ = ["draw"]

#: Graphviz takes minutes beyond this, and nobody could read the result.
MAX_NODES = 1000

_SUFFIXES = (".svg", ".png", ".pdf", ".jpg", ".dot")
_EDGE_COLOUR, _INPUT_COLOUR, _OUTPUT_COLOUR = "#5b6673", "#d9ecd5", "#fbe3c8"


def draw(source: Any, path: str | os.PathLike[str] | None = None, /) -> Any:
    """A picture of a model, a model's file, or lazy tensors. Needs the `draw` extra.

    Returns a `pygraphviz.AGraph`, which a notebook shows. With `path` it is also written there, in
    the format of the suffix: .svg, .png, .pdf, .jpg or .dot. A loop or branch is one box.
    """
    try:
        import pygraphviz
    except ImportError as error:
        raise ImportError("draw: needs pygraphviz, which the extra called draw installs") from error

    suffix = "" if path is None else Path(path).suffix.lower()
    if suffix not in ("", *_SUFFIXES):
        raise ValueError(f"draw: the file's suffix is one of {_SUFFIXES}, not {suffix!r}")
    graph = outline(source)
    if len(graph.nodes) > MAX_NODES:
        raise ValueError(
            f"draw: {len(graph.nodes):,} nodes are more than the {MAX_NODES:,} that a picture can "
            "show; draw a part of the function, or use listing"
        )
    picture = pygraphviz.AGraph(directed=True, ranksep=0.25, nodesep=0.25, pad=0.1)
    picture.node_attr.update(
        shape="box", style="rounded,filled", fillcolor="#e8eef7", fontname="Helvetica", fontsize=11
    )
    picture.node_attr.update(color=_EDGE_COLOUR, height=0.3)
    picture.edge_attr.update(color=_EDGE_COLOUR, arrowsize=0.6)
    makers: dict[str, int] = {}

    def add(title: str, details: list[str], operands: list[Operand], **style: str) -> int:
        box = len(picture)
        rows = [f"<b>{_as_text(title)}</b>", *map(_as_text, details)]
        picture.add_node(box, label=f"<{'<br/>'.join(rows)}>", **style)
        for x in operands:
            if not x.is_literal and x.text in makers:
                picture.add_edge(makers[x.text], box)
        return box

    for name, kind in graph.inputs.items():
        makers[name] = add(name, [kind], [], fillcolor=_INPUT_COLOUR)
    for node in graph.nodes:
        box = add(_title(node), list(node.results.values()), list(_operands(node)))
        makers |= dict.fromkeys(node.results, box)
    for name, y in graph.outputs.items():
        add(name, [y.text] if y.is_literal else [], [y], fillcolor=_OUTPUT_COLOUR)
    picture.layout("dot")
    if path is not None:
        Path(path).write_bytes(picture.draw(format=suffix[1:] or "svg"))
    return picture


def _title(node: Node) -> str:
    if not any(x.is_literal for x in node.operands):
        return node.op
    return f"{node.op}({', '.join(x.text if x.is_literal else '·' for x in node.operands)})"


def _operands(node: Node) -> Iterator[Operand]:
    """What a node reads, itself or in its bodies."""
    yield from node.operands
    for body in node.bodies.values():
        yield from body.outputs.values()
        for inner in body.nodes:
            yield from _operands(inner)


def _as_text(text: str) -> str:
    r"""`text` for an HTML-like label, in which Graphviz also expands escapes such as \N."""
    return html.escape(printable(text)).replace("\\", "\\\\") or " "
