"""Elementwise functions."""

from . import arithmetic, bitwise, comparison, complex_parts, floating, powers, transcendental
from .arithmetic import *
from .bitwise import *
from .comparison import *
from .complex_parts import *
from .floating import *
from .powers import *
from .transcendental import *

__all__: list[str] = []
__all__ += arithmetic.__all__
__all__ += bitwise.__all__
__all__ += comparison.__all__
__all__ += complex_parts.__all__
__all__ += transcendental.__all__
__all__ += floating.__all__
__all__ += powers.__all__
