"""Tensors from whatever users have: arrays of any library, data frames, lists and scalars."""

import numbers
from typing import Any, TypeAlias

import array_api_compat
import numpy as np
import onnx

from .._base import dtypes
from .._base.dtypes import Array, DType
from .._base.scalars import Symbolic
from .._graph import protos
from .._graph.values import Value, recording
from .._primitives import movement
from .._primitives.convert import convert, scalar_value
from .base import Tensor
from .eager import created, eager
from .lazy import LazyTensor, lazy

#: A tensor, or a scalar that takes on the dtype of the tensors beside it.
Operand: TypeAlias = Tensor | bool | int | float | complex | str | Symbolic

PYTHON_SCALARS = (bool, int, float, complex, str)
_CONTAINERS = (list, tuple, range)


def as_tensor(obj: Any) -> Tensor:
    """`obj` as a tensor, on the same memory if that can be."""
    return obj if isinstance(obj, Tensor) else to_tensor(obj)


def to_tensor(obj: Any, dtype: DType | None = None, copy: bool | None = None) -> Tensor:
    """A tensor from anything that is not one yet."""
    if isinstance(obj, np.ndarray) and obj.dtype == object and recording.get():
        # `np.array(n)` wraps a dynamic size.
        obj = items if is_symbolic(items := obj.tolist()) else obj
    if is_symbolic(obj):
        return lazy(_assemble(obj, dtype or result_dtype(*_leaves(obj))))
    if isinstance(obj, (onnx.TensorProto, onnx.SparseTensorProto)):
        if copy is False:
            raise ValueError("a tensor cannot be made from a proto without a copy")
        is_dense = isinstance(obj, onnx.TensorProto)
        obj, copy = protos.read_tensor(obj) if is_dense else protos.read_sparse(obj), True
    if array_api_compat.is_array_api_obj(obj) and not hasattr(obj, "__array__"):
        obj = np.from_dlpack(obj)
    if isinstance(obj, np.ma.MaskedArray) and np.ma.is_masked(obj):
        raise ValueError("a tensor has no mask; say what the masked elements are with .filled()")
    is_new = isinstance(obj, (*_CONTAINERS, *PYTHON_SCALARS, np.generic))
    source = _from_python(obj, dtype) if is_new else np.asarray(obj)
    array = _in_table(source)
    if dtype is not None and dtype != array.dtype:
        array = (
            np.asarray(array, str).astype(dtype)
            if dtype == dtypes.string
            else array.astype(dtype, order="C")
        )
    is_new = is_new or array is not source
    if copy is False and is_new:
        raise ValueError(f"a tensor cannot be made from this {type(obj).__name__} without a copy")
    if is_new:
        return created(np.asarray(array, order="C"))
    return eager(array).copy() if copy else eager(array)


def _from_python(obj: Any, dtype: DType | None) -> Array:
    if dtype is not None and dtype != dtypes.string:
        with np.errstate(over="ignore"):
            return np.array(obj, dtype)
    array = np.array(obj)
    # NumPy would spell the numbers among strings, and drop trailing NULs.
    return np.array(obj, object) if array.dtype.kind == "U" else array


def _in_table(array: Array) -> Array:
    """The same values in a dtype of the table."""
    if array.dtype.kind == "S":
        array = np.strings.decode(array, "utf-8")
    if array.dtype.kind != "O":
        array = array.astype(dtypes.as_dtype(array.dtype), copy=False)
    if array.dtype.kind != "O":
        return array
    types = set(map(type, array.flat))
    if all(issubclass(each, str) for each in types):
        return array
    if all(issubclass(each, (numbers.Complex, np.bool_)) for each in types):
        result = np.array(array.tolist())
        if result.dtype.kind != "O":
            return result
        if types == {int}:
            raise OverflowError("an integer does not fit 64 bits; ask for a floating dtype")
    names = " and ".join(sorted(each.__name__ for each in types))
    raise TypeError(
        f"a tensor holds numbers or strings, not {names}; fill in missing values, make sparse "
        "data dense, and convert columns of different kinds one by one"
    )


def is_symbolic(obj: Any) -> bool:
    """Whether `obj` is, or is a nested list that holds, a lazy tensor or a symbolic number."""
    if isinstance(obj, (list, tuple)):
        return not set(map(type, obj)).issubset(PYTHON_SCALARS) and any(map(is_symbolic, obj))
    return isinstance(obj, (LazyTensor, Symbolic))


def _leaves(obj: Any) -> list[Operand]:
    if isinstance(obj, (list, tuple)):
        return [leaf for item in obj for leaf in _leaves(item)]
    return [as_operand(obj)]


def _assemble(obj: Any, dtype: DType) -> Value:
    if not isinstance(obj, (list, tuple)) or not obj:
        return value_in(as_operand(obj), dtype)
    return movement.concat([movement.unsqueeze(_assemble(item, dtype), [0]) for item in obj], 0)


def as_operand(obj: Any) -> Operand:
    """`obj` as a tensor, unless it is a Python or symbolic scalar."""
    if type(obj) in PYTHON_SCALARS or isinstance(obj, (Tensor, Symbolic)):
        return obj  # type: ignore[no-any-return]
    return to_tensor(obj)


def result_dtype(*operands: Operand | DType) -> DType:
    """The dtype that operands promote to."""
    return dtypes.promote(*map(_type_of, operands))


def _type_of(operand: Operand | DType) -> DType | type:
    if isinstance(operand, Tensor):
        return operand.dtype
    if isinstance(operand, Symbolic):
        return operand.python_type
    return operand if isinstance(operand, np.dtype) else type(operand)


def value_in(operand: Operand, dtype: DType) -> Value:
    """An operand as a graph value of `dtype`."""
    if isinstance(operand, Tensor):
        return convert(operand._read(), dtype)
    return scalar_value(operand, dtype)
