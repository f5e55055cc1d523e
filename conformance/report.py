"""A pytest plugin that prints the outcomes by chapter, and where the exported route sent calls."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import pytest

from .models import SYMBOLIC, calls

_COLUMNS = ("passed", "failed", "skipped")
#: An expected failure is still a failure to conform.
_COLUMN_OF = {"error": "failed", "xfailed": "failed", "xpassed": "passed"}

_all_calls: defaultdict[str, Counter[str]] = defaultdict(Counter)


def _chapter(nodeid: str) -> str:
    return Path(nodeid.split("::")[0]).stem.removeprefix("test_")


def pytest_runtest_teardown(item: pytest.Item) -> None:
    # A test's report is the way back from a worker of pytest-xdist.
    item.user_properties.append(("calls", list(calls.items())))
    calls.clear()


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.when == "teardown":
        for (way, name), count in dict(report.user_properties).get("calls", []):
            _all_calls[way][name] += count


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    chapters: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for outcome in (*_COLUMNS, *_COLUMN_OF):
        for report in terminalreporter.stats.get(outcome, []):
            chapters[_chapter(report.nodeid)][_COLUMN_OF.get(outcome, outcome)] += 1
    terminalreporter.section("conformance")
    terminalreporter.line(_row("chapter", _COLUMNS))
    for name, counts in [*sorted(chapters.items()), ("total", sum(chapters.values(), Counter()))]:
        terminalreporter.line(_row(name, [counts[column] for column in _COLUMNS]))
    for way, counts in sorted(_all_calls.items()):
        names = "" if way == SYMBOLIC else f" ({', '.join(sorted(counts))})"
        terminalreporter.line(f"{counts.total():,} calls {way}{names}")


def _row(name: str, cells: Iterable[object]) -> str:
    return f"{name:<40}" + "".join(f"{cell:>9}" for cell in cells)
