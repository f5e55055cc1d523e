"""Symbolic sizes: canonical polynomials that collapse to `int` when they can.

Comparing two sizes with an operator may put a question to the running trace. Library code
uses `same` and `Condition` instead, which never do.
"""

from __future__ import annotations

import hashlib
import math
import numbers
import operator
import sys
from collections.abc import Container, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, cast

import numpy as np

from .errors import TracingError
from .modules import is_users
from .scalars import Symbolic

_LONGEST_KEY = 200
_CASE_SPLITS = 4
#: A derived length with more atoms than this is read from its tensor instead.
_SIMPLE_WEIGHT = 32
MAX_DEPTH, MAX_WEIGHT = 100, 10_000


@dataclass(frozen=True, order=True)
class Atom:
    """A factor that the algebra cannot look into.

    `kind` is "name" (a named size), "value" (read from the graph: args are a value and an
    axis, or None for its content), "relu", "floordiv" or "broadcast".
    """

    key: str
    text: str = field(compare=False)
    kind: str = field(compare=False)
    args: tuple[Any, ...] = field(compare=False)
    low: float = field(compare=False)
    high: float = field(compare=False)
    #: How deeply atoms nest in this one, and how many it takes to write it out.
    depth: int = field(compare=False, default=0)
    weight: int = field(compare=False, default=1)


Terms: TypeAlias = dict[tuple[Atom, ...], int]


class Dim(Symbolic):
    """A size that is known only when the model runs."""

    __slots__ = ("key", "terms")
    python_type = int

    def __init__(self, terms: Terms) -> None:
        self.terms = dict(sorted(terms.items(), key=lambda term: (-len(term[0]), term[0])))
        self.key = self._spell("key")

    def _spell(self, attribute: str) -> str:
        words = []
        for atoms, factor in self.terms.items():
            factors = [getattr(atom, attribute) for atom in atoms]
            if abs(factor) != 1 or not atoms:
                factors.insert(0, str(abs(factor)))
            words.append(("- " if factor < 0 else "+ ") + "*".join(factors))
        return " ".join(words).removeprefix("+ ")

    def __repr__(self) -> str:
        return self._spell("text")

    def __hash__(self) -> int:
        # A set of numbers would miss this size without asking whether it equals one. Libraries,
        # this one included, hash sizes only to tell them from each other.
        if is_users(sys._getframe(1).f_globals.get("__name__", "")):
            raise TracingError(
                f"{self} is not known until the model runs, so it cannot be looked up in a set or "
                "dict. Compare it with == or `in` a tuple, or give the placeholder a fixed size"
            )
        return hash(self.key)

    def __add__(self, other: Any) -> Any:
        if not _is_size(other):
            return super().__add__(other)
        terms = dict(self.terms)
        for atoms, factor in terms_of(other).items():
            terms[atoms] = terms.get(atoms, 0) + factor
        return from_terms(terms)

    def __sub__(self, other: Any) -> Any:
        return self + -as_size(other) if _is_size(other) else super().__sub__(other)

    def __mul__(self, other: Any) -> Any:
        if not _is_size(other):
            return super().__mul__(other)
        terms: Terms = {}
        for left, a in self.terms.items():
            for right, b in terms_of(other).items():
                atoms = tuple(sorted(left + right))
                terms[atoms] = terms.get(atoms, 0) + a * b
        return from_terms(terms)

    def __pow__(self, other: Any) -> Any:
        if isinstance(other, int) and other >= 0:
            return math.prod([self] * other)
        return super().__pow__(other)

    def __floordiv__(self, other: Any) -> Any:
        return _floordiv(self, as_size(other)) if _is_size(other) else NotImplemented

    def __rfloordiv__(self, other: Any) -> Any:
        return _floordiv(as_size(other), self) if _is_size(other) else NotImplemented

    def __mod__(self, other: Any) -> Any:
        return self - self // other * other if _is_size(other) else NotImplemented

    def __rmod__(self, other: Any) -> Any:
        return other - other // self * self if _is_size(other) else NotImplemented

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __abs__(self) -> Any:
        return maximum(self, -self)

    def __bool__(self) -> bool:
        return not equal(self, 0).ask()

    def __eq__(self, other: object) -> Any:
        if isinstance(other, str):
            return repr(self) == other
        if isinstance(other, float):
            return other.is_integer() and self == int(other)
        return equal(self, as_size(other)).ask() if _is_size(other) else NotImplemented

    def __ge__(self, other: Any) -> Any:
        if isinstance(other, float):
            return self >= math.ceil(other) if math.isfinite(other) else other < 0
        return at_least(self, as_size(other)).ask() if _is_size(other) else NotImplemented

    def __le__(self, other: Any) -> Any:
        return -self >= -other if isinstance(other, numbers.Real) else NotImplemented

    def __gt__(self, other: Any) -> Any:
        return not self <= other if isinstance(other, numbers.Real) else NotImplemented

    def __lt__(self, other: Any) -> Any:
        return not self >= other if isinstance(other, numbers.Real) else NotImplemented


numbers.Integral.register(Dim)

Size: TypeAlias = int | Dim
Shape: TypeAlias = tuple[Size, ...]


