"""Linear algebra on hard matrices. tests/table/linalg.py has the ordinary ones."""

import functools
import math
from pathlib import Path

import numpy as np
import onnxruntime as ort
import pytest

import onnx_array as xp
from onnx_array import linalg
from onnx_array._base import trees

from .residuals import CHECKS, cases, gaussian, matrix, model, residual
from .routes import assert_same, eager, exported, exported_with_fixed_sizes

DOUBLES = [xp.float64, xp.complex128]
SQUARE = ["cholesky", "det", "eig", "eigh", "eigvals", "eigvalsh", "inv", "slogdet"]
FACTORIZATIONS = [*SQUARE, "pinv", "qr", "svd", "svdvals"]
HUGE = np.finfo(float).max


def both_routes(function, a):
    """Calls that give the eager result and the exported one, from a model that tests share."""
    exported = model(function, a.dtype, ("b", "m", "n")[-a.ndim :])
    return functools.partial(eager, function, a), functools.partial(exported, a)


def leaves(results):
    return trees.flatten(results)[0]


def assert_small_residual(name, a, scale=1.0):
    """`scale` brings the matrix, and what is proportional to it, into range for the check."""
    # LAPACK's SVD stops at about 50 eps whatever the size, which shows in small matrices.
    bounds = (10 if name == "svd" else 3), 3
    for run, bound in zip(both_routes(CHECKS[name][0], a), bounds, strict=True):
        results = leaves(run())
        results[int(name in ("qr", "svd"))] *= scale
        assert residual(name, a * scale, tuple(results)) < bound


