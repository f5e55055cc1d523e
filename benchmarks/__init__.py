"""Ratios against peers that are measured in the same run. See docs/performance.md."""

import os

# Both are read once, when their libraries are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("SCIPY_ARRAY_API", "1")
