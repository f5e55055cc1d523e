"""Values to and from protos."""

import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import onnx_array as xp
from onnx_array.interop import TENSOR_TYPE_MAP, from_proto, to_proto

every_code = pytest.mark.parametrize("code", TENSOR_TYPE_MAP, ids=TensorProto.DataType.Name)


def sample(code, shape):
    """Elements with varied bits, NaN and -0.0 among them where the type has those."""
    dtype, size = TENSOR_TYPE_MAP[code].np_dtype, int(np.prod(shape))
    if code == TensorProto.STRING:
        return np.resize(np.array(["", "naïve", "日本", "nul\0"], object), size).reshape(shape)
    numbers = [1, 0, -0.0, np.nan, -1.5, 1e-3] if "float" in dtype.name else [1, 0, 1]
    return np.resize(np.array(numbers), size).astype(dtype).reshape(shape)


def assert_identical(tensor, array):
    actual = np.asarray(tensor)
    assert isinstance(tensor, xp.EagerTensor)
    assert (actual.dtype, actual.shape) == (array.dtype, array.shape)
    bits = np.ndarray.tolist if array.dtype == object else np.ndarray.tobytes
    assert bits(actual) == bits(array)


def resent(proto):
    return type(proto).FromString(proto.SerializeToString())


def test_the_type_map_covers_every_code():
    assert set(TENSOR_TYPE_MAP) == set(TensorProto.DataType.values()) - {TensorProto.UNDEFINED}
    entry = TENSOR_TYPE_MAP[1]
    assert (entry.np_dtype, entry.storage_dtype, entry.name) == (np.float32, 1, "TensorProto.FLOAT")
    assert TENSOR_TYPE_MAP[TensorProto.INT8].storage_dtype == TensorProto.INT32


@every_code
@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (7,), (3, 5)], ids=str)
@pytest.mark.parametrize("sparse", [False, True])
def test_round_trip(code, shape, sparse):
    array = sample(code, shape)
    proto = resent(to_proto(xp.asarray(array), "name", sparse=sparse))
    assert (proto.values if sparse else proto).name == "name"
    assert (proto.values if sparse else proto).data_type == code
    assert_identical(from_proto(proto), array)


@every_code
def test_onnx_reads_what_we_write_and_we_read_its_typed_fields(code):
    array = sample(code, (2,))
    onnx.checker.check_tensor(to_proto(array))
    assert_identical(xp.asarray(numpy_helper.to_array(to_proto(array))), array)
    typed = helper.make_tensor("x", code, array.shape, array)
    assert not typed.HasField("raw_data")
    assert_identical(from_proto(typed), array)


@pytest.mark.parametrize("dtype", [">i4", ">f8", ">c8", ">u2"])
def test_byte_order_and_strides_do_not_matter(dtype):
    array = np.arange(12).reshape(3, 4).astype(dtype)[::-1].T
    assert to_proto(array) == numpy_helper.from_array(array.astype(dtype[1:], order="C"))


def test_asarray_takes_a_tensor_proto():
    proto = to_proto(np.arange(3))
    for x in xp.asarray(proto), from_proto(proto):
        x[0] = 7
        assert x.tolist() == [7, 1, 2]
    assert xp.asarray(proto, dtype=xp.float32).dtype == xp.float32


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(plain, value))
    return value if value is None else (value.dtype, value.tolist())


A, B = np.arange(3.0), np.zeros((0, 2))


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ([A, B], onnx.SequenceProto),
        ([], onnx.SequenceProto),
        ([[A], [], [A, B]], onnx.SequenceProto),
        ([A, None], onnx.SequenceProto),
        ([{"a": A}, {"é": B}], onnx.SequenceProto),
        ({3: A, -(2**40): B}, onnx.MapProto),
        ({"a": [A, B]}, onnx.MapProto),
        ({}, onnx.MapProto),
        (None, onnx.OptionalProto),
    ],
)
def test_containers_round_trip(value, kind, sparse):
    proto = resent(to_proto(value, "name", sparse=sparse))
    assert (type(proto), proto.name) == (kind, "name")
    assert plain(from_proto(proto)) == plain(value)
    wrapped = resent(to_proto(value, optional=True, sparse=sparse))
    assert isinstance(wrapped, onnx.OptionalProto)
    assert plain(from_proto(wrapped)) == plain(value)


