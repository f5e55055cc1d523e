"""Large input runs in blocks of rows, and gives what NumPy gives."""

import numpy as np
import pytest

import onnx_array as xp
from onnx_array._execution import blocks, program
from onnx_array._primitives import reductions
from onnx_array._tensor import dispatch
from onnx_array._tensor.registry import apply

RNG = np.random.default_rng(0)
W = RNG.normal(size=(6, 3))
TABLE = RNG.normal(size=(5, 2))


def ns(x):
    return x.__array_namespace__()


def softmax(x):
    e = ns(x).exp(x - x.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def filtered(x):
    if isinstance(x, np.ndarray):
        return x @ np.triu(0.5 ** (np.arange(6) - np.arange(6)[:, None]))
    return xp.scan(lambda s, column: (s * 0.5 + column,) * 2, xp.zeros(x.shape[0]), x.T)[1].T


def with_rare_case(x):
    if isinstance(x, np.ndarray):
        return np.minimum(x, 2.5)
    return xp.cond(apply(reductions.anywhere, x > 2.5), lambda: xp.minimum(x, 2.5), lambda: x + 0)


def assigned(x):
    y = ns(x).zeros((x.shape[0], 4))
    y[:, 1:3] = x[:, :2]
    y[y > 0.5] = 9
    return y


def repeatedly_normalized(x):
    for _ in range(3):
        x = ns(x).tanh(x @ W @ W.T)
        x = x / abs(x).max(axis=0)
    return x


ROW_WISE = {
    "arithmetic": lambda x: (x * 2 + 1) / (x * x + 3),
    "where": lambda x: ns(x).where(x > 0, x, -x * 0.1),
    "softmax": softmax,
    "network": lambda x: ns(x).argmax(ns(x).maximum(x @ W, 0), axis=1),
    "vector product": lambda x: x @ W[:, 0],
    "transposed product": lambda x: (W.T @ x.T).T,
    "distances": lambda x: ((x[:, None, :] - W.T) ** 2).sum(axis=-1),
    "reshape": lambda x: x.reshape(-1, 2, 3).sum(axis=1),
    "slices": lambda x: ns(x).concat([x[:, 1:] - x[:, :-1], x[:, ::-2]], axis=1),
    "sort": lambda x: ns(x).sort(x, axis=1),
    "cumulative": lambda x: x.cumsum(axis=1),
    "lookup": lambda x: ns(x).asarray(TABLE)[ns(x).argmin(x[:, :5], axis=1)],
    "complex": lambda x: (x + 1j) * (x - 2j),
    "several": lambda x: (x, x + 1, x + 1, x[:, 0] > 0),
    "strings": lambda x: ns(x).asarray(np.array(["a", "b"], object))[(x[:, 0] > 0) * 1],
    "patched": lambda x: ns(x).cos(x * 1e9) + ns(x).sin(x),
    "assigned": assigned,
    "scan": filtered,
    "rare case": with_rare_case,
}
MIXED = {
    "standardize": lambda x: (x - x.mean(axis=0)) / x.std(axis=0),
    "scaled by the count": lambda x: x / x.shape[0],
    "numbered": lambda x: x * ns(x).arange(x.shape[0])[:, None],
    "total": lambda x: (x * x).sum(),
    "gram": lambda x: x.T @ x,
    "pairs": lambda x: x @ x.T,
    "differences": lambda x: ns(x).exp(x)[1:] - x[:-1] + x[:1] * 2,
    "reversed": lambda x: (x * 2)[::-1] + x,
    "running": lambda x: (x * 2).cumsum(axis=0) * x,
    "selected": lambda x: (x * 2)[x[:, 0] > 0] + 1,
    "permuted": lambda x: x[ns(x).argsort(x[:, 0])] * x,
    "transposed": lambda x: (x * 2).T,
    "flat": lambda x: (x * 2).reshape(-1) + 1,
    "regrouped": lambda x: (x * 2).reshape(6, -1).T + x,
    "constant": lambda x: (x * 2, ns(x).ones(3)),
    "any": lambda x: x * (x > 3).any(),
    "repeatedly normalized": repeatedly_normalized,
}


@pytest.fixture(autouse=True)
def passes(monkeypatch):
    """Makes blocks tiny, and lists how many rows they have in each pass."""
    found = []
    choose = blocks._Step.block_rows
    monkeypatch.setattr(program, "LARGE", 100)
    monkeypatch.setattr(program, "_LEAST_WORK", 0)
    dispatch.entries.clear()
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200)
    monkeypatch.setattr(
        blocks._Step, "block_rows", lambda *args: found.append(choose(*args)) or found[-1]
    )
    yield found
    dispatch.entries.clear()


