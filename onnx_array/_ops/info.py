"""The inspection API, and the standard's constants."""

import math
from typing import Any

from .._base import dtypes
from .._base.dtypes import DType
from .._graph.shapes import MAX_RANK
from .._tensor.base import API_VERSION, CPU, check_device
from .data_types import isdtype

__all__ = ["__array_api_version__", "__array_namespace_info__", "e", "inf", "nan", "newaxis", "pi"]

__array_api_version__ = API_VERSION
e, inf, nan, pi = math.e, math.inf, math.nan, math.pi
newaxis = None


class Info:
    """What the namespace supports."""

    def capabilities(self) -> dict[str, Any]:
        """The optional features of the standard."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> str:
        """The one device."""
        return CPU

    def devices(self) -> tuple[str, ...]:
        """Every device."""
        return (CPU,)

    def default_dtypes(self, *, device: str | None = None) -> dict[str, DType]:
        """The dtype that each kind of Python number gets."""
        check_device(device)
        return {
            "real floating": dtypes.float64,
            "complex floating": dtypes.complex128,
            "integral": dtypes.int64,
            "indexing": dtypes.int64,
        }

    def dtypes(
        self, *, device: str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes by name, all or of one kind."""
        check_device(device)
        return {each.name: each for each in dtypes.STANDARD if kind is None or isdtype(each, kind)}


def __array_namespace_info__() -> Info:  # noqa: N807
    """The object that describes the namespace."""
    return Info()
