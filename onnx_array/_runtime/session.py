"""onnxruntime sessions that take and return NumPy arrays, and raise errors that teach."""

import builtins
import ctypes
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper
from onnxruntime.capi import _pybind_state as _binding

from .._base import dtypes
from .._base.dtypes import Array
from .._base.errors import LinAlgError
from .threads import aside

#: onnxruntime's execution providers in order of preference: names, or names with options.
Providers: TypeAlias = Sequence[str | tuple[str, Mapping[str, Any]]]

_FATAL_ONLY = 4
_CPU = ("CPUExecutionProvider",)
_DEVICE = _binding.OrtDevice(_binding.OrtDevice.cpu(), _binding.OrtDevice.default_memory(), 0)
_wrap = _binding.OrtValue.ortvalue_from_numpy

#: The types that the binding does not take or give as NumPy arrays.
_OPAQUE = {code for code, row in dtypes.BY_CODE.items() if row.np_dtype.type.__module__ != "numpy"}
_LABEL = re.compile(r"Name:'\[(\w+)\] (.*?) #\d+' Status", re.DOTALL)
_TOO_LARGE = re.compile(
    "bad_alloc|Failed to allocate|([Ii]nteger|size|product) overflow|is too big|would require more"
)
_SOURCE_LINE = re.compile(r"Name:'\w+( at .*?:\d+) #\d+")


def _run_options() -> Any:
    options = ort.RunOptions()
    options.log_severity_level = _FATAL_ONLY
    return options


RUN_OPTIONS = _run_options()


def check_providers(providers: Providers | None) -> Providers:
    """`providers`, or the CPU for None. ValueError if one is not installed."""
    if providers is None:
        return _CPU
    if isinstance(providers, str) or not providers:
        raise ValueError(f"providers is a list of names, such as {list(_CPU)}, not {providers!r}")
    installed = ort.get_available_providers()
    for name in _names(providers):
        if name not in installed:
            raise ValueError(
                f"the provider {name!r} is not installed; this onnxruntime has {installed}"
            )
    return providers


def is_cpu(providers: Providers | None) -> bool:
    """Whether `providers` asks for nothing but the CPU."""
    return providers is None or _names(providers) == list(_CPU)


def _names(providers: Providers) -> list[str]:
    return [each if isinstance(each, str) else each[0] for each in providers]


