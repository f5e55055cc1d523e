"""Answer requests for model runs, a line of JSON each, on onnxruntime or onnx.reference."""

import json
import sys
import warnings

from .exchange import decode, encode

warnings.simplefilter("ignore")
if sys.argv[1] == "reference":
    from onnx import __version__
    from onnx.reference import ReferenceEvaluator as Runtime

    print(f"onnx.reference {__version__}", flush=True)
else:
    from onnxruntime import InferenceSession as Runtime
    from onnxruntime import __version__

    print(f"onnxruntime {__version__}", flush=True)

for request in map(json.loads, sys.stdin):
    try:
        feeds = {name: decode(item) for name, item in request["feeds"].items()}
        answer = list(map(encode, Runtime(request["model"]).run(None, feeds)))
    except Exception as error:
        answer = f"{type(error).__name__}: {error.__cause__ or error}"
    print(json.dumps(answer), flush=True)
