"""Small models in ONNX's text form, and the ways to call a loaded one."""

import numpy as np
import onnx
from onnx import numpy_helper

import onnx_array as xp

from ..routes import plain_session


def parse(graph, opset=21, *, ml=None, extra="", **initializers):
    imports = f'"": {opset}' + (f', "ai.onnx.ml": {ml}' if ml else "") + extra
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]> main {graph}")
    for name, array in initializers.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    return model


def floats(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


WEIGHTS = floats(3, 2)


def linear(weights=WEIGHTS):
    rows, columns = weights.shape
    return parse(
        f"(float[N, {rows}] x) => (float[N, {columns}] y) {{ y = MatMul(x, w) }}", w=weights
    )


def reexported(model, **options):
    """`model`, embedded whole in a new one."""
    function = xp.load(model)
    return xp.export(function, *function.placeholders(), **options)


def op_types(model):
    return [node.op_type for node in model.graph.node]


def eagerly(model, *args):
    return xp.load(model)(*args)


def under_jit(model, *args):
    return xp.jit(xp.load(model))(*args)


def embedded(model, *args):
    results = plain_session(reexported(model))(*args)
    return results[0] if len(results) == 1 else tuple(results)