class DynamicShape(tuple[Size, ...]):
    """A shape with symbolic entries. `None in shape` is how libraries ask whether one is lazy."""

    __slots__ = ()

    def __contains__(self, item: object) -> bool:
        return item is None or super().__contains__(item)


def _is_size(x: object) -> bool:
    return isinstance(x, (int, Dim, np.integer))


def as_size(x: Any) -> Size:
    """`x` as a Python int, unless it is symbolic."""
    return x if isinstance(x, Dim) else operator.index(x)


def is_static(shape: Shape) -> bool:
    """Whether every entry is a plain int."""
    return Dim not in map(type, shape)


def size_of(shape: Shape) -> Size:
    """The number of elements."""
    return math.prod(shape)


def same(a: Size, b: Size) -> bool:
    """Whether two sizes are equal whatever the inputs."""
    if isinstance(a, Dim):
        return isinstance(b, Dim) and a.key == b.key
    return not isinstance(b, Dim) and a == b


def same_shape(a: Shape, b: Shape) -> bool:
    """Whether two shapes are equal whatever the inputs."""
    return len(a) == len(b) and all(map(same, a, b))


def terms_of(size: Size) -> Terms:
    """The polynomial's terms, highest degree first."""
    return size.terms if isinstance(size, Dim) else {(): int(size)}


def from_terms(terms: Terms) -> Size:
    """The size with these terms."""
    terms = {atoms: factor for atoms, factor in terms.items() if factor}
    return Dim(terms) if any(terms) else terms.get((), 0)


def atoms_of(size: Size) -> Iterator[Atom]:
    """The named sizes and graph values that `size` is computed from."""
    for atoms in terms_of(size):
        for atom in atoms:
            if atom.kind in ("name", "value"):
                yield atom
            else:
                for arg in atom.args:
                    yield from atoms_of(arg)


def named(name: str) -> Dim:
    """The dynamic size called `name`."""
    return Dim({(Atom(repr(name), name, "name", (name,), 0, math.inf),): 1})


def of_value(value: Any, axis: int | None, low: float = 0) -> Dim:
    """The length of an axis of a graph value or, with no axis, the int64 that it holds."""
    key = f"?{value.serial:012}.{axis}"
    return Dim({(Atom(key, "?", "value", (value, axis), low, math.inf),): 1})


def _function(kind: str, args: tuple[Size, ...], text: str, low: float, high: float) -> Dim:
    key = f"{kind}({', '.join(arg.key if isinstance(arg, Dim) else str(arg) for arg in args)})"
    if len(key) > _LONGEST_KEY:
        key, text = hashlib.sha256(key.encode()).hexdigest(), "?"
    inner = [atom for arg in args for atoms in terms_of(arg) for atom in atoms]
    depth = 1 + max(atom.depth for atom in inner)
    weight = 1 + sum(atom.weight for atom in inner)
    if depth > MAX_DEPTH or weight > MAX_WEIGHT:
        raise TracingError(
            f"arithmetic on a dynamic size is nested more than {MAX_DEPTH} deep or has more than "
            f"{MAX_WEIGHT:,} terms; compute with the tensor asarray(size) instead"
        )
    return Dim({(Atom(key, text, kind, args, low, high, depth, weight),): 1})


def if_simple(size: Size) -> Size | None:
    """`size`, unless it is too involved to help: a long chain of slices would grow it forever."""
    weight = sum(atom.weight for atoms in terms_of(size) for atom in atoms)
    return size if weight <= _SIMPLE_WEIGHT else None


def may_overflow(size: Size) -> bool:
    """Whether arrays that fit in memory can take `size` beyond int64, where Python goes on."""
    return any(
        atoms.count(atom) > 2 or abs(factor) > 2**32
        for atoms, factor in terms_of(size).items()
        for atom in atoms
    )


def sole_atom(size: Size) -> Atom | None:
    """The atom that `size` consists of, if it is just one."""
    (atoms, factor), *rest = terms_of(size).items()
    return atoms[0] if not rest and factor == 1 and len(atoms) == 1 else None


def _relu(size: Size) -> Size:
    """max(size, 0), from which `maximum` and `minimum` get one canonical form."""
    low, high = bounds(size)
    if low >= 0 or high <= 0:
        return size if low >= 0 else 0
    terms = terms_of(size)
    if next(iter(terms.values())) < 0:
        return size + _relu(-size)
    offset = terms.get((), 0)
    inner = sole_atom(size - offset)
    if inner and inner.kind == "relu":
        return _relu(inner.args[0] + offset)
    return _function("relu", (size,), f"max({size}, 0)", 0, high)


def maximum(a: Size, b: Size) -> Size:
    """The larger of two sizes, without asking which."""
    return b + _relu(a - b)


def minimum(a: Size, b: Size) -> Size:
    """The smaller of two sizes, without asking which."""
    return a - _relu(a - b)


