"""npx: the aliases, arguments given as tensors, accuracy and errors. See also table/npx.py."""

import numpy as np
import pytest
from onnx import helper
from scipy import special
from scipy.spatial import distance

import onnx_array as xp
from onnx_array import npx
from onnx_array._tensor.registry import REGISTRY

from .routes import assert_same, eager, export_and_load, exported_with_fixed_sizes, jitted
from .table.npx import METRICS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

rng = np.random.default_rng(0)
cube = rng.normal(size=(2, 3, 4))

FROM_NUMPY = """abs absolute arccos arccosh arcsin arcsinh arctan arctanh ceil cos cosh exp floor
    isnan log log1p reciprocal round sign sin sinh tan tanh"""
UNARY = {name: getattr(np, name) for name in FROM_NUMPY.split()} | {
    "erf": special.erf,
    "expit": special.expit,
    "sigmoid": special.expit,
}
DTYPES = [np.float32, np.float64, np.int32, np.int64]

#: A model must know how many axes or pads a tensor holds, so these routes fix its length.
fixed_routes = pytest.mark.parametrize("run", [eager, jitted, exported_with_fixed_sizes])


def test_there_are_53_functions_and_aliases_are_the_same_function():
    assert len(set(npx.__all__)) == 53
    assert [name for name in npx.__all__ if getattr(npx, name) not in REGISTRY] == ["compute"]
    assert npx.absolute is npx.abs is xp.abs
    assert npx.dot is npx.matmul is xp.matmul
    assert npx.sigmoid is npx.expit is xp.special.expit
    assert npx.unsqueeze is npx.expand_dims


@pytest.mark.parametrize("dtype", DTYPES)
def test_unary_functions(route, dtype):
    x = np.array([-20, -2.5, -1, -0.3, 0, 1e-9, 0.5, 1, 1.5, 30]).astype(dtype)
    found = route(lambda x: {name: getattr(npx, name)(x) for name in UNARY}, x)
    for name, reference in UNARY.items():
        assert_same(found[name], reference(x), ulps=8)


@pytest.mark.parametrize("dtype", DTYPES)
def test_det_dot_and_where(route, dtype):
    a = np.array([[[4, 1], [2, 3]], [[0, 2], [-5, 1]]], dtype)
    found = route(lambda a: (npx.det(a), npx.dot(a, a), npx.where(a > 1, a, 0)), a)
    assert_same(found, (np.linalg.det(a), a @ a, np.where(a > 1, a, 0)), ulps=8)


@pytest.mark.parametrize("axis", [0, -2, 2])
def test_axis_may_be_a_tensor(route, axis):
    keep = np.array([False, True])

    def function(x, axis):
        return [
            npx.amax(x, axis),
            npx.amin(x, axis, 1),
            npx.argmax(x, axis),
            npx.argmin(x, axis, 1),
            npx.cumsum(x, axis),
            npx.compress(keep, x, axis),
            npx.concat(x, -x, axis=axis),
            npx.squeeze(npx.expand_dims(x, axis), axis),
            npx.expand_dims(x, axis),
            npx.topk(x, 2, axis),
            npx.pad(x, [1, 2], axes=axis),
        ]

    assert_same(route(function, cube, np.array(axis)), eager(lambda x: function(x, axis), cube))


@fixed_routes
def test_several_axes_and_pads_may_be_tensors(run):
    def function(x, axes, pads):
        wider = npx.unsqueeze(x, axes)
        return npx.amax(x, axes), wider, npx.squeeze(wider, axes), npx.pad(x, pads, 7, axes)

    padded = np.pad(cube[..., 1:], [(2, 0), (0, 0), (0, 3)], constant_values=7)
    expected = cube.max((-1, 0)), np.expand_dims(cube, (-1, 0)), cube, padded
    assert_same(run(function, cube, np.array([-1, 0]), np.array([-1, 2, 3, 0])), expected)


