"""A call on about 4 million elements for every registered operation.

Each is code over the arrays of `arrays`, in which `xp` is onnx_array or NumPy.
"""

from typing import NamedTuple

import numpy as np

SIDE = 2000
FLOATS = ("float32", "float64")

#: The operations that have a kernel in onnxruntime, for float32 alone or for every dtype.
_FLOAT32_KERNELS = "acos acosh asin asinh atan atanh cosh sinh tan special.erf"
_KERNELS = """
    abs add all any argmax argmin argsort astype bitwise_and bitwise_invert bitwise_left_shift
    bitwise_or bitwise_right_shift bitwise_xor ceil clip concat cos cumulative_prod cumulative_sum
    divide equal exp floor greater greater_equal isinf isnan less less_equal log logical_and
    logical_not logical_or logical_xor matmul max maximum mean min minimum multiply negative nonzero
    not_equal pow prod reciprocal remainder round sign sin sort sqrt square stack subtract sum take
    take_along_axis tanh tile tril triu where arange eye special.expit npx.amax npx.amin npx.arange
    npx.argmax npx.argmin npx.clip npx.compress npx.concat npx.cumsum npx.einsum npx.hstack
    npx.identity npx.pad npx.reciprocal npx.relu npx.topk npx.vstack
"""
#: The operations that need no session: views, new buffers, and factorizations through LAPACK.
_WITHOUT_SESSION = """
    asarray broadcast_arrays broadcast_to empty empty_like expand_dims flip from_dlpack full
    full_like matrix_transpose meshgrid moveaxis ones ones_like permute_dims reshape squeeze unstack
    zeros zeros_like npx.copy npx.expand_dims npx.squeeze npx.transpose interop.shard
    linalg.cholesky linalg.det linalg.eig linalg.eigh linalg.eigvals linalg.eigvalsh linalg.inv
    linalg.qr linalg.slogdet linalg.solve linalg.svd linalg.svdvals
"""


class Case(NamedTuple):
    name: str
    arguments: str
    dtype: str
    #: NumPy's or SciPy's code, if it is not the same call.
    reference: str | None = None

    @property
    def kind(self):
        if self.name in _WITHOUT_SESSION.split():
            return "no session"
        kernels = _KERNELS.split() + _FLOAT32_KERNELS.split() * (self.dtype == "float32")
        return "kernel" if self.name in kernels and "complex" not in self.dtype else "composed"


def arrays(dtype):
    random = np.random.default_rng(0)
    shape = (SIDE, SIDE)
    if dtype == "int64":
        a, b = random.integers(1, 100_000, (2, *shape))
        return {"a": a, "b": b, "small": b % 60, "flat": a.ravel(), "few": b[0]}
    if dtype == "bool":
        return dict(zip("ab", random.random((2, *shape)) < 0.5, strict=True))
    a, b = random.normal(size=(2, *shape))
    if dtype == "complex128":
        a, b = a + 1j * b, b + 1j * a[::-1]
        return {"a": a, "b": b, "flat": a.ravel(), "prime": np.resize(a, (40, 100_003))}
    a, b, p = a.astype(dtype), b.astype(dtype), random.uniform(0.01, 0.99, shape).astype(dtype)
    batch = a.reshape(-1, 4, 4)
    return {
        "a": a,
        "b": b,
        "p": p,
        "q": 1 + 9 * p[::-1],
        "near_one": 1 + a / 1000,
        "mask": a > b,
        "flat": a.ravel(),
        "row": b[0],
        "ordered": np.sort(b[0]),
        "indices": random.integers(0, SIDE, shape),
        "tall": a.reshape(-1, 20),
        "vectors": a.ravel()[:-1].reshape(-1, 3),
        "batch": batch,
        "symmetric": batch + batch.mT,
        "definite": (a + a.T) / 1000 + np.eye(SIDE, dtype=dtype),
    }


def _cases(names, arguments, dtypes=FLOATS, reference=None):
    return [Case(name, arguments, dtype, reference) for name in names.split() for dtype in dtypes]


