"""Sending one call through placeholders, `export`, the ONNX checker and plain onnxruntime."""

import builtins
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime as ort

import onnx_array as xp
from onnx_array._base import trees

from . import SPIN

SYMBOLIC = "exported with symbolic sizes"
FIXED = "exported with fixed sizes, which the function needs"
NO_TENSOR = "not exported, as they give no tensor"

#: How many calls of each function went each of those ways.
calls: Counter[tuple[str, str]] = Counter()

#: An integer past this is a value, not the length of an axis.
_LARGEST_SIZE = 2**31


class Held:
    """An array between calls: the output of one model, and the input of the next."""

    __slots__ = ("array",)

    def __init__(self, array: np.ndarray) -> None:
        self.array = array


class _Model(NamedTuple):
    #: None if the function gave no tensor.
    content: bytes | None
    structure: trees.Structure
    #: For each output: whether it is complex, and which input it is, if it is one.
    outputs: list[tuple[bool, int | None]]


def send(
    function: Callable[..., Any],
    arguments: Sequence[tuple[str | None, Any, bool]],
    hold: type[Held],
) -> Any:
    """The result of a call, computed by its exported model.

    Each argument comes with its keyword, if any, and with whether its integers are sizes.
    """
    for way in SYMBOLIC, FIXED:
        inputs: list[Held] = []
        forms = [
            (keyword, _form(item, has_sizes, way is FIXED, inputs))
            for keyword, item, has_sizes in arguments
        ]
        model = _export(function, tuple(forms))
        if isinstance(model, _Model):
            break
    else:
        raise xp.TracingError(model)
    calls[way if model.content else NO_TENSOR, function.__name__] += 1
    arrays = _run(model.content, [x.array for x in inputs]) if model.content else []
    results = []
    for array, (is_complex, source) in zip(arrays, model.outputs, strict=True):
        if is_complex:
            array = array.view(np.promote_types(array.dtype, np.complex64))[..., 0]
        if source is None:
            results.append(hold(array))
        else:
            # The function returned its argument, perhaps after writing to it.
            inputs[source].array = array
            results.append(inputs[source])
    return trees.unflatten(model.structure, results)


def _form(item: Any, has_sizes: bool, is_fixed: bool, inputs: list[Held]) -> tuple[Any, ...]:
    """All that a model may know about an argument. What it is fed goes to `inputs`."""
    kind = type(item)
    if isinstance(item, Held):
        inputs.append(item)
        array = item.array
        return Held, array.dtype, array.shape if is_fixed else (None,) * array.ndim
    # reshape reads -1 as "the rest".
    if kind is int and has_sizes and not is_fixed and item != -1 and abs(item) < _LARGEST_SIZE:
        inputs.append(Held(np.empty((abs(item), 0), bool)))
        return "size", -1 if item < 0 else 1
    if kind is tuple or kind is list:
        return kind, *[_form(each, has_sizes, is_fixed, inputs) for each in item]
    if kind is slice:
        bounds = _form((item.start, item.stop), has_sizes, is_fixed, inputs)
        return slice, bounds, item.step
    # The text tells apart what compares equal: 0, 0.0, -0.0 and False.
    return "static", repr(item), item


def _placeholders(form: tuple[Any, ...]) -> Iterator[tuple[Any, Any]]:
    """The dtype and shape of each input of `form`, with None for a dynamic size."""
    kind, *rest = form
    if kind is Held:
        yield rest[0], rest[1]
    elif kind == "size":
        yield xp.bool, (None, 0)
    elif kind != "static":
        for inner in rest[:1] if kind is slice else rest:
            yield from _placeholders(inner)


def _argument(form: tuple[Any, ...], tensors: Iterator[xp.Tensor]) -> Any:
    """The argument that has this form and takes its inputs from `tensors`."""
    kind, *rest = form
    if kind is Held:
        return next(tensors)
    if kind == "size":
        return rest[0] * next(tensors).shape[0]
    if kind == "static":
        return rest[1]
    if kind is slice:
        return slice(*_argument(rest[0], tensors), rest[1])
    return kind(_argument(inner, tensors) for inner in rest)


class _NoTensorError(Exception):
    """Ends the trace of a function whose result is an empty tuple."""


@lru_cache(maxsize=2048)
def _export(function: Callable[..., Any], forms: tuple[Any, ...]) -> _Model | str:
    """The checked model for calls of this form, or why it cannot be traced."""
    types = [each for _, form in forms for each in _placeholders(form)]
    placeholders = [
        xp.placeholder([f"n{i}_{axis}" if n is None else n for axis, n in enumerate(shape)], dtype)
        for i, (dtype, shape) in enumerate(types)
    ]
    traces: list[_Model] = []

    def traced(*tensors: xp.Tensor) -> list[xp.Tensor]:
        pending = iter(tensors)
        items = [(keyword, _argument(form, pending)) for keyword, form in forms]
        result = function(
            *[item for keyword, item in items if keyword is None],
            **{keyword: item for keyword, item in items if keyword is not None},
        )
        leaves, structure = trees.flatten(result)
        sources = {id(x): i for i, x in enumerate(tensors)}
        outputs = [(y.dtype.kind == "c", sources.get(id(y))) for y in leaves]
        traces.append(_Model(None, structure, outputs))
        if not leaves:
            raise _NoTensorError
        return leaves

    try:
        model = xp.export(traced, *placeholders)
    except xp.TracingError as error:
        return str(error)
    except _NoTensorError:
        return traces[0]
    onnx.checker.check_model(model, full_check=True)
    return traces[0]._replace(content=model.SerializeToString())


# Each session has a pool of threads, so far fewer of them are kept than models.
@lru_cache(maxsize=64)
def _load(content: bytes) -> tuple[ort.InferenceSession, list[str]]:
    options = ort.SessionOptions()
    if not os.environ.get(SPIN):
        # Only how idle threads wait. With so many small sessions, spinning takes most of the CPU.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = ort.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    return session, [info.name for info in session.get_inputs()]


def _run(content: bytes, arrays: list[np.ndarray]) -> list[np.ndarray]:
    session, names = _load(content)
    real = [a[..., None].view(a.real.dtype) if a.dtype.kind == "c" else a for a in arrays]
    try:
        return session.run(None, dict(zip(names, real, strict=True)))
    except Exception as error:
        # A model refuses an input through a node that is named after the exception.
        label = re.search(r"Name:'\[(IndexError|TypeError|ValueError)\]", str(error))
        if label:
            raise getattr(builtins, label[1])(error) from error
        raise
