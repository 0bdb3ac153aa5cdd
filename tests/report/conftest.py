import numpy as np
import polars as pl
import pytest

import featpick
from featpick.study import findings

NAMES = ("<script>alert(1)</script>", "$x^{2$ and $y$", "[/b] :smile:", 'a & "b" {{ 1 }}', "größe 高さ")


@pytest.fixture(scope="session")
def names():
    """Column names that mean something to HTML, matplotlib, rich or Jinja. Each bears on the target."""
    return NAMES


@pytest.fixture(scope="session")
def frame():
    X = np.random.default_rng(0).normal(size=(200, 12))
    columns = [*NAMES, *(f"noise {j}" for j in range(5, 12))]
    return pl.DataFrame(X, schema=columns).with_columns(
        pl.Series("<i>y</i>", X[:, :5].sum(axis=1) > 0), pl.Series("<b>same</b>", [1] * 200)
    )


@pytest.fixture(scope="session")
def selection(frame):
    return featpick.select(frame, "<i>y</i>", model="linear")


@pytest.fixture(scope="session")
def study():
    series = tuple(findings.Series(name, (1.0, 20.0), (-1.0, 2.0), (-2.0, 1.0), (0.0, 3.0)) for name in NAMES)
    leaves = findings.Node(NAMES[0], 3, 1.0), findings.Node(NAMES[1], 5, 0.6)
    root = findings.Node(NAMES[1], 8, 0.4, "rows", 100, *leaves)
    section = findings.Section(
        "Part",
        ("A sentence.",),
        (findings.Table.of("Scores", ("table", "score"), [(NAMES[0], 1.0), (NAMES[2], 22.25)], 2),),
        tuple(
            findings.Chart(kind, kind, "x", "y", series, True) for kind in ("bars", "intervals", "scatter")
        ),
        (findings.Tree("A tree", root, tuple(root.rules()), 0.5, 0.4),),
    )
    return findings.Findings("A study", (section,))


@pytest.fixture(scope="session", params=["select", "profile", "compare", "recommend", "discover", "study"])
def result(request, frame):
    """One result of each type."""
    if request.param in ("select", "study"):
        return request.getfixturevalue("selection" if request.param == "select" else "study")
    if request.param == "profile":
        return featpick.profile(frame.drop("<i>y</i>"), frame["<i>y</i>"])
    if request.param == "discover":
        return featpick.discover(frame, "<i>y</i>")
    options = {"methods": ["cfs", "entropy"]} if request.param == "compare" else {}
    return getattr(featpick, request.param)(frame, "<i>y</i>", model="linear", **options)
