"""Agreement with NumPy. Accuracy and complex special cases have tests of their own."""

import numpy as np
from hypothesis import strategies as st

import onnx_array as xp

from ..strategies import arrays, broadcastable, dtypes
from . import Row, call


def one(kinds):
    """Any real values, or complex ones that are far from overflow."""
    real = arrays(kinds.replace("c", ""))
    return st.builds(call, real | arrays("c", tame=True) if "c" in kinds else real)


def two(kinds, **options):
    """Operands of one dtype or of two, which promote to one of `kinds`."""
    pairs = dtypes(kinds).map(lambda each: (each, each)) | st.tuples(dtypes(kinds), dtypes(kinds))
    pairs = pairs.filter(lambda pair: np.result_type(*pair).kind in kinds)
    return pairs.flatmap(lambda pair: broadcastable(*pair, **options)).map(lambda xs: call(*xs))


def rows(names, calls, **tolerance):
    return [Row(getattr(xp, name), getattr(np, name), calls, **tolerance) for name in names.split()]


def floor_divide(x1, x2):
    """At infinities the standard follows floor(x1 / x2), and NumPy follows Python."""
    if np.result_type(x1, x2).kind != "f":
        return x1 // x2
    return np.where(np.isinf(x1) | np.isinf(x2), np.floor(x1 / x2), x1 // x2)


def nextafter(x1, x2):
    return np.where(x1 == x2, x2, np.nextafter(x1, x2))


arithmetic = two("iuf") | two("iufc", tame=True)
natural_powers = two("iu").filter(lambda each: np.all(each[0][1] >= 0))
bounded = dtypes("iuf").flatmap(lambda each: broadcastable(each, each, each))

ROWS = [
    *rows("add subtract multiply", arithmetic),
    *rows("add multiply", two("b")),
    *rows("divide", arithmetic, ulps=4),
    *rows("remainder", two("iuf")),
    Row(xp.floor_divide, floor_divide, two("iuf")),
    *rows("pow", natural_powers),
    *rows("pow", two("f"), ulps=2),
    *rows("negative positive square", one("iufc")),
    *rows("abs sign", one("iufc"), ulps=2),
    *rows("reciprocal sqrt", st.builds(call, arrays("f"))),
    # Which of 0.0 and -0.0 is the larger is left open, and a tolerance allows for that.
    *rows("maximum minimum", two("biuf"), ulps=0.1),
    Row(xp.clip, np.clip, bounded.map(lambda xs: call(*xs)), ulps=0.1),
    *rows("equal not_equal", two("biufc")),
    *rows("less less_equal greater greater_equal", two("biuf")),
    *rows("bitwise_and bitwise_or bitwise_xor", two("biu")),
    *rows("bitwise_invert", one("biu")),
    *rows("bitwise_left_shift bitwise_right_shift", two("iu")),
    *rows("logical_and logical_or logical_xor", two("biufc")),
    *rows("logical_not isnan isinf isfinite real imag", st.builds(call, arrays())),
    *rows("conj round", st.builds(call, arrays("iufc"))),
    *rows("floor ceil trunc", one("iuf")),
    *rows("signbit", one("f")),
    *rows("copysign", two("f")),
    Row(xp.nextafter, nextafter, two("f")),
    *rows("exp expm1 log log1p log2 log10", one("iuf"), ulps=8),
    *rows("sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", one("iuf"), ulps=8),
    *rows("atan2 hypot logaddexp", two("f"), ulps=8),
]
