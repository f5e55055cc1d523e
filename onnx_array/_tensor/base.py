"""What the two kinds of tensor share."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from .._base import dims, dtypes
from .._base.dims import Shape, Size
from .._base.dtypes import Array, DType
from .._base.errors import TracingError
from .._graph.values import Value
from .views import View

API_VERSION = "2025.12"
_API_VERSIONS = (None, "2021.12", "2022.12", "2023.12", "2024.12", API_VERSION)
CPU = "cpu"

_Unary: TypeAlias = Callable[["Tensor"], "Tensor"]
_Binary: TypeAlias = Callable[["Tensor", Any], "Tensor"]


def check_device(device: object) -> None:
    """Raise ValueError for any device but the CPU."""
    if device is not None and device != CPU:
        raise ValueError(f"tensors live on the device {CPU!r}, not on {device!r}")


class Tensor:
    """An array of the Array API: an `EagerTensor` or a `LazyTensor`."""

    __module__ = "onnx_array"
    __slots__ = ("__weakref__",)
    __hash__: ClassVar[None] = None  # type: ignore[assignment]
    # These make NumPy and pandas leave `array + tensor` to us.
    __array_ufunc__: ClassVar[Any] = None
    __pandas_priority__ = 5000

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("make a tensor with onnx_array.asarray or onnx_array.placeholder")

    def _read(self) -> Value:
        """The present elements, as a graph value."""
        raise NotImplementedError

    def _numpy(self) -> Array:
        """The present elements. TracingError if they are not known yet."""
        raise NotImplementedError

    def _view(self, view: View) -> Tensor:
        """A tensor that shares these elements."""
        raise NotImplementedError

    def copy(self) -> Tensor:
        """A tensor with the same elements that shares nothing with this one."""
        raise NotImplementedError

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        raise NotImplementedError

    @property
    def shape(self) -> Shape:
        """The length of each axis. A dynamic length is symbolic."""
        raise NotImplementedError

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> Size:
        """The number of elements."""
        return dims.size_of(self.shape)

    @property
    def device(self) -> str:
        """Always "cpu"."""
        return CPU

    def to_device(self, device: str, /, *, stream: object = None) -> Tensor:
        """The tensor itself: there is one device."""
        check_device(device)
        if stream is not None:
            raise ValueError("the CPU has no streams")
        return self

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version not in _API_VERSIONS:
            raise ValueError(f"Array API version {api_version!r} is not one of {_API_VERSIONS[1:]}")
        return sys.modules["onnx_array"]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        try:
            return np.array(self._numpy(), dtype, copy=copy)
        except TracingError as error:
            cause = "np.asarray, or a library function that computes in NumPy, needs values"
            raise TracingError(f"{cause}, but {error}") from None

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return self._numpy().__dlpack__(
            stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
        )

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return np.empty(0).__dlpack_device__()

    def item(self) -> Any:
        """The one element, as a Python scalar."""
        array = self._numpy()
        if array.size != 1:
            raise ValueError(
                f"a tensor of shape {array.shape} is not one value; index it, or use any or all"
            )
        return array.item()

    def tolist(self) -> Any:
        """The elements as nested Python lists."""
        return self._numpy().tolist()

    def _scalar(self) -> Any:
        if self.ndim:
            self._numpy()
            raise TypeError(f"only a 0-d tensor is a number, not one of shape {self.shape}")
        return self.item()

    def __bool__(self, /) -> bool:
        return bool(self.item())

    def __int__(self, /) -> int:
        return int(self._scalar())

    def __float__(self, /) -> float:
        return float(self._scalar())

    def __complex__(self, /) -> complex:
        return complex(self._scalar())

    def __index__(self, /) -> int:
        if dtypes.kind(self.dtype) not in "iu":
            raise TypeError(f"only an integer tensor is an index, not a {self.dtype} one")
        return operator.index(self._scalar())

    def __round__(self, decimals: int | None = None, /) -> int | Tensor:
        return int(self.round()) if decimals is None else self.round(decimals)

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("a 0-d tensor has no length and cannot be iterated over")
        length = self.shape[0]
        if not isinstance(length, int):
            raise TracingError(
                f"the length of a tensor of shape {self.shape} is not known until the model runs. "
                "Use x.shape[0] in place of len(x), and scan in place of a for loop"
            )
        return length

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, item: object) -> bool:
        found = self == item
        return bool(found.any() if isinstance(found, Tensor) else found)

    def __copy__(self) -> Tensor:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Tensor:
        return self.copy()

    # Operators and methods call operations, so the layer of operations binds them.
    if TYPE_CHECKING:
        __abs__: ClassVar[_Unary]
        __invert__: ClassVar[_Unary]
        __neg__: ClassVar[_Unary]
        __pos__: ClassVar[_Unary]
        __getitem__: ClassVar[_Binary]
        __setitem__: ClassVar[Callable[[Tensor, Any, Any], None]]
        __eq__: ClassVar[_Binary]  # type: ignore[assignment]
        __ne__: ClassVar[_Binary]  # type: ignore[assignment]
        __lt__: ClassVar[_Binary]
        __le__: ClassVar[_Binary]
        __gt__: ClassVar[_Binary]
        __ge__: ClassVar[_Binary]
        __add__: ClassVar[_Binary]
        __radd__: ClassVar[_Binary]
        __sub__: ClassVar[_Binary]
        __rsub__: ClassVar[_Binary]
        __mul__: ClassVar[_Binary]
        __rmul__: ClassVar[_Binary]
        __truediv__: ClassVar[_Binary]
        __rtruediv__: ClassVar[_Binary]
        __floordiv__: ClassVar[_Binary]
        __rfloordiv__: ClassVar[_Binary]
        __mod__: ClassVar[_Binary]
        __rmod__: ClassVar[_Binary]
        __pow__: ClassVar[_Binary]
        __rpow__: ClassVar[_Binary]
        __matmul__: ClassVar[_Binary]
        __rmatmul__: ClassVar[_Binary]
        __and__: ClassVar[_Binary]
        __rand__: ClassVar[_Binary]
        __or__: ClassVar[_Binary]
        __ror__: ClassVar[_Binary]
        __xor__: ClassVar[_Binary]
        __rxor__: ClassVar[_Binary]
        __lshift__: ClassVar[_Binary]
        __rlshift__: ClassVar[_Binary]
        __rshift__: ClassVar[_Binary]
        __rrshift__: ClassVar[_Binary]
        T: Tensor
        mT: Tensor
        real: Tensor
        imag: Tensor
        all: ClassVar[Callable[..., Tensor]]
        any: ClassVar[Callable[..., Tensor]]
        argmax: ClassVar[Callable[..., Tensor]]
        argmin: ClassVar[Callable[..., Tensor]]
        argsort: ClassVar[Callable[..., Tensor]]
        astype: ClassVar[Callable[..., Tensor]]
        clip: ClassVar[Callable[..., Tensor]]
        conj: ClassVar[Callable[..., Tensor]]
        conjugate: ClassVar[Callable[..., Tensor]]
        cumprod: ClassVar[Callable[..., Tensor]]
        cumsum: ClassVar[Callable[..., Tensor]]
        dot: ClassVar[Callable[..., Tensor]]
        flatten: ClassVar[Callable[..., Tensor]]
        max: ClassVar[Callable[..., Tensor]]
        mean: ClassVar[Callable[..., Tensor]]
        min: ClassVar[Callable[..., Tensor]]
        prod: ClassVar[Callable[..., Tensor]]
        ravel: ClassVar[Callable[..., Tensor]]
        repeat: ClassVar[Callable[..., Tensor]]
        reshape: ClassVar[Callable[..., Tensor]]
        round: ClassVar[Callable[..., Tensor]]
        squeeze: ClassVar[Callable[..., Tensor]]
        std: ClassVar[Callable[..., Tensor]]
        sum: ClassVar[Callable[..., Tensor]]
        swapaxes: ClassVar[Callable[..., Tensor]]
        take: ClassVar[Callable[..., Tensor]]
        transpose: ClassVar[Callable[..., Tensor]]
        var: ClassVar[Callable[..., Tensor]]
        nonzero: ClassVar[Callable[..., tuple[Tensor, ...]]]
        fill: ClassVar[Callable[..., None]]