def assert_close(actual, expected):
    if isinstance(expected, tuple):
        for a, b in zip(actual, expected, strict=True):
            assert_close(a, b)
        return
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype == object:
        assert actual.tolist() == expected.tolist()
    else:
        np.testing.assert_allclose(actual, expected, rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("name", [*ROW_WISE, *MIXED])
def test_blocks_give_numpys_result(name, passes):
    function = (ROW_WISE | MIXED)[name]
    jitted = xp.jit(function)
    for count in (203, 301):
        x = RNG.normal(size=(count, 6))
        assert_close(jitted(x), function(x))
        assert_close(jitted(np.asfortranarray(x)), function(x))
    assert passes
    assert len(passes) == 4 or name in MIXED
    assert jitted.cache_info().traces == 1
    assert jitted.is_row_wise(x) == (name in ROW_WISE)


@pytest.mark.parametrize("name", sorted({*ROW_WISE, *MIXED} - {"scan"}))
@pytest.mark.parametrize("order", "CF")
def test_eager_calls_run_in_blocks(name, order):
    function = (ROW_WISE | MIXED)[name]
    x = np.asarray(RNG.normal(size=(203, 6)), order=order)
    result = function(xp.asarray(x))
    is_tuple = isinstance(result, tuple)
    assert_close(tuple(map(np.asarray, result)) if is_tuple else np.asarray(result), function(x))


@pytest.mark.parametrize("shapes", [((6, 203), (203, 4)), ((40, 40), (40, 40)), ((6, 203), (203,))])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_factors_may_be_transposed(shapes, orders):
    a, b = (np.asarray(RNG.normal(size=s), order=o) for s, o in zip(shapes, orders, strict=True))
    assert_close(np.asarray(xp.asarray(a) @ xp.asarray(b)), a @ b)
    jitted = xp.jit(xp.matmul)
    assert_close(jitted(a, b), a @ b)
    assert_close(jitted(a.copy("C"), b.copy("F")), a @ b)


@pytest.mark.parametrize("name", sorted({*ROW_WISE, "standardize"} - {"complex"}))
def test_a_loaded_model_runs_in_blocks(name, passes):
    function = (ROW_WISE | MIXED)[name]
    jitted = xp.jit(xp.load(xp.export(function, xp.placeholder(("N", 6), xp.float64))))
    x = RNG.normal(size=(203, 6))
    assert_close(jitted(x), function(x))
    assert len(passes) == (1 if name in ROW_WISE else 3)
    assert jitted.is_row_wise(x) == (name in ROW_WISE)


@pytest.mark.parametrize("shape", [(203, 6), (1, 6), (6,), (203, 1), ()])
def test_a_second_argument_is_cut_or_shared_as_it_broadcasts(shape, passes):
    x, y = RNG.normal(size=(203, 6)), np.asarray(RNG.normal(size=shape))
    assert_close(xp.jit(lambda x, y: x * y + y)(x, y), x * y + y)
    assert len(passes) == 1


def test_a_square_weight_as_long_as_the_batch_is_not_cut():
    x, w = RNG.normal(size=(2, 40, 40))
    assert_close(
        xp.jit(lambda x, w: (x + w[0]) @ w + w.sum(axis=1))(x, w), (x + w[0]) @ w + w.sum(1)
    )


def test_results_share_no_memory():
    x = RNG.normal(size=(203, 6))
    same, first, second, _ = xp.jit(ROW_WISE["several"])(x)
    assert not np.shares_memory(same, x)
    assert not np.shares_memory(first, second)


def test_the_result_does_not_depend_on_the_threads():
    x = RNG.normal(size=(2003, 6))
    jitted = xp.jit(MIXED["standardize"])
    try:
        results = [xp.set_num_threads(count) or jitted(x) for count in (1, 5)]
    finally:
        xp.set_num_threads(None)
    np.testing.assert_array_equal(*results)


def test_a_failure_in_one_block_is_raised():
    indices = np.zeros(500, int)
    indices[333] = 5
    with pytest.raises(IndexError, match=r"out of range.*test_row_blocks\.py"):
        xp.jit(lambda i: xp.asarray(TABLE)[i] * 2)(indices)


def test_a_branch_on_the_number_of_rows_is_not_row_wise():
    assert not xp.jit(lambda x: x * 2 if x.shape[0] > 50 else x).is_row_wise(np.ones((3, 2)))
    assert not xp.jit(lambda x: x * len(x)).is_row_wise(np.ones((3, 2)))


def test_padding_is_row_wise_unless_it_adds_rows():
    x = np.ones((3, 2))
    assert xp.jit(lambda x: xp.npx.pad(x, [0, 1, 0, 2])).is_row_wise(x)
    assert not xp.jit(lambda x: xp.npx.pad(x, [1, 0, -1, 0])).is_row_wise(x)
