"""The only importer of onnxruntime: its kernels, sessions and their cache."""

import os

# onnxruntime reads this once, when it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
