"""Set functions, built on sorting. Values come in ascending order, and every NaN is distinct."""

from typing import NamedTuple

from .._base import dtypes
from .._primitives import movement, reductions
from .._tensor.base import Tensor
from .._tensor.convert import Operand, result_dtype
from .._tensor.registry import apply, operation
from .creation import arange, asarray, ones_like, zeros
from .data_types import astype
from .manipulation import concat, reshape, roll
from .sorting import argsort

__all__ = ["isin", "unique_all", "unique_counts", "unique_inverse", "unique_values"]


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


@operation
def unique_all(x: Tensor, /) -> UniqueAllResult:
    """The distinct values, where each first occurs, which one each element is, and their counts."""
    flat = reshape(x, -1)
    order = argsort(flat)
    ordered = flat[order]
    is_first = (ordered != roll(ordered, 1)) | (arange(flat.size) == 0)
    starts = apply(movement.flat_nonzero, is_first)
    ends = apply(
        movement.with_shape, apply(movement.flat_nonzero, roll(is_first, -1)), starts.shape
    )
    ranks = apply(reductions.cumulate, astype(is_first, dtypes.int64), "CumSum", 0) - 1
    inverse = apply(movement.scatter_elements, order, order, ranks, 0)
    return UniqueAllResult(
        ordered[starts], order[starts], reshape(inverse, x.shape), ends - starts + 1
    )


@operation
def unique_counts(x: Tensor, /) -> UniqueCountsResult:
    """The distinct values, and how often each occurs."""
    found = unique_all(x)
    return UniqueCountsResult(found.values, found.counts)


@operation
def unique_inverse(x: Tensor, /) -> UniqueInverseResult:
    """The distinct values, and which of them each element is."""
    found = unique_all(x)
    return UniqueInverseResult(found.values, found.inverse_indices)


@operation
def unique_values(x: Tensor, /) -> Tensor:
    """The distinct values."""
    return unique_all(x).values


@operation
def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Tensor:
    """Whether each element of `x1` equals some element of `x2`."""
    dtype = result_dtype(x1, x2)
    wanted, known = (asarray(x, dtype=dtype) for x in (x1, x2))
    ids = unique_all(concat([known, wanted], axis=None)).inverse_indices
    known_ids = ids[: known.size]
    is_known = zeros(ids.shape, dtype=dtypes.bool)
    is_known = apply(
        movement.scatter_elements, is_known, known_ids, ones_like(known_ids, dtype=dtypes.bool), 0
    )
    found = reshape(is_known[ids[known.size :]], wanted.shape)
    return ~found if invert else found
