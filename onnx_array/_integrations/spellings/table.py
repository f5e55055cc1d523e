"""The table from NumPy's functions to their spellings.

A spelling gets NumPy's required arguments by position, and by name each option that leaves its
default. So it must share NumPy's names and defaults, and an option that it lacks is refused.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

from ..._tensor.registry import composite

F = TypeVar("F", bound=Callable[..., Any])

SPELLINGS: dict[Callable[..., Any], Callable[..., Any]] = {}


def alike(theirs: ModuleType, ours: ModuleType, names: str) -> None:
    """Enter operations that NumPy's functions of the same names already agree with."""
    SPELLINGS.update({getattr(theirs, name): getattr(ours, name) for name in names.split()})


def spells(*functions: Callable[..., Any]) -> Callable[[F], F]:
    """Enter a function for NumPy's. As with an operation, annotations say what it takes."""

    def enter(spelling: F) -> F:
        prepared: Any = composite(spelling)
        SPELLINGS.update(dict.fromkeys(functions, prepared))
        return prepared  # type: ignore[no-any-return]

    return enter
