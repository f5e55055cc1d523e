"""onnxruntime sessions that take and return NumPy arrays, and raise errors that teach."""

import builtins
import ctypes
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper

from .._base import dtypes
from .._base.dtypes import Array
from .._base.errors import LinAlgError

_FATAL_ONLY = 4
_RUN_OPTIONS = ort.RunOptions()
_RUN_OPTIONS.log_severity_level = _FATAL_ONLY

#: The types that the binding does not take or give as NumPy arrays.
_OPAQUE = {code for code, row in dtypes.BY_CODE.items() if row.np_dtype.type.__module__ != "numpy"}
_LABEL = re.compile(r"Name:'\[(\w+)\] (.*?) #\d+' Status", re.DOTALL)


class Session:
    """A loaded model. It runs on the calling thread, so it holds no thread and survives a fork."""

    def __init__(self, model: onnx.ModelProto, *, optimize: bool = False) -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        # An arena would keep the memory of freed results.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        if not optimize:
            options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            self._session = ort.InferenceSession(
                model.SerializeToString(), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:
            raise _explained(error, "load") from None
        graph = model.graph
        self._inputs = [info.name for info in graph.input]
        self._outputs = [info.name for info in graph.output]
        types = {info.type.tensor_type.elem_type for info in (*graph.input, *graph.output)}
        # The binding beneath InferenceSession skips checks that cost as much as a small kernel.
        self._run: Callable[..., list[Array]] = (
            self._run_opaque if types & _OPAQUE else self._session._sess.run
        )

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        """The model's outputs for real arrays in native byte order, one for each input."""
        try:
            return self._run(self._outputs, dict(zip(self._inputs, arrays)), _RUN_OPTIONS)  # noqa: B905
        except Exception as error:
            raise _explained(error, "run") from None

    def _run_opaque(self, outputs: list[str], feeds: dict[str, Array], options: Any) -> list[Array]:
        values = {name: _to_ort(array) for name, array in feeds.items()}
        return list(map(_from_ort, self._session.run_with_ort_values(outputs, values, options)))


def _to_ort(array: Array) -> Any:
    code = dtypes.TABLE[array.dtype].code
    if code not in _OPAQUE:
        return ort.OrtValue.ortvalue_from_numpy(np.asarray(array, order="C"))
    value = ort.OrtValue.ortvalue_from_shape_and_type(array.shape, code)
    packed = numpy_helper.from_array(array).raw_data
    ctypes.memmove(value.data_ptr(), packed, len(packed))
    return value


def _from_ort(value: Any) -> Array:
    if value.element_type() not in _OPAQUE:
        return np.asarray(value.numpy())
    packed = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    proto = onnx.TensorProto(data_type=value.element_type(), dims=value.shape(), raw_data=packed)
    return numpy_helper.to_array(proto).copy()


def _explained(error: Exception, action: str) -> Exception:
    """The exception that a failing node's label asks for, or the nearest that fits."""
    text = str(error)
    if isinstance(error, MemoryError) or re.search(
        "bad_alloc|Failed to allocate|[Ii]nteger overflow|size overflow", text
    ):
        return MemoryError("the result, or a step towards it, does not fit in memory")
    if labels := _LABEL.findall(text):
        name, message = labels[-1]
        kind = LinAlgError if name == "LinAlgError" else getattr(builtins, name, None)
        is_known = isinstance(kind, type) and issubclass(kind, Exception)
        return kind(message) if kind and is_known else ValueError(message)
    if action == "load":
        return RuntimeError(f"onnxruntime {ort.__version__} cannot load the graph: {text}")
    return ValueError(f"the inputs do not fit the computation; onnxruntime says: {text}")


@cache
def newest_opset() -> int:
    """The newest opset that both onnx and onnxruntime know."""
    info = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [])
    graph = helper.make_graph([], "probe", [info], [info])
    for version in range(onnx.defs.onnx_opset_version(), 0, -1):
        try:
            Session(
                helper.make_model_gen_version(
                    graph, opset_imports=[helper.make_opsetid("", version)]
                )
            )
        except (RuntimeError, ValueError):
            continue
        return version
    raise RuntimeError(f"onnxruntime {ort.__version__} loads no ONNX model")
