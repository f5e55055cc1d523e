"""Calling a user's function on lazy stand-ins for its arguments."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import array_api_compat

from .._base import trees
from .._base.dims import Condition
from .._base.dtypes import Array
from .._execution.rewrites import rewritten
from .._graph import values
from .._graph.values import DEFAULT_OPSET, Value
from .._primitives.cases import Guards, Outcome, explore
from .._tensor.base import Tensor
from .._tensor.containers import LazyContainer
from .._tensor.convert import as_tensor
from .._tensor.lazy import lazy
from .scipy_stats import admit_traces


class Trace(NamedTuple):
    """What a function did with its inputs."""

    outputs: list[Value]
    #: The result with its tensors taken out, for `Form.fill`.
    form: "Form"
    #: What each input holds afterwards, if the function wrote to it.
    written: dict[int, Value]
    guards: Guards
    #: The arrays that the function read from outside, each with its value at the time.
    captured: list[tuple[Array, Value]]
    #: The inputs whose writes are right only if their memory is contiguous.
    regrouped: set[int]


def is_array(leaf: Any) -> bool:
    """Whether `leaf` is a tensor, an array of any library or a data frame."""
    return (
        isinstance(leaf, Tensor)
        or array_api_compat.is_array_api_obj(leaf)
        or hasattr(leaf, "__array__")
    )


class Form(NamedTuple):
    """A tree without its arrays."""

    structure: trees.Structure
    #: The other leaves, with None for each array.
    others: tuple[Any, ...]

    def fill(self, arrays: Sequence[Any]) -> Any:
        """The tree with these arrays."""
        pending = iter(arrays)
        leaves = [next(pending) if leaf is None else leaf for leaf in self.others]
        return trees.unflatten(self.structure, leaves)


def split(tree: Any, is_dynamic: Callable[[Any], bool] = is_array) -> tuple[list[Any], Form]:
    """The arrays in `tree`, and the rest of it."""
    leaves, structure = trees.flatten(tree)
    others = tuple([None if is_dynamic(leaf) else leaf for leaf in leaves])
    return [leaf for leaf, other in zip(leaves, others, strict=True) if other is None], Form(
        structure, others
    )


def trace(
    call: Callable[[list[Tensor]], tuple[list[Any], Form]],
    inputs: Sequence[Value],
    *,
    opset: int = DEFAULT_OPSET,
    sizes: Mapping[str, int] | None = None,
    assumed: Sequence[Condition] = (),
) -> Trace:
    """Record `call` on tensors that hold `inputs`, for every case of their sizes.

    Questions about `sizes` get their true answer instead, which becomes a guard.
    """

    regrouped: set[int] = set()

    def once() -> Outcome:
        tensors = list(map(lazy, inputs))
        results, form = call([*tensors])
        outcome = Outcome(list(map(_value_of, (*tensors, *results))), form)
        regrouped.update(i for i, x in enumerate(tensors) if x._buffer.is_regrouped)
        return outcome

    admit_traces()
    with values.entered(values.Scope(opset=opset)) as scope:
        outcome, guards = explore(once, sizes or {}, assumed)
        results = rewritten(outcome.values)
    assert isinstance(outcome.structure, Form)
    after, outputs = results[: len(inputs)], results[len(inputs) :]
    written = {i: x for i, x in enumerate(after) if outcome.values[i] is not inputs[i]}
    captured = list(scope.captured.values())
    return Trace(outputs, outcome.structure, written, guards, captured, regrouped)


def _value_of(leaf: Any) -> Value:
    return leaf.value if isinstance(leaf, LazyContainer) else as_tensor(leaf)._read()


def leaf_names(tree: Any, prefix: str) -> Iterator[str]:
    """A name for each leaf of `tree`: `prefix`, then the keys, fields or positions on its path."""
    if isinstance(tree, (dict, tuple, list)):
        keys = tree if isinstance(tree, dict) else getattr(tree, "_fields", range(len(tree)))
        for key, child in zip(keys, tree.values() if isinstance(tree, dict) else tree, strict=True):
            yield from leaf_names(child, f"{prefix}_{key}" if prefix else str(key))
    elif tree is not None:
        yield prefix


def parameter_names(function: Callable[..., Any], count: int) -> list[str]:
    """The names of the parameters that `count` positional arguments go to."""
    names: list[str] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            names += [f"{name}_{i}" for i in range(count - len(names))]
        elif parameter.kind < parameter.VAR_POSITIONAL:
            names.append(name)
    if len(names) < count:
        raise TypeError(
            f"export: the function takes {len(names)} positional arguments, not {count}"
        )
    return names[:count]
