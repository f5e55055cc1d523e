"""Shape rules for the nodes of an embedded model, where ONNX's inference leaves sizes open."""

from collections.abc import Sequence

from .._base import dims
from .._base.dims import Size
from . import op_types, shapes
from .opsets import FOREIGN_DOMAIN, ML_DOMAIN
from .values import Value

_BROADCASTING = op_types.element_wise_binary_op_types() | op_types.element_wise_op_cmp_types()
_BROADCASTING |= {"Max", "Mean", "Min", "Sum", "Where"}
_UNARY_LIKE = op_types.unary_like_op_types()


def completed_shape(
    op: str, inputs: Sequence[Value], inferred: Sequence[Size | None] | None
) -> Sequence[Size | None] | None:
    """The shape of a node's one result, if we can tell more of it than `inferred` does."""
    if any("@type" in x.attrs for x in inputs):
        return None
    if op == f"{ML_DOMAIN}:ArrayFeatureExtractor":
        return (*(inputs[0].shape[:-1] or [1]), dims.size_of(inputs[1].shape))
    if inferred is None or all(size is not None for size in inferred):
        return None
    op_type = op.removeprefix(f"{FOREIGN_DOMAIN}:")
    if op_type in _BROADCASTING or op_type in _UNARY_LIKE:
        operands = inputs if op_type in _BROADCASTING else inputs[:1]
        ours = shapes.broadcast(*[x.shape for x in operands])
        return [n if size is None else size for size, n in zip(inferred, ours, strict=False)]
    known = [size for size in inferred if size is not None]
    if op_type in ("Flatten", "Reshape") and len(known) == len(inferred) - 1:
        count = dims.size_of(tuple(known))
        if isinstance(count, int) and count:
            rest = dims.size_of(inputs[0].shape) // count
            return [rest if size is None else size for size in inferred]
    return None
