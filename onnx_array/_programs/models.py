"""A model as a function: it runs on eager arguments, and becomes part of a trace on lazy ones."""

import functools
import os
import threading
import uuid
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
import onnx

from .._base import dtypes, trees
from .._base.dtypes import Array
from .._base.errors import USER_ERRORS, blame
from .._graph import values
from .._graph.inference import flattened
from .._graph.opsets import opsets_of
from .._graph.stored import Stored, store
from .._graph.values import Value, recording
from .._primitives.boundary import make_model
from .._primitives.embedding import embed
from .._primitives.foreign import typed_input
from .._runtime.cache import Cache
from .._runtime.session import (
    RUN_OPTIONS,
    Providers,
    Session,
    check_providers,
    explained,
    newest_opset,
)
from .._tensor.base import Tensor
from .._tensor.containers import as_tensors, from_value
from .._tensor.eager import EagerTensor
from .._tensor.registry import composite
from .files import read_model
from .parameters import Parameters, as_feed, is_lazy

__all__ = ["Model", "load"]

#: onnxruntime has no kernels for older opsets.
_OLDEST_OPSET = 7
_MOST_SIGNATURES = 256

#: The models that this process was sent, so that one sent with every task has one session.
_received: Cache["Model"] = Cache(limit=8)


class Model:
    """An ONNX model as a function. Make one with `load`.

    Pass the inputs in order or by name. The result is the one output, or a tuple of them. NumPy
    arrays in give NumPy arrays out, and tensors give tensors. Sequences, maps and optionals are
    lists, dicts and None.
    """

    __module__ = "onnx_array"

    def __init__(self, stored: Stored, providers: Providers | None = None, token: str = "") -> None:
        self._stored, self._providers = stored, providers
        self._token = token or uuid.uuid4().hex
        self._parameters = Parameters(stored.model.graph)
        #: The names of the inputs that have no default, in order.
        self.input_names: tuple[str, ...] = self._parameters.names
        #: The names of the outputs, in order.
        self.output_names: tuple[str, ...] = tuple(y.name for y in stored.model.graph.output)
        #: The model's metadata.
        self.metadata: dict[str, str] = {e.key: e.value for e in stored.model.metadata_props}
        #: The dtypes and shapes of arrays that are known to fit the inputs.
        self._fitting: Cache[Session] = Cache(_MOST_SIGNATURES)
        self._session: Session | None = None
        self._building = threading.Lock()

    def __repr__(self) -> str:
        return f"<Model ({self._parameters}) -> {', '.join(self.output_names)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _receive, (self._stored, self._providers, self._token)

    def placeholders(self) -> list[Any]:
        """A placeholder for each input, with its declared name and type, to pass to `export`."""
        return list(map(from_value, self._parameters.placeholders()))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """The outputs for these inputs."""
        key: list[Any] = []
        arrays = []
        for x in args:
            array = x._array if type(x) is EagerTensor else x
            if type(array) is not np.ndarray:
                break
            key += type(x), array.dtype, array.shape
            arrays.append(array)
        is_plain = len(arrays) == len(args) and not kwargs
        if is_plain and (session := self._fitting.get(tuple(key))) and not recording.get():
            results = session.run(arrays)
            if EagerTensor in key[::3]:
                results = as_tensors(results)
        else:
            results = _model(self, args, kwargs)
            # An array of objects can hold anything, and a foreign byte order must be converted.
            is_native = all(x.dtype in dtypes.TABLE and x.dtype != dtypes.string for x in arrays)
            if (
                is_plain
                and is_native
                and self._session
                and self._session.inputs == [*self.input_names][: len(args)]
            ):
                self._fitting.put(tuple(key), self._session)
        return results[0] if len(results) == 1 else tuple(results)

    @functools.cached_property
    def _embeddable(self) -> tuple[onnx.ModelProto, dict[str, Value]]:
        model, weights = self._stored
        return flattened(model), {name: values.literal(array) for name, array in weights.items()}

    def _embed(self, fitted: Mapping[str, Any]) -> list[Value]:
        return embed(*self._embeddable, *self._parameters.values(fitted))

    def _run(self, feeds: dict[str, Any]) -> list[Any]:
        with self._building:
            if self._session is None:
                model, weights = self._loadable()
                self._session = Session(
                    model, optimize=True, providers=self._providers, weights=weights
                )
        try:
            return self._session.bare_run(self._session.outputs, feeds, RUN_OPTIONS)
        except Exception as error:
            raise explained(error, "run") from None

    def _loadable(self) -> Stored:
        """The model, moved to another opset if onnxruntime does not know its own."""
        if _OLDEST_OPSET <= opsets_of(self._stored.model).get("", _OLDEST_OPSET) <= newest_opset():
            return self._stored
        weights: dict[str, Array] = {}
        with values.entered(values.Scope()):
            types = self._parameters.types
            inputs = {name: typed_input(types[name], {}, name) for name in self.input_names}
            results = embed(*self._embeddable, inputs, {})
        outputs = {f"{self._token}{i}": y for i, y in enumerate(results)}
        return Stored(make_model(inputs, outputs, weights=weights), weights)


@composite
def _model(model: object, args: object, kwargs: object) -> list[Any]:
    """Any call of a model. Its errors open with this function's name."""
    assert isinstance(model, Model) and isinstance(args, tuple) and isinstance(kwargs, dict)
    fitted = model._parameters.fit(args, kwargs)
    if recording.get() or is_lazy(fitted):
        return list(map(from_value, model._embed(fitted)))
    results = model._run({name: as_feed(x) for name, x in fitted.items() if x is not None})
    has_tensors = any(isinstance(x, Tensor) for x in trees.flatten((args, kwargs))[0])
    return as_tensors(results) if has_tensors else results


def _receive(stored: Stored, providers: Providers | None, token: str) -> Model:
    model = _received.setdefault(token, Model(stored, providers, token))
    return _received.put(token, model)


def load(
    path_or_model: str | os.PathLike[str] | bytes | IO[bytes] | onnx.ModelProto,
    *,
    providers: Providers | None = None,
) -> Model:
    """A model as a function that takes eager or lazy tensors.

    External data are read from the file's folder. `providers` are passed to onnxruntime, and one
    that is not installed is an error. Later changes to the file or the proto have no effect.
    """
    try:
        check_providers(providers)
        return Model(store(*read_model(path_or_model)), providers)
    except USER_ERRORS as error:
        blame(error, "load")
        raise
