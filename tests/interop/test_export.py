"""placeholder, export and build, and what a deployed file says about itself."""

import subprocess
import sys
from collections import namedtuple

import numpy as np
import onnx
import pytest
from onnx import helper

import onnx_array as xp
from onnx_array._runtime.session import newest_opset
from onnx_array.interop import shard

from ..routes import assert_same, export_and_load, plain_session
from .models import floats, op_types, reexported

X = floats(4, 3)


def rows(name=None):
    return xp.placeholder(("N", 3), xp.float32, name=name)


def names(infos):
    return [info.name for info in infos]


def sizes(info):
    return [dim.dim_param or dim.dim_value or None for dim in info.type.tensor_type.shape.dim]


def test_placeholders():
    x = xp.placeholder(("N", None, np.int8(3)), "float32")
    assert (repr(x.shape), x.dtype) == ("(N, ?, 3)", xp.float32)
    assert xp.placeholder("N", xp.bool).shape == (x.shape[0],)
    with pytest.raises(ValueError, match="negative"):
        xp.placeholder((-1, 3), xp.float32)
    with pytest.raises(ValueError, match="empty"):
        xp.placeholder(("",), xp.float32)
    with pytest.raises(TypeError):
        xp.placeholder((1.5,), xp.float32)


def test_inputs_follow_the_arguments_and_are_named_after_the_parameters():
    def fn(b, scale, pair, named, unused, *rest):
        return b * scale + pair["u"] - pair["v"] + named + rest[0]

    model = xp.export(fn, rows(), 2, {"u": rows(), "v": X}, rows("chosen"), rows(), rows())
    assert names(model.graph.input) == ["b", "pair_u", "pair_v", "chosen", "unused", "rest_0"]
    assert [sizes(x) for x in model.graph.input[1:3]] == [["N", 3], [4, 3]]
    assert_same(plain_session(model)(*[X] * 6), [X * 4], atol=1e-6)


def test_outputs_are_named_after_keys_and_fields():
    pair = namedtuple("pair", "low high")
    for fn, expected in [
        (lambda x: -x, ["output"]),
        (lambda x: (x, x), ["output_0", "output_1"]),
        (lambda x: pair(-x, x), ["low", "high"]),
        (lambda x: {"a": -x, "b": [-x, xp.ones(2)]}, ["a", "b_0", "b_1"]),
    ]:
        model = xp.export(fn, rows())
        assert names(model.graph.output) == expected
        assert len(plain_session(model)(X)) == len(expected)


@pytest.mark.parametrize("name", ["v0", "input:0", "größe 日本", "a/b.c", "N + 1", "?", " "])
def test_chosen_names_are_kept_exactly(name):
    x = xp.placeholder((name, 3), xp.float32)
    built = xp.build({name: x}, {"v1": xp.sin(x) * 2, name * 2: x})
    exported = xp.export(
        lambda x: (xp.sin(x) * 2, x), x, input_names=[name], output_names=["v1", name * 2]
    )
    for model in built, exported:
        assert names([*model.graph.input, *model.graph.output]) == [name, "v1", name * 2]
        assert [sizes(info) for info in (*model.graph.input, *model.graph.output)] == [
            [name, 3]
        ] * 3
        assert_same(plain_session(model)(X), [np.sin(X) * 2, X], ulps=4)


def test_sizes_that_depend_on_the_data():
    def positives(x):
        chosen = x[x > 0]
        return {"values": chosen / chosen.shape[0], "flat": xp.reshape(x, (-1,))}

    model = xp.export(positives, rows())
    assert [sizes(y) for y in model.graph.output] == [[None], ["3*N"]]
    model = xp.export(positives, rows(), output_dims={"values": ["K"]})
    assert sizes(model.graph.output[0]) == ["K"]
    for x in X, X[:1], X[:0]:
        assert_same(
            plain_session(model)(x), [x[x > 0] / np.float32((x > 0).sum()), x.ravel()], ulps=1
        )


