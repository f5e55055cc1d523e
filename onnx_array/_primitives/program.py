"""A graph made ready to run on NumPy arrays."""

from collections.abc import Callable, Sequence

from .._base.dtypes import Array
from .._graph.values import Value
from .._runtime.session import Providers, Session
from .boundary import make_model, pack_array, unpack_array


class Program:
    """Computes `outputs` from one array for each of `inputs`."""

    def __init__(
        self,
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        *,
        optimize: bool = False,
        providers: Providers | None = None,
    ) -> None:
        self._is_complex = [y.op == "Complex" for y in outputs]
        model = make_model(
            {f"x{i}": x for i, x in enumerate(inputs)}, {f"y{i}": y for i, y in enumerate(outputs)}
        )
        self._session = Session(model, optimize=optimize, providers=providers)
        has_complex = any(x.op == "Complex" for x in (*inputs, *outputs))
        self.run: Callable[[Sequence[Array]], list[Array]] = (
            self._run_complex if has_complex else self._session.run
        )

    def _run_complex(self, arrays: Sequence[Array]) -> list[Array]:
        results = self._session.run([pack_array(array) for array in arrays])
        return [
            unpack_array(y) if flag else y
            for y, flag in zip(results, self._is_complex, strict=True)
        ]
