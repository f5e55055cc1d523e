"""How an export is refused."""

import traceback
from pathlib import Path

import numpy as np

_NOT_THE_CAUSE = Path(__file__).parent.parent, Path(np.__file__).parent


class ExportError(ValueError):
    """An estimator cannot be made into a model that computes what it does."""

    __module__ = "onnx_array.sklearn"


def cause(error: Exception) -> str:
    """`error` in one line, with the last statement that it passed outside NumPy and here."""
    text = " ".join(str(error).split())
    text = f"{type(error).__name__}: {text[:400]}{'...' * (len(text) > 400)}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if frame.line and not any(map(path.is_relative_to, _NOT_THE_CAUSE)):
            return f"{text} (at {path.name}:{frame.lineno}, `{frame.line}`)"
    return text


def passed_through(error: Exception, folder: str) -> bool:
    """Whether `error` came by way of a file that has `folder` in its path."""
    frames = traceback.extract_tb(error.__traceback__)
    return any(folder in Path(frame.filename).as_posix() for frame in frames)
