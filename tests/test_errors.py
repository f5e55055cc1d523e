"""Bad input: the right exception, the same words in both modes, and operands left as they were."""

import numpy as np
import pytest

import onnx_array as xp

from .routes import export_and_load


def assign(x, key, value):
    x[key] = value


def add_in_place(x, y):
    x += y


MISTAKES = [
    (lambda x: x + x[:, :2], ValueError, r"add: shapes \(2, 3\) and \(2, 2\)"),
    (lambda x: x @ x, ValueError, "matmul: .* do not align"),
    (lambda x: x & x, TypeError, "bitwise_and: .* not float64"),
    (lambda x: x.astype(xp.int8) + 300, OverflowError, "add: .*300"),
    (lambda x: xp.sum(x, axis=2), IndexError, "sum: axis 2"),
    (lambda x: xp.sum(x, axis=(0, -2)), ValueError, "sum: .* twice"),
    (lambda x: xp.sum(x, axis=1.0), TypeError, "sum: "),
    (lambda x: xp.max(x[:0], axis=0), ValueError, "max: .* empty"),
    (lambda x: xp.argmin(x[:, :0]), ValueError, "argmin: .* empty"),
    (lambda x: xp.cumulative_sum(x), ValueError, "cumulative_sum: needs an axis"),
    (lambda x: xp.reshape(x, (4, -1)), ValueError, "reshape: "),
    (lambda x: xp.squeeze(x, 0), ValueError, "squeeze: "),
    (lambda x: xp.broadcast_to(x, (2, 1)), ValueError, "broadcast_to: "),
    (lambda x: xp.concat([x, x.T]), ValueError, r"concat: shapes \(2, 3\) and \(3, 2\)"),
    (lambda x: xp.concat([x[:0], x.T]), ValueError, "concat: "),
    (lambda x: xp.concat([]), ValueError, "concat: "),
    (lambda x: xp.stack([x, x[:1]]), ValueError, "stack: "),
    (lambda x: xp.tile(x, (-1,)), ValueError, "tile: "),
    (lambda x: xp.repeat(x, -1), ValueError, "repeat: "),
    (lambda x: xp.repeat(x, xp.asarray([1, -1]), axis=0), ValueError, "repeat: .* negative"),
    (lambda x: xp.repeat(x, xp.asarray([1, 1]), axis=1), ValueError, "repeat: "),
    (lambda x: xp.take(x, xp.asarray([3]), axis=1), IndexError, "take: index 3"),
    (lambda x: xp.take(x, x, axis=1), TypeError, "take: .* not float64"),
    (lambda x: xp.searchsorted(x, x), ValueError, "searchsorted: "),
    (lambda x: xp.tril(x[0]), ValueError, "tril: "),
    (lambda x: xp.eye(-1), ValueError, "eye: "),
    (lambda x: xp.zeros((2, -1)), ValueError, "zeros: "),
    (lambda x: xp.zeros_like(x, device="gpu"), ValueError, "zeros_like: .*gpu"),
    (lambda x: xp.arange(0, 1, 0), ValueError, "arange: "),
    (lambda x: xp.arange(300, dtype=xp.int8), OverflowError, "arange: "),
    (lambda x: x[2], IndexError, "index 2 is out of range"),
    (lambda x: x[0, 0, 0], IndexError, "too many"),
    (lambda x: x[..., ...], IndexError, "ellipsis"),
    (lambda x: x[1.0], IndexError, "not float"),
    (lambda x: x[::0], ValueError, "step"),
    (lambda x: x[:, [0, -4]], IndexError, "index -4"),
    (lambda x: x[:0][[0]], IndexError, "index 0"),
    (lambda x: x[:, :0][[5]], IndexError, "index 5"),
    (lambda x: x[[0, 1], [0, 1, 2]], IndexError, "broadcast"),
    (lambda x: x[[True, False, True]], IndexError, "mask of shape"),
    (lambda x: assign(x, 0, xp.ones(2)), ValueError, r"\(2,\) does not broadcast to \(3,\)"),
    (lambda x: assign(x, [0, 2], 1.0), IndexError, "index 2"),
    (lambda x: assign(x, 0, "1"), TypeError, "strings and numbers"),
    (lambda x: assign(x, 0, x[0] * 1j), TypeError, "imaginary"),
    (lambda x: assign(xp.broadcast_to(x, (2, 2, 3)), 0, 1), ValueError, "read-only"),
    (lambda x: add_in_place(x, 1j), TypeError, "in place"),
    (lambda x: add_in_place(x[:1], x), ValueError, "broadcast"),
    (lambda x: add_in_place(x, x[None]), ValueError, "in place"),
    (lambda x: x + None, TypeError, "unsupported operand"),
]


@pytest.mark.parametrize(("mistake", "error", "words"), MISTAKES, ids=[row[2] for row in MISTAKES])
def test_both_modes_raise_in_the_same_words(mistake, error, words):
    data = np.arange(6.0).reshape(2, 3)
    messages = []
    for x in (xp.asarray(data), xp.placeholder((2, 3), xp.float64)):
        with pytest.raises(error, match=words) as caught:
            mistake(x)
        messages.append(str(caught.value).replace("Eager", "Lazy"))
    assert messages[0] == messages[1]
    assert data.ravel().tolist() == list(range(6))


@pytest.mark.parametrize("concretize", [bool, float, int, np.asarray, lambda x: x.item()])
def test_a_lazy_value_names_its_inputs_and_the_way_out(concretize):
    total = xp.sum(xp.placeholder((3,), xp.float64, name="prices"))
    with pytest.raises(TypeError, match=r"input prices.*cond"):
        concretize(total)


@pytest.mark.parametrize(
    "concretize", [len, iter, lambda x: int(x.shape[0]), lambda x: range(x.shape[0])]
)
def test_a_dynamic_size_never_becomes_a_number(concretize):
    with pytest.raises(TypeError, match="not known until the model runs"):
        concretize(xp.placeholder(("N",), xp.float64))


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: xp.max(x[3:]), "is empty"),
        (lambda x: x[3], "out of range"),
        (lambda x: xp.reshape(x, (2, -1)), "cannot reshape"),
        (lambda x: xp.squeeze(x, 0), "cannot reshape"),
        (lambda x: xp.stack([x, x[:2]]), "must be equal"),
        (lambda x: xp.broadcast_to(x, (x.shape[0] // 2,)), "does not broadcast"),
        (lambda x: xp.zeros(x.shape[0] - 4), "negative"),
    ],
)
def test_a_model_refuses_sizes_that_do_not_fit(function, words):
    model = export_and_load(function, xp.placeholder(("N",), xp.float64))
    with pytest.raises(Exception, match=words):
        model(np.ones(3))
