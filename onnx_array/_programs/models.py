"""A model as a function: it runs on eager arguments, and becomes part of a trace on lazy ones."""

import os
import uuid
from typing import IO, Any

import numpy as np
import onnx

from .._base import trees
from .._base.errors import USER_ERRORS, blame
from .._base.locks import TABLES
from .._execution.program import Run
from .._graph.stored import Stored, store
from .._graph.values import recording
from .._runtime.cache import Cache
from .._runtime.session import Providers, check_providers
from .._tensor.base import Tensor
from .._tensor.containers import as_tensors, from_value
from .._tensor.eager import EagerTensor
from .._tensor.registry import composite
from .files import read_model
from .frames import COLUMNS, Columns
from .parameters import Parameters, as_feed, is_lazy
from .running import Engine

__all__ = ["Model", "load"]

_MOST_SIGNATURES = 256

#: The models that this process was sent, so that one sent with every task has one session.
_received: Cache["Model"] = Cache(limit=8)


class Model:
    """An ONNX model as a function. Make one with `load`.

    Pass the inputs in order or by name. The result is the one output, or a tuple of them. NumPy
    arrays in give NumPy arrays out, and tensors give tensors. Sequences, maps and optionals are
    lists, dicts and None. An exported estimator also takes a data frame, by its columns' names.
    """

    __module__ = "onnx_array"

    def __init__(self, stored: Stored, providers: Providers | None = None, token: str = "") -> None:
        self._engine = Engine(stored, providers)
        self._token = token or uuid.uuid4().hex
        self._parameters = Parameters(stored.model.graph)
        #: The names of the inputs that have no default, in order.
        self.input_names: tuple[str, ...] = self._parameters.names
        #: The names of the outputs, in order.
        self.output_names: tuple[str, ...] = tuple(y.name for y in stored.model.graph.output)
        #: The model's metadata.
        self.metadata: dict[str, str] = {e.key: e.value for e in stored.model.metadata_props}
        listed = self.metadata.get(COLUMNS)
        self._columns = Columns(listed, self._parameters) if listed else None
        #: By dtypes and shapes, what serves NumPy arrays that are known to fit as they are.
        self._shortcuts: Cache[Run] = Cache(_MOST_SIGNATURES)

    def __repr__(self) -> str:
        return f"<Model ({self._parameters}) -> {', '.join(self.output_names)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _receive, (self._engine.stored, self._engine.providers, self._token)

    def placeholders(self) -> list[Any]:
        """A placeholder for each input, with its declared name and type, to pass to `export`."""
        return list(map(from_value, self._parameters.placeholders()))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """The outputs for these inputs."""
        if kwargs and kwargs.keys() == set(rest := self.input_names[len(args) :]):
            args, kwargs = (*args, *map(kwargs.get, rest)), {}
        signature: tuple[Any, ...] = ()
        for x in args:
            if type(x) is not np.ndarray:
                return self._call_on_others(args, kwargs)
            signature += x.dtype, x.shape
        if kwargs or recording.get():
            return _model(self, args, kwargs, None)
        if run := self._shortcuts.get(signature):
            results = run(args)
            return results[0] if len(results) == 1 else tuple(results)
        return _model(self, args, kwargs, signature)

    def _call_on_others(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if kwargs or recording.get() or not all(type(x) is EagerTensor for x in args):
            return _model(self, args, kwargs, None)
        results = self(*[x._array for x in args])
        return tuple(map(as_tensors, results)) if type(results) is tuple else as_tensors(results)


@composite
def _model(model: object, args: object, kwargs: object, signature: object) -> Any:
    """Any call of a model. Its errors open with this function's name."""
    assert isinstance(model, Model) and isinstance(args, tuple) and isinstance(kwargs, dict)
    parameters, engine = model._parameters, model._engine
    given = model._columns.arguments(args, kwargs) if model._columns else (args, kwargs)
    fitted = parameters.fit(*given)
    results: list[Any]
    if recording.get() or is_lazy(fitted):
        results = list(map(from_value, engine.embed(*parameters.values(fitted))))
    else:
        feeds = {name: as_feed(x) for name, x in fitted.items()}
        run = engine.runner(feeds)
        results = run(list(feeds.values()))
        # An array of objects may hold anything, so each is checked.
        pairs = zip(args, feeds.values(), strict=False)
        is_plain = signature and all(x is feed and x.dtype != object for x, feed in pairs)
        if is_plain and len(args) == len(feeds):
            model._shortcuts.put(signature, run)
        if any(isinstance(x, Tensor) for x in trees.flatten((args, kwargs))[0]):
            results = as_tensors(results)
    return results[0] if len(results) == 1 else tuple(results)


def _receive(stored: Stored, providers: Providers | None, token: str) -> Model:
    with TABLES:
        return _received.get(token) or _received.put(token, Model(stored, providers, token))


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
