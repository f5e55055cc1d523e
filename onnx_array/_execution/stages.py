"""Splitting a graph into stages: some run once, the others once for each block of rows.

A reduction over the rows ends a pass over the blocks. The stage after it joins their results, and
the next pass goes on from there.
"""

import functools
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .._base import dims, dtypes
from .._graph import shapes, values
from .._graph.cutting import (
    SHAPED_OPS,
    UNCUT,
    Sizes,
    axis_in,
    cut_graph,
    is_direct,
    is_in_block,
    paired,
    patched_mask,
)
from .._graph.rebuilding import rebuild, taken_inside, unchanged, with_operands
from .._graph.rows import Axis, Cut
from .._graph.values import ABSENT, Value
from .._primitives.elementwise import where
from .._primitives.emit import constant
from .._primitives.movement import unsqueeze
from .._primitives.reductions import reduce, reduce_sum
from .._primitives.sizes import shape_value
from .costs import cost

#: The number of rows in a block.
BLOCK = dims.named("block")
#: A later pass computes a value again, rather than store it, if that costs at most so much.
_CHEAP = 4
_MOST_REPEATS = 8
_ARITHMETIC = ("Add", "Div", "Less", "LessOrEqual", "Max", "Min", "Mul", "Sub")
_MOVES = ("Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze")


class Port(NamedTuple):
    """A value of the whole graph at the edge of a stage."""

    value: Value
    #: The row axis of the stage's own value for it, which may be None.
    axis: Axis
    own: Value
    #: Whether it is the stack of each block's share in a reduction.
    is_partial: bool = False
    #: For a row that all blocks add or the like: the shape that it is repeated to, with BLOCK.
    repeated_to: dims.Shape | None = None


@dataclass
class Stage:
    """A part of a graph, as a graph of its own."""

    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    #: In a pass over the blocks: the input that takes the number of rows in one.
    rows: Value | None = None

    def take(self, value: Value, axis: Axis = None, *, is_partial: bool = False) -> Value:
        """A new input of the stage."""
        shape = (None, *value.shape) if is_partial else _in_block(value.shape, axis)
        own = values.parameter(value.dtype, shape)
        self.inputs.append(Port(value, axis, own, is_partial))
        return own

    def take_repeated(self, value: Value, shape: dims.Shape) -> Value:
        """A new input for `value`, broadcast to a block."""
        own = values.parameter(value.dtype, _in_block(shape, 0))
        self.inputs.append(Port(value, 0, own, repeated_to=own.shape))
        return own

    def drop_unused_inputs(self) -> None:
        """Each input costs time in every block."""
        used = set(values.walk(port.own for port in self.outputs))
        self.inputs = [port for port in self.inputs if port.own in used]


def _in_block(shape: dims.Shape, axis: Axis) -> dims.Shape:
    return shape if axis is None else shapes.replaced(shape, axis, BLOCK)


def with_sizes_apart(outputs: Sequence[Value], sizes: Sizes) -> list[Value]:
    """The same graph, in which a shape that is known does not wait for its value."""

    def make(value: Value, operands: tuple[Value, ...]) -> Value:
        if value.operator == "Shape" and sizes.determine(shape := value.inputs[0].shape):
            return shape_value(shape[value.attrs.get("start") : value.attrs.get("end")])
        new = with_operands(value, operands, [make] * len(value.attrs))
        # A patch works on a block as if it were all, so it must compute its own shapes.
        return taken_inside(new, _is_size) if patched_mask(new) else new

    return rebuild(outputs, {}, make)


def _is_size(x: Value) -> bool:
    def children(value: Value) -> tuple[Value, ...]:
        return () if dtypes.kind(value.dtype) == "f" else value.inputs

    leaves = [value for value in values.walk([x], children=children) if not children(value)]
    return all(leaf.op in ("Constant", "Dim") for leaf in leaves)


