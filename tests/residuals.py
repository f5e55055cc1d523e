"""Hard matrices, and how far each factorization of one is from its definition.

`python -m tests.residuals 200` prints the table of docs/linalg.md.
"""

import argparse
import functools

import numpy as np
from numpy.linalg import norm

import onnx_array as xp

from .routes import eager, export_and_load

KINDS = ("random", "ill-conditioned", "rank-deficient", "repeated", "badly scaled")


def gaussian(rng, shape, dtype):
    real = rng.normal(size=shape)
    return real + 1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else real


def matrix(kind, n, dtype, *, hermitian=False, seed=0):
    """An n x n matrix of one of KINDS. A Hermitian one is positive semidefinite."""
    rng = np.random.default_rng(seed)
    u, v = np.linalg.qr(gaussian(rng, (2, n, n), dtype)).Q
    spectrum = {
        "ill-conditioned": np.logspace(0, -12, n),
        "rank-deficient": rng.uniform(1, 2, n) * (np.arange(n) < n // 2),
        "repeated": 1.0 + np.arange(n) % 3,
    }.get(kind)
    if spectrum is None:
        a = gaussian(rng, (n, n), dtype)
        a = a @ a.conj().T if hermitian else a
    else:
        a = (u * spectrum) @ (u if hermitian or kind == "repeated" else v).conj().T
    if kind == "badly scaled":
        rows, columns = 10 ** rng.uniform(-8, 8, (2, n))
        a = rows[:, None] * a * (rows if hermitian else columns)
    return ((a + a.conj().T) / 2 if hermitian else a).astype(dtype)


def _relative(error, reference):
    return norm(error) / (norm(reference) or 1)


def _skew(q):
    return _relative(q.conj().T @ q - np.eye(q.shape[1]), q)


def _qr(a, q, r):
    return _relative(q @ r - a, a), _skew(q), _relative(np.tril(r, -1), a)


def _svd(a, u, s, vh):
    return _relative((u[:, : len(s)] * s) @ vh[: len(s)] - a, a), _skew(u), _skew(vh.T)


def _eig(a, w, v):
    return *[_relative(error, a) for error in (a @ v - v * w).T], *abs(norm(v, axis=0) - 1)


def _eigh(a, w, v):
    return _relative(a @ v - v * w, a), _skew(v)


def _system(a, x, b):
    """Beside norm(a) * norm(x), any x would do for a badly scaled matrix."""
    return (_relative(a @ x - b, abs(a) @ abs(x)),)


def _right_side(a):
    return abs(a[..., ::-2])


#: For each name, the call and the errors of its results.
CHECKS = {
    "qr": (xp.linalg.qr, _qr),
    "svd": (xp.linalg.svd, _svd),
    "eigh": (xp.linalg.eigh, _eigh),
    "eig": (xp.linalg.eig, _eig),
    "cholesky": (xp.linalg.cholesky, lambda a, f: [_relative(f @ f.conj().T - a, a)]),
    "solve": (
        lambda a: xp.linalg.solve(a, _right_side(a)),
        lambda a, x: _system(a, x, _right_side(a)),
    ),
    "inv": (xp.linalg.inv, lambda a, x: _system(a, x, np.eye(len(a)))),
}


def cases(name, n, dtype):
    """The matrix of each kind that lies in the domain of a function."""
    needs_rank = name in ("cholesky", "solve", "inv")
    for kind in KINDS:
        if not (needs_rank and kind == "rank-deficient"):
            yield kind, matrix(kind, n, dtype, hermitian=name in ("eigh", "cholesky"))


@functools.cache
def model(function, dtype, shape=("m", "n")):
    """One exported model for all sizes."""
    return export_and_load(function, xp.placeholder(shape, dtype))


def residual(name, a, results):
    """The largest relative error in the Frobenius norm, in units of n * eps."""
    results = results if isinstance(results, tuple) else (results,)
    errors = CHECKS[name][1](*[x.astype(np.result_type(x, float)) for x in (a, *results)])
    return np.max(errors) / (max(a.shape) * np.finfo(a.dtype).eps)


def main():
    parser = argparse.ArgumentParser(description="Print the residuals of the factorizations.")
    parser.add_argument("size", type=int)
    size = parser.parse_args().size
    print("| Function |", " | ".join(KINDS), "|\n" + "|---" * (len(KINDS) + 1) + "|")
    for name, (function, _) in CHECKS.items():
        worst = {}
        for dtype in (xp.float64, xp.complex128):
            for kind, a in cases(name, size, dtype):
                both = model(function, dtype)(a), eager(function, a)
                found = [residual(name, a, results) for results in both]
                worst[kind] = np.maximum(worst.get(kind, 0), found)
        cells = ["{:.2g} ({:.2g})".format(*worst[kind]) if kind in worst else "" for kind in KINDS]
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
