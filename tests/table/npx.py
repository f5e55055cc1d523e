"""The functions of npx that are not aliases."""

import numpy as np
from hypothesis import strategies as st
from scipy.spatial import distance

from onnx_array import npx

from .. import strategies as some
from . import Row, call
from .sorting_and_sets import argsort

METRICS = [
    "braycurtis",
    "canberra",
    "chebyshev",
    "cityblock",
    "correlation",
    "cosine",
    "euclidean",
    "hamming",
    "minkowski",
    "sqeuclidean",
]
EQUATIONS = [
    "ij,jk",
    "ba,Cb",
    "ii",
    "iji->j",
    "iijj->ji",
    "i,j",
    ",i->",
    "ij,ij->i",
    "ij,ij->",
    "bij,bkj->kbi",
    "abc,cbd->da",
    "...j,...j",
    "i...j,j...->...i",
    "ij,jk,kl",
    "bi,ij,bj->b",
    "a,ab,bc,cd,de,e->c",
]

any_array = some.arrays()
#: What an integer 0 gives depends on the processor.
invertible = some.arrays("iuf").map(lambda x: np.where(x == 0, np.ones_like(x), x))
not_scalar = some.arrays(shape=some.shapes(min_dims=1), tame=True)


@st.composite
def extremes(draw, several):
    x = draw(some.arrays("biuf", some.shapes(min_dims=1, min_side=1), tame=True))
    axis = draw(some.axes_of(x) if several else st.none() | some.axis_of(x))
    return call(x, axis, keepdims=draw(st.sampled_from([0, 1, True])))


@st.composite
def with_axis(draw):
    x = draw(not_scalar)
    return call(x, draw(st.none() | some.axis_of(x)))


@st.composite
def compressions(draw):
    (x, axis), _ = draw(with_axis())
    length = draw(st.integers(0, x.size if axis is None else x.shape[axis]))
    return call(draw(some.arrays("bi", (length,))), x, axis)


@st.composite
def ranges(draw):
    dtype = draw(some.dtypes("if"))
    start, stop, step = (draw(st.integers(-9, 9).filter(bool)) for _ in range(3))
    scale = 0.25 if dtype.kind == "f" else 1
    bounds = [np.array(n * scale, dtype) for n in (start, stop, step)][: draw(st.integers(1, 3))]
    return call(*[draw(st.sampled_from([x, x.item()])) for x in bounds])


@st.composite
def clips(draw):
    x, *bounds = draw(some.broadcastable("iuf", "iuf", "iuf", tame=True))
    return call(x, *[draw(st.sampled_from([bound, None, 1, 1.5])) for bound in bounds])


@st.composite
def pieces(draw, min_dims=0):
    shape = draw(some.shapes(min_dims))
    found = draw(st.lists(some.arrays(shape=shape), min_size=1, max_size=3))
    return call(*found) if draw(st.booleans()) else call(found)


def joining(function):
    return lambda *x: function(x[0] if isinstance(x[0], list) else x)


@st.composite
def squeezes(draw):
    x = draw(some.arrays(shape=some.shapes(max_side=2)))
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    return call(x, draw(st.sampled_from([None, tuple(ones), *ones])))


@st.composite
def transposes(draw):
    x = draw(any_array)
    return call(x, draw(st.none() | st.permutations(range(x.ndim))))


@st.composite
def tops(draw):
    x = draw(some.arrays("biuf", some.shapes(min_dims=1)))
    axis = draw(some.axis_of(x))
    k = draw(st.integers(0, x.shape[axis]))
    return call(x, draw(st.sampled_from([k, np.array(k)])), axis, draw(st.integers(0, 1)))


def topk(x, k, axis, largest):
    indices = np.take(argsort(x, axis, largest), np.arange(k), axis)
    return np.take_along_axis(x, indices, axis), indices


@st.composite
def paddings(draw):
    mode = draw(st.sampled_from(["constant", "reflect", "edge", "wrap"]))
    x = draw(some.arrays(shape=some.shapes(max_dims=2, min_side=0 if mode == "constant" else 1)))
    pads = [draw(st.integers(-(max(size - 1, 0) // 2), 9)) for size in x.shape * 2]
    return call(x, pads, draw(some.arrays(x.dtype, ())), mode=mode)


def pad(x, pads, value, mode):
    if not x.ndim:
        return x
    widths = np.reshape(pads, (2, -1)).T
    cuts = zip(np.maximum(-widths, 0), x.shape, strict=True)
    x = x[tuple(slice(head, size - tail) for (head, tail), size in cuts)]
    options = {"constant_values": value} if mode == "constant" else {}
    return np.pad(x, np.maximum(widths, 0), mode, **options)


@st.composite
def contractions(draw):
    equation = draw(st.sampled_from(EQUATIONS))
    lengths = {label: draw(st.integers(0, 3)) for label in dict.fromkeys(equation)}
    operands, dtype = [], draw(some.dtypes())
    for term in equation.partition("->")[0].split(","):
        term = term.replace("...", "." * draw(st.integers(0, 2)))
        stretched = draw(st.sampled_from("____" + term))
        shape = tuple(1 if label == stretched else lengths[label] for label in term)
        operands.append(draw(some.arrays(dtype, shape, tame=True)))
    return call(equation, *operands)


@st.composite
def point_sets(draw):
    columns = draw(st.integers(1, 4))
    shapes = [(draw(st.integers(0, 4)), columns) for _ in "ab"]
    small = [draw(some.arrays("f", shape, tame=True)) for shape in shapes]
    sets = [x.astype(draw(st.sampled_from([x.dtype, np.int8]))) for x in small]
    return call(*sets, draw(st.sampled_from(METRICS)))


ROWS = [
    Row(npx.reciprocal, np.reciprocal, invertible.map(call)),
    Row(npx.amax, np.amax, extremes(several=True)),
    Row(npx.amin, np.amin, extremes(several=True)),
    Row(npx.arange, np.arange, ranges()),
    Row(npx.argmax, np.argmax, extremes(several=False)),
    Row(npx.argmin, np.argmin, extremes(several=False)),
    Row(npx.cdist, distance.cdist, point_sets(), ulps=4, absolute_ulps=4),
    Row(npx.clip, np.clip, clips()),
    Row(npx.compress, np.compress, compressions()),
    Row(npx.concat, joining(np.concat), pieces(min_dims=1)),
    Row(npx.copy, np.copy, st.builds(call, any_array)),
    Row(npx.cumsum, np.cumsum, with_axis()),
    Row(npx.einsum, np.einsum, contractions(), ulps=4),
    Row(npx.expand_dims, np.expand_dims, st.builds(call, any_array, st.sampled_from([0, (-1, 0)]))),
    Row(npx.hstack, joining(np.hstack), pieces()),
    Row(npx.identity, np.identity, st.builds(call, st.integers(0, 3), st.none() | some.dtypes())),
    Row(npx.pad, pad, paddings()),
    Row(npx.relu, lambda x: np.maximum(x, 0), st.builds(call, some.arrays("iuf", tame=True))),
    Row(npx.squeeze, np.squeeze, squeezes(), fixed_sizes=True),
    Row(npx.topk, topk, tops()),
    Row(npx.transpose, np.transpose, transposes()),
    Row(npx.vstack, joining(np.vstack), pieces()),
]
