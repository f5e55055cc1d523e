"""Functions of a batch with 32 columns, in plain Array API code.

Each takes the namespace, the batch and the parameters. The library was tuned on `TUNED`.
"""

import math
from types import SimpleNamespace

import numpy as np

COLUMNS = 32


def parameters(dtype, convert=np.asarray):
    random = np.random.default_rng(1)
    shapes = {
        "w": (COLUMNS,),
        "b": (COLUMNS,),
        "classes": (COLUMNS, 10),
        "class_bias": (10,),
        "hidden": (COLUMNS, 64),
        "hidden_bias": (64,),
        "out": (64, 10),
        "centers": (8, COLUMNS),
        "square": (COLUMNS, COLUMNS),
    }
    return SimpleNamespace(
        **{
            name: convert((random.normal(size=shape) / 4).astype(dtype))
            for name, shape in shapes.items()
        }
    )


def batch(rows, dtype):
    return np.random.default_rng(0).normal(size=(rows, COLUMNS)).astype(dtype)


def polynomial(xp, x, p):
    return (((0.5 * x - 1.5) * x + 2.0) * x - 0.25) * x + 3.0


def gelu(xp, x, p):
    return 0.5 * x * (1.0 + xp.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def huber(xp, x, p):
    size = xp.abs(x)
    return xp.where(size <= 1.0, 0.5 * x * x, size - 0.5)


def leaky_relu(xp, x, p):
    return xp.where(x > 0.0, x, 0.01 * x)


def clipped_scaling(xp, x, p):
    return xp.clip(x * p.w + p.b, -0.5, 0.5)


def layer_norm(xp, x, p):
    centered = x - xp.mean(x, axis=1, keepdims=True)
    variance = xp.mean(centered * centered, axis=1, keepdims=True)
    return centered / xp.sqrt(variance + 1e-5) * p.w + p.b


def unit_rows(xp, x, p):
    return x / xp.sqrt(xp.sum(x * x, axis=1, keepdims=True))


def standardize_columns(xp, x, p):
    return (x - xp.mean(x, axis=0)) / (xp.std(x, axis=0) + 1e-3)


def softmax(xp, x, p):
    e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return e / xp.sum(e, axis=1, keepdims=True)


def logistic_regression(xp, x, p):
    return 1.0 / (1.0 + xp.exp(-(x @ p.w + 0.5)))


def network(xp, x, p):
    hidden = xp.maximum(x @ p.hidden + p.hidden_bias, 0.0)
    return softmax(xp, hidden @ p.out + p.class_bias, p)


def nearest_center(xp, x, p):
    norms = xp.sum(x * x, axis=1, keepdims=True) + xp.sum(p.centers * p.centers, axis=1)
    return xp.argmin(norms - 2.0 * (x @ p.centers.T), axis=1)


def distances(xp, x, p):
    differences = x[:, None, :] - p.centers[None, :, :]
    return xp.sqrt(xp.sum(differences * differences, axis=2))


def moving_average(xp, x, p):
    """Each row is a time series."""
    return 0.1 * x[:, :-3] + 0.4 * x[:, 1:-2] + 0.4 * x[:, 2:-1] + 0.1 * x[:, 3:]


TUNED = [
    polynomial,
    gelu,
    huber,
    leaky_relu,
    clipped_scaling,
    layer_norm,
    unit_rows,
    standardize_columns,
    softmax,
    logistic_regression,
    network,
    nearest_center,
    distances,
    moving_average,
]


# These have never been profiled, and no change to the library was made for them.


def swish_gate(xp, x, p):
    gate, value = x[:, :16], x[:, 16:]
    return gate / (1.0 + xp.exp(-gate)) * value


def min_max_columns(xp, x, p):
    low, high = xp.min(x, axis=0), xp.max(x, axis=0)
    return (x - low) / (high - low + 1e-3)


def cosine_similarity(xp, x, p):
    lengths = xp.sqrt(xp.sum(x * x, axis=1, keepdims=True))
    return (x @ p.centers.T) / (lengths * xp.sqrt(xp.sum(p.centers * p.centers, axis=1)))


def log_sum_exp(xp, x, p):
    scores = x @ p.classes + p.class_bias
    largest = xp.max(scores, axis=1, keepdims=True)
    return largest[:, 0] + xp.log(xp.sum(xp.exp(scores - largest), axis=1))


def tax_brackets(xp, x, p):
    upper = xp.where(x < 1.0, 0.2 * x, 0.2 + 0.45 * (x - 1.0))
    return xp.where(x < 0.0, xp.zeros_like(x), upper)


def mahalanobis(xp, x, p):
    whitened = (x - p.b) @ p.square
    return xp.sqrt(xp.sum(whitened * whitened, axis=1))


def residual_block(xp, x, p):
    return x + xp.tanh(x @ p.square + p.b) * p.w


def haversine(xp, x, p):
    latitude, longitude = x[:, :16] * 0.25, x[:, 16:] * 0.25
    rise, run = xp.sin((latitude - 0.3) * 0.5), xp.sin((longitude - 0.1) * 0.5)
    return rise * rise + xp.cos(latitude) * math.cos(0.3) * run * run


UNTUNED = [
    swish_gate,
    min_max_columns,
    cosine_similarity,
    log_sum_exp,
    tax_brackets,
    mahalanobis,
    residual_block,
    haversine,
]
