"""The DFT operator, in the one form in which its kernel is accurate."""

from .._graph.values import ABSENT, Value
from .boundary import packed
from .emit import emit, ints, pair
from .movement import gather, transpose


def power_of_two_dft(x: Value) -> Value:
    """The forward transform of the columns of a complex128 matrix, 2**k rows high.

    At other lengths the kernel's error grows with the length, and its inverse scales in float32.
    """
    rows = packed(transpose(x, [1, 0]))
    result = emit("DFT", [rows, ABSENT, ints(1)], rows.dtype, rows.shape)
    return transpose(pair(*[gather(result, ints(part), 2) for part in (0, 1)]), [1, 0])
