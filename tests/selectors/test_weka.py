import json

import numpy as np
import pytest

import featpick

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


@pytest.fixture(scope="module", params=TABLES)
def reference(request, shared):
    answers = json.loads((shared / "weka" / f"{request.param}.json").read_text())
    frame = featpick.read_table(shared / "weka" / answers["table"])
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
