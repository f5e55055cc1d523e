"""The Fourier transform extension. Lengths are arbitrary, and may be dynamic."""

from ._frequencies import *
from ._transforms import *
