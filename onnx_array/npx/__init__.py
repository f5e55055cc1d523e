"""The NumPy-flavoured names of onnx-array-api's npx, on eager and lazy tensors.

Where the standard has the function already, the name here is an alias for it.
"""

from .._ops.elementwise import (
    abs,
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atanh,
    ceil,
    cos,
    cosh,
    exp,
    floor,
    isnan,
    log,
    log1p,
    round,
    sign,
    sin,
    sinh,
    tan,
    tanh,
)
from .._ops.linear_algebra import matmul
from .._ops.searching import where
from .._programs.compute import compute
from ..linalg import det
from ..special import erf, expit
from ._distances import cdist
from ._einsum import einsum
from ._numpy import (
    amax,
    amin,
    arange,
    argmax,
    argmin,
    clip,
    compress,
    concat,
    copy,
    cumsum,
    expand_dims,
    hstack,
    identity,
    reciprocal,
    squeeze,
    transpose,
    vstack,
)
from ._onnx import pad, relu, topk

absolute = abs
arccos = acos
arccosh = acosh
arcsin = asin
arcsinh = asinh
arctan = atan
arctanh = atanh
dot = matmul
sigmoid = expit
unsqueeze = expand_dims

__all__ = [
    "abs",
    "absolute",
    "amax",
    "amin",
    "arange",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctanh",
    "argmax",
    "argmin",
    "cdist",
    "ceil",
    "clip",
    "compress",
    "compute",
    "concat",
    "copy",
    "cos",
    "cosh",
    "cumsum",
    "det",
    "dot",
    "einsum",
    "erf",
    "exp",
    "expand_dims",
    "expit",
    "floor",
    "hstack",
    "identity",
    "isnan",
    "log",
    "log1p",
    "matmul",
    "pad",
    "reciprocal",
    "relu",
    "round",
    "sigmoid",
    "sign",
    "sin",
    "sinh",
    "squeeze",
    "tan",
    "tanh",
    "topk",
    "transpose",
    "unsqueeze",
    "vstack",
    "where",
]
