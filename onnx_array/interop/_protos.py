"""Tensors, lists, dicts and None, to and from ONNX's protos for data."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from onnx import MapProto, OptionalProto, SequenceProto, SparseTensorProto, TensorProto

from .._base import dtypes
from .._base.errors import USER_ERRORS, blame
from .._graph import protos
from .._tensor.convert import as_tensor
from .._tensor.eager import created

DataProto: TypeAlias = TensorProto | SparseTensorProto | SequenceProto | MapProto | OptionalProto

#: What each kind of data is called in a SequenceProto or an OptionalProto.
_KINDS = {
    "tensor": TensorProto,
    "sparse_tensor": SparseTensorProto,
    "sequence": SequenceProto,
    "map": MapProto,
    "optional": OptionalProto,
}


def to_proto(
    value: Any, name: str | None = None, *, sparse: bool = False, optional: bool = False
) -> DataProto:
    """A tensor, list, dict or None as a TensorProto, SequenceProto, MapProto or OptionalProto.

    With `sparse`, tensors become SparseTensorProto. With `optional`, any value becomes an
    OptionalProto, as do the items of a list that holds None.
    """
    proto: DataProto = _KINDS["optional" if optional else _kind(value, sparse)]()
    try:
        _write(proto, value, sparse)
    except USER_ERRORS as error:
        blame(error, "to_proto")
        raise
    if name is not None:
        (proto.values if isinstance(proto, SparseTensorProto) else proto).name = name
    return proto


def _kind(value: Any, sparse: bool) -> str:
    if value is None:
        return "optional"
    if isinstance(value, (list, tuple, Mapping)):
        return "map" if isinstance(value, Mapping) else "sequence"
    return "sparse_tensor" if sparse else "tensor"


def _write(proto: DataProto, value: Any, sparse: bool) -> None:
    if isinstance(proto, TensorProto):
        protos.write_tensor(proto, as_tensor(value)._numpy())
    elif isinstance(proto, SparseTensorProto):
        protos.write_sparse(proto, as_tensor(value)._numpy())
    elif isinstance(proto, SequenceProto):
        _write_sequence(proto, value, sparse)
    elif isinstance(proto, MapProto):
        _write_keys(proto, list(value))
        _write_sequence(proto.values, list(value.values()), sparse)
    elif value is not None:
        kind = _kind(value, sparse)
        proto.elem_type = getattr(proto, kind.upper())
        _write(getattr(proto, f"{kind}_value"), value, sparse)


def _write_sequence(proto: SequenceProto, items: Sequence[Any], sparse: bool) -> None:
    kinds = {_kind(item, sparse) for item in items}
    if len(others := kinds - {"optional"}) > 1:
        raise TypeError(f"the items must be of one kind, not {' and '.join(sorted(others))}")
    if others <= {"tensor", "sparse_tensor"}:
        items = [item if item is None else as_tensor(item) for item in items]
        if len(names := {dtypes.name(x.dtype) for x in items if x is not None}) > 1:
            raise TypeError(f"the items must have one dtype, not {' and '.join(sorted(names))}")
    kind = "optional" if "optional" in kinds else next(iter(kinds), "tensor")
    proto.elem_type = getattr(proto, kind.upper())
    for item in items:
        _write(getattr(proto, f"{kind}_values").add(), item, sparse)


def _write_keys(proto: MapProto, keys: list[Any]) -> None:
    if keys and all(isinstance(key, str) for key in keys):
        proto.key_type = TensorProto.STRING
        proto.string_keys.extend(key.encode() for key in keys)
    elif all(isinstance(key, (int, np.integer)) and not isinstance(key, bool) for key in keys):
        proto.key_type = TensorProto.INT64
        proto.keys.extend(map(int, keys))
    else:
        names = " and ".join(sorted({type(key).__name__ for key in keys}))
        raise TypeError(f"the keys of a map are all strings or all integers, not {names}")


def from_proto(proto: DataProto, base_dir: str | os.PathLike[str] | None = None) -> Any:
    """The tensor, list, dict or None in a proto. A sparse tensor is made dense.

    External data are read from `base_dir`, and must lie within it.
    """
    try:
        return _read(proto, None if base_dir is None else protos.Folder.at(base_dir))
    except USER_ERRORS as error:
        blame(error, "from_proto")
        raise


def _read(proto: DataProto, folder: protos.Folder | None) -> Any:
    if isinstance(proto, TensorProto):
        return created(np.require(protos.read_tensor(proto, folder), requirements="W"))
    if isinstance(proto, SparseTensorProto):
        return created(protos.read_sparse(proto, folder))
    if isinstance(proto, MapProto):
        is_text = proto.key_type == TensorProto.STRING
        keys = [key.decode() for key in proto.string_keys] if is_text else list(proto.keys)
        items = _read(proto.values, folder)
        if not len(keys) == len(set(keys)) == len(items):
            raise ValueError(f"a map has {len(set(keys))} distinct keys but {len(items)} values")
        return dict(zip(keys, items, strict=True))
    if not isinstance(proto, (SequenceProto, OptionalProto)):
        raise TypeError(
            "takes a TensorProto, SparseTensorProto, SequenceProto, MapProto or OptionalProto, not "
            f"{type(proto).__name__}; for a model, use load"
        )
    content = None
    for field, held in proto.ListFields():
        if field.message_type:
            kind = field.name.rpartition("_")[0]
            if proto.elem_type != getattr(proto, kind.upper()):
                raise ValueError(f"a {type(proto).__name__} has {field.name} of another elem_type")
            content = held
    if isinstance(proto, SequenceProto):
        return [_read(item, folder) for item in content or ()]
    return None if content is None else _read(content, folder)
