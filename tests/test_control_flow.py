"""cond, while_loop and scan."""

import numpy as np
import pytest

import onnx_array as xp

from .routes import assert_same, export_and_load, plain_session

VECTOR = xp.placeholder(("N",), xp.float64)


@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_cond_closes_over_tensors_and_returns_trees(route, sign):
    def function(x):
        total = xp.sum(x)
        return xp.cond(
            total > 0, lambda y: {"a": y * total, "b": total * 1j}, lambda y: {"b": 0j, "a": -y}, x
        )

    x = sign * np.array([1.0, 2.0])
    result = route(function, x)
    np.testing.assert_array_equal(result["a"], x * 3 if sign > 0 else -x)
    assert result["b"] == (3j if sign > 0 else 0)


def test_only_the_chosen_branch_runs(route):
    def function(x):
        return xp.cond(xp.asarray(x.shape[0]) > 0, lambda: xp.max(x), lambda: xp.asarray(0.0))

    assert_same(route(function, np.zeros(0)), np.float64(0))


@pytest.mark.parametrize(("start", "steps"), [(27, 111), (1, 0)])
def test_while_loop_with_a_cond_inside(route, start, steps):
    def collatz(n):
        def step(state):
            n = state["n"]
            return {
                "steps": state["steps"] + 1,
                "n": xp.cond(n % 2 == 0, lambda: n // 2, lambda: 3 * n + 1),
            }

        return xp.while_loop(lambda state: state["n"] != 1, step, {"n": n, "steps": 0})["steps"]

    assert_same(route(collatz, np.array(start)), np.int64(steps))


def test_a_body_writes_to_its_carry_and_not_to_the_initial_value(route):
    def function(x):
        def step(state):
            i, y = state
            y[i] += y[i - 1]
            return i + 1, y

        return x, xp.while_loop(lambda state: state[0] < x.shape[0], step, (1, x))[1]

    x = np.arange(5.0)
    assert_same(route(function, x), (x, np.cumsum(x)))


@pytest.mark.parametrize("length", [0, 1, 4])
@pytest.mark.parametrize("reverse", [False, True])
def test_scan(route, length, reverse):
    def function(x, weights):
        def step(total, row):
            total = total + row["x"] * weights
            return total, (total, xp.sum(total) * 1j)

        return xp.scan(step, xp.zeros(x.shape[1]), {"x": x}, reverse=reverse)

    x, weights = np.arange(length * 2.0).reshape(length, 2), np.array([1.0, 10.0])
    order = slice(None, None, -1 if reverse else 1)
    totals = np.cumsum((x * weights)[order], axis=0)[order]
    assert_same(route(function, x, weights), ((x * weights).sum(0), totals, totals.sum(1) * 1j))


def test_nested_scans_with_a_length(route):
    def function(x):
        def outer(total, row):
            doubled, _ = xp.scan(lambda y, _: (y * 2, None), row, length=x.shape[0])
            return total + doubled, doubled

        return xp.scan(outer, 0.0, x)

    assert_same(
        route(function, np.array([1.0, 2.0, 3.0])), (np.float64(48), np.array([8.0, 16, 24]))
    )


def test_a_loop_on_constants_is_not_unrolled():
    def function(x):
        return xp.while_loop(lambda s: s[0] < 1000, lambda s: (s[0] + 1, s[1] + 1), (0, x))[1]

    assert [node.op_type for node in xp.export(function, VECTOR).graph.node].count("Add") == 0
    assert_same(export_and_load(function, VECTOR)(np.zeros(2)), np.full(2, 1000.0))


def test_an_eager_carry_may_meet_a_lazy_tensor():
    _, total = xp.while_loop(
        lambda s: s[0] < 3, lambda s: (s[0] + 1, s[1] + xp.sum(VECTOR)), (0, 0.0)
    )
    assert_same(plain_session(xp.build({"x": VECTOR}, {"y": total}))(np.ones(2)), np.float64(6))


@pytest.mark.parametrize(
    ("step", "error", "both"),
    [
        (lambda y: xp.astype(y, xp.float32), TypeError, r"float64\[2\] and float32\[2\]"),
        (lambda y: y[:1], ValueError, r"float64\[2\] and float64\[1\]"),
        (lambda y: (y, y), TypeError, r"float64\[2\] and \(float64\[2\], float64\[2\]\)"),
    ],
)
def test_a_disagreement_shows_both_sides(step, error, both):
    lazy = xp.placeholder((2,), xp.float64)
    for x in (xp.ones(2), lazy):
        with pytest.raises(error, match="while_loop: .*" + both):
            xp.while_loop(lambda y: xp.sum(y) > 0, step, x)
        with pytest.raises(error, match="scan: .*" + both):
            xp.scan(lambda y, _: (step(y), None), x, length=1)
    with pytest.raises(error, match="cond: .*" + both):
        xp.cond(lazy[0] > 0, lambda y: y, step, lazy)


def test_a_carry_whose_dynamic_size_changes_fails_in_the_model():
    model = export_and_load(
        lambda x: xp.while_loop(lambda y: xp.sum(y) > 1, lambda y: y[1:], x), VECTOR
    )
    with pytest.raises(Exception, match="differ in shape"):
        model(np.ones(3))


def test_a_branch_cannot_write_to_an_outer_tensor():
    def function(x):
        return xp.cond(x[0] > 0, lambda: x.__iadd__(1), lambda: x)

    with pytest.raises(xp.TracingError, match="made outside"):
        xp.export(function, VECTOR)


def test_a_tensor_cannot_leave_its_branch():
    def function(x):
        leaked = []
        xp.while_loop(lambda y: xp.sum(y) > 0, lambda y: leaked.append(y - 1) or leaked[0], x)
        return leaked[0]

    with pytest.raises(xp.TracingError, match="branch or loop"):
        xp.export(function, VECTOR)


def test_nesting_has_a_limit():
    def nest(x, depth):
        return xp.cond(x[0] > depth, lambda: nest(x, depth - 1), lambda: x) if depth else x + 1

    assert_same(export_and_load(lambda x: nest(x, 20), VECTOR)(np.array([99.0])), np.array([100.0]))
    with pytest.raises(xp.TracingError, match="nested more than"):
        xp.export(lambda x: nest(x, 1000), VECTOR)
