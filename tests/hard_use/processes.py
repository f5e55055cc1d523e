"""Running a function in an interpreter of its own, so that a crash or a hang is a failed test."""

import subprocess
import sys
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]


def command(function, *args):
    source = f"from {function.__module__} import {function.__name__} as f; f(*{args!r})"
    return [sys.executable, "-X", "faulthandler", "-c", source]


def isolated(function, *args, seconds=400):
    """Call a module's `function` in a new process, which must end cleanly and in time."""
    done = subprocess.run(
        command(function, *args), cwd=ROOT, capture_output=True, text=True, timeout=seconds
    )
    assert done.returncode == 0, f"exit {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr}"


def cap_memory(gigabytes):
    """Let this process take only so much more memory. Only Linux enforces such a cap."""
    if sys.platform == "linux":
        import resource

        limit = psutil.Process().memory_info().vms + gigabytes * 2**30
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
