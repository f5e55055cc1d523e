"""Comparing the finished model with the estimator."""

from collections.abc import Callable, Sequence

import numpy as np
import onnx

from .._runtime.session import Session
from ._errors import ExportError
from ._routes import SKL2ONNX
from ._rows import Rows
from ._steps import Step

_VERIFIED_AT_ONCE = 2048


def check_model(
    model: onnx.ModelProto,
    root: Step,
    methods: Sequence[str],
    rows: Rows,
    by_column: bool,
    retrace: Callable[[Rows], object],
) -> None:
    """Raise ExportError if the model differs from `root`, on all the rows or on one."""
    session = Session(model, optimize=True)
    is_rough = any(call.kind == SKL2ONNX for call in root.tracer.calls)
    batches = np.split(np.arange(len(rows)), range(_VERIFIED_AT_ONCE, len(rows), _VERIFIED_AT_ONCE))
    for batch in map(rows.take, [*batches, np.zeros(1 if len(rows) > 1 else 3, int)]):
        try:
            results = session.run(batch.feeds_like(rows, by_column))
            faults = [
                f"{method} of {root.name}: {difference}"
                for method, y in zip(methods, results, strict=True)
                if (difference := root.mismatch(method, batch, [y], is_rough))
            ]
        except ValueError as error:
            faults = [f"{root.name}: {error}"]
        if not faults:
            continue
        try:
            # With these rows as its examples, the step at fault is refused by name.
            retrace(batch)
        except ExportError as refusal:
            faults = [str(refusal).removeprefix("export: ")]
        raise ExportError(
            f"export: the model is not the estimator on {len(batch)} of the example rows: "
            f"{'; '.join(faults)}\nLook for randomness, or for Python that reads the number of "
            "rows. If rounding is the cause and is acceptable, pass verify=False."
        )
