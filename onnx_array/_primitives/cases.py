"""Tracing a function once for each answer to its questions about sizes, and joining the traces."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from .._base import dims, dtypes
from .._base.dims import Condition, Size
from .._base.errors import TracingError
from .._graph.values import Value
from .control import branch, whole_branch
from .elementwise import unary
from .sizes import check, condition_value

MAX_CASES = 64
_TOO_MANY = (
    f"the function tells more than {MAX_CASES} cases of its dynamic sizes apart; loop over a size "
    "with scan or while_loop, or give the placeholder a fixed size"
)

#: Conditions on the sizes of a call, each with the answer that a trace relied on.
Guards: TypeAlias = dict[Hashable, tuple[Condition, bool]]


class Outcome(NamedTuple):
    """What a trace gave: its values, and everything else about its result."""

    values: list[Value]
    structure: Hashable


def guards_hold(guards: Guards, sizes: Mapping[str, int]) -> bool:
    """Whether a trace is right for a call whose atoms have these sizes."""
    return all(_answer(condition, sizes) == answer for condition, answer in guards.values())


def _answer(condition: Condition, sizes: Mapping[str, int]) -> bool:
    size = dims.evaluate(condition.size, sizes)
    return size == 0 if condition.is_equality else size >= 0


@dataclass
class _Range:
    """What the answers so far say about one polynomial."""

    low: float
    high: float
    excluded: set[int] = field(default_factory=set)


class _Case:
    """The oracle of one trace. It follows `script`, and from there on takes sizes to be large."""

    def __init__(self, script: Sequence[bool], sizes: Mapping[str, int], guards: Guards) -> None:
        self.script, self.sizes, self.guards = script, sizes, guards
        self.asked: list[tuple[Condition, bool]] = []
        #: Whether the answers leave some size just one value.
        self.is_pinned = False
        self._ranges: dict[str, _Range] = {}

    def _locate(self, condition: Condition) -> tuple[_Range, int, int]:
        """Write the condition's size as sign * (core - pivot); give the core's range with them."""
        terms = dims.terms_of(condition.size)
        sign = 1 if next(iter(terms.values())) > 0 else -1
        pivot = -sign * terms.get((), 0)
        core: Size = sign * condition.size + pivot
        assert isinstance(core, dims.Dim)
        return self._ranges.setdefault(core.key, _Range(*dims.bounds(core))), sign, pivot

    def look_up(self, condition: Condition) -> bool | None:
        if all(atom.key in self.sizes for atom in dims.atoms_of(condition.size)):
            answer = _answer(condition, self.sizes)
            key = getattr(condition.size, "key", None), condition.is_equality
            self.guards[key] = condition, answer
            return answer
        known, sign, pivot = self._locate(condition)
        if condition.is_equality and pivot in known.excluded:
            return False
        return condition.within(*sorted(sign * (end - pivot) for end in (known.low, known.high)))

    def choose(self, condition: Condition) -> bool:
        for atom in dims.atoms_of(condition.size):
            if atom.kind == "value" and atom.args[0].scope and atom.args[0].scope.parent:
                raise TracingError(
                    "a size that depends on the data cannot be tested with Python's `if` inside "
                    "cond, while_loop or scan; test asarray(size) with cond"
                )
        if len(self.asked) == MAX_CASES:
            raise TracingError(_TOO_MANY)
        if len(self.asked) < len(self.script):
            answer = self.script[len(self.asked)]
        else:
            answer = not condition.is_equality and self._locate(condition)[1] > 0
        self.asked.append((condition, answer))
        self.learn(condition, answer)
        return answer

    def learn(self, condition: Condition, answer: bool) -> None:
        known, sign, pivot = self._locate(condition)
        if condition.is_equality and answer:
            known.low = known.high = pivot
        elif condition.is_equality:
            known.excluded.add(pivot)
        elif (sign > 0) == answer:
            known.low = pivot + (not answer)
        else:
            known.high = pivot - (not answer)
        while known.low in known.excluded:
            known.low += 1
        is_lone = len(set(dims.atoms_of(condition.size))) == 1
        self.is_pinned |= is_lone and known.low == known.high and math.isfinite(known.low)


def explore(
    trace: Callable[[], Outcome],
    sizes: Mapping[str, int],
    assumed: Sequence[Condition] = (),
) -> tuple[Outcome, Guards]:
    """Run `trace`, in the current scope, for every case that it tells apart.

    Questions about the atoms in `sizes` get their true answer, which is returned as a guard.
    Conditions in `assumed` are taken to hold.
    """
    guards: Guards = {}
    traced: list[tuple[_Case, Outcome | Exception]] = []

    def follow(script: list[bool]) -> Outcome | Exception:
        if len(traced) == MAX_CASES:
            raise TracingError(_TOO_MANY)
        case = _Case(script, sizes, guards)
        for condition in assumed:
            case.learn(condition, True)
        token = dims.oracle.set(case)
        result: Outcome | Exception
        try:
            result = trace()
        except Exception as error:
            # The general case may refuse its sizes; any other error there is a fault in the code.
            if not script and not isinstance(error, (ValueError, AssertionError)):
                raise
            result = error
        finally:
            dims.oracle.reset(token)
        traced.append((case, result))
        for i in reversed(range(len(script), len(case.asked))):
            other = follow([*[answer for _, answer in case.asked[:i]], not case.asked[i][1]])
            result = _join(*case.asked[i], result, other)
        return result

    joined, general = follow([]), traced[0][1]
    is_useful = any(isinstance(result, Outcome) and not case.is_pinned for case, result in traced)
    if isinstance(general, Exception) and not is_useful:
        raise general
    assert isinstance(joined, Outcome)
    return joined, guards


def _join(
    condition: Condition, answer: bool, given: Outcome | Exception, other: Outcome | Exception
) -> Outcome | Exception:
    """One outcome from the one for `answer` and the one for its opposite."""
    if isinstance(given, Exception):
        return given if isinstance(other, Exception) else _join(condition, not answer, other, given)
    holds = condition_value(condition)
    holds = holds if answer else unary("BitwiseNot", holds)
    if isinstance(other, Exception):
        message = f"the function takes only sizes for which {condition} is {answer}"
        return given._replace(values=[check(y, holds, ValueError, message) for y in given.values])
    types = [[(dtypes.name(y.dtype), y.ndim) for y in each.values] for each in (given, other)]
    if given.structure != other.structure or types[0] != types[1]:
        raise TracingError(
            f"the form of the result depends on whether {condition}: its dtypes and ranks are "
            f"{types[0]} or {types[1]}, and a model has one form. Return the same in both cases, "
            "or give the placeholder a fixed size"
        )
    differing = [i for i, y in enumerate(given.values) if y is not other.values[i]]
    then, otherwise = ([each.values[i] for i in differing] for each in (given, other))
    chosen = branch(holds, whole_branch(then), whole_branch(otherwise), then)
    merged = dict(enumerate(given.values)) | dict(zip(differing, chosen, strict=True))
    return given._replace(values=list(merged.values()))
