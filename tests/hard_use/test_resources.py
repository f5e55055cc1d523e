"""Memory, sessions and threads over a long life, and other users of onnxruntime."""

import gc
import itertools

import numpy as np
import onnxruntime as ort
import psutil
from onnx import parser

from .processes import isolated

MEGABYTE = 2**20


def usage():
    gc.collect()
    sessions = sum(isinstance(each, ort.InferenceSession) for each in gc.get_objects())
    process = psutil.Process()
    return process.memory_info().rss / MEGABYTE, sessions, process.num_threads()


def a_million_calls():
    import onnx_array as xp

    data = xp.asarray(np.arange(5000.0))
    steps = itertools.count()

    def call(times):
        for i in itertools.islice(steps, times // 5):
            x = data[: 1 + i * 7 % 400 + i // 200]
            xp.sum(xp.maximum(x * (i + 0.5), i) - i)

    call(50_000)
    memory, *counts = usage()
    call(1_000_000)
    memory_after, *counts_after = usage()
    assert counts_after == counts
    assert memory_after - memory < 8


def test_a_million_eager_calls_leave_memory_sessions_and_threads_flat():
    isolated(a_million_calls)


def large_results():
    import onnx_array as xp

    x = xp.ones((5_000_000, 4))
    for fn in (
        lambda x: x * 2,
        lambda x: xp.cumulative_sum(x, axis=0),
        xp.jit(lambda x: x * x + 1),
    ):
        fn(x[:300_000])
        before = usage()[0]
        result = fn(x)
        assert usage()[0] - before > 130
        del result
        assert usage()[0] - before < 30


def test_freed_results_return_their_memory():
    isolated(large_results)


def ordinary_sessions():
    model = parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21]> g (float[1] x) => (float[1] y) { y = Neg(x) }'
    ).SerializeToString()
    feeds = {"x": np.ones(1, np.float32)}
    before = ort.InferenceSession(model)

    import onnx_array as xp

    x = xp.ones((1_000_000, 4))
    assert float(xp.sum(xp.jit(lambda x: x + 1)(x * 2))) == 12e6
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    for session in (before, ort.InferenceSession(model), ort.InferenceSession(model, options)):
        assert session.run(None, feeds)[0] == -1


def test_other_code_can_make_ordinary_sessions_before_and_after_ours():
    isolated(ordinary_sessions)
