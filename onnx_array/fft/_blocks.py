"""Running an eager transform on a few signals at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from .._graph.values import recording
from .._runtime.threads import share
from .._tensor.base import Tensor
from .._tensor.eager import EagerTensor, eager

#: The steps of a transform on about this many elements stay in the cache.
_BLOCK = 2**17


def in_blocks(function: Callable[[Tensor], Tensor], x: Tensor, axis: int) -> Tensor:
    """`function(x)`, which treats each signal along `axis` by itself."""
    if not isinstance(x, EagerTensor) or recording.get() or x.ndim == 1 or x.size < 2 * _BLOCK:
        return function(x)
    array = x._array
    across = max((i for i in range(x.ndim) if i != axis), key=array.shape.__getitem__)
    length = array.shape[across]
    step = max(_BLOCK * length // array.size, 1)
    keys = [(*[slice(None)] * across, slice(i, i + step)) for i in range(0, length, step)]
    first = function(eager(array[keys[0]]))._numpy()
    result = np.empty((*first.shape[:across], length, *first.shape[across + 1 :]), first.dtype)
    result[keys[0]] = first

    def work(numbers: Iterator[int]) -> None:
        for key in (keys[i + 1] for i in numbers):
            result[key] = function(eager(array[key]))._numpy()

    share(work, len(keys) - 1)
    return eager(result)
