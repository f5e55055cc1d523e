"""Running a whole function as one graph."""

import contextlib
import dataclasses
import functools
import itertools
import sys
import types
import uuid
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import call
from typing import Any, NamedTuple

import numpy as np

from .._base import dims
from .._base.dtypes import Array
from .._base.errors import TracingError
from .._base.locks import TABLES
from .._base.scalars import Symbolic
from .._execution.program import Program, Run, read_sizes
from .._execution.stages import with_sizes_apart
from .._graph import values
from .._graph.cutting import Sizes, are_row_wise
from .._graph.shapes import TypeName
from .._graph.signatures import compatible_shapes
from .._graph.values import Value, recording
from .._primitives.boundary import new_input, packed
from .._primitives.cases import guards_hold
from .._primitives.emit import constant
from .._runtime.cache import Cache
from .._runtime.session import RUN_OPTIONS, Providers, check_providers, newest_opset
from .._runtime.threads import Turns
from .._tensor.base import Tensor
from .._tensor.containers import as_tensors
from .._tensor.convert import as_tensor
from .._tensor.eager import eager, snapshot
from .._tensor.lazy import LazyTensor
from .captures import Check, Watch, fingerprint
from .keys import attributes, static_key
from .tracing import Form, Trace, is_array, split, trace

__all__ = ["jit"]

#: How many traces a function keeps, and for how many exact shapes it remembers which serves them.
MOST_TRACES = 64
_MOST_SHAPES = 256
_MOST_RESTORED = 32

_ndarray = np.ndarray
_is_recording = recording.get


class CacheInfo(NamedTuple):
    """The state of a `jit` function's cache."""

    #: How often the function has been traced since the cache was cleared.
    traces: int
    #: The arguments that each kept trace serves, such as "(float32[N0, 4], 'mean')".
    signatures: list[str]
    limit: int


@dataclasses.dataclass(eq=False)
class _Variant:
    """One trace of the function, and its program."""

    key: Hashable
    #: The arguments without their arrays.
    form: Form
    inputs: list[Value]
    trace: Trace
    program: Program
    checks: list[Check]

    def fits(self, arrays: Sequence[Array]) -> bool:
        pairs = zip(self.inputs, arrays, strict=True)
        return all(compatible_shapes(x.shape, array.shape) for x, array in pairs) and guards_hold(
            self.trace.guards, read_sizes(self.inputs, arrays) or {}
        )

    def is_fresh(self) -> bool:
        return all(map(call, self.checks))


