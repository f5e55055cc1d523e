"""Models on disk."""

import glob
import hashlib
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import onnx
from google.protobuf import json_format, message, text_format
from onnx import TensorProto
from onnx.external_data_helper import ExternalDataInfo, uses_external_data
from onnx.serialization import registry

from .._graph import protos
from .._graph.stored import without_initializers

__all__ = ["save"]

#: The most that protobuf serializes, less room for the names of the initializers.
_MOST_BYTES = 2**31 - 2**24
#: Weights start at multiples of this in a data file, so that a runtime can map them.
_ALIGNMENT = 2**16
_SMALLEST_EXTERNAL = 1024
#: What people have in place of a model, by its first bytes.
_IMPOSTORS = {
    b"version https://git-lfs": "a Git LFS pointer (run `git lfs pull`)",
    b"PK\x03\x04": "a zip archive, such as a PyTorch checkpoint",
    b"\x1f\x8b": "compressed with gzip",
}
_PARSE_ERRORS = (
    message.DecodeError,
    json_format.ParseError,
    text_format.ParseError,
    onnx.parser.ParseError,
    UnicodeDecodeError,
)


def save(
    model: onnx.ModelProto, path: str | os.PathLike[str], *, external_data: bool = False
) -> None:
    """Write `model` to `path`. A model that is there stays whole until the new one is.

    Past 2 GB, or with `external_data`, the weights go to `<path>.<hash>.data`, which must be kept
    beside the model.
    """
    if not isinstance(model, onnx.ModelProto):
        raise TypeError(f"save: takes a ModelProto and then a path, not {type(model).__name__}")
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"save: the folder {target.parent} does not exist")
    if target.is_dir():
        raise IsADirectoryError(f"save: {target} is a folder; give the file a name in it")
    _check_external_data(model, target.parent)
    old_data = _data_files(target)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".saving") as folder:
        draft = Path(folder, target.name)
        if external_data or _is_too_large(model):
            model = _externalised(model, draft)
        onnx.save_model(model, draft)
        if target.exists():
            shutil.copymode(target, draft)
        # The data file has a new name, so the old model is right until it is itself replaced.
        for file in sorted(Path(folder).iterdir(), key=draft.__eq__):
            with file.open("rb") as stream:
                os.fsync(stream.fileno())
            file.replace(target.with_name(file.name))
    for file in old_data - _data_files(target):
        file.unlink()


def _check_external_data(model: onnx.ModelProto, folder: Path) -> None:
    """Refuse a model that was read without its weights, unless it will find them in `folder`."""
    for tensor in model.graph.initializer:
        if uses_external_data(tensor) and not tensor.HasField("raw_data"):
            location = ExternalDataInfo(tensor).location
            if not (folder / location).is_file():
                raise FileNotFoundError(
                    f"save: the tensor {tensor.name!r} keeps its external data in {location!r}, "
                    f"which is not in {folder}; copy it there, or read the model with its data"
                )


def _is_too_large(model: onnx.ModelProto) -> bool:
    weights = sum(map(protos.stored_size, model.graph.initializer))
    return weights + int(without_initializers(model).ByteSize()) > _MOST_BYTES


def _externalised(model: onnx.ModelProto, draft: Path) -> onnx.ModelProto:
    """A copy of `model` whose weights are in a file beside `draft`, named after its content."""
    copy, digest, moved = without_initializers(model), hashlib.sha256(), []
    with draft.open("wb") as stream:
        for tensor in model.graph.initializer:
            is_small = protos.stored_size(tensor) < _SMALLEST_EXTERNAL
            if is_small or tensor.data_type == TensorProto.STRING:
                copy.graph.initializer.append(tensor)
                continue
            data = tensor.raw_data or protos.raw_bytes(protos.read_tensor(tensor))
            if len(data) > protos.LARGE:
                stream.write(bytes(-stream.tell() % _ALIGNMENT))
            stub = copy.graph.initializer.add(
                name=tensor.name, data_type=tensor.data_type, dims=tensor.dims
            )
            stub.data_location = TensorProto.EXTERNAL
            stub.external_data.add(key="offset", value=str(stream.tell()))
            stub.external_data.add(key="length", value=str(len(data)))
            digest.update(stub.SerializeToString())
            digest.update(data)
            stream.write(data)
            moved.append(stub)
    if moved:
        name = draft.rename(f"{draft}.{digest.hexdigest()[:16]}.data").name
        for stub in moved:
            stub.external_data.add(key="location", value=name)
    return copy


def _data_files(target: Path) -> set[Path]:
    """The data files that `save` wrote for the model at `target`."""
    files = set(target.parent.glob(f"{glob.escape(target.name)}.{'[0-9a-f]' * 16}.data"))
    if not files or not target.is_file():
        return set()
    content = target.read_bytes()
    return {file for file in files if file.name.encode() in content}


def read_model(source: Any) -> tuple[onnx.ModelProto, protos.Folder | None]:
    """The model in a file or in bytes, without its external data, and the folder that has those."""
    if isinstance(source, onnx.ModelProto):
        return source, None
    if isinstance(source, (str, os.PathLike)):
        what, folder = f"the file {os.fspath(source)!r}", protos.Folder.of_file(source)
        content = Path(source).read_bytes()
        form = registry.get_format_from_file_extension(Path(source).suffix) or "protobuf"
    elif isinstance(source, bytes) or hasattr(source, "read"):
        what, folder, form = "the content", None, "protobuf"
        content = source if isinstance(source, bytes) else source.read()
    else:
        raise TypeError(f"takes a path, bytes or a ModelProto, not {type(source).__name__}")
    try:
        return onnx.load_model_from_string(content, form), folder
    except _PARSE_ERRORS as error:
        kind = next((kind for start, kind in _IMPOSTORS.items() if content.startswith(start)), None)
        fault = f"is {kind}, not" if kind else "is truncated, or is not"
        raise ValueError(f"{what} {fault} an ONNX model ({error})") from None
