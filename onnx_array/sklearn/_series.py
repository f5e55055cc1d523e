"""What stands for a column of a data frame in a trace."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextvars import ContextVar
from functools import partialmethod, wraps
from typing import Any

import numpy as np

from .._base import dtypes
from .._base.errors import TracingError
from .._ops import elementwise as ew
from .._ops.creation import asarray
from .._ops.data_types import astype
from .._ops.lookup import map_values
from .._ops.searching import where
from .._programs.frames import is_missing
from .._tensor.base import Tensor
from .._tensor.lazy import LazyTensor, lazy

#: ONNX strings cannot be missing. onnxruntime passes NaN, None and pandas' NA on as these.
_MISSING = "nan", "None", "<NA>"
#: Whether "None" is known to be a category, as it often is, and so does not stand for None.
none_is_text = ContextVar("none_is_text", default=False)


class Series(LazyTensor):
    """A vector with pandas' elementwise methods."""

    __slots__ = ()

    @property
    def values(self) -> Tensor:
        """The elements as a plain tensor."""
        return self.to_numpy()

    def to_numpy(self, dtype: Any = None, copy: bool = True) -> Tensor:
        """The elements as a plain tensor."""
        return asarray(lazy(self._read()), dtype=dtype)

    def to_frame(self, name: Hashable = 0) -> Any:
        """A frame of this column."""
        from ._frame import Frame

        return Frame.of(self.values, [name])

    def isna(self) -> Series:
        """Whether each element is missing."""
        return series(is_absent(self))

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
        """The elements, kept within the bounds. A missing bound is none."""
        raised = self if lower is None else where(self < lower, lower, self)
        return series(raised if upper is None else where(raised > upper, upper, raised))

    def abs(self) -> Series:
        """The absolute values."""
        return series(ew.abs(self))

    def _reduce(self, function: Callable[..., Any], **options: Any) -> Any:
        return function(self.values, **options)

    # pandas leaves missing elements out, and takes the spread of a sample.
    max = partialmethod(_reduce, np.nanmax)
    mean = partialmethod(_reduce, np.nanmean)
    min = partialmethod(_reduce, np.nanmin)
    std = partialmethod(_reduce, np.nanstd, ddof=1)
    sum = partialmethod(_reduce, np.nansum)
    var = partialmethod(_reduce, np.nanvar, ddof=1)

    def between(self, left: Any, right: Any) -> Series:
        """Whether each element is within the bounds, inclusive."""
        return series((self >= left) & (self <= right))

    def isin(self, values: Iterable[Any]) -> Series:
        """Whether each element is one of `values`."""
        return series(self._look_up(dict.fromkeys(values, True), False))

    def map(self, mapping: Mapping[Any, Any]) -> Series:
        """Each element's value in a dict or a pandas series. Missing if it has none."""
        is_text = any(isinstance(value, str) for _, value in mapping.items())
        if hasattr(mapping, "__missing__"):
            raise TracingError("map takes a plain dict; give the default with fillna")
        return series(self._look_up(mapping, _MISSING[0] if is_text else np.nan))

    def _look_up(self, mapping: Mapping[Any, Any], default: object) -> Tensor:
        if self.dtype == dtypes.string:
            mapping = {str(key) if is_missing(key) else key: x for key, x in mapping.items()}
        return map_values(self, mapping, default)


def is_absent(x: Tensor) -> Tensor:
    """Where pandas would find `x` missing."""
    if x.dtype != dtypes.string:
        return x != x
    return map_values(
        x, {text: text != "None" or not none_is_text.get() for text in _MISSING}, False
    )


def series(vector: Tensor) -> Series:
    """A series with the elements of `vector`."""
    result: Any = lazy(vector._read())
    result.__class__ = Series
    return result  # type: ignore[no-any-return]


def _keeping_series(name: str) -> Callable[..., Any]:
    def method(self: Series, *args: Any, **options: Any) -> Any:
        may_be_zero = name in _DIVISIONS and (
            name.startswith("__r") or isinstance(args[0], LazyTensor)
        )
        if may_be_zero and self.dtype.kind in "iu":
            self = series(astype(self, dtypes.float64))
        y = getattr(LazyTensor, name)(self, *args, **options)
        if name in ("__add__", "__radd__") and self.dtype == dtypes.string:
            # What is joined to a missing string is missing.
            for part in (each for each in (self, *args) if isinstance(each, LazyTensor)):
                y = where(is_absent(part), _MISSING[0], y)
        return series(y) if type(y) is LazyTensor and y.ndim == 1 else y

    return wraps(getattr(LazyTensor, name))(method)


#: Where an integer is divided by zero, pandas gives NaN or infinity.
_DIVISIONS = "__floordiv__", "__rfloordiv__", "__mod__", "__rmod__"
_ARITHMETIC = "add sub mul truediv floordiv mod pow and or xor".split()  # noqa: SIM905
_OTHERS = "array_ufunc eq ne lt le gt ge neg abs invert".split()  # noqa: SIM905
for _name in [
    *[f"__{name}__" for name in [*_ARITHMETIC, *_OTHERS]],
    *[f"__r{name}__" for name in _ARITHMETIC],
    *["astype", "copy", "round"],
]:
    setattr(Series, _name, _keeping_series(_name))
