"""NumPy's functions in terms of ours. Importing a module enters its spellings in the table."""

from . import algebra, creation, selection, shapes, statistics  # noqa: F401
from .table import SPELLINGS as SPELLINGS
