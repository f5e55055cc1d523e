"""Operators on strings, and the lookup table that encodes them."""

from typing import Any

from .._base import dims, dtypes
from .._base.dtypes import Array
from .._graph.opsets import ML_DOMAIN
from .._graph.values import Value
from .emit import constant, emit, emit_many
from .movement import concat, flatten, reshape, slice_axis


def ranks(*strings: Value) -> list[Value]:
    """For each value of strings, integers that compare as all their elements do, by code point."""
    flat = concat(list(map(flatten, strings)), 0)
    results = [(flat.dtype, [None]), (dtypes.int64, [None]), (dtypes.int64, flat.shape)]
    joint = emit_many("Unique", [flat], results)[2]
    pieces = []
    start: dims.Size = 0
    for x in strings:
        stop = start + dims.size_of(x.shape)
        pieces.append(reshape(slice_axis(joint, 0, start, stop), x.shape))
        start = stop
    return pieces


def matches(x: Value, pattern: str) -> Value:
    """Whether each whole string matches a regular expression in RE2's syntax."""
    return emit("RegexFullMatch", [x], dtypes.bool, x.shape, pattern=pattern)


def positions(x: Value, keys: Array) -> Value:
    """Where each element stands among `keys`, or -1. Both are string, int64 or float64."""
    # onnxruntime 1.25 and 1.26 do not load an attribute that is a tensor of strings.
    is_text = keys.dtype == dtypes.string
    table: dict[str, Any] = (
        {"keys_strings": tuple(keys)} if is_text else {"keys_tensor": constant(keys)}
    )
    return emit(
        f"{ML_DOMAIN}:LabelEncoder",
        [x],
        dtypes.int64,
        x.shape,
        **table,
        values_tensor=constant(range(len(keys)), dtypes.int64),
        default_tensor=constant([-1], dtypes.int64),
    )
