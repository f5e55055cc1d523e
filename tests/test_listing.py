from xml.etree import ElementTree

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import onnx_array as xp

AWKWARD = ['<b>x</b> & "y"', "<script>alert(1)</script>", r"a\N\G\n\\", "&lt; {a|b} é", "end\\"]


def texts(picture):
    svg = ElementTree.fromstring(picture.draw(format="svg"))
    return [each.text.replace("\xa0", " ") for each in svg.iterfind(".//{*}text")]


def doubled_until_large(x):
    return xp.while_loop(lambda y: xp.max(y) < 100, lambda y: y + x, x)


def test_a_lazy_tensor_lists_with_symbolic_shapes():
    x = xp.placeholder(("N", 4), xp.float32, name="x")
    assert xp.listing(xp.concat([x, x * 2])).splitlines() == [
        "input x: float32[N, 4]",
        "%0: float32[N, 4] = Mul(x, 2.0)",
        "%1: float32[2*N, 4] = Concat(x, %0, axis=0)",
        "return %1",
    ]


def test_a_model_and_its_file_list_alike(tmp_path):
    model = xp.export(lambda x: x @ np.ones((4, 5)) + 1, xp.placeholder(("N", 4), xp.float64))
    xp.save(model, tmp_path / "m.onnx")
    text = xp.listing(model)
    assert text == xp.listing(tmp_path / "m.onnx")
    assert "float64[4, 5] = Constant()" in text
    assert "output: float64[N, 5] = Gemm(" in text


@pytest.mark.parametrize("make", [lambda fn, x: fn(x), xp.export], ids=["tensor", "model"])
def test_a_loop_lists_with_its_body_and_draws_as_one_box(make):
    source = make(doubled_until_large, xp.placeholder(("N",), xp.float64, name="x"))
    body = xp.listing(source, limit=None).split("  body:\n")[1]
    assert any(line.startswith("    ") and "Add(" in line for line in body.splitlines())
    assert sum(text.startswith("Loop") for text in texts(xp.draw(source))) == 1


def test_a_long_listing_is_cut_and_a_huge_picture_refused():
    x = xp.placeholder((), xp.float64)
    for _ in range(1200):
        x = x * x
    lines = xp.listing(x, limit=10).splitlines()
    assert len(lines) == 11
    assert lines[5] == "... 1,192 more lines"
    with pytest.raises(ValueError, match="use listing"):
        xp.draw(x)


@pytest.mark.parametrize("name", AWKWARD)
def test_names_are_drawn_as_text(name):
    x = xp.placeholder((name,), xp.float64)
    drawn = texts(xp.draw(xp.build({name: x}, {name + name: -x})))
    assert {name, name + name, f"float64[{name}]"} <= set(drawn)


def test_control_characters_in_names_are_spelt_out():
    x = xp.placeholder((), xp.float64, name="a\nreturn \x1b[31m")
    assert xp.listing(-x).splitlines()[0] == r"input a\nreturn \x1b[31m: float64[]"
    assert r"a\nreturn \x1b[31m" in texts(xp.draw(-x))


def test_a_picture_goes_to_a_file_and_to_a_notebook(tmp_path):
    picture = xp.draw(-xp.placeholder((2,), xp.float32), tmp_path / "graph.png")
    assert (tmp_path / "graph.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in picture._repr_mimebundle_()["image/svg+xml"]


def test_another_tools_faulty_model_is_listed():
    values, indices = (numpy_helper.from_array(np.array([1]), name) for name in ("w", "i"))
    nodes = [
        helper.make_node("Cast", ["w"], ["y"], to=TensorProto.FLOAT),
        helper.make_node("Own", ["y"], ["z"], domain="not.imported", mode="fast"),
    ]
    graph = helper.make_graph(nodes, "g", [], [helper.make_empty_tensor_value_info("z")])
    graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4]))
    assert xp.listing(helper.make_model(graph)).splitlines() == [
        "w: int64[4] = Constant()",
        "y: ? = Cast(w, to=float32)",
        "z: ? = Own(y, mode=fast)",
        "return z",
    ]


@pytest.mark.parametrize("content", [b"", b"hello world"])
def test_a_file_that_is_no_model_is_refused(content, tmp_path):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(ValueError, match="ONNX"):
        xp.listing(tmp_path / "m.onnx")


def test_a_picture_needs_a_known_suffix(tmp_path):
    with pytest.raises(ValueError, match=r"not '\.onnx'"):
        xp.draw(xp.placeholder((2,), xp.int8), tmp_path / "m.onnx")
