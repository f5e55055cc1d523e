"""The helpers for sizes, opsets and operators."""

import numpy as np
import pytest
from onnx import TensorProto, defs

import onnx_array as xp
from onnx_array import interop
from onnx_array._primitives.emit import emit
from onnx_array._tensor.lazy import lazy


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ((1, 1), True),
        ((1, "D"), True),
        ((1, "D", "DD"), True),
        ((None, np.int64(3), 3), True),
        ((), True),
        ((1, 2), False),
        ((1, "D", 2), False),
    ],
)
def test_compatible_dimensions(sizes, expected):
    assert interop.compatible_dimensions(*sizes) is expected


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (("D", 2), (2, "D"), True),
        (("D", 2), (1, "D"), False),
        ((1, 2), (1, "D"), True),
        ((1, 2), (1, 2, 1), False),
        ((None, None), (1, 2), True),
        (("A", "B", "A"), ("B", 1, 2), False),
        (xp.placeholder(("N", "N"), xp.int8).shape, (1, 2), False),
        (xp.placeholder((None, None), xp.int8).shape, (1, 2), True),
    ],
)
def test_compatible_shapes(a, b, expected):
    assert interop.compatible_shapes(a, b) is interop.compatible_shapes(b, a) is expected


def test_compatible_opsets():
    assert interop.compatible_opsets("", "Add", 14, 21)
    assert interop.compatible_opsets("ai.onnx", "Slice", 18, 13)
    assert not interop.compatible_opsets("", "Softmax", 12, 13)
    assert not interop.compatible_opsets("", "Gelu", 19, 20)
    assert not interop.compatible_opsets("ai.onnx.ml", "LabelEncoder", 1, 2)
    with pytest.raises(ValueError, match="no operator 'Nonsense'"):
        interop.compatible_opsets("", "Nonsense", 13, 21)


def test_choose_consistent_domain_opset():
    choose = interop.choose_consistent_domain_opset
    assert [choose("ai.onnx.ml", {"": main}) for main in (9, 15, 18, 21)] == [1, 2, 3, 5]
    assert choose("ai.onnx.ml") == defs.onnx_ml_opset_version()
    assert choose("com.example", {"": 21}) == 1


def test_the_sets_of_operators():
    binary, comparisons = (
        interop.element_wise_binary_op_types(),
        interop.element_wise_op_cmp_types(),
    )
    unary = interop.unary_like_op_types()
    assert {"Add", "Mod", "Xor"} <= binary
    assert {"Equal", "Less"} <= comparisons
    assert {"Abs", "Cast", "Clip", "Softmax"} <= unary
    assert len(binary | comparisons | unary) == len(binary) + len(comparisons) + len(unary)
    assert all(map(defs.has, unary))
    assert all(len(defs.get_schema(op).inputs) == 2 for op in binary | comparisons)


@pytest.mark.parametrize(
    ("op", "attrs", "words"),
    [
        ("Sin", {}, "does not take int32"),
        ("Abs", {"axis": 0}, "has no attribute 'axis'"),
        ("Cast", {}, "needs the attribute 'to'"),
        ("Add", {}, "does not take 1 inputs"),
        ("Nonsense", {"to": TensorProto.INT32}, "does not have it"),
    ],
)
def test_an_emitted_node_is_checked_against_its_schema(op, attrs, words):
    x = xp.placeholder((2,), xp.int32)
    y = lazy(emit(op, [x._read()], x.dtype, x.shape, **attrs))
    with pytest.raises(TypeError, match=f"{op} is not valid ONNX: .*{words}"):
        xp.build({"x": x}, {"y": y})
