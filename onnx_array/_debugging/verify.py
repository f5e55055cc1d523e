"""Comparing a function on NumPy, on eager tensors and as a model."""

import functools
import linecache
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base import dims, trees
from .._base.dtypes import Array
from .._base.errors import USER_ERRORS, LinAlgError, TracingError
from .._execution.program import Program
from .._graph.values import Value
from .._primitives.boundary import new_input, pack_array, unpack_array
from .._programs.export import export
from .._programs.jit import Jitted
from .._programs.tracing import Form, split, trace
from .._runtime.session import Session
from .._tensor.base import Tensor
from .._tensor.convert import as_tensor
from .._tensor.eager import eager
from .._tensor.lazy import LazyTensor, lazy
from .agreement import are_close, largest_error
from .reference import on_numpy
from .steps import Log, numpy_steps, tensor_steps

__all__ = ["Report", "verify"]

_Call = Callable[..., Any]


@dataclass(frozen=True)
class Difference:
    """Where two runs of a function part."""

    #: The two runs: "NumPy" and "eager", or "eager" and "exported".
    runs: tuple[str, str]
    rows: int | None
    #: The first operation that differs, with the file and line that call it. Empty if none does,
    #: as when the runs differ in Python code alone.
    function: str = ""
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        text = " and ".join(self.runs) + " differ"
        if self.rows is not None:
            text += f" on {self.rows} row{'s' * (self.rows != 1)}"
        if not self.function:
            return f"{text}, but in no operation that both runs call"
        source = linecache.getline(self.file, self.line).strip()
        place = f'File "{self.file}", line {self.line}'
        return f"{text}, first in {self.function}\n  {place}\n    {source}"


@dataclass(frozen=True, repr=False)
class Report:
    """What `verify` found. It is true if the runs agree, so `assert verify(...)` works."""

    #: The largest error of any result, relative to that result's largest element.
    error: float
    #: The numbers of rows that were tried; none if the function exports at fixed sizes only.
    sizes: tuple[int, ...]
    difference: Difference | None
    #: False if the run on NumPy arrays gave tensors, because it called on onnx_array after all.
    is_independent: bool

    def __bool__(self) -> bool:
        return self.difference is None

    def __repr__(self) -> str:
        rows = f" on {', '.join(map(str, self.sizes))} rows" if self.sizes else ", at fixed sizes"
        lines = [
            str(self.difference or f"NumPy, eager and exported agree{rows}"),
            f"The largest error is {self.error:.2g}",
        ]
        if not self.is_independent:
            lines.append("The run on NumPy arrays used onnx_array for some of its work")
        return "\n".join(lines)


def verify(fn: Callable[..., Any], *examples: Any, tolerance: float | None = None) -> Report:
    """Run `fn` on NumPy, on eager tensors and as an exported model, and compare the results.

    The first axis of an array is made dynamic, with that of each array of the same length, if `fn`
    allows it. It is tried at its own length n, at 1 and at 2n + 1, on the examples' rows.

    Floating results agree within `tolerance` times their largest element; by default, in two
    thirds of their digits, or of the examples' if those have fewer. Other results, shapes, dtypes,
    NaN and infinity must be equal.
    """
    given, form = split(examples)
    if any(isinstance(x, LazyTensor) for x in given):
        raise TypeError("verify: takes example arrays, not placeholders")
    arrays = [as_tensor(x)._numpy() for x in given]
    fn = fn.__wrapped__ if isinstance(fn, Jitted) else fn
    call, reference = _flat(fn, form), _flat(on_numpy(fn), form)
    is_independent = not any(isinstance(y, Tensor) for y in reference(*map(np.array, arrays)))
    agree = functools.partial(are_close, tolerance, [a.dtype for a in arrays])

    batched = _batched(reference, arrays)
    try:
        session = _session(call, arrays, batched)
    except TracingError:  # The function may need the number of rows as a number.
        batched, session = [], _session(call, arrays, [])

    n = len(arrays[batched[0]]) if batched else None
    error, sizes, difference = 0.0, [], None
    for rows in dict.fromkeys([n, 1, 2 * n + 1] if n else [None]):
        sample = _resized(arrays, batched, rows)
        expected = _run(reference, sample) if rows == n else _attempt(reference, sample)
        if expected is None:
            continue
        try:
            eagerly = _run(call, sample, eager)
            outputs = session.run(list(map(pack_array, sample)))
        except USER_ERRORS as refusal:
            # Few or repeated rows make singular matrices, most of which NumPy does not notice.
            if rows != n and isinstance(refusal, LinAlgError):
                continue
            refusal.add_note(f"verify: NumPy takes the shapes {[a.shape for a in sample]}")
            raise
        sizes += [rows] if rows else []
        paired = {i for i, y in enumerate(eagerly) if y.dtype.kind == "c"}
        exported = [unpack_array(y) if i in paired else y for i, y in enumerate(outputs)]
        error = max(error, largest_error(expected, eagerly), largest_error(eagerly, exported))
        if difference is None and not agree(expected, eagerly):
            ours = tensor_steps(call, [eager(a.copy()) for a in sample])
            theirs = numpy_steps(reference, [a.copy() for a in sample])
            difference = Difference(("NumPy", "eager"), rows, *_first(theirs, ours, agree))
        if difference is None and not agree(eagerly, exported):
            ours = tensor_steps(call, [eager(a.copy()) for a in sample])
            recorded = _lazy_steps(call, sample, batched)
            difference = Difference(("eager", "exported"), rows, *_first(ours, recorded, agree))
    return Report(error, tuple(sizes), difference, is_independent)


