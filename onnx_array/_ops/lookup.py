"""Looking values up in a table."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._base import dtypes
from .._base.dtypes import DType
from .._primitives import movement, strings
from .._primitives.convert import convert
from .._tensor.base import Tensor
from .._tensor.registry import apply, composite, operation
from .creation import asarray

__all__ = ["map_values"]


@composite
def map_values(x: Tensor, /, mapping: Mapping[Any, Any], default: object) -> Tensor:
    """`mapping.get(element, default)` for each element, through one hash table.

    The keys are strings if `x` holds strings, and numbers otherwise. A NaN key matches NaN. The
    result has the dtype that `asarray` gives to the values and `default` together.
    """
    dtypes.require_kind(x.dtype, "biufs")
    if not hasattr(mapping, "items"):
        raise TypeError(f"the mapping is a dict, not a {type(mapping).__name__}")
    table = dict(mapping.items())
    values = asarray([*table.values(), default])
    if values.ndim != 1:
        raise ValueError("the values and the default must be scalars; map to indices, then take")
    # As one string, the keys are a static argument that is quick to look a session up by.
    return _map_values(x, json.dumps(list(table), default=_python_scalar), values)


def _python_scalar(key: object) -> Any:
    if isinstance(key, (np.number, np.bool_)) and key.dtype.kind in "biuf":
        return key.item()
    raise TypeError(f"keys are strings or real numbers, but one is {key!r}")


@operation
def _map_values(x: Tensor, keys_json: str, values: Tensor) -> Tensor:
    wide = {"s": dtypes.string, "f": dtypes.float64}.get(dtypes.kind(x.dtype), dtypes.int64)
    keys = json.loads(keys_json)
    rows = [row for row, key in enumerate(keys) if _can_equal(key, x.dtype)]
    with np.errstate(over="ignore"):
        table = np.array([keys[row] for row in rows], x.dtype).astype(wide)
    # The first of equal keys is found, so exact keys go before those that are rounded.
    order = np.argsort(
        [keys[i] != key for i, key in zip(rows, table.tolist(), strict=True)], stable=True
    )
    # The default stays last, where the position -1 of an unknown element finds it.
    values = values[asarray([*[rows[i] for i in order], -1])]
    if not rows:
        return apply(movement.expand, values[0], x.shape)
    return values[apply(strings.positions, apply(convert, x, wide), table[order])]


def _can_equal(key: object, dtype: DType) -> bool:
    """Whether an element of `dtype` can equal `key`. TypeError if they do not even compare."""
    if not isinstance(key, str if dtype == dtypes.string else (int, float)):
        wanted = "strings" if dtype == dtypes.string else "real numbers"
        raise TypeError(f"keys for a {dtypes.name(dtype)} tensor are {wanted}, but one is {key!r}")
    if isinstance(key, str) or dtypes.kind(dtype) == "f":
        return True
    low, high = (0, 1) if dtype == dtypes.bool else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return low <= key <= high and key == int(key)
