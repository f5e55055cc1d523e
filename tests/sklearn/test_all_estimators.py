"""Every estimator exports as the docs say, and whatever exports is right."""

import pytest

from .survey import ESTIMATORS, PAGE, REFUSED, ROUTES, TRACED, survey
from .tagged import TAGGED, name_of


def documented():
    lines = PAGE.read_text(encoding="utf-8").partition("|---|\n")[2].splitlines()
    return {
        name: {
            method: route
            for route, cell in zip(ROUTES, cells, strict=True)
            for method in cell.replace(",", " ").split()
        }
        for name, *cells in ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    }


DOCUMENTED = documented()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimator(name):
    found = survey(name)
    claimed = {m: route for m, route in DOCUMENTED.get(name, {}).items() if route != REFUSED}
    assert claimed.items() <= found.items(), "run python -m scripts.estimator_table"


def test_how_many_trace():
    tagged = set(map(name_of, TAGGED))
    traced = {name for name, routes in DOCUMENTED.items() if set(routes.values()) == {TRACED}}
    assert traced <= set(ESTIMATORS)
    assert len(traced & tagged) >= 19
    assert len(traced - tagged) >= 32
