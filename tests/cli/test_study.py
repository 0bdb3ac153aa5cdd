from pathlib import Path

import numpy as np
import polars as pl


def test_run_learn_report_and_recommend(featpick, table):
    Path("tables").mkdir()
    for seed in range(3):
        X = np.random.default_rng(seed).normal(size=(60, 4 + seed))
        pl.DataFrame(X).with_columns(target=X[:, 0] + X[:, 1] > 0).write_csv(f"tables/own{seed}.csv")
    assert "9 experiments" in featpick("study run tables --folds 2 --repeats 2").out
    assert "0 experiments; 9 had been done" in featpick("study run tables").out
    assert "input file" in featpick("study learn --out study/study.json").refusal
    assert "3 for classification" in featpick("study learn --out ours.json").out
    assert "What was run" in featpick("study report --report study.html").out
    assert "What was run" in Path("study.html").read_text("utf-8")
    advice = featpick("recommend t.csv -t y --knowledge ours.json --json").json
    assert advice["n_known"] == 3 and advice["similar"][0]["name"].startswith("own")
