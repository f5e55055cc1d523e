"""Exception types, and the naming of the function at fault."""

import numpy as np

LinAlgError = np.linalg.LinAlgError


class TracingError(TypeError):
    """The program needs something that a graph cannot record."""


class AxisError(np.exceptions.AxisError):
    """An axis is out of range. Both a ValueError and an IndexError, as in NumPy."""

    def __str__(self) -> str:
        return str(self.args[0])


#: Errors that open with the name of the function that the user called.
USER_ERRORS = (TypeError, ValueError, IndexError, OverflowError)


def blame(error: Exception, function: str) -> None:
    """Open the message with `function`, in place of any inner function's name."""
    message = vars(error).setdefault("_message", str(error))
    error.args = (f"{function}: {message}",)
