"""Elementwise functions."""

from . import arithmetic, bitwise, comparison, complex_parts, exponential, floating, powers
from .arithmetic import *
from .bitwise import *
from .comparison import *
from .complex_parts import *
from .exponential import *
from .floating import *
from .powers import *

__all__: list[str] = []
__all__ += arithmetic.__all__
__all__ += bitwise.__all__
__all__ += comparison.__all__
__all__ += complex_parts.__all__
__all__ += exponential.__all__
__all__ += floating.__all__
__all__ += powers.__all__
