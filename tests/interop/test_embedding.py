"""A loaded model as part of a trace."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression

import onnx_array as xp
from onnx_array._graph.opsets import opsets_of
from onnx_array._runtime.session import newest_opset

from ..routes import assert_same, export_and_load, plain_session
from .models import (
    WEIGHTS,
    eagerly,
    embedded,
    floats,
    linear,
    op_types,
    parse,
    reexported,
    under_jit,
)

every_way = pytest.mark.parametrize("call", [eagerly, under_jit, embedded])
X = floats(4, 3)
ROWS = xp.placeholder(("rows", 3), xp.float32)


def test_array_code_around_a_model_exports_as_one_file(route):
    network = xp.load(linear())
    result = route(lambda x: xp.sum(network(x - 1), axis=1), X)
    assert_same(result, ((X - 1) @ WEIGHTS).sum(axis=1), atol=1e-5)
    assert network(ROWS).shape == ("rows", 2)


def test_a_model_embedded_twice_stores_its_weights_once():
    weights = floats(3, 3)
    first, second = xp.load(linear(weights)), xp.load(linear(weights))
    model = xp.export(lambda x: second(first(x)) + first(-x), ROWS)
    assert len(model.graph.initializer) == 1
    assert_same(plain_session(model)(X), [X @ weights @ weights - X @ weights], atol=1e-5)


def test_each_embedding_of_a_random_model_draws_for_itself():
    noise = xp.load(parse("(float[N, 3] x) => (float[N, 3] y) { y = RandomUniformLike(x) }"))
    assert op_types(xp.export(lambda x: noise(x) - noise(x), ROWS)).count("RandomUniformLike") == 2


def test_a_model_inside_a_loop(route):
    double = xp.load(parse("(float[N] x) => (float[N] y) { y = Add(x, x) }"))
    result = route(lambda x: xp.scan(lambda c, _: (double(c), None), x, length=3)[0], X[0])
    assert_same(result, X[0] * 8)


def test_dynamic_sizes_are_checked_by_the_exported_model():
    model = xp.load(parse("(float[N] a, float[N] b) => (float[M] y) { y = Concat<axis=0>(a, b) }"))
    run = export_and_load(model, *[xp.placeholder((name,), xp.float32) for name in "PQ"])
    assert run(X[0], X[1]).shape == (6,)
    with pytest.raises(Exception, match="the input 'b' does not fit"):
        run(X[0], X[1, :2])


@every_way
def test_stale_shapes_inside_a_model_are_not_baked_in(call):
    model = parse("(float[N, 3] x) => (float[1, 3] y) <float[1, 3] t> { t = Neg(x) y = Abs(t) }")
    assert_same(call(model, X), abs(X))


def test_an_output_of_unknown_rank_is_an_error_in_a_trace_only():
    model = xp.load(parse("(float[N] x, int64[R] s) => (float[] y) { y = Reshape(x, s) }"))
    assert model(X[0], [3, 1]).shape == (3, 1)
    with pytest.raises(xp.TracingError, match="rank of its output 'y'"):
        model(*model.placeholders())


IMAGE = floats(1, 2, 4, 6)
OLD_NODES = [
    (6, "Clip<min=-0.5, max=0.5>(x)", {}, np.clip(IMAGE, -0.5, 0.5)),
    (6, "Add<broadcast=1>(x, k)", {"k": IMAGE[0, 0, 0]}, IMAGE + IMAGE[0, 0, 0]),
    (7, 'Upsample<scales=[1.0, 1.0, 2.0, 1.5], mode="linear">(x)', {}, None),
    (9, "Upsample(x, s)", {"s": np.float32([1, 1, 2, 1.5])}, None),
    (9, "Slice<starts=[1], ends=[3], axes=[2]>(x)", {}, None),
    (9, "Pad<pads=[0, 0, 1, 0, 0, 0, 0, 2], value=1.5>(x)", {}, None),
    (9, "BatchNormalization(x, k, k, k, k)", {"k": np.float32([1, 2])}, None),
    (9, "Scatter<axis=3>(x, i, x)", {"i": np.broadcast_to(np.arange(6)[::-1], IMAGE.shape)}, None),
    (10, "Resize(x, s)", {"s": np.float32([1, 1, 0.6, 1.7])}, None),
    (10, 'Resize<mode="linear">(x, s)', {"s": np.float32([1, 1, 0.6, 1.7])}, None),
    (11, "Resize(x, e, e, n)", {"e": np.float32([]), "n": np.array([1, 2, 3, 9])}, None),
    (11, "Softmax(x)", {}, None),
    (11, "Hardmax<axis=2>(x)", {}, None),
    (12, "ReduceSum<axes=[1, -1]>(x)", {}, None),
    (17, "ReduceMax<axes=[2]>(x)", {}, None),
    (18, "GroupNormalization<num_groups=1>(x, k, k)", {"k": np.float32([2])}, None),
]


@pytest.mark.parametrize(
    ("opset", "node", "constants", "expected"), OLD_NODES, ids=lambda x: str(x)[:9]
)
def test_a_node_of_an_older_opset_keeps_its_meaning(opset, node, constants, expected):
    sizes = "1, 2, 4, 6" if opset < 7 else "N, 2, H, W"
    model = parse(
        f"(float[{sizes}] x) => (float[?, ?, ?, ?] y) {{ y = {node} }}", opset, **constants
    )
    assert opsets_of(reexported(model)) == {"": 21}
    assert_same(embedded(model, IMAGE), eagerly(model, IMAGE), atol=1e-6)
    if expected is not None:
        assert_same(eagerly(model, IMAGE), expected)


@every_way
def test_a_newer_opset_is_kept_only_where_it_is_needed(call):
    plain = parse(
        "(float[N, 3] x) => (float[N, 3] y) { y = Sin(x) }", onnx.defs.onnx_opset_version()
    )
    assert opsets_of(reexported(plain)) == {"": 21}
    assert_same(call(plain, X), np.sin(X), ulps=4)
    bits = parse("(float[N, 3] x) => (int32[N, 3] y) { y = BitCast<to=6>(x) }", newest_opset())
    assert opsets_of(reexported(bits)) == {"": 26}
    assert_same(call(bits, X), X.view(np.int32))
    with pytest.raises(ValueError, match=r"BitCast of an embedded model needs opset 26.*opset 21"):
        reexported(bits, opset=21)


def test_a_node_never_moves_to_an_opset_that_reads_it_otherwise():
    node = 'y = ScatterElements<reduction="mean">(x, i, x)'
    model = parse(f"(float[2] x, int64[2] i) => (float[2] y) {{ {node} }}", 29)
    with pytest.raises(ValueError, match="ScatterElements of an embedded model needs opset 29"):
        reexported(model, opset=21)


def test_opsets_that_cannot_be_reconciled():
    def custom(version):
        graph = "(float[N, 3] x) => (float[N, 3] y) { y = com.microsoft.Gelu(x) }"
        return xp.load(parse(graph, extra=f', "com.microsoft": {version}'))

    assert_same(xp.jit(custom(1))(X), custom(1)(X))
    with pytest.raises(
        ValueError, match=r"'com.microsoft' cannot be reconciled.*version 1.*version 2"
    ):
        xp.export(lambda x: custom(1)(x) + custom(2)(x), ROWS)
    graph = (
        '(string[N] x) => (int64[N] y) { y = ai.onnx.ml.LabelEncoder<classes_strings=["a"]>(x) }'
    )
    old = xp.load(parse(graph, ml=1))
    with pytest.raises(ValueError, match=r"'ai.onnx.ml' cannot be reconciled.*LabelEncoder"):
        xp.export(lambda x: old(x) + xp.map_values(x, {"a": 1}, 0), *old.placeholders())


FUNCTIONS = """
    (float[N, 3] x) => (float[N, 3] y) { t = local.Leaky<slope=0.5>(x) y = local.Twice(t) }
    <domain: "local", opset_import: ["": 12, "local": 1]>
    Twice <first> (x) => (y) { t = local.Leaky<slope: float = @first>(x) y = local.Leaky(t) }
    <domain: "local", opset_import: ["": 12]>
    Leaky <slope: float = 0.25> (x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) }"""


@every_way
def test_local_functions(call):
    model = parse(FUNCTIONS, 12, extra=', "local": 1')
    assert_same(call(model, X), np.where(X > 0, X, X / 32))


def test_a_local_function_of_a_conflicting_opset():
    with pytest.raises(ValueError, match="cannot be reconciled: the local function 'Leaky'"):
        reexported(parse(FUNCTIONS, 21, extra=', "local": 1'))


@every_way
@pytest.mark.parametrize("opset", [11, 21])
def test_subgraphs_read_outer_values_and_may_change_shapes(call, opset):
    graph = """(float[N] x, int64 n, bool c) => (float[M] y) {
        t = Neg(x)
        y = Loop(n, c, x) <body = body (int64 i, bool go, float[?] v) => (bool on, float[?] w) {
            on = Identity(go)
            w = If(go) <
                then_branch = yes () => (float[?] a) { a = Concat<axis=0>(v, t, k) },
                else_branch = no () => (float[?] b) <float[1] z = {0}> { b = Identity(z) }>
        }>
    }"""
    model, x = parse(graph, opset, k=np.float32([9])), np.float32([1, 2])
    assert call(model, x, np.array(2), np.array(True)).tolist() == [1, 2, -1, -2, 9, -1, -2, 9]


@every_way
def test_nodes_out_of_order(call):
    assert_same(
        call(parse("(float[N, 3] x) => (float[N, 3] y) { y = Neg(t) t = Abs(x) }"), X), -abs(X)
    )


@every_way
def test_sparse_initializers_and_constants(call):
    values = numpy_helper.from_array(np.float32([5]), "s")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.array([1])), [3])
    model = parse("(float[N, 3] x) => (float[N, 3] y) { y = Sum(x, s, c) }")
    model.graph.sparse_initializer.append(sparse)
    model.graph.node.insert(0, helper.make_node("Constant", [], ["c"], sparse_value=sparse))
    assert_same(call(model, X), X + np.float32([0, 10, 0]), atol=1e-6)


def test_sparse_initializers_that_are_too_large_together():
    model = linear()
    for name in "abc":
        sparse = model.graph.sparse_initializer.add(dims=[2**29])
        sparse.values.CopyFrom(numpy_helper.from_array(np.float32([]), name))
    with pytest.raises(ValueError, match=r"load: .*too large to make dense"):
        xp.load(model)


@pytest.mark.parametrize("labels", [np.arange(4) % 2, np.array(["é", "b", "c", "b"])])
def test_a_skl2onnx_model(labels):
    estimator = LogisticRegression().fit(X, labels)
    model = xp.load(to_onnx(estimator, X[:1]))

    def score(x):
        return model(x * 2)

    exported = plain_session(xp.export(score, ROWS))
    for label, rows in score(X), xp.jit(score)(X), exported(X):
        assert label.tolist() == estimator.predict(X * 2).tolist()
        assert list(rows[0]) == estimator.classes_.tolist()
        table = [list(row.values()) for row in rows]
        np.testing.assert_allclose(table, estimator.predict_proba(X * 2), atol=1e-6)
    with pytest.raises(xp.TracingError, match=r"sequence of map.*zipmap"):
        xp.export(lambda x: model(x)[1][0], ROWS)


APPEND = parse("(seq(float[?]) s, float[K] x) => (seq(float[?]) t) { t = SequenceInsert(s, x) }")


@pytest.mark.parametrize("items", [[], [X[0], X[1, :2]]], ids=len)
def test_sequences_are_lists(items, route):
    append = xp.load(APPEND)
    assert_same(append(items, X[2]), [*items, X[2]])
    assert_same(xp.jit(append)(items, X[2]), [*items, X[2]])
    joined = route(lambda x, *items: xp.concat(append(append(items, x), -x)), X[2], *items)
    assert_same(joined, np.concatenate([*items, X[2], -X[2]]))


def test_an_exported_model_takes_and_gives_a_sequence():
    append = xp.load(APPEND)
    model = xp.export(lambda s, x: (t := append(s, x * 2), t[0]), *append.placeholders())
    onnx.checker.check_model(model, full_check=True)
    assert_same(xp.load(model)([X[0]], X[1]), ([X[0], X[1] * 2], X[0]))
    with pytest.raises(xp.TracingError, match="the length of a LazyContainer"):
        xp.export(lambda s, x: xp.concat(append(s, x)), *append.placeholders())
    with pytest.raises(TypeError, match=r"'s' takes sequence of float32\[\?\], not ndarray"):
        append(X, X[0])


@pytest.mark.parametrize("wrap", [lambda model: model, xp.jit], ids=["eager", "jit"])
def test_optionals_are_none(wrap):
    graph = """(float[3] x, optional(float[3]) o) => (float[3] y, optional(float[3]) p) {
        p = Identity(o)
        has = OptionalHasElement(o)
        y = If(has) <
            then_branch = yes () => (float[3] a) { v = OptionalGetElement(o) a = Add(x, v) },
            else_branch = no () => (float[3] b) { b = Neg(x) }>
    }"""
    for model in map(xp.load, (parse(graph), reexported(parse(graph)))):
        assert_same(wrap(model)(X[0], X[1]), (X[0] + X[1], X[1]))
        for y, p in wrap(model)(X[0], None), wrap(model)(X[0]):
            assert_same(y, -X[0])
            assert p is None


def test_maps_are_dicts(route):
    node = 'y = ai.onnx.ml.DictVectorizer<string_vocabulary=["a", "é", "c"]>(m)'
    proto = parse(f"(map(string, float) m) => (float[1, 3] y) {{ {node} }}", ml=1)
    expected = np.float32([[2, 0.5, 0]])
    for model in map(xp.load, (proto, reexported(proto))):
        assert_same(model({"é": 0.5, "a": 2, "unknown": 7}), expected)
    vectorize = xp.load(proto)
    assert_same(route(lambda x: vectorize({"é": x, "a": 2.0, "z": x}), np.float32(0.5)), expected)
    with pytest.raises(TypeError, match=r"takes map from string to float32.*keys are \[1\]"):
        vectorize({1: 1.0})


@pytest.mark.parametrize(
    "form", ['map_form="DENSE"', 'map_form="SPARSE", max_map=4', 'cast_to="TO_INT64"']
)
def test_a_map_is_cast_as_onnxruntime_casts_it(form, route):
    kind = "int64" if "INT" in form else "float"
    node = f"y = ai.onnx.ml.CastMap<{form}>(m)"
    model = xp.load(parse(f"(map(int64, float) m) => ({kind}[1, ?] y) {{ {node} }}", ml=1))
    assert_same(route(lambda x: model({2: x, 0: 1.5}), np.float32(3)), model({2: 3.0, 0: 1.5}))


def test_quantization_annotations_survive():
    model = parse(
        "(float[N, 3] x) => (float[N, 2] y) { h = MatMul(x, w) y = Relu(h) }",
        13,
        w=WEIGHTS,
        scale=np.float32(0.125),
    )
    for name in "w", "h", "y":
        note = model.graph.quantization_annotation.add(tensor_name=name)
        note.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    network = xp.load(model)
    result = reexported(xp.export(lambda x: network(x + 1) * 3, ROWS))
    constants = {x.name: numpy_helper.to_array(x) for x in result.graph.initializer}
    makers = {node.output[0]: node.op_type for node in result.graph.node}
    notes = result.graph.quantization_annotation
    assert [makers.get(note.tensor_name) for note in notes] == [None, "MatMul", "Relu"]
    assert_same(constants[notes[0].tensor_name], WEIGHTS)
    for note in notes:
        (parameter,) = note.quant_parameter_tensor_names
        assert (parameter.key, constants[parameter.value]) == ("SCALE_TENSOR", 0.125)
    assert_same(plain_session(result)(X), [np.maximum((X + 1) @ WEIGHTS, 0) * 3], atol=1e-5)


@pytest.mark.parametrize("opset", [12, 21])
def test_sharding_annotations_survive(opset):
    model = parse("(float[N, 3] x) => (float[N, 3] y) { y = Mul(k, x) }", opset, k=X[0])
    model.ir_version = 11
    model.configuration.add(name="pair", num_devices=2, device=["left", "right"])
    layout = model.graph.node[0].device_configurations.add(
        configuration_id="pair", pipeline_stage=1
    )
    for name in "x", "y":
        spec = layout.sharding_spec.add(tensor_name=name, device=[0, 1])
        spec.sharded_dim.add(axis=0).simple_sharding.add(num_shards=2)
    network = xp.load(model)
    result = xp.export(lambda x: -network(abs(x)), ROWS)
    (node,) = [node for node in result.graph.node if node.device_configurations]
    layout.sharding_spec[0].tensor_name, layout.sharding_spec[1].tensor_name = (
        node.input[1],
        node.output[0],
    )
    assert (node.op_type, list(node.device_configurations)) == ("Mul", [layout])
    assert (list(result.configuration), result.ir_version) == (list(model.configuration), 11)
    assert_same(plain_session(result)(X), [-(abs(X) * X[0])])