def test_dead_code_is_dropped_and_equal_nodes_and_constants_are_shared():
    def fn(x):
        xp.exp(x)
        return xp.sqrt(x) * xp.asarray(X[0]) - xp.sqrt(x) / xp.asarray(X[0].copy())

    model = xp.export(fn, rows())
    assert sorted(op_types(model)) == ["Div", "Mul", "Sqrt", "Sub"]
    assert len(model.graph.initializer) == 1


def test_constants_are_folded_but_a_broadcast_is_not():
    model = xp.export(lambda x: x * (xp.sqrt(xp.asarray(X[0]) ** 2) + 1), rows())
    assert op_types(model) == ["Mul"]
    side = np.arange(1000, dtype=np.float32)

    def fn(x):
        return x + (
            xp.asarray(side)[:, None] * xp.asarray(side) + xp.ones((1000, 1000), dtype=x.dtype)
        )

    model = xp.export(fn, xp.placeholder((), xp.float32))
    assert model.ByteSize() < 20_000
    assert_same(plain_session(model)(np.float32(1)), [1 + (side[:, None] * side + 1)])


def test_the_bytes_are_the_same_in_every_process():
    code = (
        "import sys, onnx_array as xp; x = xp.placeholder(('N', 'M'), xp.float64);"
        "f = xp.load(xp.export(lambda x: xp.sort(x[x > 0]) / x.shape[1], x));"
        "model = xp.export(lambda x: f(x) + 1 if x.shape[0] > 1 else f(-x), x)"
    )
    namespace = {}
    exec(code, namespace)
    command = [sys.executable, "-c", f"{code}; sys.stdout.buffer.write(model.SerializeToString())"]
    assert subprocess.check_output(command) == namespace["model"].SerializeToString()


@pytest.mark.parametrize("opset", [None, *range(21, newest_opset() + 1)])
def test_every_opset_has_the_lowest_ir_version_that_fits(opset):
    def fn(x):
        return xp.where(x > 0, xp.sum(x, axis=0), x % 2)

    model = xp.export(fn, rows(), opset=opset)
    assert [(each.domain, each.version) for each in model.opset_import] == [("", opset or 21)]
    assert model.ir_version == helper.OP_SET_ID_VERSION_MAP["ai.onnx", opset or 21]
    assert_same(plain_session(model)(X), [np.where(X > 0, X.sum(axis=0), X % 2)], atol=1e-6)


def test_a_pinned_opset_that_cannot_express_a_function():
    def fn(x):
        return xp.astype(xp.astype(x, np.dtype("int2")), xp.int8)

    x = xp.placeholder((2,), xp.int8)
    assert xp.export(fn, x).opset_import[0].version == 25
    assert_same(export_and_load(fn, x)(np.int8([1, -2])), np.int8([1, -2]))
    with pytest.raises(ValueError, match=r"astype \(for Cast\) needs opset 25.*opset 24 was asked"):
        xp.export(fn, x, opset=24)


def test_text_metadata_and_denotations():
    model = xp.export(
        lambda image: -image,
        rows(),
        name="négation",
        doc_string="<b>Two</b>\nlines",
        metadata={"author": "Zoë", "": ""},
        denotations={"image": "IMAGE", "output": "TENSOR"},
        dim_denotations={"image": ["DATA_BATCH", None]},
    )
    onnx.checker.check_model(model, full_check=True)
    assert (model.graph.name, model.doc_string) == ("négation", "<b>Two</b>\nlines")
    assert xp.load(model).metadata == {"author": "Zoë", "": ""}
    (x,), (y,) = model.graph.input, model.graph.output
    assert (x.type.denotation, y.type.denotation) == ("IMAGE", "TENSOR")
    assert [dim.denotation for dim in x.type.tensor_type.shape.dim] == ["DATA_BATCH", ""]