def split_into_stages(outputs: Sequence[Value], sizes: Sizes) -> list[Stage]:
    """The stages that compute `outputs`, in order; none if no part runs in blocks.

    The graph has been through `with_sizes_apart`.
    """
    order = values.walk(outputs)
    cuts = cut_graph(outputs, sizes)
    _drop_idle_moves(order, cuts)
    if not cuts or any("@type" in value.attrs for value in order):
        return []
    return _Splitter(order, outputs, cuts, sizes).stages()


def _drop_idle_moves(order: list[Value], cuts: dict[Value, Cut]) -> None:
    """Leave it to a whole stage to rearrange a whole value that is needed whole."""
    idle = set()
    for node in order:
        if (
            node in cuts
            and node.operator in _MOVES
            and (node.inputs[0] not in cuts or node.inputs[0] in idle)
        ):
            idle.add(node)
    for node in reversed(order):
        for x, axis in paired(node, cuts.get(node, UNCUT)):
            if x in idle and axis is None:
                cuts.pop(x, None)


class _Splitter:
    """Numbers the stages: the even ones run once, and the odd ones are passes over the blocks."""

    def __init__(
        self, order: list[Value], outputs: Sequence[Value], cuts: dict[Value, Cut], sizes: Sizes
    ) -> None:
        self.outputs, self.cuts, self.sizes = outputs, cuts, sizes
        #: The stage that computes each value. For a reduction over rows, the one that joins it.
        self.number: dict[Value, int] = {}
        self.cost: dict[Value, int] = {}
        for node in order:
            self.place_early(node)
        self.place_late(order)
        #: For each stage, the values that must come out of it.
        self.wanted: dict[int, dict[Value, None]] = {}

    def direct(self, node: Value) -> list[Value]:
        """The operands that the block which computes `node` has at hand."""
        pairs = paired(node, self.cuts[node]) if node in self.cuts else []
        return [x for x, axis in pairs if is_direct(self.cuts, x, axis)]

    def place_early(self, node: Value) -> None:
        direct = self.direct(node)
        pairs = paired(node, self.cuts.get(node, UNCUT))
        number = max(
            [
                self.number[x] + (0 if is_direct(self.cuts, x, axis) else self.number[x] % 2)
                for x, axis in pairs
            ],
            default=0,
        )
        if node in self.cuts:
            number = (number | 1) + bool(self.cuts[node].joiner)
            total = cost(node) + sum(self.cost[x] for x in set(direct))
            self.cost[node] = min(total, _CHEAP + 1)
        self.number[node] = number

    def place_late(self, order: list[Value]) -> None:
        """Move each node of a block to the first pass that needs it, so that less is stored."""
        first = {y: self.number[y] for y in self.outputs}
        for node in reversed(order):
            if is_in_block(self.cuts, node):
                self.number[node] = first[node]
            for x, axis in paired(node, self.cuts.get(node, UNCUT)):
                is_at_hand = node in self.cuts and is_direct(self.cuts, x, axis)
                needed = self.pass_of(node) if is_at_hand else self.number[x]
                first[x] = min(first.get(x, needed), needed)
        for node in order:
            if node.op == "Output":
                self.number[node] = self.number[node.inputs[0]]

    def pass_of(self, node: Value) -> int:
        return self.number[node] - bool(self.cuts[node].joiner)

    def want(self, value: Value) -> None:
        if value.op not in ("Input", "Constant"):
            self.wanted.setdefault(self.number[value], {})[value] = None

    def stages(self) -> list[Stage]:
        for y in self.outputs:
            self.want(y)
        stages = []
        while self.wanted:
            number = max(self.wanted)
            build = self.block_stage if number % 2 else self.whole_stage
            with values.entered(values.Scope()):
                stages.append(build(number, list(self.wanted.pop(number))))
        return stages[::-1]

    def whole_stage(self, number: int, wanted: list[Value]) -> Stage:
        stage = Stage()
        known: dict[Value, Value] = {}

        def children(x: Value) -> tuple[Value, ...]:
            if x.op == "Constant" or x is ABSENT:
                return ()
            if x.op in ("Input", "Dim") or self.number[x] < number:
                self.fetch(x)
                known[x] = stage.take(x)
            elif x in self.cuts:
                self.wanted.setdefault(number - 1, {})[x] = None
                known[x] = _joined(self.cuts[x].joiner, stage.take(x, is_partial=True))
            return () if x in known else values.operands(x)

        values.walk(wanted, children=children)
        results = rebuild(wanted, known, unchanged)
        stage.outputs = [Port(y, None, own) for y, own in zip(wanted, results, strict=True)]
        return stage

    def fetch(self, value: Value) -> None:
        """Have `value` at hand, whole. The runner reads named sizes itself."""
        if value.operator != "Dim":
            self.want(value)

    def adds_short_row(self, node: Value) -> bool:
        """Whether the kernel, which starts anew for each row, gains from a repeated operand."""
        if node.operator not in _ARITHMETIC or set(self.cuts[node].operands) != {0, None}:
            return False
        row = node.inputs[self.cuts[node].operands.index(None)]
        is_scalar = all(map(self.sizes.is_one, row.shape))
        return (
            node.ndim == 2
            and self.sizes.is_short(node.shape[1])
            and not (is_scalar or row in self.cuts)
        )

    def block_stage(self, number: int, wanted: list[Value]) -> Stage:
        cuts = self.cuts
        rows = values.parameter(dtypes.int64, ())
        stage = Stage(rows=rows)

        def is_computed(x: Value) -> bool:
            is_cheap = self.cost[x] <= _CHEAP or not x.ndim
            return self.number[x] == number or is_cheap

        @functools.cache
        def taken(x: Value, axis: Axis) -> Value:
            if axis is None and (x.op == "Constant" or x is ABSENT):
                return x
            self.fetch(x)
            return stage.take(x, axis)

        own: dict[Value, Value] = {}
        repeats = 0
        for node in values.walk(wanted, children=lambda x: filter(is_computed, self.direct(x))):
            operands = [
                own[x] if is_direct(cuts, x, axis) and x in own else taken(x, axis)
                for x, axis in paired(node, cuts[node])
            ]
            if self.adds_short_row(node) and repeats < _MOST_REPEATS:
                position = cuts[node].operands.index(None)
                operands[position] = stage.take_repeated(node.inputs[position], node.shape)
                repeats += 1
            own[node] = _for_block(cuts, rows, node, tuple(operands))
        for y in wanted:
            if cuts[y].joiner:
                stage.outputs.append(Port(y, 0, unsqueeze(own[y], [0]), is_partial=True))
            else:
                stage.outputs.append(Port(y, axis_in(cuts, y), own[y]))
        stage.drop_unused_inputs()
        return stage


