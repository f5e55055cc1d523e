"""Set functions, built on sorting. Values come in ascending order, and every NaN is distinct."""

from typing import NamedTuple

from .._base import dims, dtypes
from .._base.dims import Size
from .._primitives import movement, reductions, strings
from .._tensor.base import Tensor
from .._tensor.convert import Operand, result_dtype
from .._tensor.lazy import lazy
from .._tensor.registry import apply, operation
from .control import cond, scan
from .creation import full, ones, zeros
from .data_types import astype
from .elementwise import equal
from .histograms import histogram, if_dense, slot_of
from .manipulation import concat, reshape, roll
from .searching import searchsorted
from .sorting import argsort, sort
from .utility import any

__all__ = ["isin", "unique_all", "unique_counts", "unique_inverse", "unique_values"]

#: Up to this many candidates, comparing with each is quicker than searching among them.
_FEW = 32


class UniqueAllResult(NamedTuple):
    """What `unique_all` returns."""

    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCountsResult(NamedTuple):
    """What `unique_counts` returns."""

    values: Tensor
    counts: Tensor


class UniqueInverseResult(NamedTuple):
    """What `unique_inverse` returns."""

    values: Tensor
    inverse_indices: Tensor


def _starts_run(ordered: Tensor) -> Tensor:
    """Whether each element of a sorted vector differs from the one before it."""
    first = ones(ordered[:1].shape, dtype=dtypes.bool)
    changes = apply(movement.with_shape, ordered[:-1], ordered[1:].shape) != ordered[1:]
    return apply(movement.with_shape, concat([first, changes]), ordered.shape)


def _runs(is_first: Tensor) -> tuple[Tensor, Tensor]:
    """Where each run starts, and its length."""
    starts, ends = (apply(movement.flat_nonzero, mask) for mask in (is_first, roll(is_first, -1)))
    return starts, apply(movement.with_shape, ends, starts.shape) - starts + 1


@operation
def unique_all(x: Tensor, /) -> UniqueAllResult:
    """The distinct values, where each first occurs, which one each element is, and their counts."""
    flat = reshape(x, -1)
    order = argsort(flat)
    ordered = flat[order]
    is_first = _starts_run(ordered)
    starts, counts = _runs(is_first)
    ranks = apply(reductions.cumulate, astype(is_first, dtypes.int64), "CumSum", 0) - 1
    inverse = apply(movement.scatter_elements, order, order, ranks, 0)
    return UniqueAllResult(ordered[starts], order[starts], reshape(inverse, x.shape), counts)


@operation
def unique_counts(x: Tensor, /) -> UniqueCountsResult:
    """The distinct values, and how often each occurs."""
    ordered = sort(reshape(x, -1))
    starts, counts = _runs(_starts_run(ordered))
    return UniqueCountsResult(ordered[starts], counts)


@operation
def unique_inverse(x: Tensor, /) -> UniqueInverseResult:
    """The distinct values, and which of them each element is."""
    found = unique_all(x)
    return UniqueInverseResult(found.values, found.inverse_indices)


@operation
def unique_values(x: Tensor, /) -> Tensor:
    """The distinct values."""
    return unique_counts(x).values


@operation
def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Tensor:
    """Whether each element of `x1` equals some element of `x2`. Integers compare exactly."""
    if not isinstance(x1, Tensor):
        found = any(equal(x1, x2))
    elif not isinstance(x2, Tensor):
        found = equal(x1, x2)
    elif x1.dtype != x2.dtype and dims.equal(x2.size, 0).settle():
        # An empty list has no dtype to compare in.
        found = zeros(x1.shape, dtype=dtypes.bool)
    else:
        wanted, known = reshape(x1, -1), reshape(x2, -1)
        is_short = full((), known.size) <= _FEW
        found = reshape(cond(is_short, _by_comparing, _by_looking_up, wanted, known), x1.shape)
    return ~found if invert else found


def _by_comparing(wanted: Tensor, known: Tensor) -> Tensor:
    start = zeros(wanted.shape, dtype=dtypes.bool)
    found: Tensor = scan(lambda found, each: (found | (wanted == each), None), start, known)[0]
    return found


def _by_looking_up(wanted: Tensor, known: Tensor) -> Tensor:
    """Whether each of one vector is in another, which is not empty."""
    dtype = result_dtype(wanted, known)
    if {dtypes.kind(x.dtype) for x in (wanted, known)} == {"i", "u"} and dtype == dtypes.float64:
        # float64 would round. With the same bits, two are equal unless the signed one is negative.
        wanted = astype(wanted, dtypes.int64)
        return _by_looking_up(wanted, astype(known, dtypes.int64)) & (wanted >= 0)
    wanted, known = astype(wanted, dtype), astype(known, dtype)
    if dtype == dtypes.string:
        wanted, known = map(lazy, strings.ranks(wanted._read(), known._read()))
    elif dtypes.kind(dtype) == "c":
        ids = unique_inverse(concat([wanted, known])).inverse_indices
        wanted, known = ids[: wanted.size], ids[wanted.size :]

    def in_table(lowest: Tensor, slots: Size) -> Tensor:
        return (histogram(known, lowest, slots) > 0)[slot_of(wanted, lowest, slots)]

    def by_bisection() -> Tensor:
        ordered = sort(known)
        return ordered[searchsorted(ordered, wanted, side="right") - 1] == wanted

    return if_dense(known, wanted.size + known.size, in_table, by_bisection)
