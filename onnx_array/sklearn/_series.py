"""What stands for a column of a data frame in a trace."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from .._base import dtypes
from .._ops import elementwise as ew
from .._ops.creation import asarray
from .._ops.lookup import map_values
from .._ops.searching import where
from .._tensor.base import Tensor
from .._tensor.lazy import LazyTensor, lazy

#: ONNX strings cannot be missing. onnxruntime passes NaN, None and pandas' NA on as these.
MISSING_STRINGS = ("nan", "None", "<NA>")


class Series(LazyTensor):
    """A vector with pandas' elementwise methods."""

    __slots__ = ()

    @property
    def values(self) -> Tensor:
        """The elements as a plain tensor."""
        return self.to_numpy()

    def to_numpy(self, dtype: Any = None) -> Tensor:
        """The elements as a plain tensor."""
        return asarray(lazy(self._read()), dtype=dtype)

    def to_frame(self, name: Hashable = 0) -> Any:
        """A frame of this column."""
        from ._frame import Frame

        return Frame.of(self.values, [name])

    def isna(self) -> Series:
        """Whether each element is missing."""
        is_text = self.dtype == dtypes.string
        return self.isin(MISSING_STRINGS) if is_text else series(self != self)

    def notna(self) -> Series:
        """Whether each element is present."""
        return series(~self.isna())

    isnull, notnull = isna, notna

    def fillna(self, value: Any) -> Series:
        """`value` in place of the missing elements."""
        return self if self.dtype.kind in "biu" else self.where(self.notna(), value)

    def where(self, cond: Tensor, other: Any = np.nan) -> Series:
        """`other` where `cond` does not hold."""
        return series(where(cond, self, other))

    def clip(self, lower: Any = None, upper: Any = None) -> Series:
        """The elements, kept within the bounds."""
        raised = self if lower is None else ew.maximum(self, lower)
        return series(raised if upper is None else ew.minimum(raised, upper))

    def abs(self) -> Series:
        """The absolute values."""
        return series(ew.abs(self))

    def between(self, left: Any, right: Any) -> Series:
        """Whether each element is within the bounds, inclusive."""
        return series((self >= left) & (self <= right))

    def isin(self, values: Iterable[Any]) -> Series:
        """Whether each element is one of `values`."""
        return series(map_values(self, dict.fromkeys(values, True), False))

    def map(self, mapping: Mapping[Any, Any]) -> Series:
        """Each element's value in a dict or a pandas series. Missing if it has none."""
        is_text = any(isinstance(value, str) for _, value in mapping.items())
        return series(map_values(self, mapping, MISSING_STRINGS[0] if is_text else np.nan))


def series(vector: Tensor) -> Series:
    """A series with the elements of `vector`."""
    result: Any = lazy(vector._read())
    result.__class__ = Series
    return result  # type: ignore[no-any-return]


def _keeping_series(name: str) -> Callable[..., Any]:
    def method(self: Series, *args: Any, **options: Any) -> Any:
        y = getattr(LazyTensor, name)(self, *args, **options)
        return series(y) if type(y) is LazyTensor and y.ndim == 1 else y

    return functools.wraps(getattr(LazyTensor, name))(method)


_ARITHMETIC = "add sub mul truediv floordiv mod pow and or xor".split()  # noqa: SIM905
_OTHERS = "array_ufunc eq ne lt le gt ge neg abs invert".split()  # noqa: SIM905
for _name in [
    *[f"__{name}__" for name in [*_ARITHMETIC, *_OTHERS]],
    *[f"__r{name}__" for name in _ARITHMETIC],
    *["astype", "copy", "round"],
]:
    setattr(Series, _name, _keeping_series(_name))
