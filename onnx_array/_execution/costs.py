"""Rough costs of nodes, in additions. They decide how a graph runs, never what it gives."""

from collections.abc import Iterable

from .._base import dims
from .._graph.values import Value

_SLOW = frozenset("Conv Cos DFT Log Loop Mod Pow Scan Sin TopK Where".split())  # noqa: SIM905
_HEAVY = frozenset("Exp Gather GatherElements Gemm MatMul Softmax Tanh".split())  # noqa: SIM905


def cost(node: Value) -> int:
    """The time that `node` takes for an element."""
    if is_slow(node):
        return 30
    return 10 if node.operator in _HEAVY or "outputs" in node.attrs else int(bool(node.inputs))


def is_slow(node: Value) -> bool:
    """Whether `node` takes far longer than reading its operands does."""
    return node.operator in _SLOW or node.op.startswith("ai.onnx.ml:")


def work_of(nodes: Iterable[Value]) -> list[tuple[dims.Size, int]]:
    """Each number of elements among `nodes`, with the cost of one element times its bytes."""
    totals: dict[tuple[object, ...], tuple[dims.Shape, int]] = {}

    def add(x: Value, each: int) -> None:
        if x.data is None:
            key = shape_key(x)
            totals[key] = x.shape, totals.get(key, ((), 0))[1] + each * x.dtype.itemsize

    for node in nodes:
        add(node, max(cost(node), 1))
        # A reduction or a product also takes time in proportion to what it reads.
        for x in node.inputs:
            if node.operator != "Shape" and shape_key(x) != shape_key(node):
                add(x, cost(node) if is_slow(node) else 2)
    return [(dims.size_of(shape), total) for shape, total in totals.values()]


def shape_key(x: Value) -> tuple[object, ...]:
    """Tells the shape of `x` from others, without asking a trace about sizes."""
    return tuple([n if isinstance(n, int) else n.key for n in x.shape])
