"""Elementwise functions."""

from .arithmetic import *
from .bitwise import *
from .comparison import *
from .complex_parts import *
from .floating import *
from .powers import *
from .transcendental import *
