"""Checks that make a model fail on input that scikit-learn would refuse."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base import dims, dtypes
from .._base.dtypes import Array
from .._graph.values import Value, walk
from .._ops import elementwise as ew
from .._ops.creation import asarray
from .._ops.data_types import astype
from .._ops.lookup import map_values
from .._primitives import reductions, sizes
from .._tensor.base import Tensor
from .._tensor.registry import apply
from ._frame import Table, columns_of, matrix_of

NAN, INFINITY, UNSEEN = "NaN", "infinity", "an unknown category"
NOT_FINITE = (NAN, INFINITY)

#: Operators whose result holds NaN or infinity whenever one of these inputs does.
_SPREADING = {
    **dict.fromkeys(["Add", "Concat", "Gemm", "MatMul", "Mul", "Sub", "Sum"], slice(None)),
    **dict.fromkeys(
        ["Abs", "Cast", "Div", "Neg", "Reshape", "Sqrt", "Squeeze", "Transpose", "Unsqueeze"],
        slice(1),
    ),
}


class Rule(NamedTuple):
    """What some columns of a step's input may not hold."""

    hazards: tuple[str, ...]
    columns: tuple[int, ...]
    message: str
    #: What a column with the hazard UNSEEN may hold.
    categories: Array | None = None
    #: Whether the step rounds to float32, so that a large number is an infinity to it.
    is_narrow: bool = False


class Guard(NamedTuple):
    """A rule, with the columns that it is about."""

    rule: Rule
    x: Tensor

    def breaches(self) -> Tensor:
        """A mask that has a true element if the columns break the rule."""
        hazards, x = self.rule.hazards, self.x
        if self.rule.categories is not None:
            return map_values(x, dict.fromkeys(self.rule.categories.tolist(), False), True)
        if hazards == NOT_FINITE:
            # One pass, with no copy of x: only NaN and infinity survive a product with zero.
            return ew.isnan(x @ asarray(np.zeros(int(x.shape[-1]), x.dtype)))
        return ew.isnan(x) if hazards == (NAN,) else ew.isinf(x)


def guards_of(rules: Iterable[Rule], X: Table) -> list[Guard]:
    """The guards of a step's input. Integers need none against NaN and infinity."""
    guards, columns = [], columns_of(X)
    for rule in rules:
        chosen = [columns[i] for i in rule.columns]
        if rule.categories is None:
            chosen = [column for column in chosen if column.matrix.dtype.kind == "f"]
        if chosen:
            x = matrix_of(chosen)
            guards.append(Guard(rule, astype(x, dtypes.float32) if rule.is_narrow else x))
    return guards


def guarded(results: Sequence[Tensor], guards: Iterable[Guard]) -> list[Tensor]:
    """`results`, in a model that fails unless the guards hold."""
    needed = _needed(list(guards))
    if not needed:
        return list(results)
    # Each check waits for the one before, so the results need only wait for the last.
    passed: tuple[Any, ...] = ()
    for each in needed:
        holds = ~apply(reductions.anywhere, each.breaches())
        holds = apply(sizes.check, holds, *passed) if passed else holds
        passed = holds, ValueError, each.rule.message
    return [apply(sizes.check, y, *passed) for y in results]


def _needed(guards: list[Guard]) -> list[Guard]:
    """The guards that no other implies. What a later step would refuse need not be looked for."""
    strict = {each.x._read(): each for each in guards if each.rule.hazards == NOT_FINITE}
    implied = set(walk([x for y in strict for x in _sources(y)], children=_sources))
    others = {
        (each.x._read(), each.rule.message): each
        for each in guards
        if each.rule.hazards == (UNSEEN,)
        or not (each.x._read() in implied or each.x._read() in strict)
    }
    return [*others.values(), *[each for x, each in strict.items() if x not in implied]]


def _sources(y: Value) -> Sequence[Value]:
    """The values whose every NaN or infinity shows in `y`."""
    if dtypes.kind(y.dtype) != "f" or any(dims.same(size, 0) for size in y.shape):
        return ()
    return y.inputs[_SPREADING.get(y.op, slice(0))]