@fixed_routes
@pytest.mark.parametrize(
    ("function", "axes"),
    [
        (npx.amax, [3]),
        (npx.amax, [0, -3]),
        (npx.squeeze, [1]),
        (npx.cumsum, [-4]),
        (lambda x, axes: npx.pad(x, [1, 1, 1, 1], axes=axes), [1, 1]),
        (lambda x, axes: npx.pad(x, [1, 1], axes=axes), [3]),
    ],
)
def test_a_bad_axis_in_a_tensor_is_refused(run, function, axes):
    with pytest.raises(Exception, match=r"out of range|twice|distinct|not have length 1"):
        run(function, cube[:1], np.array(axes))


def test_a_view_through_a_lazy_axis_is_still_a_view(route):
    def function(x, axis):
        x = npx.copy(x)
        npx.expand_dims(x, axis)[...] = 1
        return x

    assert_same(route(function, cube, np.array(1)), np.ones_like(cube))


def test_compute_applies_a_node(route):
    node = helper.make_node("LeakyRelu", ["x"], ["y"], alpha=0.5)
    found = route(lambda x: npx.relu(-npx.compute(x, proto=node)[0]), np.float32([-3, 2]))
    assert_same(found, np.float32([1.5, 0]))


def test_copy_is_independent(route):
    def function(x):
        npx.copy(x)[...] = 0
        return x

    assert_same(route(function, cube), cube)


def test_squeeze_does_not_guess_whether_a_dynamic_size_is_one():
    with pytest.raises(xp.TracingError, match="depends on whether N == 1"):
        xp.export(lambda x: npx.squeeze(x), xp.placeholder(("N", 1), xp.float32))
    squeezed = xp.jit(npx.squeeze)
    assert [squeezed(np.ones((n, 1))).shape for n in (3, 1)] == [(3,), ()]


@pytest.mark.parametrize("bounds", [(1, 11, 3), (5, -4, -2), (3, 3, 1), (0.0, 1.0, 0.1)])
def test_arange_takes_vectors_of_one_element(route, bounds):
    assert_same(route(npx.arange, *np.array(bounds)[:, None]), np.arange(*bounds))


@pytest.mark.parametrize("step", [0, 0.0])
def test_arange_refuses_a_step_of_zero(route, step):
    with pytest.raises(Exception, match="step cannot be zero"):
        route(lambda step: npx.arange(0, 5, step), np.array(step))


@fixed_routes
def test_counts_may_be_vectors_of_one_element(run):
    found = run(lambda x, k: (npx.identity(k), npx.topk(x, k)), np.arange(4), np.array([2]))
    assert_same(found, (np.identity(2), *np.array([[3, 2], [3, 2]])))


def test_pad_takes_strings_and_keeps_the_sign_of_zero(route):
    def function(words, x):
        return npx.pad(words, [1, 0]), npx.pad(words, [0, 1], "é"), npx.pad(x, [0, 1], -0.0)

    expected = np.array(["", "a"], object), np.array(["a", "é"], object), np.array([1, -0.0])
    assert_same(route(function, np.array(["a"], object), np.ones(1)), expected)


def test_einsum_of_integers_is_exact(route):
    x = np.array([2**61, 7, -(2**61)])
    found = route(lambda x: (npx.einsum(x, equation="i->"), npx.einsum("i,i", x, x != 0)), x)
    assert_same(found, (7, 7))


@pytest.mark.parametrize("run", [eager, jitted, exported_with_fixed_sizes])
def test_einsum_picks_an_order_that_fits_in_memory(run):
    tall, wide = np.ones((300_000, 2)), np.ones((2, 300_000))
    # Each has a neighbouring pair whose product would take 720 GB.
    found = run(lambda a, b: npx.einsum("ij,jk,kl", a, b, a), tall, wide)
    assert_same(found, np.full(tall.shape, 600_000.0))
    found = run(lambda a, b: npx.einsum("ij,jk,kl", a, b, a), wide, tall)
    assert_same(found, np.full(wide.shape, 600_000.0))


def test_einsum_takes_a_dynamic_size_to_be_large():
    x = xp.placeholder(("N", 2), xp.float64)
    run = export_and_load(lambda x: npx.einsum("ij,kj,kl", x, x, x), x)
    assert_same(run(np.ones((300_000, 2))), np.full((300_000, 2), 600_000.0))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", METRICS)