def _in(namespace, names):
    return " ".join(f"{namespace}.{name}" for name in names.split())


_UNARY = "abs asinh atan cos cosh exp expm1 negative reciprocal sign sin sinh square tan tanh conj"
_ON_FRACTIONS = "acos asin atanh log log10 log1p log2 sqrt"
_ONE = ("float64",)
_COMPLEX = ("complex128",)

CASES = [
    *_cases(f"{_UNARY} ceil floor isfinite isinf isnan positive round signbit trunc", "a"),
    *_cases(_ON_FRACTIONS, "p"),
    *_cases("acosh", "q"),
    *_cases("add subtract multiply divide maximum minimum floor_divide remainder", "a, b"),
    *_cases("atan2 copysign hypot logaddexp nextafter", "a, b"),
    *_cases("equal not_equal less less_equal greater greater_equal", "a, b"),
    *_cases("pow", "p, b"),
    *_cases("clip npx.clip", "a, -0.5, 0.5", reference="np.clip(a, -0.5, 0.5)"),
    *_cases("where", "mask, a, b"),
    *_cases("astype", "a, xp.int32"),
    *_cases(f"{_UNARY} {_ON_FRACTIONS} acosh", "a", _COMPLEX),
    *_cases("real", "a", _COMPLEX, "a.real.copy()"),
    *_cases("imag", "a", _COMPLEX, "a.imag.copy()"),
    *_cases("add multiply divide pow", "a, b", _COMPLEX),
    *_cases("add multiply floor_divide bitwise_and bitwise_or bitwise_xor", "a, b", ["int64"]),
    *_cases("bitwise_left_shift bitwise_right_shift", "a, small", ["int64"]),
    *_cases("bitwise_invert sum", "a", ["int64"]),
    *_cases("logical_and logical_or logical_xor", "a, b", ["bool"]),
    *_cases("logical_not nonzero count_nonzero", "a", ["bool"]),
    *_cases("all any", "a, axis=1"),
    # Reductions, sorting and sets
    *_cases("sum max", "a"),
    *_cases("sum max mean", "a, axis=0"),
    *_cases("sum max min mean var std argmax argmin cumulative_sum", "a, axis=1"),
    *_cases("prod cumulative_prod", "near_one, axis=1"),
    *_cases("diff", "a"),
    *_cases("sort argsort", "a, stable=True"),
    *_cases("searchsorted", "ordered, a"),
    *_cases("unique_all unique_counts unique_inverse", "flat", ["int64", "float64"]),
    *_cases("unique_values", "flat", ["int64", "float64"], "np.unique(flat)"),
    *_cases("isin", "a, few", ["int64"]),
    *_cases(
        "map_values",
        "small, {1: 5, 7: 2}, 0",
        ["int64"],
        "np.select([small == 1, small == 7], [5, 2])",
    ),
    # Moving data
    *_cases("concat stack", "[a, b]"),
    *_cases("roll", "a, 7, axis=1"),
    *_cases("tile", "row, (2000, 1)"),
    *_cases("repeat", "row, 2000"),
    *_cases("take", "a, indices[0], axis=0"),
    *_cases("take_along_axis", "a, indices, axis=1"),
    *_cases("tril triu", "a"),
    # Creation and views
    *_cases("arange", "4_000_000", ["int64"]),
    *_cases("linspace", "0, 1, 4_000_000", _ONE),
    *_cases("eye", "2000", _ONE),
    *_cases("zeros ones empty", "(2000, 2000)", _ONE),
    *_cases("full", "(2000, 2000), 1.5", _ONE),
    *_cases("full_like", "a, 1.5", _ONE),
    *_cases("asarray from_dlpack zeros_like ones_like empty_like", "a", _ONE),
    *_cases("flip matrix_transpose unstack", "a", _ONE),
    *_cases("broadcast_arrays", "a, row", _ONE),
    *_cases("broadcast_to", "row, (2000, 2000)", _ONE),
    *_cases("expand_dims", "a, axis=0", _ONE),
    *_cases("squeeze", "a[None], axis=0", _ONE),
    *_cases("moveaxis", "a, 0, 1", _ONE),
    *_cases("permute_dims", "a, (1, 0)", _ONE),
    *_cases("reshape", "a, (-1,)", _ONE),
    *_cases("meshgrid", "row, row", _ONE),
    *_cases("interop.shard", "a, {0: 2}", _ONE, "a"),
    # Linear algebra
    *_cases("matmul vecdot", "a, b"),
    *_cases("tensordot", "a, b, axes=1", _ONE),
    *_cases("linalg.cross", "vectors, vectors[::-1]"),
    *_cases("linalg.outer", "row, row"),
    *_cases(_in("linalg", "trace vector_norm matrix_norm"), "a"),
    *_cases("linalg.diagonal", "a", _ONE, "a.diagonal().copy()"),
    *_cases("linalg.matrix_power", "batch, 3", _ONE),
    *_cases(_in("linalg", "cholesky det inv slogdet"), "definite", _ONE),
    *_cases("linalg.solve", "definite, row", _ONE),
    *_cases(_in("linalg", "qr svdvals matrix_rank pinv"), "tall", _ONE),
    *_cases("linalg.svd", "tall, full_matrices=False", _ONE),
    *_cases(_in("linalg", "eig eigh eigvals eigvalsh"), "symmetric", _ONE),
    # Fourier transforms
    *_cases(_in("fft", "fft ifft fftn ifftn irfft irfftn hfft"), "a", _COMPLEX),
    *_cases("fft.fft", "flat", _COMPLEX),
    *_cases("fft.fft", "prime", _COMPLEX),
    *_cases("fft.rfft", "a"),
    *_cases(_in("fft", "rfftn ihfft fftshift ifftshift"), "a", _ONE),
    *_cases(_in("fft", "fftfreq rfftfreq"), "4_000_000", _ONE),
    # Special functions, beside SciPy's
    *_cases(_in("special", "erf erfc erfcx expit log_expit ndtr log_ndtr"), "a"),
    *_cases(_in("special", "entr erfcinv erfinv logit ndtri"), "p"),
    *_cases(_in("special", "digamma gammaln"), "q"),
    *_cases(_in("special", "xlogy xlog1py"), "a, p"),
    *_cases(_in("special", "gammainc gammaincc"), "q, 5 * p", _ONE),
    *_cases(_in("special", "betainc betaincc"), "q, 2.5, p", _ONE),
    *_cases("special.stdtr", "q, a", _ONE),
    # npx
    *[
        Case(f"npx.{name}", arguments, "float64", reference)
        for name, arguments, reference in [
            ("amax", "a, axis=1", "a.max(axis=1)"),
            ("amin", "a, axis=1", "a.min(axis=1)"),
            ("arange", "4_000_000", "np.arange(4_000_000)"),
            ("argmax", "a, axis=1", "a.argmax(axis=1)"),
            ("argmin", "a, axis=1", "a.argmin(axis=1)"),
            ("cdist", "tall[:2000], tall[:2000]", "cdist(tall[:2000], tall[:2000])"),
            ("compress", "mask[0], a, axis=0", "np.compress(mask[0], a, axis=0)"),
            ("concat", "a, b", "np.concat([a, b])"),
            ("copy", "a", "a.copy()"),
            ("cumsum", "a, axis=1", "a.cumsum(axis=1)"),
            ("einsum", "a, b, equation='ij,ij->i'", "np.einsum('ij,ij->i', a, b)"),
            ("expand_dims", "a, 0", "np.expand_dims(a, 0)"),
            ("hstack", "a, b", "np.hstack([a, b])"),
            ("identity", "2000", "np.identity(2000)"),
            ("pad", "a, [1, 1, 1, 1]", "np.pad(a, 1)"),
            ("reciprocal", "a", "np.reciprocal(a)"),
            ("relu", "a", "np.maximum(a, 0)"),
            ("squeeze", "a[None]", "a[None].squeeze()"),
            ("topk", "a, 5", "top(a, 5)"),
            ("transpose", "a", "a.T"),
            ("vstack", "a, b", "np.vstack([a, b])"),
        ]
    ],
]
