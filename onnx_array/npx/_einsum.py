"""Einstein summation, as matrix products of two operands at a time.

The Einsum kernel lacks most integer types, rounds the others, and multiplies from left to right.
"""

import re
import string
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base import dims, dtypes
from .._base.dims import Size
from .._graph import shapes
from .._ops.creation import arange
from .._ops.data_types import astype
from .._ops.manipulation import broadcast_to, expand_dims, moveaxis, permute_dims, reshape
from .._ops.statistical import sum
from .._primitives import movement, sizes
from .._tensor.base import Tensor
from .._tensor.convert import as_tensor, result_dtype
from .._tensor.registry import apply, composite, operation

_TERM = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")
#: Up to this many operands every order is tried.
_FEW_OPERANDS = 5


class _Term(NamedTuple):
    """A tensor, with a letter for each axis."""

    tensor: Tensor
    labels: str

    def shape(self, labels: str) -> dims.Shape:
        return tuple(self.tensor.shape[self.labels.index(label)] for label in labels)

    def arranged(self, labels: str) -> Tensor:
        """The tensor with its axes in this order, and one of length 1 for each that it lacks."""
        order = [self.labels.index(label) for label in labels if label in self.labels]
        added = [axis for axis, label in enumerate(labels) if label not in self.labels]
        return expand_dims(permute_dims(self.tensor, order), added)


@composite
def einsum(*x: object, equation: str | None = None) -> Tensor:
    """`numpy.einsum`, with the equation as the first argument or by name.

    Three or more operands are contracted in the order that takes the least arithmetic.
    """
    if equation is None and x and isinstance(x[0], str):
        equation, x = x[0], x[1:]
    if not isinstance(equation, str):
        raise TypeError("needs an equation such as 'ij,jk->ik', first or by name")
    return _einsum(list(map(as_tensor, x)), str(equation))


@operation
def _einsum(operands: Sequence[Tensor], equation: str) -> Tensor:
    inputs, output = _parse(equation, [x.ndim for x in operands])
    dtype = result_dtype(*operands)
    dtypes.require_kind(dtype, "biufc")
    terms = [
        _diagonal(astype(x, dtypes.widened(dtype)), labels)
        for x, labels in zip(operands, inputs, strict=True)
    ]
    _check_lengths(terms)
    for step in _order(terms, output):
        first, *others = [terms.pop(i) for i in sorted(step, reverse=True)][::-1]
        while others:
            second = others.pop()
            first = _product(first, second, output + "".join(t.labels for t in terms + others))
        terms.append(first)
    return astype(_summed(terms[0], output).arranged(output), dtype)


