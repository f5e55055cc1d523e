"""The logistic function and its relatives."""

from .._ops.elementwise import exp
from .._tensor.base import Tensor
from ._common import real_function

__all__ = ["expit"]


@real_function
def expit(x: Tensor, /) -> Tensor:
    """The logistic function, 1 / (1 + exp(-x))."""
    # The Sigmoid kernel gives 0 from -18 down.
    return 1 / (1 + exp(-x))
