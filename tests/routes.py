"""The three ways to run a function, each from NumPy arrays to NumPy arrays."""

import numpy as np
import onnx
import onnxruntime as ort

import onnx_array as xp
from onnx_array._base import trees


def _numpy(tree):
    leaves, structure = trees.flatten(tree)
    return trees.unflatten(structure, map(np.asarray, leaves))


def eager(fn, *arrays):
    return _numpy(fn(*[xp.asarray(array, copy=True) for array in arrays]))


def jitted(fn, *arrays):
    return _numpy(xp.jit(fn)(*[np.array(array) for array in arrays]))


def exported(fn, *arrays):
    """Through a model in which every axis has a dynamic size of its own."""
    arrays = [np.asarray(array) for array in arrays]
    shapes = [[f"n{i}_{axis}" for axis in range(a.ndim)] for i, a in enumerate(arrays)]
    inputs = [xp.placeholder(shape, a.dtype) for shape, a in zip(shapes, arrays, strict=True)]
    return export_and_load(fn, *inputs)(*arrays)


def exported_with_fixed_sizes(fn, *arrays):
    return export_and_load(fn, *[xp.placeholder(a.shape, a.dtype) for a in arrays])(*arrays)


ROUTES = (eager, jitted, exported)


def export_and_load(fn, *placeholders, **options):
    """`fn` as a function of NumPy arrays that runs its checked model in plain onnxruntime."""
    traced = []

    def call(*args):
        traced.append(fn(*args))
        return traced[-1]

    run = plain_session(xp.export(call, *placeholders, **options))
    leaves, structure = trees.flatten(traced[0])
    is_complex = [isinstance(y, xp.Tensor) and y.dtype.kind == "c" for y in leaves]

    def loaded(*arrays):
        results = zip(run(*arrays), is_complex, strict=True)
        return trees.unflatten(structure, [_as_complex(y) if flag else y for y, flag in results])

    return loaded


def plain_session(model):
    """A function from arrays to the list of outputs, with onnxruntime's default options."""
    onnx.checker.check_model(model, full_check=True)
    options = ort.SessionOptions()
    options.log_severity_level = 4
    # Idle threads would spin, and slow down the tests beside this one.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = ort.InferenceSession(model.SerializeToString(), options)
    names = [info.name for info in model.graph.input]
    return lambda *arrays: session.run(None, dict(zip(names, map(_as_real, arrays), strict=True)))


def _as_real(array):
    array = np.asarray(array)
    return np.stack([array.real, array.imag], axis=-1) if array.dtype.kind == "c" else array


def _as_complex(array):
    return array.view(np.result_type(array.dtype, np.complex64))[..., 0]


def assert_same(actual, expected, *, ulps=0, atol=0):
    """Equal in structure, dtype, shape and value. With no tolerance, in the sign of zero too."""
    actual, expected = trees.flatten(actual)[0], trees.flatten(expected)[0]
    assert len(actual) == len(expected)
    for a, b in zip(map(np.asarray, actual), map(np.asarray, expected), strict=True):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        if b.dtype.kind in "fc" and (ulps or atol):
            info = np.finfo(b.dtype)
            floor = atol + ulps * info.smallest_subnormal
            np.testing.assert_allclose(a, b, rtol=ulps * float(info.eps), atol=float(floor))
            continue
        np.testing.assert_array_equal(a, b)
        if b.dtype.kind == "f":
            np.testing.assert_array_equal(np.signbit(a[b == 0]), np.signbit(b[b == 0]))
