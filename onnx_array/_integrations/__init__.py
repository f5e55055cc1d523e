"""NumPy's protocols, through which `np.log1p(x)` and `np.concatenate` reach our operations."""

from .._tensor.base import Tensor
from .functions import array_function
from .ufuncs import array_ufunc


def bind() -> None:
    """Give `Tensor` the two methods that NumPy looks for."""
    Tensor.__array_ufunc__ = array_ufunc
    Tensor.__array_function__ = array_function  # type: ignore[attr-defined]
