"""Arrays as JSON, which every runtime's language can read. Needs only NumPy."""

import base64
from typing import Any

import numpy as np


def encode(array: Any) -> dict[str, Any]:
    """`array` as its type, shape and data."""
    array = np.asarray(array)
    if array.dtype.kind in "OU":
        return {"type": "string", "dims": array.shape, "data": array.ravel().tolist()}
    data = base64.b64encode(array.tobytes()).decode()
    return {"type": array.dtype.name, "dims": array.shape, "data": data}


def decode(item: dict[str, Any]) -> Any:
    """The inverse of `encode`."""
    if item["type"] == "string":
        return np.array(item["data"], object).reshape(item["dims"])
    return np.frombuffer(base64.b64decode(item["data"]), item["type"]).reshape(item["dims"]).copy()
