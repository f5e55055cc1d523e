"""Running a loaded model on arrays: whole as it stands, or in blocks of rows if they are large."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from .._base import dims
from .._base.dims import Size
from .._base.dtypes import Array
from .._base.errors import USER_ERRORS, TracingError
from .._execution.program import LARGE, Program, Run
from .._graph import values
from .._graph.flattening import flattened
from .._graph.inference import with_output_types
from .._graph.signatures import declared_shape
from .._graph.stored import Stored, all_nodes, with_inputs
from .._graph.values import Value
from .._primitives.boundary import make_model, new_input
from .._primitives.embedding import embed
from .._primitives.foreign import typed_input
from .._runtime.cache import Cache
from .._runtime.session import Providers, Session, is_cpu
from .._runtime.threads import Turns

#: Blocks need further copies of the weights, which a model with more bytes of them is spared.
_MOST_BLOCKED_WEIGHTS = 2**28
_MOST_PROGRAMS = 4


class Engine:
    """The sessions of one model, each built when it is first needed."""

    def __init__(self, stored: Stored, providers: Providers | None) -> None:
        self.stored, self.providers = stored, providers
        self._building = Turns()
        #: By the names of the inputs that are fed.
        self._wholes: Cache[Run] = Cache(_MOST_PROGRAMS)
        self._programs: Cache[Program | None] = Cache(_MOST_PROGRAMS)

    @functools.cached_property
    def _embeddable(self) -> tuple[onnx.ModelProto, dict[str, Value]]:
        model, weights = self.stored
        constants = {}
        for name in weights:
            constants[name] = constant = values.literal(weights[name])
            assert constant.data is not None
            weights[name] = constant.data  # One copy serves both.
        return flattened(model), constants

    def embed(self, arguments: Mapping[str, Value], bound: Mapping[str, Size]) -> list[Value]:
        """The outputs as values of the graph being recorded."""
        return embed(*self._embeddable, arguments, bound)

    def runner(self, feeds: Mapping[str, Any]) -> Run:
        """The function that takes the values of `feeds`, or others of their types and shapes."""
        with self._building:
            blocks = self._in_blocks(feeds)
        names = tuple(feeds)
        if blocks is None:
            return self._whole(names)

        def run(arrays: Sequence[Array]) -> list[Array]:
            try:
                return blocks(arrays)
            except ValueError:
                # The model as it stands has the last word: it is not held to its declared shapes.
                return self._whole(names)(arrays)

        return run

    def _whole(self, names: tuple[str, ...]) -> Run:
        with self._building:
            if names not in self._wholes:
                stored = with_inputs(self.stored, names)
                session = self._session(stored._replace(model=with_output_types(stored.model)))
                holders = (stored.model.graph, *stored.model.functions)
                loops = any(x.op_type == "Loop" for each in holders for x in all_nodes(each.node))
                self._wholes.put(names, session.run_interruptibly if loops else session.run)
            return self._wholes[names]

    def _session(self, stored: Stored) -> Session:
        """The model's session. If onnxruntime lacks its opset or kernels, another opset may do."""
        start = functools.partial(Session, optimize=True, providers=self.providers)
        try:
            return start(stored.model, weights=stored.weights)
        except RuntimeError as error:
            refusal = error
        graph, weights = stored.model.graph, dict[str, Array]()
        with values.entered(values.Scope()):
            inputs = [typed_input(x.type, {}) for x in graph.input]
            try:
                outputs = self.embed(
                    dict(zip([x.name for x in graph.input], inputs, strict=True)), {}
                )
            except TracingError:
                raise refusal from None
        model = make_model(
            {f"x{i}": x for i, x in enumerate(inputs)},
            {f"y{i}": y for i, y in enumerate(outputs)},
            weights=weights,
        )
        return start(model, weights=weights)

    def _in_blocks(self, feeds: Mapping[str, Any]) -> Run | None:
        """The blocked runner of `jit`, if these arrays are large and the model works row by row."""
        arrays = list(feeds.values())
        if not (
            is_cpu(self.providers)
            and all(type(array) is np.ndarray for array in arrays)
            and any(array.size > LARGE for array in arrays)
            and sum(each.nbytes for each in self.stored.weights.values()) <= _MOST_BLOCKED_WEIGHTS
        ):
            return None
        declared = {x.name: declared_shape(x.type) for x in self.stored.model.graph.input}
        shapes = _general_shapes(feeds, declared)
        batches = [
            len(feeds[name]) for name, shape in shapes.items() if not dims.is_static(shape[:1])
        ]
        if max(batches, default=0) < 2:
            return None
        key = repr(shapes)
        if key not in self._programs:
            self._programs.put(key, self._program(feeds, shapes, declared))
        program = self._programs[key]
        if program and (run := program.runner(arrays)) is not program.run_whole:
            return run
        return None

    def _program(
        self,
        feeds: Mapping[str, Array],
        shapes: Mapping[str, dims.Shape],
        declared: Mapping[str, Sequence[int | str | None] | None],
    ) -> Program | None:
        bound = {
            word: size
            for name, shape in shapes.items()
            for word, size in zip(declared[name] or (), shape, strict=False)
            if isinstance(word, str)
        }
        try:
            with values.entered(values.Scope()):
                inputs = {name: new_input(x.dtype, shapes[name]) for name, x in feeds.items()}
                outputs = self.embed(inputs, bound)
            if any("@type" in y.attrs for y in outputs):
                return None
            return Program(list(inputs.values()), outputs, optimize=True, providers=self.providers)
        except (*USER_ERRORS, RuntimeError):
            # A model that cannot be embedded may still run as it stands.
            return None


def _general_shapes(
    feeds: Mapping[str, Array], declared: Mapping[str, Sequence[int | str | None] | None]
) -> dict[str, dims.Shape]:
    """The shapes with a name for each size that may change. Equally many rows have one name."""
    rows: dict[int, Size] = {}
    shapes = {}
    for name, array in feeds.items():
        words = declared[name] or (None, *array.shape[1:])[: array.ndim]
        shape = [
            word if isinstance(word, int) else dims.named(f"#{word or (name, axis)}")
            for axis, word in enumerate(words)
        ]
        if shape and not isinstance(shape[0], int):
            shape[0] = rows.setdefault(len(array), shape[0])
        shapes[name] = tuple(shape)
    return shapes
