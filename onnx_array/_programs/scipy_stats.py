"""The way for lazy tensors through the wrapper around the functions of `scipy.stats`.

That wrapper moves the axis to the end, for which it wants fixed sizes, and searches a vector for
NaN. SciPy 1.17 skips it for lazy arrays, so `mode`, for one, takes the wrong axis. SciPy 1.18 does
not, so nothing has a dynamic batch. Neither has a setting for this, so two helpers are replaced.
"""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from .._base import dims
from .._base.dims import Shape
from .._graph import shapes
from .._tensor.lazy import LazyTensor

#: These give NaN for a vector that holds one, without the wrapper's search.
PROPAGATING_NAN = """
    chisquare circmean circstd circvar entropy gmean jarque_bera kstat kurtosis kurtosistest moment
    normaltest sem skew skewtest tmax tmean tmin ttest_1samp ttest_ind ttest_rel variation
""".split()  # noqa: SIM905


def _is_skipped(original: Callable[[Any], bool], subject: Any) -> bool:
    """Whether the wrapper steps aside. Where it does, it refuses a `nan_policy`."""
    wrapper = sys._getframe(1).f_locals
    if not isinstance(wrapper.get("temp"), LazyTensor):
        return original(subject)
    arguments = [*wrapper["args"], *wrapper["kwds"].values()]
    has_vectors = all(getattr(each, "ndim", 0) <= 1 for each in arguments)
    is_needless = has_vectors and wrapper["hypotest_fun_in"].__name__ in PROPAGATING_NAN
    return is_needless or "nan_policy" in wrapper["kwds"]


def _broadcast_shapes(
    original: Callable[..., Any], given: Sequence[Shape], axis: shapes.Axes = None
) -> Any:
    """The shape that all broadcast to. With `axis`, one for each, which keeps its lengths there."""
    if all(map(dims.is_static, given)):
        return original(given, axis)
    if axis is None:
        return shapes.broadcast(*given)
    ndim = max(map(len, given))
    axes, padded = shapes.axes_of(axis, ndim), [(1,) * (ndim - len(s)) + s for s in given]
    common = shapes.broadcast(
        *[tuple(1 if i in axes else s[i] for i in range(ndim)) for s in padded]
    )
    return [tuple(s[i] if i in axes else common[i] for i in range(ndim)) for s in padded]


_REPLACEMENTS: dict[str, Callable[..., Any]] = {
    "is_lazy_array": _is_skipped,
    "is_dask": _is_skipped,
    "_broadcast_shapes": _broadcast_shapes,
}


def admit_traces() -> None:
    """Replace the helpers, if `scipy.stats` has been imported. Other arrays meet the originals."""
    names = getattr(sys.modules.get("scipy.stats._axis_nan_policy"), "__dict__", {})
    for name, replacement in _REPLACEMENTS.items():
        if name in names and not isinstance(names[name], functools.partial):
            names[name] = functools.partial(replacement, names[name])
