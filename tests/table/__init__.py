"""The table of operations. Each module here has `ROWS`, a list of `Row`."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from hypothesis import strategies as st


@dataclass
class Row:
    """An operation, what it must agree with, and the calls to try."""

    function: Callable
    reference: Callable
    #: Draws `call(...)`. NumPy arrays among the arguments, at any depth, become tensors.
    calls: st.SearchStrategy
    #: The relative tolerance, in units of the result's eps.
    ulps: float = 0
    #: The absolute tolerance, in the same units, for sums that cancel.
    absolute_ulps: float = 0
    #: Whether the function needs to know the sizes, as one that returns a tensor for each row does.
    fixed_sizes: bool = False


def call(*args, **kwargs):
    return args, kwargs


def all_rows():
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return [row for name in names for row in importlib.import_module(f"{__name__}.{name}").ROWS]
