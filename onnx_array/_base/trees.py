"""Nested tuples, lists and dicts, taken apart into leaves and put together again."""

from collections import namedtuple
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from typing import Any

#: None for a leaf; otherwise the container's type, its keys and its children's structures.
Structure = Hashable


def flatten(tree: Any) -> tuple[list[Any], Structure]:
    """The leaves of `tree`, in order, and what `unflatten` needs to rebuild it."""
    leaves: list[Any] = []

    def visit(node: Any) -> Any:
        if isinstance(node, dict):
            return dict, tuple(node), tuple(map(visit, node.values()))
        if isinstance(node, (tuple, list)) or node is None:
            return type(node), None, tuple(map(visit, node or ()))
        leaves.append(node)
        return None

    return leaves, visit(tree)


def unflatten(structure: Structure, leaves: Iterable[Any]) -> Any:
    """The tree with this structure and these leaves."""
    return _rebuild(structure, iter(leaves))


def _rebuild(structure: Any, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    container, keys, children = structure
    return pack(container, keys, [_rebuild(child, leaves) for child in children])


def pack(container: Any, keys: Any, items: list[Any]) -> Any:
    """One container from its items."""
    if container is dict:
        return dict(zip(keys, items, strict=True))
    if container is type(None):
        return None
    return _named(container)(*items) if hasattr(container, "_fields") else container(items)


@cache
def _named(container: Any) -> Any:
    """A named tuple type. SciPy's results hold more than their items, so they become plain ones."""
    is_plain = not hasattr(container, "_extra_fields")
    return container if is_plain else namedtuple(container.__name__, container._fields)


def in_order_of(model: Any, tree: Any) -> Any:
    """`tree` with its dicts' keys in the order that they have in `model`."""
    if isinstance(model, dict) and isinstance(tree, dict) and model.keys() == tree.keys():
        return {key: in_order_of(model[key], tree[key]) for key in model}
    if isinstance(model, (tuple, list)) and type(tree) is type(model) and len(model) == len(tree):
        return pack(type(tree), None, list(map(in_order_of, model, tree)))
    return tree
