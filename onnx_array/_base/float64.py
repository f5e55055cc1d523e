"""The namespace's float64."""

from typing import Any, cast

from . import dtypes


class _Float64:
    """A proxy for NumPy's dtype that differs in one way: it does not equal None.

    NumPy reads None as float64, so `table.get(key) == float64` would hold for a missing key.
    """

    #: NumPy takes any object with this attribute as a dtype.
    dtype = dtypes.float64

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.dtype)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.dtype, name)

    def __eq__(self, other: object) -> bool:
        return other is not None and self.dtype == other

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __reduce_ex__(self, protocol: object) -> str:
        return "float64"

    def __repr__(self) -> str:
        return repr(self.dtype)

    def __str__(self) -> str:
        return str(self.dtype)


float64 = cast(dtypes.DType, _Float64())
