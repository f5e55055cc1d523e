"""NumPy arrays to and from TensorProto and SparseTensorProto, with their data checked."""

import math
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, external_data_helper, helper, numpy_helper

from .._base import dtypes
from .._base.dtypes import Array, DType

#: A tensor of more bytes than this is a weight: it travels beside its model, not inside it.
LARGE = 2**20
#: The most bytes that the dense forms of a model's sparse tensors may take together.
MOST_DENSE_BYTES = 2**32


class Folder(NamedTuple):
    """The real folders in which external data are looked up, and within which they must lie."""

    roots: tuple[str, ...]

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> "Folder":
        """The folder at `path`."""
        return cls((os.path.realpath(path),))

    @classmethod
    def of_file(cls, path: str | os.PathLike[str]) -> "Folder":
        """The folder of a model. Download caches link a model and its data into another one."""
        beside = os.path.realpath(os.path.dirname(path))
        return cls((beside, os.path.dirname(os.path.realpath(path))))


def dtype_of(code: int) -> DType:
    """The dtype with this ONNX type code."""
    if code not in dtypes.BY_CODE:
        raise ValueError(f"{code} is not an element type that onnx {onnx.__version__} defines")
    return dtypes.BY_CODE[code].np_dtype


def write_tensor(tensor: TensorProto, array: Array) -> None:
    """Store `array` in an empty `tensor`, in place, as one of over 2 GB cannot be appended."""
    tensor.data_type = dtypes.TABLE[array.dtype].code
    tensor.dims.extend(array.shape)
    if array.dtype == dtypes.string:
        tensor.string_data.extend(text.encode() for text in array.flat)
    else:
        tensor.raw_data = raw_bytes(array)


def raw_bytes(array: Array) -> bytes:
    """The numbers in `array` as ONNX stores them: little-endian, and packed if under a byte."""
    if dtypes.kind(array.dtype) == "n":
        return numpy_helper.from_array(array).raw_data
    return numpy_helper.tobytes_little_endian(array)


def stored_size(tensor: TensorProto) -> int:
    """About how many bytes `tensor` takes in its model. It may be too large to serialize."""
    if not tensor.HasField("raw_data"):
        return int(tensor.ByteSize())
    return math.prod(tensor.dims) * dtype_of(tensor.data_type).itemsize


def is_weight(array: Array) -> bool:
    """Whether `array` is large, and of a type that external data can hold."""
    return array.nbytes > LARGE and array.dtype != dtypes.string


def write_stub(tensor: TensorProto, array: Array) -> None:
    """Describe `array` in an empty `tensor`, as external data that is held in memory."""
    tensor.data_type = dtypes.TABLE[array.dtype].code
    tensor.dims.extend(array.shape)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="#memory")


def read_tensor(tensor: TensorProto, folder: Folder | None = None) -> Array:
    """The array in `tensor`, which may be read-only. External data must lie within `folder`."""
    dtype, shape = dtype_of(tensor.data_type), tuple(tensor.dims)
    what = f"the tensor {tensor.name!r}" if tensor.name else "the tensor"
    if any(size < 0 for size in shape):
        raise ValueError(f"{what} has the shape {shape}, with a negative size")
    if external_data_helper.uses_external_data(tensor):
        data = _external_bytes(tensor, folder, what)
        if dtypes.kind(dtype) not in "ns" and len(data) == math.prod(shape) * dtype.itemsize:
            return _from_little_endian(data, dtype).reshape(shape)
        tensor = TensorProto(data_type=tensor.data_type, dims=shape, raw_data=data)
    try:
        if dtype == dtypes.string:
            # onnx would drop trailing NULs, and pad every string to the longest.
            return np.array([text.decode() for text in tensor.string_data], dtype).reshape(shape)
        array = numpy_helper.to_array(tensor)
    except UnicodeDecodeError as error:
        raise ValueError(f"{what} holds a string that is not UTF-8: {error}") from None
    except ValueError:
        array = None
    if array is None or (dtypes.kind(dtype) == "n" and _has_surplus(tensor, array)):
        raise ValueError(
            f"the data of {what} disagree with its shape: {dtypes.name(dtype)}{list(shape)} has "
            f"{math.prod(shape)} elements, but it holds {_content(tensor)}"
        )
    return array


def _has_surplus(tensor: TensorProto, array: Array) -> bool:
    """Whether a packed tensor has bytes left over, which onnx would ignore."""
    is_six_bit = "float6" in array.dtype.name  # These are not packed in int32_data.
    size = len(raw_bytes(array))
    return len(tensor.raw_data) > size or (len(tensor.int32_data) > size and not is_six_bit)


