"""What a deployed file says about itself: names, text, metadata and denotations."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypedDict

import onnx


class Options(TypedDict, total=False):
    """The options that `export` and `build` share."""

    input_names: Sequence[str]
    output_names: Sequence[str]
    output_dims: Mapping[str, Sequence[str | None]]
    name: str
    doc_string: str
    metadata: Mapping[str, str]
    denotations: Mapping[str, str]
    dim_denotations: Mapping[str, Sequence[str | None]]
    source_lines: bool


def describe(model: onnx.ModelProto, options: Options) -> None:
    """Write into `model` the options that do not change what it computes."""
    graph = model.graph
    graph.name = options.get("name") or graph.name
    if "doc_string" in options:
        model.doc_string = options["doc_string"]
    for key, text in options.get("metadata", {}).items():
        if not isinstance(key, str) or not isinstance(text, str):
            raise TypeError(f"metadata maps strings to strings, not {key!r} to {text!r}; use str")
        model.metadata_props.add(key=key, value=text)
    outputs = {info.name: info.type for info in graph.output}
    types = {info.name: info.type for info in graph.input} | outputs
    for name, denotation in options.get("denotations", {}).items():
        _find(types, name, "denotations").denotation = denotation
    for dim, word in _axes(types, options.get("dim_denotations", {}), "dim_denotations"):
        dim.denotation = word
    for dim, word in _axes(outputs, options.get("output_dims", {}), "output_dims"):
        dim.dim_param = word


def _find(types: Mapping[str, onnx.TypeProto], name: str, option: str) -> onnx.TypeProto:
    if name not in types:
        raise ValueError(f"{option} has the key {name!r}, which is none of {list(types)}")
    return types[name]


def _axes(
    types: Mapping[str, onnx.TypeProto], words: Mapping[str, Sequence[str | None]], option: str
) -> Iterator[tuple[onnx.TensorShapeProto.Dimension, str]]:
    """Each axis for which `words` has one, with that word."""
    for name, given in words.items():
        axes = _find(types, name, option).tensor_type.shape.dim
        if isinstance(given, str) or len(given) != len(axes):
            raise ValueError(
                f"{option} needs a string or None for each of the {len(axes)} axes of {name!r}, "
                f"not {given!r}"
            )
        yield from ((dim, word) for dim, word in zip(axes, given, strict=True) if word)
