"""ONNX's types, protos, shapes and opsets. These are the helpers that the package itself uses."""

from collections.abc import Mapping
from types import MappingProxyType

from .._base import dtypes as _dtypes
from .._graph.op_types import (
    element_wise_binary_op_types,
    element_wise_op_cmp_types,
    unary_like_op_types,
)
from .._graph.opsets import choose_consistent_domain_opset, compatible_opsets
from .._graph.signatures import compatible_dimensions, compatible_shapes
from .._tensor.containers import LazyContainer
from ._protos import from_proto, to_proto
from ._sharding import shard

#: Each ONNX type code, with an entry that has `np_dtype`, `storage_dtype` and `name`.
TENSOR_TYPE_MAP: Mapping[int, _dtypes.TypeInfo] = MappingProxyType(_dtypes.BY_CODE)

__all__ = [
    "TENSOR_TYPE_MAP",
    "LazyContainer",
    "choose_consistent_domain_opset",
    "compatible_dimensions",
    "compatible_opsets",
    "compatible_shapes",
    "element_wise_binary_op_types",
    "element_wise_op_cmp_types",
    "from_proto",
    "shard",
    "to_proto",
    "unary_like_op_types",
]
