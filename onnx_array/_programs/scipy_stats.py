"""The way through `scipy.stats` for lazy tensors.

Its functions sit in a wrapper that looks for NaN and copies shapes into a NumPy array. SciPy 1.17
lets every lazy array past that wrapper. SciPy 1.18 lets only Dask's past, with no setting for it.
"""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from .._graph.values import recording


class _OrTraced(NamedTuple):
    """SciPy's test of a namespace, which ours also passes in the thread of a trace."""

    is_dask: Callable[[ModuleType], bool]

    def __call__(self, namespace: ModuleType) -> bool:
        is_traced = namespace.__name__ == "onnx_array" and recording.get() is not None
        return is_traced or self.is_dask(namespace)


def admit_traces() -> None:
    """Let traces past the wrapper, if `scipy.stats` has been imported."""
    names = getattr(sys.modules.get("scipy.stats._axis_nan_policy"), "__dict__", {})
    if "is_dask" in names and not isinstance(names["is_dask"], _OrTraced):
        names["is_dask"] = _OrTraced(names["is_dask"])