def test_cdist_over_several_blocks(metric, dtype):
    a, b = rng.normal(size=(301, 7)).astype(dtype), rng.normal(size=(200, 7)).astype(dtype)
    options = {"p": 2.5} if metric == "minkowski" else {}
    found = eager(lambda a, b: npx.cdist(a, b, metric, **options), a, b)
    assert_same(found, distance.cdist(a, b, metric, **options), ulps=8, atol=1e-15)


def test_cdist_is_accurate_for_close_points_far_from_the_origin(route):
    a = rng.choice([-1e8, 1e8], (400, 1)) + rng.normal(size=(400, 3)) * 1e-3
    assert_same(route(npx.cdist, a, a[:150]), distance.cdist(a, a[:150]), ulps=4)


def test_cosine_distance_is_accurate_for_small_angles(route):
    found = route(lambda a: npx.cdist(a[:1], a[1:], "cosine"), np.array([[1, 0], [1, 1e-9]]))
    assert_same(found, np.array([[5e-19]]), ulps=4)


def test_one_cdist_model_serves_every_size():
    run = export_and_load(npx.cdist, *[xp.placeholder((n, "D"), xp.float64) for n in "NM"])
    for n, m, d in [(0, 2, 3), (2, 0, 3), (2, 3, 0), (1, 1, 1), (3, 500, 300), (4001, 30, 9)]:
        a, b = rng.normal(size=(n, d)), rng.normal(size=(m, d))
        assert_same(run(a, b), distance.cdist(a, b), ulps=16)


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: npx.arange(x), ValueError, "arange: .*numbers of elements differ"),
        (lambda x: npx.argmax(x, (0, 1)), ValueError, "argmax: axis is one integer, not 2"),
        (lambda x: npx.cdist(x, x.T), ValueError, r"cdist: .* not shapes \(2, 3\) and \(3, 2\)"),
        (lambda x: npx.cdist(x, x[0]), ValueError, "cdist: takes two matrices"),
        (lambda x: npx.cdist(x, x, "taxi"), ValueError, "cdist: the metric is one of"),
        (lambda x: npx.cdist(x, x, "minkowski", p=0), ValueError, "p must be positive"),
        (lambda x: npx.cdist(x, x, p=1), TypeError, "only the minkowski metric"),
        (lambda x: npx.compress(x, x), ValueError, "compress: the condition is a vector"),
        (lambda x: npx.compress([0, 0, 1], x, 0), IndexError, "compress: index 2 is out of range"),
        (lambda x: npx.concat(), ValueError, "concat: needs at least one"),
        (lambda x: npx.einsum(x), TypeError, "einsum: needs an equation"),
        (lambda x: npx.einsum("i.j", x), ValueError, "must be letters"),
        (lambda x: npx.einsum("ij,jk", x), ValueError, "is for 2 operands, not 1"),
        (lambda x: npx.einsum("i", x), ValueError, "does not fit an operand with 2"),
        (lambda x: npx.einsum("ij->k", x), ValueError, "must name axes of the operands"),
        (lambda x: npx.einsum("...j->j", x), ValueError, "needs '...'"),
        (lambda x: npx.einsum("ii", x), ValueError, "must have one length"),
        (lambda x: npx.einsum("ij,jk", x, x), ValueError, r"einsum: shapes \(2, 3\) and \(2, 3\)"),
        (lambda x: npx.pad(x, [1, 1]), ValueError, "pad: pads needs a start and an end for 2"),
        (lambda x: npx.pad(x, [(1, 1), (0, 0)]), ValueError, "pad: .*not pairs"),
        (lambda x: npx.pad(x, [-2, 0, -1, 0]), ValueError, "pad: cannot remove 3 elements"),
        (lambda x: npx.pad(x[:0], [1] * 4, mode="edge"), ValueError, "only a constant can pad"),
        (lambda x: npx.pad(x, [1] * 4, mode="mean"), ValueError, "pad: the mode is one of"),
        (lambda x: npx.topk(x, 4), ValueError, "topk: cannot take 4 elements"),
        (lambda x: npx.topk(x, -1), ValueError, "topk: cannot take -1 elements"),
    ],
)
def test_errors_name_the_cause_in_both_modes(function, error, message):
    for x in (xp.ones((2, 3)), xp.placeholder((2, 3), xp.float64)):
        with pytest.raises(error, match=message):
            function(x)
