import numpy as np
from hypothesis import strategies as st

import onnx_array as xp

from ..strategies import arrays, axes_of, axis_of, dtypes, shapes
from . import Row, call

norms = st.sampled_from(["backward", "ortho", "forward"])
lengths = st.integers(1, 9)


@st.composite
def along_one_axis(draw, kinds):
    x = draw(arrays(kinds, shapes(min_dims=1), tame=True))
    axis = draw(axis_of(x))
    n = draw(lengths | st.none() if x.shape[axis] > 1 else lengths)
    # NumPy's real inverse reads uninitialised memory when it is given no frequency at all.
    x = x if x.shape[axis] else np.insert(x, 0, 1, axis)
    return call(x, n=n, axis=axis, norm=draw(norms))


@st.composite
def along_several_axes(draw, kinds):
    x = draw(arrays(kinds, shapes(min_dims=1, min_side=2), tame=True))
    if draw(st.booleans()):
        return call(x, norm=draw(norms))
    axes = draw(st.permutations(range(x.ndim)))[: draw(st.integers(1, x.ndim))]
    s = draw(st.none() | st.tuples(*[lengths | st.just(-1) for _ in axes]))
    return call(x, s=s, axes=axes, norm=draw(norms))


def transform(name, calls):
    # Sums of up to 64 terms of up to 4 + 4j may cancel.
    return Row(getattr(xp.fft, name), getattr(np.fft, name), calls, ulps=8, absolute_ulps=512)


def frequencies(name):
    def reference(n, d, dtype):
        return getattr(np.fft, name)(n, d).astype(dtype)

    calls = st.builds(call, lengths, d=st.integers(1, 3) | st.floats(0.1, 5), dtype=dtypes("f"))
    return Row(getattr(xp.fft, name), reference, calls, ulps=2)


shifts = arrays(shape=shapes(min_dims=1)).flatmap(
    lambda x: st.builds(call, st.just(x), axes=axes_of(x).filter(lambda axes: axes != ()))
)

ROWS = [
    *[transform(name, along_one_axis("fc")) for name in ("fft", "ifft", "irfft", "hfft")],
    *[transform(name, along_one_axis("f")) for name in ("rfft", "ihfft")],
    *[transform(name, along_several_axes("fc")) for name in ("fftn", "ifftn", "irfftn")],
    transform("rfftn", along_several_axes("f")),
    frequencies("fftfreq"),
    frequencies("rfftfreq"),
    Row(xp.fft.fftshift, np.fft.fftshift, shifts),
    Row(xp.fft.ifftshift, np.fft.ifftshift, shifts),
]
