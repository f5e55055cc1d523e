"""Write docs/scikit-learn-estimators.md. Run as `python -m scripts.estimator_table`."""

from importlib.metadata import version

from tests.sklearn.survey import ESTIMATORS, PAGE, REFUSED, ROUTES, TRACED, survey

HEAD = """\
# Which scikit-learn estimators export

Of the {total} estimators in scikit-learn {sklearn} that have a method to export, {some} export at
least one, {traced} of them by tracing alone, and {full} export every method. The
[guide](scikit-learn.md#how-a-step-is-exported) explains the routes.

`python -m scripts.estimator_table` writes this page, with skl2onnx {skl2onnx}. It fits each
estimator on 60 float64 rows, with parameters near the defaults, and exports each method from 40 of
them. The model then runs in plain onnxruntime on 1, 5 and 70 other rows, where it must agree with
the estimator to 1e-11, or to 1e-4 if skl2onnx had a part. Other parameters can take another route,
and that of an ensemble or a search depends on the estimators in it.

| Estimator | Traced | With skl2onnx | With a lookup table | Refused |
|---|---|---|---|---|
"""


def main() -> None:
    """Survey the estimators, and write the page."""
    surveyed = {name: found for name in sorted(ESTIMATORS) if (found := survey(name))}
    routes = [set(found.values()) for found in surveyed.values()]
    page = HEAD.format(
        total=len(surveyed),
        some=sum(each != {REFUSED} for each in routes),
        traced=sum(TRACED in each for each in routes),
        full=sum(REFUSED not in each for each in routes),
        sklearn=version("scikit-learn"),
        skl2onnx=version("skl2onnx"),
    )
    for name, found in surveyed.items():
        cells = [", ".join(m for m in found if found[m] == route) for route in ROUTES]
        page += f"| {' | '.join([name, *cells])} |\n"
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
