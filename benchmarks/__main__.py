"""python -m benchmarks [section ...] [--save FILE] [--chart FILE]"""

import argparse
import importlib
import json
import platform
import time
import warnings
from importlib.metadata import version
from pathlib import Path

import onnx_array as xp

#: The module that has each section's function.
SECTIONS = {
    "tuned": "functions",
    "untuned": "functions",
    "memory": "memory",
    "models": "estimators",
    "fit": "estimators",
    "tracing": "tracing",
    "small": "small",
    "factorizations": "factorizations",
    "operations": "operations",
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--save", type=Path, help="write every time, in seconds, as JSON")
    parser.add_argument("--chart", type=Path, help="draw the sections tuned and untuned")
    options = parser.parse_args()
    sections = options.sections or list(SECTIONS)
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)!r}; choose from {', '.join(SECTIONS)}")
    if options.chart and not {"tuned", "untuned"} <= set(sections):
        parser.error("--chart needs the sections tuned and untuned")
    warnings.simplefilter("ignore")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("onnxruntime", "numpy", "ndonnx"))
    print(f"{platform.platform()}, {xp.get_num_threads()} threads, {libraries}")
    start, results = time.perf_counter(), {}
    for name in sections:
        results[name] = getattr(importlib.import_module(f"benchmarks.{SECTIONS[name]}"), name)()
    print(f"\nThe run took {time.perf_counter() - start:.0f} s.")
    if options.save:
        options.save.write_text(json.dumps(results, indent=1))
    if options.chart:
        importlib.import_module("benchmarks.chart").draw(results, options.chart)


if __name__ == "__main__":
    main()