def _content(tensor: TensorProto) -> str:
    if tensor.HasField("raw_data"):
        return f"{len(tensor.raw_data)} bytes"
    field = helper.tensor_dtype_to_field(tensor.data_type)
    return f"{len(getattr(tensor, field))} entries in {field}"


def _from_little_endian(data: bytes, dtype: DType) -> Array:
    array = np.frombuffer(data, dtype)
    return array if np.little_endian else array.byteswap()


def _external_bytes(tensor: TensorProto, folder: Folder | None, what: str) -> bytes:
    info = external_data_helper.ExternalDataInfo(tensor)
    what = f"{what} keeps its external data in {info.location!r}"
    if folder is None:
        raise ValueError(f"{what}; load the model by its path, or give from_proto a base_dir")
    paths = [os.path.realpath(os.path.join(root, info.location)) for root in folder.roots]
    path = next(filter(os.path.isfile, paths), paths[0])
    named = os.path.normpath(info.location)
    is_inside = any(path.startswith(os.path.join(root, "")) for root in folder.roots)
    if os.path.isabs(named) or named.split(os.sep)[0] == os.pardir or not is_inside:
        raise ValueError(
            f"{what}, which leads outside the model's folder {folder.roots[0]}; put the file "
            "itself, not a link, beside the model, under a relative name"
        )
    if not os.path.isfile(path):
        raise FileNotFoundError(
            f"{what}, which is missing from {folder.roots[0]}; copy it with the model"
        )
    start, size = info.offset or 0, os.path.getsize(path)
    end = max(start, size) if info.length is None else start + info.length
    if end > size:
        raise ValueError(f"{what}, which is truncated: it has {size:,} bytes, not {end:,}")
    with open(path, "rb") as stream:
        stream.seek(start)
        return stream.read(end - start)


def check_dense_size(tensors: Sequence[onnx.SparseTensorProto]) -> None:
    """Raise ValueError if these sparse tensors are too large to make dense."""
    sizes = [abs(math.prod(x.dims)) * dtype_of(x.values.data_type).itemsize for x in tensors]
    if sum(sizes) > MOST_DENSE_BYTES:
        largest = tensors[sizes.index(max(sizes))]
        raise ValueError(
            f"{_sparse_name(largest)} of shape {tuple(largest.dims)} is too large to make dense: "
            f"that takes {sum(sizes):,} bytes in all, and the limit is {MOST_DENSE_BYTES:,}. Keep "
            "its values and indices as separate tensors"
        )


def _sparse_name(sparse: onnx.SparseTensorProto) -> str:
    return (
        f"the sparse tensor {sparse.values.name!r}" if sparse.values.name else "the sparse tensor"
    )


def read_sparse(sparse: onnx.SparseTensorProto, folder: Folder | None = None) -> Array:
    """The dense array that `sparse` stands for."""
    dtype, shape = dtype_of(sparse.values.data_type), tuple(sparse.dims)
    what = _sparse_name(sparse)
    if any(size < 0 for size in shape):
        raise ValueError(f"{what} has the shape {shape}, with a negative size")
    size = math.prod(shape)
    check_dense_size([sparse])
    entries = read_tensor(sparse.values, folder)
    dense = np.full(size, "", dtype) if dtype == dtypes.string else np.zeros(size, dtype)
    if entries.size or sparse.HasField("indices"):
        indices = read_tensor(sparse.indices, folder)
        layouts = ((entries.size,), (entries.size, len(shape)))
        if entries.ndim != 1 or indices.dtype.kind != "i" or indices.shape not in layouts:
            raise ValueError(
                f"the data of {what} disagree with its shape {shape}: it has values of shape "
                f"{entries.shape} and {dtypes.name(indices.dtype)} indices of shape {indices.shape}"
            )
        if np.any((indices < 0) | (indices >= (size if indices.ndim == 1 else np.array(shape)))):
            raise ValueError(f"{what} has an index that lies outside its shape {shape}")
        if indices.ndim == 2:
            indices = indices @ np.array(
                [math.prod(shape[i + 1 :]) for i in range(len(shape))], int
            )
        if np.unique(indices).size != indices.size:
            raise ValueError(f"{what} lists a position twice")
        dense[indices] = entries
    return dense.reshape(shape)


def write_sparse(sparse: onnx.SparseTensorProto, array: Array) -> None:
    """Store the elements of `array` that have any bit set, so that -0.0 is kept."""
    flat = np.ascontiguousarray(array).reshape(-1)
    if array.dtype == dtypes.string:
        indices = np.flatnonzero(flat != "")
    else:
        indices = np.flatnonzero(flat.view(np.uint8).reshape(-1, flat.itemsize).any(axis=1))
    sparse.dims.extend(array.shape)
    write_tensor(sparse.values, flat[indices])
    write_tensor(sparse.indices, indices.astype(dtypes.int64))
