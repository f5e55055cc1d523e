"""Print how many exported models give the right result on each runtime."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np

from onnx_array._primitives.boundary import pack_array
from tests.hard_use.fuzz import is_close

from . import cases
from .exchange import decode, encode

SECONDS = 60


class Runtime:
    """A process that runs models. It is started again if one kills it or does not end."""

    def __init__(self, *command: Any) -> None:
        self.command = command
        self.start()

    def start(self) -> None:
        """Start the process, whose first line names the runtime."""
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            self.command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        )
        self.name = self.process.stdout.readline().strip()
        if not self.name:
            sys.exit(f"{' '.join(map(str, self.command))} does not start")

    def fault(self, case: cases.Case, path: Path) -> tuple[str, str]:
        """Whether the result is "right", "wrong" or "refused", and the details."""
        names = [x.name for x in case.model.graph.input]
        feeds = dict(zip(names, [encode(pack_array(x)) for x in case.inputs], strict=True))
        print(json.dumps({"model": str(path), "feeds": feeds}), file=self.process.stdin, flush=True)
        timer = threading.Timer(SECONDS, self.process.kill)
        timer.start()
        line = self.process.stdout.readline()
        timer.cancel()
        if not line:
            self.start()
            return "refused", "the process died or did not answer"
        if isinstance(answer := json.loads(line), str):
            return "refused", answer
        actual = list(map(decode, answer))
        expected = [pack_array(np.asarray(y)) for y in case.expected]
        return "right" if is_close(actual, expected) else "wrong", f"{actual} for {expected}"


def main() -> None:
    """Run every case on every runtime."""
    parser = argparse.ArgumentParser("python -m scripts.runtimes", description=__doc__)
    parser.add_argument("--python", nargs="*", default=[], help="Pythons with other onnxruntimes")
    parser.add_argument("--web", help="a folder in which npm installed onnxruntime-web")
    parser.add_argument("--calls", type=int, default=3, help="calls of each operation")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    runner = "-m", f"{__package__}.run"
    runtimes = [Runtime(each, *runner, "ort") for each in (sys.executable, *options.python)]
    if options.web:
        runtimes.append(Runtime("node", Path(__file__).with_name("run.cjs"), options.web))
    runtimes.append(Runtime(sys.executable, *runner, "reference"))

    table: dict[str, list[Counter[str]]] = {}
    everything = cases.pipelines(), cases.control_flow(), cases.strings(), cases.wide_integers()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        for case in itertools.chain(*everything, cases.operations(options.calls)):
            if any(np.asarray(x).dtype.kind == "V" for x in (*case.inputs, *case.expected)):
                continue  # bfloat16 and narrower types cannot be fed from Python or JavaScript.
            path.write_bytes(case.model.SerializeToString())
            counts = table.setdefault(case.group, [Counter() for _ in runtimes])
            for runtime, count in zip(runtimes, counts, strict=True):
                verdict, details = runtime.fault(case, path)
                count[verdict] += 1
                if verdict != "right":
                    types = ", ".join(f"{x.dtype}{list(x.shape)}" for x in case.inputs)
                    words = f"{runtime.name}: {case.name}({types}) {verdict}: {details}".split()
                    print(" ".join(words)[:500], file=sys.stderr, flush=True)

    print("| Models |", " | ".join(runtime.name for runtime in runtimes), "|")
    print("|---" * (len(runtimes) + 1) + "|")
    for group, counts in table.items():
        cells = [", ".join(f"{n} {word}" for word, n in count.most_common()) for count in counts]
        print(f"| {group} |", " | ".join(cells), "|")


main()
