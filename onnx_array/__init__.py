"""The Python Array API on ONNX: run code on eager tensors, and export it from lazy ones."""

from . import _integrations
from . import fft as fft
from . import interop as interop
from . import linalg as linalg
from . import npx as npx
from . import special as special
from ._base.dtypes import bfloat16 as bfloat16
from ._base.dtypes import bool as bool
from ._base.dtypes import complex64 as complex64
from ._base.dtypes import complex128 as complex128
from ._base.dtypes import float4_e2m1fn as float4_e2m1fn
from ._base.dtypes import float6_e2m3fn as float6_e2m3fn
from ._base.dtypes import float6_e3m2fn as float6_e3m2fn
from ._base.dtypes import float8_e4m3fn as float8_e4m3fn
from ._base.dtypes import float8_e4m3fnuz as float8_e4m3fnuz
from ._base.dtypes import float8_e5m2 as float8_e5m2
from ._base.dtypes import float8_e5m2fnuz as float8_e5m2fnuz
from ._base.dtypes import float8_e8m0fnu as float8_e8m0fnu
from ._base.dtypes import float16 as float16
from ._base.dtypes import float32 as float32
from ._base.dtypes import int2 as int2
from ._base.dtypes import int4 as int4
from ._base.dtypes import int8 as int8
from ._base.dtypes import int16 as int16
from ._base.dtypes import int32 as int32
from ._base.dtypes import int64 as int64
from ._base.dtypes import string as string
from ._base.dtypes import uint2 as uint2
from ._base.dtypes import uint4 as uint4
from ._base.dtypes import uint8 as uint8
from ._base.dtypes import uint16 as uint16
from ._base.dtypes import uint32 as uint32
from ._base.dtypes import uint64 as uint64
from ._base.errors import TracingError as TracingError
from ._base.float64 import float64 as float64
from ._debugging.listing import *
from ._debugging.picture import *
from ._debugging.verify import *
from ._ops import methods as _methods
from ._ops.control import *
from ._ops.creation import *
from ._ops.data_types import *
from ._ops.elementwise.arithmetic import *
from ._ops.elementwise.bitwise import *
from ._ops.elementwise.comparison import *
from ._ops.elementwise.complex_parts import *
from ._ops.elementwise.floating import *
from ._ops.elementwise.powers import *
from ._ops.elementwise.transcendental import *
from ._ops.indexing import *
from ._ops.info import *
from ._ops.linear_algebra import *
from ._ops.lookup import *
from ._ops.manipulation import *
from ._ops.searching import *
from ._ops.sets import *
from ._ops.sorting import *
from ._ops.statistical import *
from ._ops.utility import *
from ._programs.export import *
from ._programs.files import *
from ._programs.jit import *
from ._programs.models import *
from ._runtime.threads import *
from ._tensor.base import Tensor as Tensor
from ._tensor.eager import EagerTensor as EagerTensor
from ._tensor.lazy import LazyTensor as LazyTensor

__version__ = "0.1.0"

_methods.bind()
_integrations.bind()
