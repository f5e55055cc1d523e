"""Run the array-api-tests suite from a checkout, and print the outcomes for each chapter."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from . import SPIN

NAMESPACES = {"eager": "onnx_array", "exported": "conformance.exported"}


def main(argv: list[str]) -> int:
    cut = argv.index("--") if "--" in argv else len(argv)
    parser = argparse.ArgumentParser(
        "python -m conformance",
        description=__doc__,
        epilog="Arguments after -- go to pytest, which runs inside the checkout.",
    )
    parser.add_argument("path", type=Path, help="a checkout of data-apis/array-api-tests")
    parser.add_argument("--route", choices=NAMESPACES, help="run only one (default: both)")
    parser.add_argument("--examples", type=int, default=100, help="for each test (default: 100)")
    parser.add_argument("--seed", type=int, nargs="+", default=[0], help="one run for each")
    parser.add_argument("--spin", action="store_true", help="let onnxruntime's idle threads spin")
    options = parser.parse_args(argv[:cut])
    for folder, source in ("array_api_tests", "array-api-tests"), ("array-api/src", "array-api"):
        if not (options.path / folder).is_dir():
            parser.error(f"{options.path} has no {folder}, which comes from data-apis/{source}")

    routes = [options.route] if options.route else NAMESPACES
    return max(
        abs(run(options, route, seed, argv[cut + 1 :])) for seed in options.seed for route in routes
    )


def run(options: argparse.Namespace, route: str, seed: int, extra: list[str]) -> int:
    """The exit status of one run of the suite, which writes nothing into the checkout."""
    print(f"\n{route} route, seed {seed}, {options.examples} examples", flush=True)
    command = [
        *(sys.executable, "-m", "pytest", "-q", "-o", "testpaths=array_api_tests"),
        *("-p", "conformance.report", "-p", "no:cacheprovider", "--disable-deadline"),
        f"--max-examples={options.examples}",
        f"--hypothesis-seed={seed}",
        *extra,
    ]
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {
            "ARRAY_API_TESTS_MODULE": NAMESPACES[route],
            "HYPOTHESIS_STORAGE_DIRECTORY": scratch,
            "ORT_DISABLE_TELEMETRY": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONPATH": str(Path(__file__).resolve().parents[1]),
            SPIN: "1" if options.spin else "",
        }
        return subprocess.call(command, cwd=options.path, env=environment)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
