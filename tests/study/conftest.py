import numpy as np
import polars as pl
import pytest

from featpick import study

QUICK = study.Settings(n_folds=2, n_derived=2, n_generated=2)


def made_table(seed, regression=False):
    """Two columns that matter, a near copy of the first, a very skewed one, a nominal one and noise."""
    rng = np.random.default_rng(seed)
    n = 600 + 20 * seed
    X = rng.normal(size=(n, 7)) + 0.35 * seed * rng.normal(size=(n, 1))
    X[:, 2] = X[:, 0] + 0.3 * rng.normal(size=n)
    X[0, 3] = 500
    y = X[:, 0] - X[:, 1] + 0.4 * rng.normal(size=n)
    frame = pl.DataFrame(X, schema=list("abcdefg"))
    return frame.with_columns(
        h=rng.choice(list("uvw"), n), target=y if regression else np.where(y > 0, "p", "q")
    )


@pytest.fixture(scope="session")
def quick():
    return QUICK


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    names = ["Pima", "Bands", "Sonar", "Iris", "Segment;Satlog", "Magic", "", ""]
    for seed in range(len(names)):
        made_table(seed, regression=seed == 7).write_csv(folder / f"t{seed}.csv")
    lines = [f"t{seed},f{max(seed, 1)},{name}" for seed, name in enumerate(names)]
    (folder / "index.csv").write_text("\n".join(["name,family,goswami_name", *lines]))
    return folder


@pytest.fixture(scope="session")
def finished(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    assert study.run(corpus, folder, parts=list(study.PARTS), settings=QUICK, n_jobs=1).failures == ()
    return folder
