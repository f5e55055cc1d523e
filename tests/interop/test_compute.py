"""Nodes, functions and models applied to tensors."""

import numpy as np
import onnx
import pytest
from onnx.helper import make_node

import onnx_array as xp
from onnx_array.npx import compute

from ..routes import assert_same
from .models import WEIGHTS, floats, linear

X = floats(4, 3)
FUNCTION = onnx.parser.parse_function("""<domain: "local", opset_import: ["": 12]>
    Spread (a, b) => (low, total) {
        low = Min(a, b)
        total = ReduceSum<axes=[0], keepdims=0>(low)
    }""")


@pytest.mark.parametrize(
    ("proto", "args", "expected"),
    [
        (make_node("Neg", ["x"], ["y"]), [X], [-X]),
        (make_node("Sub", ["x", "x"], ["y"]), [X, X * 2], [-X]),
        (make_node("Clip", ["x", "", "high"], ["y"]), [X, X[0, 0]], [np.minimum(X, X[0, 0])]),
        (make_node("Split", ["x"], ["a", "b"], num_outputs=2), [X], [X[:2], X[2:]]),
        (make_node("Unsqueeze", ["x"], ["y"], axes=[1]), [X], [X[:, None]]),
        (make_node("BitCast", ["x"], ["y"], to=6), [X], [X.view(np.int32)]),
        (make_node("Cast", ["x"], ["y"], to=16), [X], [X.astype(xp.bfloat16)]),
        (make_node("Binarizer", ["x"], ["y"], domain="ai.onnx.ml"), [X], [np.float32(X > 0)]),
        (FUNCTION, [X, -X], [-abs(X), -abs(X).sum(axis=0)]),
        (linear(), [X], [X @ WEIGHTS]),
    ],
)
def test_compute(proto, args, expected, route):
    if route.__name__ == "exported" and expected[0].dtype == xp.bfloat16:
        expected, cast = [expected[0].astype(np.float32)], lambda y: y.astype(xp.float32)
    else:
        cast = xp.asarray
    results = route(lambda *x: [cast(y) for y in compute(*x, proto=proto)], *args)
    assert_same(results, expected, atol=1e-6)


def test_the_result_is_a_tuple_of_tensors_and_none_leaves_an_input_out():
    (y,) = compute(X, None, np.float32(0), proto=make_node("Clip", ["x", "low", "high"], ["y"]))
    assert isinstance(y, xp.EagerTensor)
    assert_same(y, np.minimum(X, 0))


def test_a_list_of_arrays_is_a_sequence(route):
    node = make_node("ConcatFromSequence", ["s"], ["y"], axis=0)
    assert_same(route(lambda a, b: compute([a, b], proto=node), X, X[:1]), np.vstack([X, X[:1]]))


def test_names_do_not_clash_and_nodes_carry_the_given_name():
    node = make_node("Neg", ["x"], ["output"])

    def twice(x):
        return compute(*compute(x, proto=node, name="inner"), proto=node, name="inner")[0]

    model = xp.export(twice, X)
    onnx.checker.check_model(model, full_check=True)
    assert len({node.name for node in model.graph.node if node.name.startswith("inner/Neg")}) == 2


@pytest.mark.parametrize(
    ("proto", "error", "words"),
    [
        (make_node("Add", ["a", "b"], ["y"]), TypeError, "inputs.*but got 1 arguments"),
        (make_node("Not", ["x"], ["y"]), TypeError, r"no opset accepts this Not node on \(float32"),
        (make_node("Nonsense", ["x"], ["y"]), ValueError, "no operator 'Nonsense'"),
        ("Neg", TypeError, "not str"),
    ],
)
def test_bad_calls(proto, error, words):
    with pytest.raises(error, match=f"^compute: .*{words}"):
        compute(X, proto=proto)