def operators(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from operators(attribute.g)


@pytest.mark.parametrize("name", CHECKS)
@pytest.mark.parametrize(
    ("n", "dtype"), [(5, xp.float64), (64, xp.float64), (31, xp.complex128), (12, xp.float32)]
)
def test_residuals(name, n, dtype):
    for kind, a in cases(name, n, dtype):
        # Rounded to float32, that one is no longer positive definite.
        if (name, kind, dtype) != ("cholesky", "ill-conditioned", xp.float32):
            assert_small_residual(name, a)


@pytest.mark.parametrize("name", ["qr", "svd"])
@pytest.mark.parametrize("shape", [(1, 7), (7, 1), (4, 30), (30, 4)])
@pytest.mark.parametrize("dtype", DOUBLES, ids=str)
def test_oblong_matrices(name, shape, dtype):
    assert_small_residual(name, gaussian(np.random.default_rng(0), shape, dtype))
    assert_small_residual(name, np.ones(shape, dtype))


AWKWARD = {
    "zero": np.zeros((3, 3)),
    "constant": np.full((9, 9), 7.3),
    "cycle": np.roll(np.eye(6), 1, axis=0),
    "defective": np.eye(8) + np.eye(8, k=1),
    "nearly nilpotent": np.eye(5, k=1) + 1e-30 * np.eye(5, k=-4),
    "graded": matrix("random", 24, float) * 1e-5 ** np.add.outer(range(24), range(24)),
    "subnormal gap": np.array([[1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1e-310, 0], [0, 0, 0, 0]]),
    "spoilt by balancing": np.array([[-1e11, -5e10], [3e44, -4e48]]),
    "wildly scaled": matrix("badly scaled", 9, float) ** 5,
}


@pytest.mark.parametrize("name", ["qr", "svd", "eig", "eigh"])
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_matrices(name, kind):
    a = AWKWARD[kind]
    assert_small_residual(name, a + a.T if name == "eigh" else a)


@pytest.mark.parametrize("name", ["qr", "svd", "eig", "eigh"])
@pytest.mark.parametrize("size", [HUGE / 2, 1e-300])
def test_no_overflow_or_underflow_on_the_way(name, size):
    assert_small_residual(name, size * np.array([[1.2, 1j], [-1j, -1.2]]), 1 / size)


def test_eigenvalues_do_not_depend_on_units():
    a = matrix("random", 3, float)
    units = np.array([1e-100, 1, 1e100])
    for run in both_routes(linalg.eigvals, units[:, None] * a / units):
        assert_same(run(), np.sort(np.linalg.eigvals(a).astype(complex)), ulps=64)


def test_a_real_eigenvalue_has_no_imaginary_part():
    for run in both_routes(linalg.eigvals, matrix("random", 7, float)):
        expected = np.linalg.eigvals(matrix("random", 7, float))
        assert np.sum(run().imag == 0) == np.sum(expected.imag == 0) > 0


@pytest.mark.parametrize("name", ["qr", "svd", "eig", "eigh"])
def test_tied_entries_get_the_same_signs_on_both_routes(name):
    a = 2 * np.eye(4) - np.eye(4, k=1) - np.eye(4, k=-1)
    first, second = both_routes(getattr(linalg, name), a)
    assert_same(first(), second(), atol=1e-13)


@pytest.mark.parametrize("shape", [(5, 3), (3, 5)])
def test_complete_factors(route, shape):
    a = gaussian(np.random.default_rng(1), shape, complex)
    q, r = route(lambda x: linalg.qr(x, mode="complete"), a)
    assert (q.shape, r.shape) == ((shape[0],) * 2, shape)
    assert residual("qr", a, (q, r)) < 3
    assert np.all((r.diagonal().real > 0) & (r.diagonal().imag == 0))


def _structurally_singular(seed):
    """Three rows with entries in just two columns."""
    rng = np.random.default_rng(seed)
    a = rng.normal(size=(6, 6))
    a[:3, 2:] = 0
    return rng.permutation(a)


SINGULAR = [
    np.zeros((2, 2)),
    np.arange(1.0, 10).reshape(3, 3),
    np.arange(1.0, 10).reshape(3, 3) * 2.0 ** np.array([[-90], [0], [90]]),
    np.array([[1, 1j], [1j, -1]]),
    matrix("rank-deficient", 40, float),
    np.stack([np.eye(3), np.ones((3, 3))]),
    *map(_structurally_singular, range(10)),
]


def assert_refused(function, a, message):
    now, later = both_routes(function, a)
    with pytest.raises(linalg.LinAlgError, match=message):
        now()
    with pytest.raises(Exception, match=rf"\[LinAlgError\].*{message}"):
        later()


def _solve_for_zeros(a):
    return linalg.solve(a, xp.zeros(a.shape[-1]))


@pytest.mark.parametrize("function", [linalg.inv, _solve_for_zeros])
def test_singular_matrices_are_refused(function):
    for a in SINGULAR:
        assert_refused(function, a, "singular")


def test_matrices_that_are_not_positive_definite_are_refused():
    factors = np.random.default_rng(0).integers(-9, 10, (40, 5, 4)).astype(float)
    for a in [-np.eye(2), np.zeros((1, 1)), np.array([[1.0, 2], [2, 1]]), *factors @ factors.mT]:
        assert_refused(linalg.cholesky, a, "not positive definite")


def test_scale_alone_makes_nothing_singular():
    a = np.array([[1, 1e20, 1e20], [1, 1, 2], [1, 2, 1]])
    expected = np.array([[-1.5e-20, 0.5, 0.5], [5e-21, -0.5, 0.5], [5e-21, 0.5, -0.5]])
    for run in both_routes(linalg.inv, a):
        assert_same(run(), expected, ulps=8)
    for run in both_routes(linalg.inv, np.diag([HUGE, 1e-300])):
        assert_same(run(), np.diag([1 / HUGE, 1e300]), ulps=2)
    for run in both_routes(linalg.cholesky, np.diag([1e300, 1e-300])):
        assert_same(run(), np.diag([1e150, 1e-150]), ulps=2)


def test_determinants_at_the_edges():
    a = np.stack([np.diag([1e200, 1e200, -1e-300]), np.ones((3, 3)), np.diag([1e200] * 3)])
    for run in both_routes(linalg.det, a):
        assert_same(run(), np.array([-1e100, 0, math.inf]), ulps=1000)
    logarithms = np.array([100, -math.inf, 600]) * math.log(10)
    for run in both_routes(linalg.slogdet, a):
        assert_same(run(), (np.array([-1.0, 0, 1]), logarithms), ulps=8)


@pytest.mark.parametrize("name", FACTORIZATIONS)
def test_a_matrix_that_is_not_finite_gives_nan_and_spares_the_others(name):
    a = np.stack([matrix("random", 4, float, hermitian=True)] * 3)
    a[1, 2, 0], a[2, 1, 1] = math.nan, math.inf
    function = getattr(linalg, name)
    for run in both_routes(function, a):
        for result, alone in zip(leaves(run()), leaves(eager(function, a[0])), strict=True):
            assert_same(result[0], alone, atol=1e-11)
            assert np.isnan(result[1:].reshape(2, -1)[:, 0]).all()
            assert np.all(np.isnan(result[1:]) | (result[1:] == 0))


def test_nan_has_no_rank():
    assert_refused(linalg.matrix_rank, np.full((2, 2), math.nan), "no rank")


@pytest.mark.parametrize("name", FACTORIZATIONS)
def test_empty_and_single_entry_matrices(name):
    function = getattr(linalg, name)
    shapes = [(2, 0, 0), (0, 3, 3), (2, 1, 1)] + ([] if name in SQUARE else [(2, 3, 0), (2, 0, 3)])
    for a in map(np.ones, shapes):
        expected = leaves(getattr(np.linalg, name)(a))
        runs = [run() for run in both_routes(function, a)]
        for results in *runs, exported_with_fixed_sizes(function, a):
            for result, value in zip(leaves(results), expected, strict=True):
                np.testing.assert_array_equal(result.real, value, strict=True)


@pytest.mark.parametrize("name", ["cholesky", "eig", "eigh", "inv", "qr", "svd"])
def test_the_graph_does_not_grow_with_the_matrix(name):
    inputs = [xp.placeholder((n, n), xp.float64) for n in (50, 2000)]
    small, large = (xp.export(getattr(linalg, name), x) for x in inputs)
    assert "Loop" in operators(small.graph)
    assert large.ByteSize() < 1.1 * small.ByteSize()


@pytest.mark.parametrize("name", ["eigvals", "eigvalsh", "svdvals"])
def test_iterations_stop_on_convergence(name, tmp_path):
    program = xp.export(getattr(linalg, name), xp.placeholder((6, 6), xp.float64))

    def kernel_calls(a):
        options = ort.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "profile")
        session = ort.InferenceSession(program.SerializeToString(), options)
        session.run(None, {"x": a})
        return Path(session.end_profiling()).read_text().count("_kernel_time")

    hard = matrix("random", 6, float)
    easy = np.diag(np.arange(1.0, 7)) + 1e-13 * hard
    assert kernel_calls(easy) < 0.7 * kernel_calls(hard)


