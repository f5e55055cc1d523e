"""`__array_ufunc__` of dynamic sizes, so that `np.sqrt(n)` and `weights / n` have NumPy's dtype."""

from typing import Any

import numpy as np

from .._base.scalars import Symbolic
from .._tensor.base import Tensor
from .._tensor.convert import as_operand, as_tensor
from .ufuncs import array_ufunc


def size_ufunc(self: Symbolic, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    """A lazy tensor, except for answers and single integers, which may go on to serve as sizes."""
    if any(isinstance(x, Tensor) for x in inputs):
        return NotImplemented
    with np.errstate(all="ignore"):
        ones = [x.python_type(1) if isinstance(x, Symbolic) else x for x in inputs]
        like = np.asarray(getattr(ufunc, method)(*ones))
    has_objects = any(np.asarray(x).dtype == object for x in ones)
    if has_objects or like.dtype == bool or (like.dtype.kind in "iu" and not like.ndim):
        objects = [np.array(x, object) if isinstance(x, Symbolic) else x for x in inputs]
        result = getattr(ufunc, method)(*objects, **kwargs)
        # On objects, the logical functions give back an operand, as Python's `and` does.
        return np.asarray(result, bool)[()] if like.dtype == bool else result
    operands = list(map(as_operand, inputs))
    if not any(isinstance(x, Tensor) for x in operands):
        operands[0] = as_tensor(operands[0])
    return array_ufunc(self, ufunc, method, *operands, **kwargs)
