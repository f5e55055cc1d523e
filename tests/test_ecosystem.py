"""array-api-compat, array-api-extra, einops and marray, unmodified."""

import array_api_compat as compat
import array_api_extra as xpx
import marray
import pytest
from einops import array_api as einops

import onnx_array as xp

from .expressions import assert_runs_and_exports, functions_of_x, normal_rows
from .routes import assert_same, eager

EAGER, LAZY = xp.ones((3, 4)), xp.placeholder(("N", 4), xp.float64)


def test_compat_finds_one_namespace_and_device():
    assert compat.array_namespace(EAGER, LAZY, 1.0) is xp
    assert compat.device(EAGER) == compat.device(LAZY)
    for x in (EAGER, LAZY):
        assert compat.is_array_api_obj(x)
        assert compat.is_writeable_array(x)
        assert compat.to_device(x, compat.device(x)) is x


def test_compat_tells_the_kinds_apart():
    assert (compat.size(EAGER), compat.size(LAZY)) == (12, None)
    assert not compat.is_lazy_array(EAGER)
    assert compat.is_lazy_array(LAZY)
    assert compat.is_lazy_array(xp.placeholder((3, 4), xp.float64))


def masked(function, x):
    """The data and the mask of `function` of `x` with its large elements masked."""
    ns = compat.array_namespace(x)
    ma = marray.masked_namespace(ns)
    result = function(ma, ma.asarray(x, mask=x > 0.8))
    return ns.where(result.mask, 0, result.data), result.mask


def whole(x):
    ns = compat.array_namespace(x)
    return ns.astype(ns.abs(x), ns.int64)


as_function = functions_of_x(einops=einops, masked=masked, whole=whole, xpx=xpx)

DYNAMIC = """
xpx.at(x * 1)[:, 0].set(2.0), xpx.at(x)[x > 0].add(1.0, copy=True)
xpx.apply_where(x > 0, x, lambda x: x**0.5, fill_value=0.0)
xpx.apply_where(x > 0, (x, x + 1), lambda a, b: a / b, lambda a, b: a - b)
xpx.atleast_nd(x, ndim=3), xpx.isclose(x, 0.5, atol=0.5), xpx.nan_to_num(x / whole(x))
xpx.one_hot(whole(x), 4), xpx.sinc(x), xpx.nansum(x, axis=1), xpx.nunique(whole(x))
einops.rearrange(x, "n (a b) -> a (n b)", a=2), einops.repeat(x, "n d -> (n r) d", r=3)
einops.reduce(x, "n (a b) -> n a", "max", a=2), einops.reduce(x, "n d -> d", "mean")
einops.pack([x, x[:, 0]], "n *")[0], einops.unpack(x, [[1], [3]], "n *")
""".strip().splitlines()

#: These libraries want the sizes as numbers.
FIXED = """
xpx.create_diagonal(x), xpx.kron(x, x[0]), xpx.pad(x, 1), xpx.cov(x)
xpx.isin(whole(x), whole(x[0]))
masked(lambda ma, m: ma.exp(m) + m * 2, x), masked(lambda ma, m: m @ m.mT, x)
masked(lambda ma, m: ma.sum(m, axis=1), x), masked(lambda ma, m: ma.mean(m, axis=0), x)
masked(lambda ma, m: ma.max(m, axis=1), x), masked(lambda ma, m: ma.var(m, axis=1), x)
masked(lambda ma, m: ma.cumulative_sum(m, axis=1), x)
masked(lambda ma, m: ma.concat([m, m[:, ::-1]], axis=0), x)
""".strip().splitlines()

#: These branch on values, or want a size that depends on them.
EAGER_ONLY = """
xpx.nanmax(x, axis=0)
xpx.setdiff1d(whole(x), whole(x[0]))
masked(lambda ma, m: ma.sort(m, axis=1), x)
""".strip().splitlines()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("case", DYNAMIC + FIXED)
def test_runs_and_exports(case):
    assert_runs_and_exports(as_function(case), normal_rows, is_dynamic=case in DYNAMIC)


@pytest.mark.parametrize("case", FIXED + EAGER_ONLY)
def test_runs_eagerly_and_refuses_what_it_cannot_trace(case):
    function, x = as_function(case), normal_rows(5)
    assert_same(eager(function, x), function(x), atol=1e-12)
    with pytest.raises(xp.TracingError):
        xp.export(function, LAZY if case in FIXED else xp.placeholder(x.shape, x.dtype))