def broadcast(a: Size, b: Size) -> Size:
    """The size that two compatible sizes broadcast to."""
    if same(a, b) or same(b, 1):
        return a
    if same(a, 1) or isinstance(b, int):
        return b
    if isinstance(a, int):
        return a
    parts: dict[str, Dim] = {}
    for size in (a, b):
        atom = sole_atom(size)
        parts |= {p.key: p for p in (atom.args if atom and atom.kind == "broadcast" else [size])}
    args = tuple(parts[key] for key in sorted(parts))
    return _function("broadcast", args, f"broadcast{args}", 0, math.inf)


def _floordiv(a: Size, b: Size) -> Size:
    if same(b, 0):
        raise ZeroDivisionError(f"{a} is divided by zero")
    if same(a, b):
        return 1
    quotient: Terms = {}
    (divisor_atoms, divisor), *others = terms_of(b).items()
    for atoms, factor in terms_of(a).items():
        left = list(atoms)
        for atom in divisor_atoms:
            if atom in left:
                left.remove(atom)
        if not others and factor % divisor == 0 and len(left) + len(divisor_atoms) == len(atoms):
            quotient[tuple(left)] = factor // divisor
    whole = from_terms(quotient)
    rest: Size = a - whole * b
    if isinstance(rest, int) and (isinstance(b, int) or rest == 0):
        return whole + (rest // b if isinstance(b, int) else 0)
    low = 0 if bounds(rest)[0] >= 0 and bounds(b)[0] >= 0 else -math.inf
    fraction = _function("floordiv", (rest, b), f"(({rest}) // ({b}))", low, math.inf)
    return cast(Size, whole + fraction)


def bounds(size: Size, splits: int = _CASE_SPLITS) -> tuple[float, float]:
    """Limits that `size` never passes; not always the tightest."""
    if isinstance(size, int):
        return size, size
    low: float = 0
    high: float = 0
    for atoms, factor in size.terms.items():
        ends: list[float] = [factor]
        for atom in atoms:
            ends = [
                end and limit and end * limit for end in ends for limit in (atom.low, atom.high)
            ]
            ends = [min(ends), max(ends)]
        low, high = low + min(ends), high + max(ends)
    for atoms, factor in size.terms.items():
        if splits and len(atoms) == 1 and atoms[0].kind == "relu":
            # rest + c * relu(e) is the larger (c > 0) or smaller of rest and rest + c * e.
            rest = size - Dim({atoms: factor})
            off, on = bounds(rest, splits - 1), bounds(rest + factor * atoms[0].args[0], splits - 1)
            pick = max if factor > 0 else min
            return max(low, pick(off[0], on[0])), min(high, pick(off[1], on[1]))
    return low, high


def is_known(size: Size, sizes: Container[str]) -> bool:
    """Whether `size` follows from the sizes with these keys."""
    return all(atom.key in sizes for atom in atoms_of(size))


def evaluate(size: Size, known: Mapping[str, int]) -> int:
    """The value of `size` given those of its atoms, by key. KeyError if one is missing."""

    def atom_value(atom: Atom) -> int:
        if atom.kind in ("name", "value"):
            return known[atom.key]
        args = [evaluate(arg, known) for arg in atom.args]
        if atom.kind == "relu":
            return max(args[0], 0)
        if atom.kind == "floordiv":
            return args[1] and args[0] // args[1]
        return next((arg for arg in args if arg != 1), 1)

    return sum(f * math.prod(map(atom_value, atoms)) for atoms, f in terms_of(size).items())


@dataclass(frozen=True, eq=False)
class Condition:
    """`size == 0` if `is_equality`, else `size >= 0`."""

    size: Size
    is_equality: bool

    def __str__(self) -> str:
        offset = terms_of(self.size).get((), 0)
        return f"{self.size - offset} {'==' if self.is_equality else '>='} {-offset}"

    def within(self, low: float, high: float) -> bool | None:
        """The answer if `size` lies between these limits, or None if they leave it open."""
        if high < 0 or (self.is_equality and low > 0):
            return False
        return True if low >= 0 and (high == 0 or not self.is_equality) else None

    def settle(self) -> bool | None:
        """The answer, if the algebra or the sizes of the call being compiled give it."""
        answer = self.within(*bounds(self.size))
        if answer is None and (trace := oracle.get()):
            return trace.look_up(self)
        return answer

    def ask(self) -> bool:
        """The answer; where there is none yet, the trace follows each in turn."""
        answer = self.settle()
        if answer is not None:
            return answer
        if trace := oracle.get():
            return trace.choose(self)
        raise TracingError(
            f"whether {self} is not known until the model runs. Put the code in a function and "
            "pass it to export or jit, which trace both cases"
        )


def equal(a: Size, b: Size) -> Condition:
    """The condition a == b."""
    return Condition(a - b, is_equality=True)


def at_least(a: Size, b: Size) -> Condition:
    """The condition a >= b."""
    return Condition(a - b, is_equality=False)


class Oracle(Protocol):
    """What a trace offers to the questions that the algebra leaves open."""

    def look_up(self, condition: Condition) -> bool | None:
        """Answer from the actual sizes, if there are any."""

    def choose(self, condition: Condition) -> bool:
        """Pick an answer, and come back for the other."""


oracle: ContextVar[Oracle | None] = ContextVar("oracle", default=None)