class Jitted:
    """A function that is traced once and then runs as one graph. Make one with `jit`."""

    __wrapped__: Callable[..., Any]

    def __init__(self, function: Callable[..., Any], providers: Providers | None) -> None:
        functools.update_wrapper(self, function, updated=())
        self._providers = check_providers(providers)
        self._identity = uuid.uuid4().bytes
        #: For an unpickled copy: the sender's fingerprint, by this process's for the same state.
        self._as_sent: dict[bytes, bytes] = {}
        self._tracing = Turns()
        self._traces = 0
        self._variants: Cache[_Variant] = Cache(MOST_TRACES)
        #: By key and shapes, the variant and the function that runs it.
        self._runs: Cache[tuple[_Variant, Run]] = Cache(_MOST_SHAPES)
        #: By dtypes and shapes, what serves a call with nothing but small NumPy arrays.
        self._shortcuts: Cache[tuple[Any, ...]] = Cache(_MOST_SHAPES)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the function. Within a trace, or on lazy tensors, this is the function itself."""
        signature: tuple[Any, ...] = ()
        for x in args:
            if type(x) is not _ndarray:
                return self._call(args, kwargs, None)
            signature += x.dtype, x.shape
        if kwargs or _is_recording():
            return self._call(args, kwargs, None)
        if shortcut := self._shortcuts.get(signature):
            checks, run, inputs, outputs, fill = shortcut
            for check in checks:
                if not check():
                    break
            else:
                feeds = {inputs[0]: args[0]} if len(args) == 1 else dict(zip(inputs, args))  # noqa: B905
                try:
                    results = run(outputs, feeds, RUN_OPTIONS)
                except Exception:
                    pass  # The general path finds the words.
                else:
                    return fill(results) if fill else results[0]
        return self._call(args, kwargs, signature)

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], signature: Hashable) -> Any:
        given, form = split((args, kwargs))
        if _is_recording() or any(isinstance(x, LazyTensor) for x in given):
            return self.__wrapped__(*args, **kwargs)
        arrays = [as_tensor(x)._numpy() for x in given]
        key = (form.structure, *map(static_key, form.others), *[(a.dtype, a.ndim) for a in arrays])
        shapes = (key, *[array.shape for array in arrays])
        found = self._runs.get(shapes)
        if found is None or not found[0].is_fresh():
            with self._tracing:
                variant = self._variant(key, form, arrays)
                found = self._runs.put(shapes, (variant, variant.program.runner(arrays)))
        variant, run = found
        traced, program = variant.trace, variant.program
        _check_writes(traced, arrays)
        try:
            results = run(arrays)
        except ValueError:
            # With these very sizes, a trace words a shape error as an eager call does.
            self._trace(form, [new_input(a.dtype, a.shape) for a in arrays], {})
            raise
        is_plain = program.is_plain and run is program.run_whole and not traced.written
        if signature and is_plain and all(map(_is_same_array, arrays, given)):
            session = program.session
            fill = None if traced.form == (None, (None,)) else traced.form.fill
            shortcut = variant.checks, session.bare_run, session.inputs, session.outputs, fill
            self._shortcuts.put(signature, shortcut)
        for i, new in zip(traced.written, results, strict=False):
            eager(arrays[i])[...] = eager(new)
            if isinstance(given[i], np.ndarray) and not np.may_share_memory(given[i], arrays[i]):
                given[i][...] = new  # The array was copied to swap its bytes.
        results = results[len(traced.written) :]
        gives_tensors = any(isinstance(x, Tensor) for x in given)
        return traced.form.fill(as_tensors(results) if gives_tensors else results)

    def _variant(self, key: Hashable, form: Form, arrays: Sequence[Array]) -> _Variant:
        for variant in list(self._variants.values()):
            if variant.key == key and variant.fits(arrays):
                if variant.is_fresh():
                    return variant
                self._forget(variant)
        watch = Watch([self.__wrapped__, *form.others])
        inputs, traced = self._trace_generally(form, arrays)
        for leaf in traced.form.others:
            if any(isinstance(x, LazyTensor) for x in attributes(leaf)):
                raise TracingError(
                    f"jit: the result has tensors inside a {type(leaf).__name__}; return them in a "
                    "tuple, named tuple, list or dict"
                )
        # onnxruntime loads no graph without an output.
        outputs = [*traced.written.values(), *traced.outputs] or [constant(0)]
        program = Program(
            inputs, outputs, optimize=True, providers=self._providers, source_lines=True
        )
        checks = watch.checks(array for array, _ in traced.captured)
        if not all(_is_same(snapshot(array), value) for array, value in traced.captured):
            # The function writes to an array outside, which only a new trace does again.
            checks = [lambda: False]
        variant = _Variant(key, form, inputs, traced, program, checks)
        if len(self._variants) == MOST_TRACES:
            self._forget(next(iter(self._variants.values())))
        self._traces += 1
        return self._variants.put(variant, variant)

    def _forget(self, variant: _Variant) -> None:
        self._variants.pop(variant)
        self._runs.clear()
        self._shortcuts.clear()

    def _trace_generally(self, form: Form, arrays: Sequence[Array]) -> tuple[list[Value], Trace]:
        """Leave open the length of every array; failing that, of those like the first, or none."""
        lengths = [len(array) for array in arrays if array.ndim]

        def attempt(open_lengths: Iterable[int]) -> tuple[list[Value], Trace]:
            inputs = [
                new_input(a.dtype, (dims.named(f"N{i}"), *a.shape[1:]))
                if a.ndim and len(a) in open_lengths
                else new_input(a.dtype, a.shape)
                for i, a in enumerate(arrays)
            ]
            return inputs, self._trace(form, inputs, read_sizes(inputs, arrays) or {})

        for open_lengths in dict.fromkeys([frozenset(lengths), frozenset(lengths[:1])]):
            if open_lengths:
                with contextlib.suppress(TypeError):
                    return attempt(open_lengths)
        return attempt(())

    def _trace(
        self,
        form: Form,
        inputs: list[Value],
        sizes: dict[str, int],
        assumed: Sequence[dims.Condition] = (),
    ) -> Trace:
        def function(tensors: list[Tensor]) -> tuple[list[Any], Form]:
            args, kwargs = form.fill(tensors)
            result = self.__wrapped__(*args, **kwargs)
            return split(result, lambda x: is_array(x) or isinstance(x, Symbolic))

        return trace(function, inputs, opset=newest_opset(), sizes=sizes, assumed=assumed)

    def is_row_wise(self, *args: Any, **kwargs: Any) -> bool:
        """Whether each row of every result depends only on the same row of the arguments.

        The arguments with rows are the arrays as long as the first. If this is true, calling the
        function on any parts of them, and joining the results, gives the same answer. It is
        decided from the graph, so it may be false for a function that is row-wise in effect.
        """
        given, form = split((args, kwargs))
        tensors = list(map(as_tensor, given))
        length = next((x.shape[0] for x in tensors if x.ndim), None)
        rows = dims.named("N")
        has_rows = [length is not None and dims.same_shape(x.shape[:1], (length,)) for x in tensors]
        inputs = [
            new_input(x.dtype, (rows, *x.shape[1:]) if flag else x.shape)
            for x, flag in zip(tensors, has_rows, strict=True)
        ]
        try:
            traced = self._trace(form, inputs, {}, [dims.at_least(rows, 1)])
        except TypeError:
            # Either the function needs the number of rows, or this raises its real fault.
            self._trace(form, [new_input(x.dtype, x.shape) for x in tensors], {})
            return False
        sizes = Sizes(frozenset([rows.key]), frozenset([rows.key]))
        with values.entered(values.Scope()):
            outputs = with_sizes_apart(list(map(packed, traced.outputs)), sizes)
            batched = set(map(packed, itertools.compress(inputs, has_rows)))
        return bool(outputs) and are_row_wise(outputs, batched, sizes)

    def cache_info(self) -> CacheInfo:
        """How often the function has been traced, and which traces are kept."""
        return CacheInfo(
            self._traces, list(map(_signature, [*self._variants.values()])), MOST_TRACES
        )

    def cache_clear(self) -> None:
        """Drop every trace, with its sessions."""
        with self._tracing:
            self._traces = 0
            for cache in (self._variants, self._runs, self._shortcuts):
                cache.clear()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        function = self.__wrapped__
        if isinstance(function, types.FunctionType):
            module: Any = sys.modules.get(function.__module__)
            path = function.__qualname__.split(".")
            if (
                functools.reduce(lambda owner, name: getattr(owner, name, None), path, module)
                is self
            ):
                # The decorator took the function's name, by which pickle would look for it.
                function.__qualname__ += ".__wrapped__"
        state = fingerprint(function)
        return _restore, (
            self._identity,
            self._as_sent.get(state, state),
            function,
            self._providers,
        )

    def __deepcopy__(self, memo: object) -> "Jitted":
        return self

    def __repr__(self) -> str:
        return f"jit({getattr(self, '__qualname__', self.__wrapped__)})"


_restored: Cache[Jitted] = Cache(_MOST_RESTORED)


def _restore(
    identity: bytes, state: bytes, function: Callable[..., Any], providers: Providers
) -> Jitted:
    """The unpickled function. Copies of one function in one state share their traces."""
    with TABLES:
        key = identity, state
        if key not in _restored:
            copy = _restored.put(key, Jitted(function, providers))
            # Workers pass the function on to each other.
            copy._identity, copy._as_sent = identity, {fingerprint(function): state}
        return _restored[key]


def _is_same_array(array: Array, given: Array) -> bool:
    return array is given and array.dtype != object


def _is_same(a: Value, b: Value) -> bool:
    return a is b or (a.op == b.op != "Constant" and all(map(_is_same, a.inputs, b.inputs)))


def _check_writes(traced: Trace, arrays: list[Array]) -> None:
    for i in traced.written:
        others = [*arrays[:i], *arrays[i + 1 :], *[array for array, _ in traced.captured]]
        if any(np.may_share_memory(arrays[i], other) for other in others):
            raise TracingError(
                "jit: the function writes to an argument that shares memory with another, or with "
                "an array that it reads from outside; pass a copy"
            )
        if i in traced.regrouped and not arrays[i].flags.c_contiguous:
            raise TracingError(
                "jit: the function reshapes and writes to an argument that is not C-contiguous, so "
                "the reshape may be a view or a copy; use reshape(..., copy=True), or pass a copy"
            )


def _signature(variant: _Variant) -> str:
    texts = list(map(TypeName, variant.inputs))
    args, kwargs = variant.form.fill(texts)
    return f"({', '.join([*map(repr, args), *[f'{k}={v!r}' for k, v in kwargs.items()]])})"


def jit(fn: Callable[..., Any], *, providers: Providers | None = None) -> Jitted:
    """`fn`, traced once and run as one graph.

    NumPy arrays in give NumPy arrays out, and tensors give tensors. The length of an array may
    change without a new trace; other arguments are static. If something that `fn` reads from
    outside changes, such as a captured array, the next call traces again.

    `providers` are onnxruntime's execution providers, in order of preference.
    """
    if not callable(fn):
        raise TypeError(f"jit: takes a function, not {type(fn).__name__}")
    return Jitted(fn, providers)
