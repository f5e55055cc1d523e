"""Finding out, by trying, what a step does with NaN, infinity and unknown categories."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .._base.dtypes import Array
from ._guards import INFINITY, NAN, UNSEEN, Rule
from ._rows import Rows, typed

#: If more columns than this are refused together, each is taken to be refused alone.
_MOST_PROBES = 128
_VALUES = {NAN: np.nan, INFINITY: np.inf}

Test = Callable[[Rows], bool]


def rounds_to_float32(rows: Rows, rejects: Test) -> bool:
    """Whether the step takes a large number only if float32 can hold it, as trees do."""
    row, columns = rows.take(slice(1)), _columns(rows, np.float64)
    return (
        bool(columns)
        and rejects(_filled(row, columns, 1e300))
        and not rejects(_filled(row, columns, 1e30))
    )


def finite_rules(step: str, rows: Rows, rejects: Test, differs: Test) -> list[Rule]:
    """Rules against the NaN and infinity that the step rejects, or for which its graph differs."""
    row, floats = rows.take(slice(1)), _columns(rows, np.floating)
    found: dict[int, list[str]] = defaultdict(list)
    is_ours = False
    for hazard, value in _VALUES.items():
        refused = []
        if floats and rejects(_filled(row, floats, value)):
            is_wide = len(floats) > _MOST_PROBES
            refused = [i for i in floats if is_wide or rejects(_filled(row, [i], value))]
        taken = sorted({*floats} - {*refused})
        if taken and differs(_sprinkled(rows, dict.fromkeys(taken, value))):
            refused, is_ours = floats, True
        for i in refused:
            found[i].append(hazard)
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for i, hazards in found.items():
        groups[tuple(hazards)].append(i)
    is_narrow = bool(groups) and rounds_to_float32(rows, rejects)
    return [
        Rule(kind, tuple(columns), _message(step, " or ".join(kind), is_ours), is_narrow=is_narrow)
        for kind, columns in groups.items()
    ]


def category_rules(
    step: str, categories: Sequence[Any], rows: Rows, rejects: Test, differs: Test
) -> list[Rule]:
    """Rules against the unknown categories that an encoder rejects, or its graph gets wrong."""
    rules = []
    for i, known in enumerate(map(typed, categories)):
        if known.dtype.kind == "b":
            continue
        odd = _sprinkled(rows, {i: _unseen(known)})
        if (is_rejected := rejects(odd)) or differs(odd):
            message = _message(step, f"{UNSEEN} in column {rows.names[i]!r}", not is_rejected)
            rules.append(Rule((UNSEEN,), (i,), message, known))
    return rules


def _message(step: str, what: str, is_ours: bool) -> str:
    reason = "its exported form does not handle" if is_ours else "it rejects"
    return f"the input of {step} contains {what}, which {reason}"


def _unseen(known: Array) -> Any:
    if known.dtype == object:
        return max(known, key=len) + "?"
    return np.nanmax(known) + (0.5 if known.dtype.kind == "f" else 1)


def _columns(rows: Rows, kind: type) -> list[int]:
    dtypes = map(rows.dtype, range(len(rows.names)))
    return [
        i for i, dtype in enumerate(dtypes) if dtype is not None and issubclass(dtype.type, kind)
    ]


def _filled(rows: Rows, columns: Iterable[int], value: float) -> Rows:
    return rows.replaced({i: np.full(len(rows), value, rows.dtype(i)) for i in columns})


def _sprinkled(rows: Rows, values: dict[int, Any]) -> Rows:
    """`rows` with a column's value in its first row, and in about a third of the others."""
    random = np.random.default_rng(0)
    columns = {}
    for i, value in values.items():
        column = columns[i] = np.array(rows.column(i))
        column[random.random(len(rows)) < 1 / 3] = column[0] = value
    return rows.replaced(columns)
