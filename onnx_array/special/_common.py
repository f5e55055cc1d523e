"""What the special functions share: their dtype rule, and evaluating an approximation."""

import functools
from collections.abc import Callable, Sequence

from .._base import dtypes
from .._ops.data_types import astype
from .._ops.elementwise.promotion import in_one_dtype
from .._ops.elementwise.steps import polynomial
from .._tensor.base import Tensor
from .._tensor.convert import Operand, result_dtype
from .._tensor.registry import composite, operation

Function = Callable[..., Tensor]
Rational = tuple[Sequence[float], Sequence[float]]

_NAMING = ("__module__", "__name__", "__qualname__", "__doc__")


def real_function(body: Function) -> Function:
    """Register a function of real operands. Its body gets them in float32 or float64.

    It also takes `out`, which `scipy.special` passes on from its callers.
    """

    def compute(*operands: Operand) -> Tensor:
        dtype = result_dtype(*operands)
        dtypes.require_kind(dtype, "biuf")
        return in_one_dtype(body, dtypes.promote(dtype, float), *operands)

    compute.__name__ = f"_{body.__name__}"
    computed = operation(compute)

    @functools.wraps(body, assigned=_NAMING)
    def function(*operands: Operand, out: Tensor | None = None) -> Tensor:
        if out is None:
            return computed(*operands)
        dtypes.require_kind(out.dtype, "fc")
        out[...] = computed(*operands)
        return out

    return composite(function)


def in_float64(body: Function) -> Function:
    """Compute in float64 and round, for a formula that loses more bits than float32 can spare."""

    @functools.wraps(body)
    def function(*tensors: Tensor) -> Tensor:
        return astype(body(*[astype(x, dtypes.float64) for x in tensors]), tensors[0].dtype)

    return function


def rational(approximation: Rational, t: Tensor) -> Tensor:
    """One of `_coefficients` at `t`."""
    numerator, denominator = approximation
    result = polynomial(t, numerator)
    return result / polynomial(t, denominator) if len(denominator) > 1 else result
