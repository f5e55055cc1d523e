"""Arguments that npx also takes as tensors, whose values may be unknown until the model runs."""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar, cast

from .._base import dims, trees
from .._base.dims import Size
from .._base.errors import AxisError
from .._graph import shapes
from .._graph.values import Value
from .._ops.creation import asarray
from .._ops.manipulation import reshape
from .._ops.searching import argmax
from .._ops.utility import any
from .._primitives import control, sizes
from .._tensor.base import Tensor
from .._tensor.lazy import lazy

#: Integers: one or several, in Python or in a tensor. The registry reads a tensor's as sizes.
Integers: TypeAlias = Size | Sequence[Size]

R = TypeVar("R")


def only(numbers: Integers, name: str) -> Size:
    """The integer in an argument that holds one."""
    found = shapes.sizes_of(numbers)
    if len(found) != 1:
        raise ValueError(f"{name} is one integer, not {len(found)}")
    return found[0]


def along_axis(axis: Integers | None, ndim: int, function: Callable[[Any], R]) -> R:
    """`along_axes` for a function of one axis, or of None."""
    if axis is None:
        return function(None)
    return along_axes(only(axis, "axis"), ndim, lambda axes: function(axes[0]))


def along_axes(axes: Integers | None, ndim: int, function: Callable[[Any], R]) -> R:
    """`function(axes)`. For lazy axes, a model that holds it for each choice and runs one."""
    given = None if axes is None else shapes.sizes_of(axes)
    if given is None or dims.is_static(given):
        return function(given)
    choices, forms = [], []
    error: Exception = AxisError(f"{len(given)} axes are too many for {ndim} dimensions")

    def values(choice: tuple[int, ...], _: object = None) -> list[Value]:
        leaves, structure = trees.flatten(function(choice))
        forms.append(structure)
        return [leaf._read() for leaf in leaves]

    for choice in itertools.combinations(range(ndim), len(given)):
        try:
            control.trace_body(functools.partial(values, choice))
            choices.append(choice)
        except ValueError as refusal:
            error = refusal
    if not choices:
        raise error

    # A set of axes is an integer with a bit for each. An axis named twice sets too few.
    bits = functools.reduce(operator.or_, [1 << position(axis, ndim) for axis in given])
    known = asarray([sum(1 << axis for axis in choice) for choice in choices])
    message = f"the axes must be distinct and suit the shape, as these do: {choices}"
    index, is_known = argmax(known == bits), any(known == bits)._read()

    def among(low: int, high: int) -> list[Value]:
        if high - low == 1:
            return values(choices[low])
        middle = (low + high) // 2
        before, like = control.trace_body(lambda _: among(low, middle))
        after, _ = control.trace_body(lambda _: among(middle, high))
        return control.branch((index < middle)._read(), before, after, like)

    results = [sizes.check(y, is_known, ValueError, message) for y in among(0, len(choices))]
    return cast(R, trees.unflatten(forms[0], map(lazy, results)))


def reshaped_along(axes: Integers, ndim: int, x: Tensor, view: Callable[..., Tensor]) -> Tensor:
    """`view(x, axes)` for a function that reshapes. With lazy axes too, the result is a view."""
    result = along_axes(axes, ndim, functools.partial(view, x))
    if dims.is_static(shapes.sizes_of(axes)):
        return result
    # Even a fixed size is read from the result, so that the model checks the axes.
    return reshape(x, [dims.of_value(result._read(), axis) for axis in range(result.ndim)])


def position(axis: Size, ndim: int) -> Tensor:
    """An axis counted from the front, as a 0-d tensor, in a model that fails if there is none."""
    value = sizes.size_value(axis)
    for in_range in (dims.at_least(axis, -ndim), dims.at_least(ndim - 1, axis)):
        message = f"an axis is out of range for a tensor with {ndim} dimensions"
        value = sizes.require(value, in_range, AxisError, message)
    return lazy(value) % ndim
