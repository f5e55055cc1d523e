"""The examples of the manual run: the `python` blocks of a page, in order, as one program."""

import re
import runpy
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^ *```python\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
PROGRAMS = {
    page.name: "\n".join(map(dedent, BLOCK.findall(page.read_text(encoding="utf-8"))))
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}


@pytest.mark.parametrize("page", [page for page, program in PROGRAMS.items() if program])
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text(PROGRAMS[page], encoding="utf-8")
    runpy.run_path("example.py")
