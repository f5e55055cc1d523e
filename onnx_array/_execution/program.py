"""A graph made ready to run on NumPy arrays."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from .._base import dims
from .._base.dtypes import Array
from .._graph import values
from .._graph.cutting import SHORT, Sizes
from .._graph.rebuilding import rebuild, unchanged
from .._graph.values import Value
from .._primitives.boundary import make_model, pack_array, packed, unpack_array
from .._primitives.movement import transpose
from .._runtime.cache import Cache
from .._runtime.session import Providers, Session, is_cpu
from .blocks import BlockRunner, run_once
from .costs import work_of
from .rewrites import rewritten
from .stages import split_into_stages, with_sizes_apart

Run: TypeAlias = Callable[[Sequence[Array]], list[Array]]

#: A graph in which no value has more elements than this always runs in one piece.
LARGE = 2**14
#: Blocks and threads pay from this much work on, in the units of `work_of`.
_LEAST_WORK = 12_000_000
_MOST_PLANS, _MOST_SHAPES = 8, 32


class Program:
    """Computes `outputs` from one array for each of `inputs`.

    With `source_lines`, a failure names the line that the failing node comes from. `optimize` is
    for a program that will run often: it takes longer to start, and holds a few blocks of memory.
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
        self._optimize, self._providers, self._source_lines = optimize, providers, source_lines
        self._is_complex = [y.op == "Complex" for y in outputs]
        self._has_complex = any(x.op == "Complex" for x in (*inputs, *outputs))
        with values.entered(values.Scope()):
            self._inputs, self._outputs = list(map(packed, inputs)), list(map(packed, outputs))
        #: The session of the whole graph.
        self.session = self._start(self._inputs, self._outputs, is_pass=False)
        everything = values.walk(self._outputs, children=values.deep_operands)
        is_endless = any(map(_may_not_end, everything))
        whole = self.session.run_interruptibly if is_endless else self.session.run
        #: Runs the graph in one piece.
        self.run_whole = self._on_complex(whole)
        #: Whether `run_whole` only calls `session.run`.
        self.is_plain = not (is_endless or self._has_complex)
        self._work = work_of(everything)
        per_element = 1 + sum(weight for _, weight in self._work)
        #: A graph in which no value has more elements than this runs in one piece.
        self._most_elements: float = max(LARGE, _LEAST_WORK // per_element)
        if is_endless or not is_cpu(providers):
            self._most_elements = math.inf
        #: By key, the positions of the inputs that hold a size.
        self._numbers = {
            atom.key: self._inputs.index(atom.args[0])
            for size, _ in self._work
            for atom in dims.atoms_of(size)
            if atom.kind == "value" and atom.args[1] is None and atom.args[0] in self._inputs
        }
        self._runners: Cache[Run] = Cache(_MOST_SHAPES)
        #: The positions of the matrices that are only multiplied, and so may come transposed.
        others = {x for y in everything if y.op not in ("MatMul", "Shape") for x in y.inputs}
        self._factors = [i for i, x in enumerate(self._inputs) if x.ndim == 2 and x not in others]
        self._plans: Cache[BlockRunner | None] = Cache(_MOST_PLANS)

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        """The outputs."""
        bound = 1
        for array in arrays:
            bound *= array.size or 1
        if bound <= self._most_elements and not self._numbers:
            return self.run_whole(arrays)
        key = (
            *[array.shape for array in arrays],
            *[int(arrays[i]) for i in self._numbers.values()],
        )
        if (run := self._runners.get(key)) is None:
            run = self._runners.put(key, self.runner(arrays))
        return run(arrays)

    def runner(self, arrays: Sequence[Array]) -> Run:
        """The function that computes the outputs for arrays of these shapes."""
        sizes = self._sizes(arrays)
        if sizes is None:
            return self.run_whole
        known = [(dims.evaluate(n, sizes), w) for n, w in self._work if dims.is_known(n, sizes)]
        is_large = any(count > self._most_elements for count, _ in known)
        pays = sum(count * weight for count, weight in known) >= _LEAST_WORK
        return self._run_large if is_large and pays else self.run_whole

    def _sizes(self, arrays: Sequence[Array]) -> dict[str, int] | None:
        sizes = read_sizes(self._inputs, arrays)
        numbers = {key: int(arrays[i]) for key, i in self._numbers.items()}
        return None if sizes is None else sizes | numbers

    def _run_large(self, arrays: Sequence[Array]) -> list[Array]:
        return self._on_complex(self._run_packed)(arrays)

    def _run_packed(self, arrays: Sequence[Array]) -> list[Array]:
        sizes = self._sizes(arrays)
        assert sizes is not None
        turned = tuple(i for i in self._factors if _is_transposed(arrays[i]))
        bases = [array.T if i in turned else array for i, array in enumerate(arrays)]
        leading = {
            size.key: sizes[size.key]
            for i, x in enumerate(self._inputs)
            if x.ndim and isinstance(size := x.shape[i in turned], dims.Dim)
        }
        leading = leading or {key: sizes[key] for key in list(self._numbers)[:1]}
        count = self._count_rows(bases, sizes, leading)
        kinds = Sizes(
            frozenset(sizes),
            frozenset(key for key, length in leading.items() if length == count > 1),
            frozenset(key for key, length in sizes.items() if length == 1),
            frozenset(key for key, length in sizes.items() if length <= SHORT),
        )
        try:
            plan = self._plans[kinds, turned]
        except KeyError:
            plan = self._plan(kinds, turned)
        if plan is None:
            return run_once(self.session, arrays, self._outputs, sizes)
        return plan.run(bases, sizes, count)

    def _count_rows(
        self, arrays: Sequence[Array], sizes: Mapping[str, int], leading: Mapping[str, int]
    ) -> int:
        """The length of an output if an input has it too, else that of the largest input."""
        for y in self._outputs:
            size = y.shape[0] if y.ndim else 0
            if isinstance(size, dims.Dim) and dims.is_known(size, leading):
                count = dims.evaluate(size, sizes)
                if count in leading.values() and count > 1:
                    return count
        return max([(array.size, len(array)) for array in arrays if array.ndim], default=(0, 0))[1]

    def _plan(self, kinds: Sizes, turned: tuple[int, ...]) -> BlockRunner | None:
        inputs, replaced = list(self._inputs), {}
        with values.entered(values.Scope()):
            for i in turned:
                inputs[i] = values.parameter(inputs[i].dtype, inputs[i].shape[::-1])
                replaced[self._inputs[i]] = transpose(inputs[i], [1, 0])
            outputs = self._outputs
            if turned:
                outputs = rewritten(rebuild(outputs, replaced, unchanged))
            outputs = with_sizes_apart(outputs, kinds)
        stages = split_into_stages(outputs, kinds)
        plan = BlockRunner(inputs, outputs, stages, self._start) if stages else None
        return self._plans.put((kinds, turned), plan)

    def _start(self, inputs: Sequence[Value], outputs: Sequence[Value], is_pass: bool) -> Session:
        weights: dict[str, Array] = {}
        model = make_model(
            {f"x{i}": x for i, x in enumerate(inputs)},
            {f"y{i}": y for i, y in enumerate(outputs)},
            weights=weights,
            source_lines=self._source_lines,
        )
        return Session(
            model,
            optimize=self._optimize or is_pass,
            providers=self._providers,
            weights=weights,
            keeps_memory=self._optimize and is_pass,
        )

    def _on_complex(self, run: Run) -> Run:
        if not self._has_complex:
            return run

        def run_on_complex(arrays: Sequence[Array]) -> list[Array]:
            results = zip(run(list(map(pack_array, arrays))), self._is_complex, strict=True)
            return [unpack_array(y) if is_complex else y for y, is_complex in results]

        return run_on_complex


def _may_not_end(value: Value) -> bool:
    """The loops within operations end; one of the user's or of an embedded model may not."""
    return value.operator == "Loop" and (value.origin is None or value.op != value.operator)


def _is_transposed(array: Array) -> bool:
    """Whether a matrix is the transpose of a large and tall one."""
    is_wide = array.shape[0] <= array.shape[1] and array.size > LARGE
    return is_wide and array.flags.f_contiguous and not array.flags.c_contiguous


def read_sizes(inputs: Sequence[Value], arrays: Sequence[Array]) -> dict[str, int] | None:
    """The symbolic sizes of `inputs` by key, or None if the arrays do not fit their shapes."""
    sizes: dict[str, int] = {}
    for x, array in zip(inputs, arrays, strict=True):
        for size, actual in zip(x.shape, array.shape, strict=False):
            if actual != (size if isinstance(size, int) else sizes.setdefault(size.key, actual)):
                return None
    return sizes