def _flat(fn: _Call, form: Form) -> _Call:
    """`fn` from a flat list of arrays to one."""
    return lambda *x: trees.flatten(fn(*form.fill(x)))[0]


def _run(call: _Call, arrays: Sequence[Array], wrap: _Call = np.asarray) -> list[Array]:
    return [as_tensor(y)._numpy() for y in call(*[wrap(array.copy()) for array in arrays])]


def _attempt(call: _Call, arrays: Sequence[Array]) -> list[Array] | None:
    """The results for sizes that the user did not choose, unless the function refuses them."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return _run(call, arrays)
        except (ValueError, IndexError, AssertionError, ArithmeticError):
            return None


def _batched(reference: _Call, arrays: Sequence[Array]) -> list[int]:
    """Which arrays share a first axis that the function lets vary."""
    for n in dict.fromkeys(len(a) for a in arrays if a.ndim and len(a)):
        alike = [i for i, a in enumerate(arrays) if a.shape[:1] == (n,)]
        for chosen in (alike, *[[i] for i in alike if len(alike) > 1]):
            if _attempt(reference, _resized(arrays, chosen, 2 * n + 1)) is not None:
                return chosen
    return []


def _inputs(arrays: Sequence[Array], batched: list[int]) -> list[Value]:
    return [
        new_input(a.dtype, (dims.named("N"), *a.shape[1:]) if i in batched else a.shape)
        for i, a in enumerate(arrays)
    ]


def _session(call: _Call, arrays: Sequence[Array], batched: list[int]) -> Session:
    return Session(export(call, *map(lazy, _inputs(arrays, batched))), optimize=True)


def _resized(arrays: Sequence[Array], batched: list[int], rows: int | None) -> list[Array]:
    return [
        a[np.arange(rows) % len(a)] if rows and i in batched else a for i, a in enumerate(arrays)
    ]


def _lazy_steps(call: _Call, arrays: Sequence[Array], batched: list[int]) -> Log | None:
    """What each operation gives within the model."""
    inputs, logs = _inputs(arrays, batched), []
    sizes = {"N": len(arrays[batched[0]])} if batched else {}

    def logged(tensors: list[Tensor]) -> tuple[list[Any], Form]:
        logs.append(tensor_steps(call, tensors))
        return split(logs[-1].results)

    try:
        traced = trace(logged, inputs, sizes=sizes)
    except TracingError:
        return None  # The steps vary with a size that depends on the data.
    logs[0].results = traced.form.fill(Program(inputs, traced.outputs, optimize=True).run(arrays))
    return logs[0]


def _first(expected: Log, actual: Log | None, agree: Callable[..., bool]) -> tuple[Any, ...]:
    """The first step with other results, or on a line of the user's that only one run reached."""
    if actual is None:
        return ()
    apart = expected.reached ^ actual.reached
    found = [
        step
        for step, results in actual.results.items()
        if step.place in apart
        or (step in expected.results and not agree(expected.results[step], results))
    ]
    found += [step for step in expected.results if step.place in apart]
    return (found[0].function, *found[0].place) if found else ()