@pytest.mark.parametrize("name", FACTORIZATIONS)
def test_a_known_matrix_is_factorized_while_tracing(name):
    a = xp.asarray(matrix("random", 50, float, hermitian=True))
    program = xp.export(
        lambda x: x + leaves(getattr(linalg, name)(a))[-1].real, xp.placeholder((), xp.float64)
    )
    assert set(operators(program.graph)) <= {"Add", "Identity"}


def test_only_one_triangle_is_read(route):
    a = matrix("random", 4, complex, hermitian=True)
    lower = np.where(np.tri(4), a, math.nan)

    def function(x):
        return linalg.eigvalsh(x), linalg.cholesky(x), linalg.cholesky(x.mT, upper=True)

    factor = np.linalg.cholesky(a)
    assert_same(route(function, lower), (np.linalg.eigvalsh(a), factor, factor.T), atol=1e-13)


def test_rank_with_a_tolerance_for_each_matrix(route):
    a = np.stack([np.diag([1, 1e-3, 1e-20])] * 3)
    rtol = np.array([1e-2, 1e-4, 0])
    assert_same(route(lambda x, t: linalg.matrix_rank(x, rtol=t), a, rtol), np.array([1, 2, 3]))
    assert_same(route(linalg.matrix_rank, a), np.array([2, 2, 2]))


def test_integer_matrices_give_float64(route):
    a = np.array([[2, 1], [1, 3]], np.int32)
    assert_same(route(linalg.solve, a, a[0]), np.array([1.0, 0]), atol=1e-15)
    assert_same(route(linalg.eigvalsh, a), np.linalg.eigvalsh(a), ulps=4)


@pytest.mark.parametrize(
    ("values", "order", "norm"),
    [
        (np.array([3e200, 4e200]), 2, 5e200),
        (np.array([3e-200, 4e-200j]), 2, 5e-200),
        (np.array([3e30, 4e30], np.float32), 2, 5e30),
        (np.array([1e300, 1e-300]), -3, 1e-300),
        (np.array([1e30, 1.0]), 100, 1e30),
        (np.array([1, math.inf]), 2, math.inf),
        (np.array([1, math.nan, 2]), math.inf, math.nan),
        (np.array([1, 0.0]), -1, 0),
        (np.zeros(0), 2, 0),
    ],
)
def test_norms_at_the_edges(route, values, order, norm):
    result = route(lambda x: linalg.vector_norm(x, ord=order), values)
    assert_same(result, np.asarray(norm, values.real.dtype), ulps=4)


def test_integer_products_are_exact_and_wrap(route):
    for dtype in (np.int8, np.uint16, np.int64, np.uint64):
        a = np.iinfo(dtype).max - np.arange(6, dtype=dtype).reshape(2, 3)
        results = route(lambda x: (x @ x.mT, xp.vecdot(x[:, None], x)), a)
        assert_same(results, (a @ a.T, a @ a.T))
    assert_same(route(xp.matmul, np.ones(256, bool), np.ones(256, bool)), np.array(True))


def test_a_real_product_is_one_matmul():
    inputs = xp.placeholder(("N", 8), xp.float32), xp.placeholder((8, 3), xp.float32)
    assert list(operators(xp.export(xp.matmul, *inputs).graph)) == ["MatMul"]


def test_vecdot_of_all_pairs(route):
    a = gaussian(np.random.default_rng(0), (9, 4), complex)
    assert_same(route(xp.vecdot, a[:, None], a), a.conj() @ a.T, atol=1e-14)


@pytest.mark.parametrize(
    ("function", "shapes", "message"),
    [
        (linalg.inv, [(2, 3)], "takes square matrices"),
        (linalg.svd, [(3,)], "takes a matrix or a stack"),
        (linalg.solve, [(3, 3), (2,)], "do not align"),
        (linalg.cross, [(2,), (3,)], "length 3"),
        (linalg.outer, [(2, 2), (2,)], "takes two vectors"),
        (xp.matmul, [(2, 3), (2, 3)], "do not align"),
        (xp.vecdot, [(3,), (1,)], "do not align"),
        (xp.tensordot, [(2, 3), (3, 2)], "do not align"),
    ],
)
def test_wrong_shapes(function, shapes, message):
    arrays = list(map(np.ones, shapes))
    for run in eager, exported_with_fixed_sizes:
        with pytest.raises(ValueError, match=f"^{function.__name__}: .*{message}"):
            run(function, *arrays)
    with pytest.raises(Exception, match=message):
        exported(function, *arrays)
