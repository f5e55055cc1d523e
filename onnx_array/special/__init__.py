"""Special functions of real arguments, under SciPy's names. `scipy.special` finds them here."""

from . import _logistic, _normal
from ._logistic import *
from ._normal import *

__all__: list[str] = []
__all__ += _logistic.__all__
__all__ += _normal.__all__
