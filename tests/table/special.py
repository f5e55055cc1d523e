import inspect

import numpy as np
import scipy.special

import onnx_array as xp

from ..strategies import broadcastable, dtypes
from . import Row, call


def row(name):
    count = len(inspect.signature(getattr(xp.special, name)).parameters)

    def reference(*arrays):
        wide = [x.astype(np.float64) for x in arrays]
        return getattr(scipy.special, name)(*wide).astype(arrays[0].dtype)

    calls = dtypes("f").flatmap(lambda dtype: broadcastable(*[dtype] * count, tame=True))
    # SciPy's own error is in this tolerance. tests/test_special.py holds the accuracy.
    return Row(getattr(xp.special, name), reference, calls.map(lambda xs: call(*xs)), ulps=64)


ROWS = [row(name) for name in xp.special.__all__]
