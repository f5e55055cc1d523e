"""Finding out, by trying, what a step does with rows that the examples lack."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from .._base import dtypes
from .._base.dtypes import Array
from ._guards import INFINITY, NAN, UNSEEN, Rule
from ._rows import Rows, typed

#: If more columns than this are refused together, each is taken to be refused alone.
_MOST_COLUMNS = 32
_VARIED_ROWS = 256
_VALUES = {NAN: np.nan, INFINITY: np.inf}

Test = Callable[[Rows], bool]


def categories_of(estimator: Any, method: str, rows: Rows) -> list[Array]:
    """What an encoder knows of each column: features in `categories_`, labels in `classes_`."""
    has_labels = rows.ndim == 1 and hasattr(estimator, "classes_")
    known = [estimator.classes_] if has_labels else getattr(estimator, "categories_", None)
    if not isinstance(known, list) or len(known) != len(rows.names):
        return []
    if method == "inverse_transform":
        return [np.arange(len(each), dtype=rows.dtypes[i]) for i, each in enumerate(known)]
    return known if method == "transform" else []


def unseen(known: Array, column: Array) -> Array:
    """Values that `column` could hold, and that are not among the `known` ones."""
    if column.dtype == dtypes.string:
        return np.array([max(map(str, known), key=len) + "?"], object)
    numbers = np.asarray(typed(known), dtypes.float64)
    top = np.nanmax(numbers, initial=0)
    candidates = {"f": [top + 1, top + 0.5, np.nan], "b": [0, 1]}.get(column.dtype.kind, [top + 1])
    is_known = np.isin(candidates, numbers) | (np.isnan(candidates) & np.isnan(numbers).any())
    return np.compress(~is_known, np.array(candidates, column.dtype))


def variations(rows: Rows, categories: list[Array]) -> Iterator[Rows]:
    """Rows like the examples that reach more of a step: other numbers, and other categories."""
    base, random = _resampled(rows)
    if not categories:
        yield _changed(base, lambda x: x * random.uniform(0.25, 1.75, x.shape))
        # Numbers that are large and close together, as times are, stay among the examples.
        yield _changed(base, lambda x: x + random.normal(size=x.shape) * np.nanstd(x) / 2)
        return
    shuffled = [np.resize(random.permutation(known), len(base)) for known in categories]
    yield base.replaced(dict(enumerate(shuffled)))
    for i, (known, column) in enumerate(zip(categories, rows.columns, strict=True)):
        if column is not None and len(others := unseen(known, column)):
            yield rows.take(np.zeros(len(others), int)).replaced({i: others})


def extremes(rows: Rows) -> Iterator[Rows]:
    """Rows with what code treats apart: zeros, other signs, outliers and unknown strings."""
    base, random = _resampled(rows)

    def scaled(factor: float, x: Array) -> Array:
        return np.where(random.random(x.shape) < 1 / 3, x * factor, x)

    for factor in (0.0, -1.0, 100.0, 0.01):
        yield _changed(base, functools.partial(scaled, factor))
    if texts := rows.positions("O"):
        yield _sprinkled(rows, texts, "?")
    # A categorical column may be ordered otherwise than its strings.
    kinds = {i: rows.raw(i).dtype for i in range(len(rows.names))}
    known = {i: kind.categories for i, kind in kinds.items() if hasattr(kind, "categories")}
    if known:
        yield base.replaced({i: random.choice(each, len(base)) for i, each in known.items()})


def with_missing_strings(rows: Rows) -> list[Rows]:
    """Rows like the examples in which strings are missing. Traced code cannot tell that alone."""
    texts = rows.positions("O")
    return [_sprinkled(rows, texts, missing) for missing in (np.nan, None) if texts]


def rounds_to_float32(rows: Rows, rejects: Test) -> bool:
    """Whether the step takes a large number only if float32 can hold it, as trees do."""
    columns = rows.positions("iuf")
    return (
        bool(columns)
        and rejects(_filled(rows, columns, 1e300))
        and not rejects(_filled(rows, columns, 1e30))
    )


def finite_rules(step: str, rows: Rows, rejects: Test, differs: Test) -> list[Rule]:
    """Rules against the NaN and infinity that the step rejects, or for which its graph differs."""
    numbers, floats = rows.positions("iuf"), rows.positions("f")
    found: dict[int, list[str]] = defaultdict(list)
    is_ours = False
    for hazard, value in _VALUES.items():
        refused = []
        if numbers and rejects(_filled(rows, numbers, value)):
            is_wide = len(numbers) > _MOST_COLUMNS
            refused = [i for i in numbers if is_wide or rejects(_filled(rows, [i], value))]
        taken = sorted({*floats} - {*refused})
        if taken and differs(_sprinkled(rows, taken, value)):
            refused, is_ours = numbers, True
        for i in refused:
            found[i].append(hazard)
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for i in sorted(found):
        groups[tuple(found[i])].append(i)
    is_narrow = bool(groups) and rounds_to_float32(rows, rejects)
    return [
        Rule(kind, tuple(columns), _message(step, " or ".join(kind), is_ours), is_narrow=is_narrow)
        for kind, columns in groups.items()
    ]


def category_rules(step: str, categories: list[Array], rows: Rows, rejects: Test) -> list[Rule]:
    """Rules against the unknown categories that an encoder rejects."""
    rules = []
    for i, (known, column) in enumerate(zip(categories, rows.columns, strict=False)):
        others = unseen(known, np.asarray(column))[:1]
        if len(others) and rejects(rows.take(slice(1)).replaced({i: others})):
            message = _message(step, f"{UNSEEN} in column {rows.names[i]!r}", False)
            rules.append(Rule((UNSEEN,), (i,), message, typed(known)))
    return rules


def _message(step: str, what: str, is_ours: bool) -> str:
    reason = "its exported form does not handle" if is_ours else "it rejects"
    return f"the input of {step} contains {what}, which {reason}"


def _filled(rows: Rows, columns: Iterable[int], value: float) -> Rows:
    """The first row, with `value` in some columns."""
    filler = np.full((1, *rows.data.shape[2:]), value)
    return rows.take(slice(1)).replaced(dict.fromkeys(columns, filler))


def _resampled(rows: Rows) -> tuple[Rows, np.random.Generator]:
    """Rows drawn from these, and the generator that drew them."""
    random = np.random.default_rng(0)
    return rows.take(random.integers(len(rows), size=_VARIED_ROWS)), random


def _changed(rows: Rows, change: Callable[[Array], Array]) -> Rows:
    """The rows with `change` applied to each column of numbers."""
    columns = {i: np.asarray(rows.columns[i]) for i in rows.positions("iuf")}
    with np.errstate(all="ignore"):
        return rows.replaced({i: change(x).astype(x.dtype) for i, x in columns.items()})


def _sprinkled(rows: Rows, positions: Iterable[int], value: object) -> Rows:
    """Rows like these, with `value` in about a third of the elements of some columns."""
    base, random = _resampled(rows)
    columns = {i: np.array(base.raw(i), base.dtypes[i]) for i in positions}
    for column in columns.values():
        column[random.random(len(column)) < 1 / 3] = value
    return base.replaced(columns)
