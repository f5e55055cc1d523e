"""Models on disk."""

import os
import tempfile
from pathlib import Path

import onnx

__all__ = ["save"]


def save(model: onnx.ModelProto, path: str | os.PathLike[str]) -> None:
    """Write `model` to `path`. A file that is there stays whole until the new one is."""
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(model.SerializeToString())
        draft.replace(target)
