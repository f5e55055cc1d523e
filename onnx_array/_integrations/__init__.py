"""NumPy's protocols, through which `np.log1p(x)` and `np.concatenate` reach our operations."""

from .._base.scalars import Symbolic
from .._tensor.base import Tensor
from .functions import array_function
from .sizes import size_ufunc
from .ufuncs import array_ufunc


def bind() -> None:
    """Give tensors and dynamic sizes the methods that NumPy looks for."""
    Symbolic.__array_ufunc__ = size_ufunc  # type: ignore[attr-defined]
    Tensor.__array_ufunc__ = array_ufunc
    Tensor.__array_function__ = array_function  # type: ignore[attr-defined]
