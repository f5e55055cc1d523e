import math

import numpy as np
from hypothesis import strategies as st

import onnx_array as xp

from ..residuals import gaussian
from ..strategies import arrays, axes_of, broadcastable, dtypes, shapes
from . import Row, call

la = np.linalg
flags = st.booleans()
sides = st.integers(0, 4)
stacks = shapes(max_dims=1, max_side=2)
FLOATS = st.sampled_from([np.float32, np.float64, np.complex128])


@st.composite
def generic(draw, *, square=False, min_side=0):
    """Gaussian matrices, whose factors are unique but for signs and order."""
    m = draw(st.integers(min_side, 4))
    shape = (*draw(stacks), m, m if square else draw(st.integers(min_side, 4)))
    dtype = draw(FLOATS)
    return gaussian(np.random.default_rng(draw(st.integers(0, 99))), shape, dtype).astype(dtype)


def _with_strong_diagonal(x):
    return x + 8 * np.eye(x.shape[-1], dtype=x.dtype)


squares = generic(square=True)
invertible = squares.map(_with_strong_diagonal)
positive = invertible.map(lambda x: x @ x.conj().mT)


@st.composite
def products(draw):
    k = draw(sides)
    left = draw(st.sampled_from([(k,), (3, k), (0, k), (2, 1, 3, k)]))
    right = draw(st.sampled_from([(k,), (k, 2), (k, 0), (3, k, 1)]))
    return call(draw(arrays(shape=left, tame=True)), draw(arrays(shape=right, tame=True)))


@st.composite
def contractions(draw):
    shared, left, right = (draw(shapes(max_dims=2, max_side=3)) for _ in range(3))
    kinds = draw(st.sampled_from(["i", "u", "fc"]))
    a, b = (draw(arrays(kinds, shape, tame=True)) for shape in (left + shared, shared + right))
    if draw(flags):
        return call(a, b, axes=len(shared))
    return call(a.T, b, axes=(list(range(len(shared)))[::-1], list(range(len(shared)))))


@st.composite
def vector_pairs(draw, lengths):
    kinds, length = draw(st.sampled_from(["i", "u", "fc"])), draw(lengths)
    pair = [
        draw(arrays(kinds, (*x.shape, length), tame=True)) for x in draw(broadcastable("b", "b"))
    ]
    axis = -draw(st.integers(1, min(x.ndim for x in pair)))
    return call(*[np.moveaxis(x, -1, axis) for x in pair], axis=axis)


@st.composite
def systems(draw):
    a = draw(invertible)
    n = a.shape[-1]
    shape = draw(st.sampled_from([(n,), (n, 2), (n, 0), (3, 1, n, 2)]))
    return call(a, draw(arrays("fc", shape, tame=True)))


@st.composite
def vector_norms(draw):
    x = draw(arrays("fc", shapes(min_side=1), tame=True))
    orders = st.sampled_from([0, 1, 2, 3, -1, 0.5, math.inf, -math.inf])
    return call(x, axis=draw(axes_of(x)), keepdims=draw(flags), ord=draw(orders))


def _turns(vectors):
    """For each column, the factor that makes its largest entry positive."""
    if not vectors.size:
        return np.ones_like(vectors, shape=(*vectors.shape[:-2], 1, vectors.shape[-1]))
    largest = np.argmax(abs(vectors), axis=-2, keepdims=True)
    return np.sign(np.take_along_axis(vectors, largest, axis=-2)).conj()


def qr(x):
    q, r = la.qr(x)
    signs = np.sign(la.diagonal(r))
    return q * signs[..., None, :], r / signs[..., None]


def svd(x, full_matrices):
    u, s, vh = la.svd(x, full_matrices=full_matrices)
    return u / _turns(vh.mT), s, vh * _turns(vh.mT).mT


def eigh(x):
    values, vectors = la.eigh(x)
    return values, vectors * _turns(vectors)


def eig(x):
    values, vectors = (each.astype(np.result_type(x, 1j)) for each in la.eig(x))
    order = np.argsort(values)
    vectors = np.take_along_axis(vectors, order[..., None, :], axis=-1)
    return np.take_along_axis(values, order, axis=-1), vectors * _turns(vectors)


def close(function, reference, *args, **options):
    return Row(function, reference, st.builds(call, *args, **options), ulps=64, absolute_ulps=256)


matrices = arrays(shape=shapes(min_dims=2), tame=True)
vectors = arrays("iufc", shapes(1, 1), tame=True)
offsets = st.integers(-5, 5)
tolerances = st.sampled_from([None, 0.3])
orders = st.sampled_from(["fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf])
whole = st.builds(lambda dtype, n: (dtype, (2, n, n)), dtypes("iu"), sides).flatmap(
    lambda each: arrays(*each)
)
powers = st.builds(call, whole, st.integers(0, 9)) | st.builds(call, invertible, st.integers(-3, 3))

# Rows with 0.1 ULP are exact, but for the sign of a sum of zeros.
ROWS = [
    Row(xp.matmul, np.matmul, products(), ulps=0.1),
    Row(xp.matrix_transpose, np.matrix_transpose, st.builds(call, matrices)),
    Row(xp.tensordot, np.tensordot, contractions(), ulps=0.1),
    Row(xp.vecdot, np.vecdot, vector_pairs(sides), ulps=0.1),
    Row(xp.linalg.cross, la.cross, vector_pairs(st.just(3)), ulps=0.1),
    Row(xp.linalg.diagonal, la.diagonal, st.builds(call, matrices, offset=offsets)),
    Row(xp.linalg.matrix_power, la.matrix_power, powers, ulps=64, absolute_ulps=256),
    Row(xp.linalg.outer, la.outer, st.builds(call, vectors, vectors), ulps=0.1),
    Row(xp.linalg.solve, la.solve, systems(), ulps=8, absolute_ulps=8),
    Row(xp.linalg.trace, la.trace, st.builds(call, matrices, offset=offsets), ulps=0.1),
    Row(xp.linalg.vector_norm, la.vector_norm, vector_norms(), ulps=16),
    close(xp.linalg.cholesky, la.cholesky, positive, upper=flags),
    close(xp.linalg.det, la.det, squares),
    close(xp.linalg.eig, eig, squares),
    close(xp.linalg.eigh, eigh, squares),
    close(xp.linalg.eigvals, lambda x: eig(x)[0], squares),
    close(xp.linalg.eigvalsh, la.eigvalsh, squares),
    close(xp.linalg.inv, la.inv, invertible),
    close(xp.linalg.matrix_norm, la.matrix_norm, generic(min_side=1), ord=orders, keepdims=flags),
    close(xp.linalg.matrix_rank, la.matrix_rank, generic(min_side=1), rtol=tolerances),
    close(xp.linalg.pinv, la.pinv, generic(), rtol=tolerances),
    close(xp.linalg.qr, qr, generic()),
    close(xp.linalg.slogdet, la.slogdet, squares),
    close(xp.linalg.svd, svd, generic(), full_matrices=st.just(False)),
    close(xp.linalg.svdvals, la.svdvals, generic()),
]
