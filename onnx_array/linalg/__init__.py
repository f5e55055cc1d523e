"""The linear algebra extension. Every function of matrices also takes stacks of them."""

from .._base.errors import LinAlgError as LinAlgError
from .._ops.linear_algebra import *
from ._decompositions import *
from ._norms import *
from ._products import *
from ._systems import *
