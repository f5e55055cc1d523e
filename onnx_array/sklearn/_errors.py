"""How an export is refused."""

import traceback
from pathlib import Path

_OURS = Path(__file__).parent.parent


class ExportError(ValueError):
    """An estimator cannot be made into a model that computes what it does."""

    __module__ = "onnx_array.sklearn"


def cause(error: Exception) -> str:
    """`error` in one line, with the last statement outside this package that it passed."""
    text = " ".join(str(error).split())
    text = f"{type(error).__name__}: {text[:300]}{'...' * (len(text) > 300)}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not Path(frame.filename).is_relative_to(_OURS):
            return f"{text} (at {Path(frame.filename).name}:{frame.lineno}, `{frame.line}`)"
    return text