class Session:
    """A loaded model. It runs on the calling thread, so it holds no thread and survives a fork.

    `weights` are the initializers that the model declares as external. One that `keeps_memory`
    reuses it from run to run, and gives it back only when it is freed itself.
    """

    def __init__(
        self,
        model: onnx.ModelProto,
        *,
        optimize: bool = False,
        providers: Providers | None = None,
        weights: Mapping[str, Array] | None = None,
        keeps_memory: bool = False,
    ) -> None:
        providers = check_providers(providers)
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        options.enable_cpu_mem_arena, options.enable_mem_pattern = keeps_memory, False
        if not optimize:
            options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        if weights:
            self._weights = list(map(_to_ort, weights.values()))
            options.add_external_initializers(list(weights), self._weights)
        try:
            self._session = ort.InferenceSession(
                model.SerializeToString(), options, providers=providers, enable_fallback=False
            )
        except Exception as error:
            raise explained(error, "load") from None
        if idle := set(_names(providers)) - set(self._session.get_providers()):
            raise RuntimeError(f"onnxruntime could not start {' or '.join(sorted(idle))}")
        graph = model.graph
        self.inputs = [info.name for info in graph.input]
        self.outputs = [info.name for info in graph.output]
        types = {info.type.tensor_type.elem_type for info in (*graph.input, *graph.output)}
        self._can_bind = not types & {*_OPAQUE, onnx.TensorProto.STRING, onnx.TensorProto.UNDEFINED}
        self._gives_opaque = any(y.type.tensor_type.elem_type in _OPAQUE for y in graph.output)
        #: Takes `outputs`, feeds by name and `RUN_OPTIONS`; its errors are yet to be `explained`.
        #: The binding beneath InferenceSession skips checks that cost as much as a small kernel.
        self.bare_run: Callable[..., list[Array]] = (
            self._run_opaque if types & _OPAQUE else self._session._sess.run
        )

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        """The model's outputs for real arrays in native byte order, one for each input."""
        try:
            return self.bare_run(self.outputs, dict(zip(self.inputs, arrays)), RUN_OPTIONS)  # noqa: B905
        except Exception as error:
            raise explained(error, "run") from None

    def run_interruptibly(self, arrays: Sequence[Array]) -> list[Array]:
        """Like `run`, on another thread, so that Ctrl-C can stop a loop that does not end."""
        if threading.current_thread() is not threading.main_thread():
            return self.run(arrays)
        options = _run_options()
        feeds = dict(zip(self.inputs, arrays, strict=True))
        try:
            return aside(self.bare_run, self.outputs, feeds, options)
        except Exception as error:
            raise explained(error, "run") from None
        finally:
            options.terminate = True

    def writer(self) -> Callable[[Sequence[Array], Sequence[Array]], None]:
        """A function, for one thread, that runs the model into given arrays."""
        session = self._session._sess
        binding = _binding.SessionIOBinding(session)

        def write(arrays: Sequence[Array], targets: Sequence[Array]) -> None:
            if not (self._can_bind and all(target.flags.c_contiguous for target in targets)):
                for target, result in zip(targets, self.run(arrays), strict=True):
                    target[...] = result
                return
            # The binding holds only addresses, so these must live until the run ends.
            feeds = [np.asarray(array, order="C") for array in arrays]
            for name, feed in zip(self.inputs, feeds, strict=True):
                binding.bind_ortvalue_input(name, _wrap(feed, _DEVICE))
            for name, target in zip(self.outputs, targets, strict=True):
                binding.bind_ortvalue_output(name, _wrap(target, _DEVICE))
            try:
                session.run_with_iobinding(binding, RUN_OPTIONS)
            except Exception as error:
                raise explained(error, "run") from None

        return write

    def _run_opaque(self, outputs: list[str], feeds: dict[str, Array], options: Any) -> list[Array]:
        if not self._gives_opaque:
            mixed = {name: _to_ort(x) if _is_opaque(x) else x for name, x in feeds.items()}
            return self._session.run(outputs, mixed, options)  # type: ignore[no-any-return]
        values = {name: _to_ort(array) for name, array in feeds.items()}
        return list(map(_from_ort, self._session.run_with_ort_values(outputs, values, options)))


def _is_opaque(feed: object) -> bool:
    return isinstance(feed, np.ndarray) and dtypes.TABLE[feed.dtype].code in _OPAQUE


def _to_ort(array: Array) -> Any:
    code = dtypes.TABLE[array.dtype].code
    if array.dtype == dtypes.string:
        # The binding makes no value of strings, but a model does.
        text = helper.make_node("Constant", [], ["y"], value=numpy_helper.from_array(array))
        graph = helper.make_graph([text], "text", [], [onnx.ValueInfoProto(name="y")])
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 21)])
        return Session(model)._session.run_with_ort_values(["y"], {})[0]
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


def explained(error: Exception, action: str) -> Exception:
    """The exception that a failing node's label asks for, or the nearest that fits."""
    text = str(error)
    if isinstance(error, MemoryError) or _TOO_LARGE.search(text):
        return MemoryError("the result, or a step towards it, does not fit in memory")
    if labels := _LABEL.findall(text):
        name, message = labels[-1]
        kind = LinAlgError if name == "LinAlgError" else getattr(builtins, name, None)
        is_known = isinstance(kind, type) and issubclass(kind, Exception)
        return kind(message) if kind and is_known else ValueError(message)
    if action == "load":
        return RuntimeError(f"onnxruntime {ort.__version__} cannot load the graph: {text}")
    line = "".join(_SOURCE_LINE.findall(text)[-1:])
    return ValueError(f"the inputs do not fit the computation{line}; onnxruntime says: {text}")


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
