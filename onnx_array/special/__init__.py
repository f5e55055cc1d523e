"""Special functions of real arguments, under SciPy's names. `scipy.special` finds them here."""

from . import _distributions, _gamma, _logistic, _normal
from ._distributions import *
from ._gamma import *
from ._logistic import *
from ._normal import *

__all__: list[str] = []
__all__ += _distributions.__all__
__all__ += _gamma.__all__
__all__ += _logistic.__all__
__all__ += _normal.__all__