def _parse(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """The letters of each operand and of the result, with unused ones in place of "..."."""
    left, arrow, output = equation.replace(" ", "").partition("->")
    inputs = left.split(",")
    if not all(map(_TERM.fullmatch, [*inputs, output])):
        raise ValueError(f"each term of {equation!r} must be letters and at most one '...'")
    if len(inputs) != len(ranks):
        raise ValueError(f"{equation!r} is for {len(inputs)} operands, not {len(ranks)}")
    unnamed = [n - len(term.replace("...", "")) for term, n in zip(inputs, ranks, strict=True)]
    for term, rank, count in zip(inputs, ranks, unnamed, strict=True):
        if count < 0 or (count and "..." not in term):
            raise ValueError(f"the term {term!r} does not fit an operand with {rank} dimensions")
    spare = "".join(each for each in string.ascii_letters if each not in equation)[: max(unnamed)]
    if len(spare) < max(unnamed):
        raise ValueError(f"an equation has at most {len(string.ascii_letters)} distinct axes")
    uses = Counter(filter(str.isalpha, left))
    if not arrow:
        output = "..." + "".join(sorted(label for label in uses if uses[label] == 1))
    if any(label not in uses or output.count(label) > 1 for label in output.replace("...", "")):
        raise ValueError(f"the result of {equation!r} must name axes of the operands, each once")
    if spare and "..." not in output:
        raise ValueError(f"the result of {equation!r} needs '...', as an operand has such axes")
    pairs = zip(inputs, unnamed, strict=True)
    spelled = [term.replace("...", spare[len(spare) - count :]) for term, count in pairs]
    return spelled, output.replace("...", spare)


def _diagonal(x: Tensor, labels: str) -> _Term:
    """The elements of `x` whose indices agree wherever their letters do."""
    label, count = max(Counter(labels).items(), key=lambda item: item[1], default=("", 1))
    if count == 1:
        return _Term(x, labels)
    message = f"the axes called {label!r} in shape {x.shape} must have one length"
    x = moveaxis(x, [axis for axis, each in enumerate(labels) if each == label], range(count))
    for length in x.shape[1:count]:
        x = apply(sizes.require, x, dims.equal(length, x.shape[0]), ValueError, message)
    return _diagonal(x[(arange(x.shape[0]),) * count], label + labels.replace(label, ""))


def _check_lengths(terms: Sequence[_Term]) -> None:
    for label in dict.fromkeys("".join(term.labels for term in terms)):
        lengths = [term.shape(label)[0] for term in terms if label in term.labels]
        if len({length for length in lengths if isinstance(length, int)} - {1}) > 1:
            listed = " and ".join(str(term.tensor.shape) for term in terms)
            raise ValueError(f"shapes {listed} do not fit: one axis has the lengths {lengths}")


def _order(terms: Sequence[_Term], output: str) -> Sequence[Sequence[int]]:
    """Which terms to multiply at each step. Their product joins the end of the list."""
    if len(terms) < 3:
        return [range(len(terms))]
    # NumPy refuses even a stand-in that has 2 ** 63 elements.
    most_dynamic = max(len([n for n in t.tensor.shape if isinstance(n, dims.Dim)]) for t in terms)
    guess = 2 ** min(10, 40 // max(most_dynamic, 1))
    lengths: dict[str, int] = {}
    for term in terms:
        for label, size in zip(term.labels, term.tensor.shape, strict=True):
            lengths[label] = max(lengths.get(label, 1), _magnitude(size, guess))
    stand_ins = [np.broadcast_to(False, [lengths[each] for each in t.labels]) for t in terms]
    equation = ",".join(term.labels for term in terms) + "->" + output
    search = "optimal" if len(terms) <= _FEW_OPERANDS else "greedy"
    return np.einsum_path(equation, *stand_ins, optimize=(search, 2**62))[0][1:]


def _magnitude(size: Size, guess: int) -> int:
    """`size`. If it is symbolic, the power of 4 below it in the call at hand, or else `guess`."""
    if isinstance(size, int):
        return size
    magnitude = 1
    while is_larger := dims.at_least(size, 4 * magnitude).settle():
        magnitude *= 4
    return guess if is_larger is None else magnitude


def _summed(term: _Term, needed: str) -> _Term:
    """`term` summed over the axes that are not needed."""
    axes = [axis for axis, label in enumerate(term.labels) if label not in needed]
    total = sum(term.tensor, axis=axes, dtype=term.tensor.dtype)
    return _Term(total, "".join(label for label in term.labels if label in needed))


def _product(a: _Term, b: _Term, needed: str) -> _Term:
    """The product of two terms, summed over the axes that are not needed."""
    a, b = _summed(a, needed + b.labels), _summed(b, needed + a.labels)
    rows = "".join(label for label in a.labels if label not in b.labels)
    columns = "".join(label for label in b.labels if label not in a.labels)
    batch = "".join(label for label in a.labels if label in b.labels and label in needed)
    inner = "".join(label for label in a.labels if label not in needed)
    labels = batch + rows + columns
    if not inner or (batch and not rows + columns):
        # MatMul is slow on many tiny matrices.
        both = labels + inner
        return _summed(_Term(a.arranged(both) * b.arranged(both), both), labels)
    # An inner axis of length 1 stretches, as the others do by themselves.
    pairs = zip(a.shape(inner), b.shape(inner), strict=True)
    common = tuple(m if dims.equal(m, n).settle() else dims.broadcast(m, n) for m, n in pairs)
    left, right = (
        _matrices(a, batch, rows, inner, common),
        _matrices(b, batch, columns, inner, common),
    )
    shape = shapes.broadcast(a.shape(batch), b.shape(batch)) + a.shape(rows) + b.shape(columns)
    return _Term(apply(movement.reshape, left @ right.mT, shape), labels)


def _matrices(term: _Term, batch: str, rows: str, inner: str, lengths: dims.Shape) -> Tensor:
    """`term` as a stack of matrices, with its `inner` axes stretched to `lengths`."""
    x, shape = term.arranged(batch + rows + inner), term.shape(batch + rows) + lengths
    fits = all(dims.equal(m, n).settle() for m, n in zip(x.shape, shape, strict=True))
    x = apply(movement.with_shape, x, shape) if fits else broadcast_to(x, shape)
    return reshape(x, (*term.shape(batch), dims.size_of(term.shape(rows)), dims.size_of(lengths)))
