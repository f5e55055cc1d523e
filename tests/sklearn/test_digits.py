import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_python(*args, cwd):
    """The output of a new interpreter in which nobody has set SCIPY_ARRAY_API."""
    env = {key: value for key, value in os.environ.items() if key != "SCIPY_ARRAY_API"}
    done = subprocess.run(
        [sys.executable, *args],
        cwd=cwd,
        env=env | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_example_runs_and_leaves_no_file(tmp_path):
    output = run_python(ROOT / "examples" / "digits.py", cwd=tmp_path)
    assert output.count("the labels are equal") == 3
    assert "batch of 1,797" in output
    assert not list(tmp_path.iterdir())
