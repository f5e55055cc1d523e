"""Declared shapes, in which a string names a size and None is any size."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeAlias

import onnx

from .._base import dtypes
from .._base.dims import Dim, Size, as_size

Declared: TypeAlias = Size | str | None


def compatible_dimensions(*dims: Declared) -> bool:
    """Whether all of these sizes could be equal. A name, or None, can stand for any number."""
    return _can_be_equal([("", _key(size)) for size in dims])


def compatible_shapes(a: Sequence[Declared], b: Sequence[Declared]) -> bool:
    """Whether two shapes could be equal, with each name standing for one number throughout."""
    return len(a) == len(b) and _can_be_equal(zip(map(_key, a), map(_key, b), strict=True))


def _key(size: Declared) -> Hashable:
    if size is None:
        return object()
    if isinstance(size, (str, Dim)):
        return f"={size if isinstance(size, str) or '?' not in repr(size) else size.key}"
    return as_size(size)


def _can_be_equal(pairs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    bound: dict[Hashable, Hashable] = {}
    for a, b in pairs:
        while a in bound:
            a = bound[a]
        while b in bound:
            b = bound[b]
        if a != b:
            if isinstance(a, int) and isinstance(b, int):
                return False
            name, meaning = (b, a) if isinstance(a, int) else (a, b)
            bound[name] = meaning
    return True


def declared_shape(declared: onnx.TypeProto) -> tuple[int | str | None, ...] | None:
    """The shape in a tensor's type; None for another type, or if even the rank is open."""
    if not declared.tensor_type.HasField("shape"):
        return None
    return tuple(map(_declared_size, declared.tensor_type.shape.dim))


def _declared_size(dim: onnx.TensorShapeProto.Dimension) -> int | str | None:
    # Some exporters write -1 or "?" for a size that is unknown.
    if dim.HasField("dim_value"):
        return dim.dim_value if dim.dim_value >= 0 else None
    return str(dim.dim_param) if dim.dim_param not in ("", "?") else None


def element_type(declared: onnx.TypeProto) -> onnx.TypeProto:
    """The type of what a sequence, optional or map holds; any other type itself."""
    match declared.WhichOneof("value"):
        case "sequence_type":
            return declared.sequence_type.elem_type
        case "optional_type":
            return declared.optional_type.elem_type
        case "map_type":
            return declared.map_type.value_type
    return declared


def innermost_type(declared: onnx.TypeProto) -> onnx.TypeProto:
    """The type of the tensors inside any containers."""
    while (inner := element_type(declared)) is not declared:
        declared = inner
    return declared


def type_name(declared: onnx.TypeProto) -> str:
    """A type in short, such as `sequence of float32[N, 3]`."""
    kind = declared.WhichOneof("value")
    if (inner := element_type(declared)) is not declared:
        key = f" from {_dtype_name(declared.map_type.key_type)}" if kind == "map_type" else ""
        return f"{str(kind).removesuffix('_type')}{key} {'to' if key else 'of'} {type_name(inner)}"
    if kind != "tensor_type":
        return str(kind or "unknown").removesuffix("_type")
    shape = declared_shape(declared)
    sizes = "..." if shape is None else ", ".join("?" if n is None else str(n) for n in shape)
    return f"{_dtype_name(declared.tensor_type.elem_type)}[{sizes}]"


def _dtype_name(code: int) -> str:
    return dtypes.name(dtypes.BY_CODE[code].np_dtype) if code in dtypes.BY_CODE else "unknown"
