"""A graph made ready to run on NumPy arrays."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from .._base import dims
from .._base.dtypes import Array
from .._graph import values
from .._graph.cutting import Sizes
from .._graph.values import Value
from .._runtime.cache import Cache
from .._runtime.session import Providers, Session, is_cpu
from .blocks import BlockRunner
from .boundary import make_model, pack_array, packed, unpack_array
from .stages import split_into_stages, with_sizes_apart

Run: TypeAlias = Callable[[Sequence[Array]], list[Array]]

#: Input with an array of more elements than this runs in blocks.
LARGE = 2**16
_MOST_PLANS = 8


class Program:
    """Computes `outputs` from one array for each of `inputs`.

    With `source_lines`, a failure names the line that the failing node comes from.
    """

    def __init__(
        self,
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        *,
        optimize: bool = False,
        providers: Providers | None = None,
        source_lines: bool = False,
    ) -> None:
        self._options = optimize, providers, source_lines
        self._is_complex = [y.op == "Complex" for y in outputs]
        self._has_complex = any(x.op == "Complex" for x in (*inputs, *outputs))
        with values.entered(values.Scope()):
            self._inputs, self._outputs = list(map(packed, inputs)), list(map(packed, outputs))
        #: The session of the whole graph.
        self.session = self._start(self._inputs, self._outputs)
        # The loops within operations end; one of the user's or of an embedded model may not.
        everything = values.walk(self._outputs, children=values.deep_operands)
        is_endless = any(
            x.operator == "Loop" and (x.origin is None or x.op != x.operator) for x in everything
        )
        whole = self.session.run_interruptibly if is_endless else self.session.run
        #: Runs the graph in one piece.
        self.run_whole = self._on_complex(whole)
        #: Whether `run_whole` only calls `session.run`.
        self.is_plain = not (is_endless or self._has_complex)
        self._takes_blocks = is_cpu(providers) and not is_endless
        self._plans: Cache[BlockRunner | None] = Cache(_MOST_PLANS)

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        """The outputs."""
        return self.runner(arrays)(arrays)

    def runner(self, arrays: Sequence[Array]) -> Run:
        """The function that computes the outputs for arrays of these shapes."""
        if not self._takes_blocks or all(array.size <= LARGE for array in arrays):
            return self.run_whole
        sizes = read_sizes(self._inputs, arrays)
        if sizes is None:
            return self.run_whole
        leading = {
            size.key: sizes[size.key]
            for x in self._inputs
            if x.ndim and isinstance(size := x.shape[0], dims.Dim)
        }
        count = self._count_rows(arrays, sizes, leading)
        if count < 2:
            return self.run_whole
        kinds = Sizes(
            frozenset(sizes),
            frozenset(key for key, length in leading.items() if length == count),
            frozenset(key for key, length in sizes.items() if length == 1),
        )
        plan = self._plans[kinds] if kinds in self._plans else self._plan(kinds)
        if plan is None:
            return self.run_whole
        return self._on_complex(functools.partial(plan.run, sizes=sizes, count=count))

    def _count_rows(
        self, arrays: Sequence[Array], sizes: Mapping[str, int], leading: Mapping[str, int]
    ) -> int:
        """The length of the first output if an input has it too, else that of the largest input."""
        for y in self._outputs:
            if y.ndim and all(atom.key in leading for atom in dims.atoms_of(y.shape[0])):
                count = dims.evaluate(y.shape[0], sizes)
                if not isinstance(y.shape[0], int) and count in leading.values() and count > 1:
                    return count
        return len(max(arrays, key=lambda array: array.size))

    def _plan(self, kinds: Sizes) -> BlockRunner | None:
        with values.entered(values.Scope()):
            outputs = with_sizes_apart(self._outputs, kinds)
        stages = split_into_stages(outputs, kinds)
        plan = BlockRunner(self._inputs, outputs, stages, self._start) if stages else None
        return self._plans.put(kinds, plan)

    def _start(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> Session:
        optimize, providers, source_lines = self._options
        weights: dict[str, Array] = {}
        model = make_model(
            {f"x{i}": x for i, x in enumerate(inputs)},
            {f"y{i}": y for i, y in enumerate(outputs)},
            weights=weights,
            source_lines=source_lines,
        )
        return Session(model, optimize=optimize, providers=providers, weights=weights)

    def _on_complex(self, run: Run) -> Run:
        if not self._has_complex:
            return run

        def run_on_complex(arrays: Sequence[Array]) -> list[Array]:
            results = zip(run(list(map(pack_array, arrays))), self._is_complex, strict=True)
            return [unpack_array(y) if is_complex else y for y, is_complex in results]

        return run_on_complex


def read_sizes(inputs: Sequence[Value], arrays: Sequence[Array]) -> dict[str, int] | None:
    """The symbolic sizes of `inputs` by key, or None if the arrays do not fit their shapes."""
    sizes: dict[str, int] = {}
    for x, array in zip(inputs, arrays, strict=True):
        for size, actual in zip(x.shape, array.shape, strict=False):
            if actual != (size if isinstance(size, int) else sizes.setdefault(size.key, actual)):
                return None
    return sizes