def _joined(joiner: str, shares: Value) -> Value:
    """A reduction from each block's share in it. The ReduceSum kernel is inexact for integers."""
    if joiner == "ReduceSum":
        return reduce_sum(shares, [0], False)
    return reduce(joiner, shares, [0], False)


def _for_block(
    cuts: Mapping[Value, Cut], rows: Value, node: Value, operands: tuple[Value, ...]
) -> Value:
    """`node` for one block, on the block's `operands`."""
    if node not in cuts:
        return unchanged(node, operands)
    cut = cuts[node]
    axis = None if "outputs" in node.attrs else cut.results[0]
    shape = _in_block(node.shape, axis)
    if node.op == "Input":
        return values.parameter(node.dtype, shape)
    if cut.counts:
        pairs = zip(values.operands(node), operands, strict=True)
        operands = tuple(rows if old in cut.counts else new for old, new in pairs)
    if node.operator in SHAPED_OPS and axis is not None:
        x, request = operands
        places = range(node.ndim - operator.index(request.shape[0]), node.ndim)
        if request.data is None or -1 not in request.data[[i == axis for i in places]]:
            operands = x, where(constant([i == axis for i in places], dtypes.bool), rows, request)
    makers = [functools.partial(_for_block, body, rows) for body in cut.bodies]
    return with_operands(node, operands, makers, shape)