def test_source_lines_go_in_only_when_asked_for():
    def fn(x):
        return xp.take(xp.exp(x), xp.argmax(x, axis=0), axis=0)

    plain, marked = xp.export(fn, rows()), xp.export(fn, rows(), source_lines=True)
    line = f"{__file__}:{fn.__code__.co_firstlineno + 1}"
    assert {"Exp", "Gather"} <= {x.op_type for x in marked.graph.node if line in x.name}
    for model in plain, reexported(marked):
        assert b"test_export" not in model.SerializeToString()
    assert_same(plain_session(marked)(X), plain_session(plain)(X))


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"opset": 20}, ValueError, "opset is from 21 to"),
        ({"opset": newest_opset() + 1}, ValueError, "the newest that the installed onnxruntime"),
        ({"opset": "21"}, ValueError, "opset is from 21"),
        ({"docstring": ""}, TypeError, "no option 'docstring'"),
        ({"input_names": "x"}, ValueError, "input_names must list a name for each"),
        ({"output_names": ["a", "b"]}, ValueError, "output_names must list a name for each"),
        ({"output_names": ["x"]}, ValueError, "a name of its own, not 'x'"),
        ({"output_names": [""]}, ValueError, "a name of its own"),
        ({"metadata": {"version": 2}}, TypeError, "strings to strings"),
        ({"denotations": {"z": "IMAGE"}}, ValueError, "the key 'z'"),
        ({"dim_denotations": {"x": ["DATA_BATCH"]}}, ValueError, "each of the 2 axes"),
    ],
)
def test_bad_options(options, error, words):
    with pytest.raises(error, match=f"^export: .*{words}"):
        xp.export(lambda x: -x, rows(), **options)


def test_what_cannot_be_a_model():
    x, other = rows(), rows("other")
    with pytest.raises(ValueError, match="export: a model needs an output"):
        xp.export(lambda x: None, x)
    with pytest.raises(TypeError, match="takes 1 positional arguments, not 2"):
        xp.export(lambda x: x, x, other)
    with pytest.raises(ValueError, match="build: the input 'x' must be a placeholder"):
        xp.build({"x": x + 1}, {"y": x})
    with pytest.raises(xp.TracingError, match=r"build: .*other.*not among the inputs"):
        xp.build({"x": x}, {"y": x + other})


def test_a_sharding_annotation_is_written_as_multi_device_protos():
    def fn(x):
        x = shard(x * 2, {0: 2, -1: 1}, devices=[[0, 1], 3], mesh=["a", "b", "c", "d"], stage=1)
        return shard(-x, {1: 3}) + 1

    model = xp.export(fn, rows())
    assert model.ir_version == 11
    meshes = {each.name: (each.num_devices, each.device) for each in model.configuration}
    first, second = [node for node in model.graph.node if node.device_configurations]
    (layout,) = first.device_configurations
    (spec,) = layout.sharding_spec
    assert (meshes[layout.configuration_id], layout.pipeline_stage) == ((4, list("abcd")), 1)
    assert (spec.tensor_name, spec.device) == (first.output[0], [-1, 3])
    assert [(group.key, group.value) for group in spec.index_to_device_group_map] == [(-1, [0, 1])]
    splits = [(dim.axis, *dim.simple_sharding) for dim in spec.sharded_dim]
    assert [(axis, s.dim_param or s.dim_value, s.num_shards) for axis, s in splits] == [
        (0, "N", 2),
        (1, 3, 1),
    ]
    assert second.device_configurations[0].sharding_spec[0].device == [0, 1, 2]
    assert_same(plain_session(model)(X), [1 - X * 2])


@pytest.mark.parametrize(
    ("shards", "options", "words"),
    [
        ({2: 2}, {}, "axis 2 is out of range"),
        ({0: 0}, {}, "at least one shard"),
        ({0: 2**70}, {}, "at most 1,048,576 shards"),
        ({0: 2}, {"devices": [0]}, "2 shards each need a device"),
        ({0: 3}, {"mesh": 2}, "not all in a mesh of 2"),
    ],
)
def test_bad_sharding(shards, options, words):
    for x in rows(), xp.asarray(X):
        with pytest.raises(ValueError, match=f"^shard: .*{words}"):
            shard(x, shards, **options)


@pytest.mark.parametrize("dtype", ["int4", "uint4", "int2", "float8_e8m0fnu", "float8_e5m2"])
def test_a_narrow_input_or_constant_can_be_an_output(dtype):
    array = np.array([1, 0, -2]).astype(dtype)
    for result in xp.jit(lambda x: (x, x, xp.asarray(array)))(array):
        assert (result.dtype, result.tobytes()) == (array.dtype, array.tobytes())
