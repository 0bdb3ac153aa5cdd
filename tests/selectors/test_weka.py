"""featpick beside Weka: on generated tables if Weka is installed, and on its stored answers for real ones."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import featpick

JAR = Path(os.environ.get("FEATPICK_WEKA_JAR", "/usr/share/java/weka.jar"))
GENERATED = ["numbers", "five classes", "ties", "nominal", "missing", "nominal and missing", "wide"]
TABLES = [
    "diabetes",
    "glass",
    "hepatitis",
    "ionosphere",
    "iris",
    "labor",
    "lsvt",
    "segment-test",
    "sonar",
    "soybean",
    "vote",
    "wdbc",
]


def generated(kind):
    """Eight columns follow the class, four repeat some of those, and the rest are noise."""
    rng = np.random.default_rng(GENERATED.index(kind))
    n_rows, n_columns = (80, 60) if kind == "wide" else (300, 16)
    shares = [0.4, 0.3, 0.15, 0.1, 0.05] if kind == "five classes" else [0.65, 0.35]
    y, X = rng.choice(len(shares), n_rows, p=shares), rng.normal(size=(n_rows, n_columns))
    X[:, :8] += rng.normal(size=(len(shares), 8))[y]
    X[:, 8:12] = X[:, :4] + 0.4 * X[:, 8:12]
    X = np.round(2 * X) if kind == "ties" else X
    if "missing" in kind:
        X[rng.random(X.shape) < 0.1] = np.nan
    frame = pl.DataFrame(X, [f"x{j}" for j in range(n_columns)], nan_to_null=True)
    if "nominal" in kind:
        frame = frame.with_columns(
            ("v" + own.cast(pl.Int8).cast(pl.String)).alias(own.name) for own in frame[:, ::3]
        )
    return frame.with_columns(y=pl.Series([f"c{label}" for label in y]))


def as_arff(frame):
    def kind(own):
        return "{" + ",".join(own.drop_nulls().unique().sort()) + "}" if own.dtype == pl.String else "numeric"

    head = ["@relation table", *(f"@attribute {own.name} {kind(own)}" for own in frame), "@data"]
    return "\n".join([*head, frame.write_csv(include_header=False, null_value="?")])


@pytest.fixture(scope="module")
def live_answers(tmp_path_factory):
    """One run of Java serves every table."""
    if not (JAR.is_file() and shutil.which("java")):
        pytest.skip("install Weka, and name its jar in FEATPICK_WEKA_JAR unless it is Debian's")
    folder = tmp_path_factory.mktemp("weka")
    files = [folder / f"{kind}.arff" for kind in GENERATED]
    for kind, file in zip(GENERATED, files, strict=True):
        file.write_text(as_arff(generated(kind)))
    command = ["java", "-cp", JAR, Path(__file__).with_name("WekaAnswers.java"), *files]
    lines = subprocess.check_output(command, text=True).splitlines()
    return dict(zip(GENERATED, map(json.loads, lines), strict=True))


@pytest.fixture(scope="module", params=GENERATED + TABLES)
def reference(request):
    if request.param in GENERATED:
        frame, answers = generated(request.param), request.getfixturevalue("live_answers")[request.param]
    else:
        folder = request.getfixturevalue("shared") / "weka"
        answers = json.loads((folder / f"{request.param}.json").read_text())
        frame = featpick.read_table(folder / answers["table"])
    return frame[:, :-1], frame[:, -1], answers


@pytest.mark.parametrize("selector", [featpick.InfoGain, featpick.GainRatio, featpick.SymmetricalUncertainty])
def test_scores_equal_wekas(reference, selector):
    X, y, answers = reference
    np.testing.assert_allclose(selector().fit(X, y).scores_, answers[selector.method.key], atol=1e-6, rtol=0)


@pytest.mark.parametrize("key", ["cfs", "cfs_search_only"])
def test_cfs_equals_wekas(reference, key):
    X, y, answers = reference
    fitted = featpick.CFS(locally_predictive=key == "cfs").fit(X, y)
    assert fitted.get_support(indices=True).tolist() == answers[key]["selected"]
    assert fitted.merit_ == pytest.approx(answers[key]["merit"], abs=1e-6)


@pytest.mark.parametrize("kind", [kind for kind in GENERATED if kind != "ties"])
def test_relieff_equals_wekas_where_no_neighbours_tie(live_answers, kind):
    scores = featpick.ReliefF().fit(generated(kind).drop("y"), generated(kind)["y"]).scores_
    np.testing.assert_allclose(scores, live_answers[kind]["relieff"], atol=1e-6, rtol=0)
