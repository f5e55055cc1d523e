"""Checks that make a model fail on input for which it would give no right answer."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .._base import dims, dtypes
from .._base.dtypes import Array
from .._graph.values import Value, walk
from .._ops import elementwise as ew
from .._ops.creation import asarray
from .._ops.data_types import astype
from .._ops.sets import isin
from .._primitives import sizes
from .._tensor.base import Tensor
from .._tensor.registry import apply

NAN, INFINITY, UNSEEN = "NaN", "infinity", "an unknown category"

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

    def holds(self) -> Tensor:
        """Whether the columns keep the rule."""
        hazards, x = self.rule.hazards, self.x
        if hazards == (UNSEEN,):
            return _is_among(x, self.rule.categories).all()
        if hazards == (NAN,):
            return ~ew.isnan(x).any()
        if hazards == (INFINITY,):
            return ~ew.isinf(x).any()
        # One pass, with no copy of x: only NaN and infinity survive a product with zero.
        zeros = asarray(np.zeros((int(x.shape[-1]), 1), x.dtype))
        total = (x @ zeros).sum()
        return total == total


def guard(rule: Rule, x: Tensor) -> Guard:
    """The guard of `x`, as the step sees it."""
    return Guard(rule, astype(x, dtypes.float32 if rule.is_narrow else x.dtype))


def _is_among(x: Tensor, categories: Array | None) -> Tensor:
    known = asarray(categories)
    found = isin(x, known)
    has_nan = x.dtype.kind == known.dtype.kind == "f" and np.isnan(np.asarray(known)).any()
    return found | ew.isnan(x) if has_nan else found


def guarded(results: Sequence[Tensor], guards: Iterable[Guard]) -> list[Tensor]:
    """`results`, in a model that fails unless the guards hold."""
    for each in _needed(list(guards)):
        holds = each.holds()
        results = [apply(sizes.check, y, holds, ValueError, each.rule.message) for y in results]
    return list(results)


def _needed(guards: list[Guard]) -> list[Guard]:
    """The guards that no other implies. What a later step would refuse need not be looked for."""
    strict = {each.x._read(): each for each in guards if each.rule.hazards == (NAN, INFINITY)}
    implied = set(walk([x for y in strict for x in _sources(y)], children=_sources))
    others = {
        (each.x._read(), each.rule.hazards, each.rule.message): each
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
