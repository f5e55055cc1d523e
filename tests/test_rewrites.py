"""Each rewrite, and each way to select, gives what the graph without it gives."""

import numpy as np
import pytest

import onnx_array as xp
from onnx_array._execution import rewrites

from .routes import assert_same, export_and_load, plain_session

EDGES = [0.0, -0.0, 1.0, -2.5, 95.0, 1e-42, 3e38, np.inf, -np.inf, np.nan]


def edge_rows(dtype):
    """Every triple of edge values, and ordinary rows."""
    triples = np.stack(np.meshgrid(EDGES, EDGES, EDGES), axis=-1).reshape(-1, 3)
    return np.concatenate([triples, np.random.default_rng(0).normal(size=(99, 3))]).astype(dtype)


def softmax(x):
    e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return e / xp.sum(e, axis=1, keepdims=True)


def by_columns(x):
    y = xp.zeros((x.shape[0], 4), dtype=x.dtype)
    for i in range(3):
        y[:, i] = x[:, 2 - i] * 2
    return y


def float32_product(x):
    return xp.astype(abs(x), xp.float32) @ xp.asarray([0.5, 0.125, 0.25], dtype=xp.float32)


def biased_products(x):
    w = xp.asarray([[0.5, 0.25], [0.125, 0.25], [0.25, 0.125]], dtype=x.dtype)
    return abs(x) @ w + w[0], abs(x) @ w[:, :1] - -3.0, abs(x) @ w[::-1, :] - -w[:1, :]


#: For each rewrite: a function, the operators that it makes rarer, and the rounding allowed.
CASES = {
    rewrites.double_negation: (lambda x: ~(x != 1), "Not", 0),
    rewrites.axes_put_back: (lambda x: xp.squeeze(x[:, :1], axis=1)[:, None], "Squeeze", 0),
    rewrites.nested_concat: (lambda x: xp.concat([xp.concat([x, -x]), x]), "Concat", 0),
    rewrites.slice_of_concat: (by_columns, "Slice", 0),
    rewrites.division_by_a_power_of_two: (lambda x: x / -4 + x / 0.5 + x / 3, "Div", 0),
    rewrites.transpose_times_vector: (lambda x: abs(x).T @ abs(x[:, 0]), "Transpose Gemm", 8),
    rewrites.matrix_times_vector: (float32_product, "MatMul", 2),
    rewrites.product_with_bias: (biased_products, "MatMul", 4),
    rewrites.softmax: (softmax, "Abs", 6),
}


def test_every_rewrite_has_a_case():
    assert {each for group in rewrites.REWRITES.values() for each in group} == set(CASES)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rewrite", CASES, ids=lambda rewrite: rewrite.__name__)
def test_a_rewrite_changes_no_result(rewrite, dtype, monkeypatch):
    function, ops, ulps = CASES[rewrite]
    with_it = xp.export(function, xp.placeholder(("N", 3), dtype))
    others = {op: [r for r in group if r is not rewrite] for op, group in rewrites.REWRITES.items()}
    monkeypatch.setattr(rewrites, "REWRITES", others)
    without = xp.export(function, xp.placeholder(("N", 3), dtype))
    counts = [sum(node.op_type in ops.split() for node in m.graph.node) for m in (with_it, without)]
    assert counts[0] < counts[1]
    fast, slow, x = plain_session(with_it), plain_session(without), edge_rows(dtype)
    for rows in (x, x[:0], x[-99:], *x[::3, None]):
        assert_same(fast(rows), slow(rows), ulps=ulps)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "int64", "uint64", "?"])
@pytest.mark.parametrize("opset", [21, 26])
def test_where_moves_bits_untouched(dtype, opset):
    with np.errstate(all="ignore"):
        a, b, c = edge_rows(np.float64).T.astype(dtype)
    mask = c > 0

    def function(mask, a, b):
        return (
            xp.where(mask, a, b),
            xp.where(mask, a[1], b),
            xp.where(mask, a, xp.zeros((), dtype=dtype)),
        )

    inputs = [xp.placeholder(("N",), x.dtype) for x in (mask, a, b)]
    expected = np.where(mask, a, b), np.where(mask, a[1], b), np.where(mask, a, np.zeros((), dtype))
    assert_same(export_and_load(function, *inputs, opset=opset)(mask, a, b), expected)


@pytest.mark.parametrize("name", ["max", "min", "argmax", "argmin"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_extremes_find_nan_and_pass_infinities(route, name, dtype):
    x = edge_rows(dtype)
    for rows in (x, x[~np.isnan(x).any(axis=1)]):
        actual = route(lambda x: getattr(xp, name)(x, axis=1), rows)
        np.testing.assert_array_equal(actual, getattr(np, name)(rows, axis=1), strict=True)


def test_the_extremes_over_no_axes_are_the_elements(route):
    x = np.array([-1.0, 2.0])
    assert_same(route(lambda x: (xp.min(x[0]), xp.max(x, axis=())), x), (x[0], x))


@pytest.mark.parametrize(
    "product", [lambda y, x: y @ x, lambda y, x: y.T @ x, lambda y, x: x @ y.T]
)
@pytest.mark.parametrize("scale", [lambda x: x * 2.0**-100, lambda x: x / 2.0**100])
def test_a_factor_is_not_moved_past_a_product(route, product, scale):
    x = np.full((2, 2), 2.0**100, np.float32)
    assert_same(route(lambda x: product(scale(x), x), x), x * 2)


def test_a_product_that_is_needed_twice_is_computed_once():
    def function(x):
        product = x @ xp.ones((3, 2))
        return product, product + 2

    model = xp.export(function, xp.placeholder(("N", 3), xp.float64))
    assert [node.op_type for node in model.graph.node] == ["MatMul", "Add"]


def test_a_scalar_beside_a_column_has_its_rank():
    model = xp.export(lambda x: x * 3.0, xp.placeholder(("N", 1), xp.float64))
    assert [list(tensor.dims) for tensor in model.graph.initializer] == [[1, 1]]