def test_containers_agree_with_onnx():
    assert plain(from_proto(numpy_helper.from_list([A, B]))) == plain([A, B])
    assert plain(from_proto(numpy_helper.from_dict({1: A}))) == plain({1: A})
    assert plain(from_proto(numpy_helper.from_optional(A))) == plain(A)
    assert from_proto(numpy_helper.from_optional(None, dtype=onnx.OptionalProto.TENSOR)) is None
    assert plain(numpy_helper.to_list(to_proto([A, B]))) == plain([A, B])
    assert plain(numpy_helper.to_dict(to_proto({1: A}))) == plain({1: A})


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ([A, np.arange(2)], "one dtype, not float64 and int64"),
        ([A, [A]], "one kind"),
        ({1: A, "a": A}, "all strings or all integers"),
        (xp.placeholder((2,), xp.int8), "no value yet"),
    ],
)
def test_what_no_proto_holds_is_refused(value, words):
    with pytest.raises(TypeError, match=f"to_proto: .*{words}"):
        to_proto(value)


def sparse_tensor(values, indices, shape):
    values = numpy_helper.from_array(np.array(values, np.float32), "s")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), shape)


def test_a_sparse_tensor_has_flat_indices_or_coordinates():
    for indices in [1, 5], [[0, 1], [1, 2]]:
        assert from_proto(sparse_tensor([7, 8], indices, (2, 3))).tolist() == [[0, 7, 0], [0, 0, 8]]
    proto = to_proto(np.eye(3), "eye", sparse=True)
    onnx.checker.check_sparse_tensor(proto)
    assert list(proto.values.dims) == [3]


def test_a_huge_sparse_tensor_is_refused_before_memory_is_taken():
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"'s' of shape \(40000, 40000\) is too large to make"):
        from_proto(sparse_tensor([1], [0], (40_000, 40_000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24


@pytest.mark.parametrize(
    ("proto", "words"),
    [
        (TensorProto(data_type=1, dims=[3], raw_data=bytes(8)), "3 elements, but it holds 8 bytes"),
        (TensorProto(data_type=1, dims=[1], raw_data=bytes(7)), "disagree with its shape"),
        (TensorProto(data_type=1, dims=[1], float_data=[1, 2]), "2 entries in float_data"),
        (TensorProto(data_type=1, dims=[2], int64_data=[1, 2]), "0 entries in float_data"),
        (TensorProto(data_type=1, dims=[2**40, 2**40]), "disagree with its shape"),
        (TensorProto(data_type=1, dims=[-1], raw_data=bytes(8)), "negative size"),
        (TensorProto(data_type=8, dims=[2], string_data=[b"a"]), "disagree with its shape"),
        (TensorProto(data_type=8, dims=[1], string_data=[b"\xff"]), "not UTF-8"),
        (TensorProto(data_type=22, dims=[2], raw_data=bytes(2)), "disagree with its shape"),
        (TensorProto(data_type=22, dims=[2], int32_data=[1, 2]), "disagree with its shape"),
        (TensorProto(data_type=22, dims=[2**40], raw_data=bytes(2)), "disagree with its shape"),
        (TensorProto(data_type=99, dims=[0]), "99 is not an element type"),
        (sparse_tensor([1], [6], (2, 3)), "outside its shape"),
        (sparse_tensor([1], [[0, 3]], (2, 3)), "outside its shape"),
        (sparse_tensor([1, 2], [0], (2, 3)), "disagree with its shape"),
        (sparse_tensor([1, 2], [1, 1], (2, 3)), "a position twice"),
        (onnx.MapProto(key_type=7, keys=[1]), "1 distinct keys but 0 values"),
        (onnx.SequenceProto(elem_type=4, tensor_values=[to_proto(A)]), "another elem_type"),
    ],
)
def test_a_malformed_proto_is_refused(proto, words):
    with pytest.raises(ValueError, match=f"from_proto: .*{words}"):
        from_proto(proto)


@every_code
def test_external_data_are_read_from_the_base_dir(code, tmp_path):
    array = sample(code, (5,))
    if code == TensorProto.STRING:
        array = array.astype(bool)
    proto = to_proto(array)
    (tmp_path / "data").write_bytes(b"pad" + proto.raw_data + b"pad")
    onnx.external_data_helper.set_external_data(proto, "data", 3, len(proto.raw_data))
    proto.ClearField("raw_data")
    assert_identical(from_proto(proto, tmp_path), array)
    with pytest.raises(ValueError, match="base_dir"):
        from_proto(proto)
