"""Deciding which nodes of a graph can be computed in blocks of rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from .._base import dims
from .._base.dims import Size
from . import rows, values
from .rows import Axis, Cut
from .values import Subgraph, Value

#: The label of a reduction over all elements that only decides whether work can be saved.
PER_BLOCK = "[Hint] any block of rows may answer for itself"

#: Their second input is a shape, which each block adapts to itself.
SHAPED_OPS = ("Reshape", "Expand")
#: A kernel takes as long to start on a row as to work through so many elements.
SHORT = 64
#: Takes every operand whole.
UNCUT = Cut([], [])


@dataclass(frozen=True)
class Sizes:
    """What a call says about the sizes that a graph names, by key."""

    known: frozenset[str]
    #: Those that count the rows, and those that are 1.
    rows: frozenset[str]
    ones: frozenset[str] = frozenset()
    #: Those that are at most SHORT.
    short: frozenset[str] = frozenset()

    def is_short(self, size: Size) -> bool:
        """Whether `size` is at most SHORT."""
        return all(
            n <= SHORT if isinstance(n, int) else n.key in self.short for n in _broadcast(size)
        )

    def is_one(self, size: Size) -> bool:
        """Whether `size` is 1."""
        return all(dims.same(n, 1) or getattr(n, "key", 0) in self.ones for n in _broadcast(size))

    def counts_rows(self, size: Size) -> bool:
        """Whether `size` is the number of rows."""
        keys = {getattr(n, "key", None) for n in _broadcast(size)} - self.ones
        return bool(keys) and keys <= self.rows

    def is_row_count(self, x: Value) -> bool:
        """Whether `x` is a named size that counts the rows."""
        return x.op == "Dim" and dims.named(x.attrs["name"]).key in self.rows

    def determine(self, shape: dims.Shape) -> bool:
        """Whether `shape` is known before anything runs."""
        return all(dims.is_known(size, self.known) for size in shape)

    def row_axis(self, x: Value) -> Axis:
        """The first axis of `x` that counts the rows."""
        return next((axis for axis, n in enumerate(x.shape) if self.counts_rows(n)), None)


def _broadcast(size: Size) -> Sequence[Size]:
    atom = dims.sole_atom(size)
    return atom.args if atom and atom.kind == "broadcast" else [size]


def axis_in(cuts: Mapping[Value, Cut], x: Value) -> Axis:
    """The axis along which `x` is computed in blocks."""
    return cuts[x].results[0] if x in cuts else None


def is_in_block(cuts: Mapping[Value, Cut], x: Value) -> bool:
    """Whether each block has an `x` of its own."""
    return x in cuts and not cuts[x].joiner


def paired(node: Value, cut: Cut) -> list[tuple[Value, Axis]]:
    """Each operand of `node` with the axis along which `cut` takes it."""
    operands = values.operands(node)
    return list(zip(operands, [*cut.operands, *[None] * len(operands)], strict=False))


def is_direct(cuts: Mapping[Value, Cut], x: Value, axis: Axis) -> bool:
    """Whether a block computes by itself the part of `x` that is wanted along `axis`."""
    return is_in_block(cuts, x) and axis_in(cuts, x) == axis


def patched_mask(node: Value) -> Value | None:
    """The mask, if `node` is an If that does extra work only when the mask holds somewhere."""
    if node.operator == "If" and node.inputs[0].operator == "Cast":
        flag = node.inputs[0].inputs[0]
        return flag.inputs[0] if flag.label == PER_BLOCK else None
    return None


def cut_graph(outputs: Sequence[Value], sizes: Sizes) -> dict[Value, Cut]:
    """A cut for each node that has one. The other nodes need their operands whole."""
    order = values.walk(outputs)
    cuts = _Cutter(order, sizes).cut_all()
    hints = {x for x in cuts if is_in_block(cuts, x) and not any(map(_is_axis, cuts[x].results))}
    uncut = [x for x in order if not is_in_block(cuts, x)]
    if hints.intersection([*outputs, *[x for node in uncut for x in values.operands(node)]]):
        return _Cutter(order, sizes, takes_hints=False).cut_all()
    return cuts


def _is_axis(axis: Axis) -> bool:
    return axis is not None


class _Cutter:
    """Cuts one graph. A subgraph has the cuts of its inputs `given`, and cannot slice a value."""

    def __init__(
        self,
        order: list[Value],
        sizes: Sizes,
        given: dict[Value, Cut] | None = None,
        *,
        takes_hints: bool = True,
    ) -> None:
        self.order, self.sizes, self.takes_hints = order, sizes, takes_hints
        self.cuts = dict(given or {})
        self.can_slice = given is None
        self.results: dict[Value, list[Value]] = {}
        for value in order:
            if value.op == "Output":
                self.results.setdefault(value.inputs[0], []).append(value)

    def cut_all(self) -> dict[Value, Cut]:
        for node in self.order:
            if node.inputs and (cut := self.cut(node)):
                self.cuts[node] = cut
        return self.cuts

    def offered(self, x: Value) -> Axis:
        if is_in_block(self.cuts, x) or not self.can_slice:
            return axis_in(self.cuts, x)
        return self.sizes.row_axis(x) if self.sizes.determine(x.shape) else None

    def cut(self, node: Value) -> Cut | None:
        if node.op == "Output":
            parent = self.cuts.get(node.inputs[0])
            return parent and Cut([parent.results[node.attrs["index"]]], parent.results[:1])
        axes = list(map(self.offered, values.operands(node)))
        found = list(rows.candidates(node, axes))
        if node.operator == "Expand" and (axis := self.sizes.row_axis(node)) is not None:
            found.append(Cut([axis], [rows.aligned(node.inputs[0], axis, node.ndim)]))
        elif node.operator in ("If", "Loop", "Scan"):
            control = self.cut_control(node, axes) or self.cut_patch(node, axes)
            found += [control] if control else []
        valid = [checked for cut in found if (checked := self.checked(node, cut))]
        if not valid:
            is_hint = any(is_direct(self.cuts, x, None) for x in node.inputs)
            is_scalar = not (node.ndim or "outputs" in node.attrs or any(map(_is_axis, axes)))
            return Cut([None], []) if is_hint and is_scalar else None
        cut = min(valid, key=lambda cut: len(self.detours(node, cut)))
        return cut._replace(joiner="") if node.label == PER_BLOCK and self.takes_hints else cut

    def checked(self, node: Value, cut: Cut) -> Cut | None:
        """`cut`, without the operands that only broadcast, if the sizes bear it out."""
        sizes = self.sizes
        several = [(y, cut.results[y.attrs["index"]]) for y in self.results.get(node, ())]
        for y, axis in several or [(node, cut.results[0])]:
            has_rows = axis is not None and axis < y.ndim and sizes.counts_rows(y.shape[axis])
            if not (sizes.determine(y.shape) and (has_rows or cut.joiner)):
                return None
        broadcasts = not cut.joiner and node.operator not in ("GatherElements", "ScatterElements")
        axes = []
        for x, axis in paired(node, cut):
            if axis is not None and broadcasts and sizes.is_one(x.shape[axis]):
                axis = None
            if axis is not None and not sizes.counts_rows(x.shape[axis]):
                return None
            axes.append(axis)
        return cut._replace(operands=axes)

    def detours(self, node: Value, cut: Cut | None) -> list[Value]:
        """The operands that have to exist whole, although blocks compute them."""
        pairs = paired(node, cut or UNCUT)
        cuts = self.cuts
        return [x for x, axis in pairs if is_in_block(cuts, x) and not is_direct(cuts, x, axis)]

    def cut_control(self, node: Value, axes: list[Axis]) -> Cut | None:
        """If, Loop and Scan have a cut when their bodies keep the rows apart."""
        own = axes[: len(node.inputs)]
        if node.operator == "Scan":
            count = len(own) - node.attrs["num_scan_inputs"]
            if 0 in own[count:] or any(key.startswith("scan_") for key in node.attrs):
                return None
            starts = [*own[:count], *[axis and axis - 1 for axis in own[count:]]]
            carried = starts[:count]
        else:
            starts = own if node.operator == "Loop" else []
            carried = starts[1:]
            if any(map(_is_axis, own[:2])):
                return None
        outer = dict(zip(values.operands(node), axes, strict=True))
        bodies, ends = [], []
        for graph in values.subgraphs(node):
            given = [
                *zip(graph.inputs, starts, strict=True),
                *[(x, outer[x]) for x in graph.captures],
            ]
            body = self.cut_body(graph, given)
            if body is None:
                return None
            bodies.append(body)
            ends.append([axis_in(body, y) for y in graph.outputs])
        if ends[0] != ends[-1] or ends[0][: len(carried)] != carried:
            return None
        stacked = [
            None if a is None else a + (node.operator != "If") for a in ends[0][len(carried) :]
        ]
        return Cut([*carried[node.operator == "Loop" :], *stacked], axes, bodies=bodies)

    def cut_patch(self, node: Value, axes: list[Axis]) -> Cut | None:
        """A patch is elementwise, so its operands line up with its mask."""
        mask = patched_mask(node)
        axis = self.sizes.row_axis(mask) if mask else None
        if mask is None or axis is None:
            return None
        if any(atom.kind != "name" for atom in dims.atoms_of(mask.shape[axis])):
            return None
        others = mask.shape[:axis] + mask.shape[axis + 1 :]
        if any(atom.key in self.sizes.rows for n in others for atom in dims.atoms_of(n)):
            return None  # The block's count would stand in for the length of that axis too.
        operands = values.operands(node)
        for x, offered in zip(operands, axes, strict=True):
            has_rows = self.sizes.row_axis(x) is not None
            if has_rows and offered != rows.aligned(x, axis, mask.ndim):
                return None
        if any(y.ndim != mask.ndim for y in self.results.get(node, [node])):
            return None
        counts = [x for x in operands if self.sizes.is_row_count(x)]
        return Cut([axis] * node.attrs.get("outputs", 1), axes, bodies=[{}, {}], counts=counts)

    def cut_body(self, graph: Subgraph, given: list[tuple[Value, Axis]]) -> dict[Value, Cut] | None:
        starts = {x: Cut([axis], []) for x, axis in given if axis is not None}
        order = values.walk(graph.outputs, graph.captures)
        inner = _Cutter(order, self.sizes, starts)
        cuts = inner.cut_all()
        for node in order:
            cut = cuts.get(node)
            slices = cut and any(axis != axis_in(cuts, x) for x, axis in paired(node, cut))
            if slices or (cut and cut.joiner) or any(x.ndim for x in inner.detours(node, cut)):
                return None
        return cuts


def are_row_wise(outputs: Sequence[Value], inputs: Collection[Value], sizes: Sizes) -> bool:
    """Whether row i of each output follows from row i of `inputs`, however many rows there are."""
    cuts = cut_graph(outputs, sizes)

    def is_apart(x: Value, axis: Axis) -> bool:
        if x in inputs:
            return axis == 0
        if x in cuts:
            return is_direct(cuts, x, axis)
        return axis is None and not sizes.is_row_count(x)

    for node in values.walk(outputs, children=_contents):
        cut = cuts.get(node, UNCUT)
        contents = set(_contents(node)).difference(cut.counts)
        if not all(is_apart(x, axis) for x, axis in paired(node, cut) if x in contents):
            return False
    return all(is_apart(y, 0) for y in outputs)


def _contents(node: Value) -> list[Value]:
    """The operands whose elements reach `node`. A shape, with the checks it carries, does not."""
    found = list(node.inputs[:1] if node.operator in SHAPED_OPS else node.inputs)
    for graph in values.subgraphs(node):
        inside = values.walk(graph.outputs, graph.captures, _contents)
        used = {x for value in inside for x in _contents(value)}.union(graph.outputs)
        found += used.intersection(graph.captures)
    return found
