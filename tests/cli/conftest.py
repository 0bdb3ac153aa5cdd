import json
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

from featpick.cli import main


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line with which bad input was turned down."""
        assert (self.code, self.out) == (2, "")
        (message,) = [line for line in self.err.splitlines() if line.startswith("featpick: ")]
        assert self.err.endswith(f"{message}\n")
        return message


@pytest.fixture
def featpick(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder. The first argument is split at spaces, the others are not."""
    monkeypatch.chdir(tmp_path)

    def run(words, *more):
        code = main([*words.split(), *more])
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def table(tmp_path):
    """The table in t.csv: ``a`` and ``b`` decide ``y``, which stands in the middle."""
    rng = np.random.default_rng(0)
    a, b, *noise = rng.normal(size=(5, 160)).round(3)
    frame = pl.DataFrame(
        {
            "customer_id": [f"{number:05}x" for number in rng.permutation(160)],
            "a": a,
            "y": np.where(a + b + 0.3 * rng.normal(size=160) > 0, "yes", "no"),
            "b": b,
            **{f"noise_{j}": values for j, values in enumerate(noise)},
            "same": [1] * 160,
        }
    )
    frame.write_csv(tmp_path / "t.csv")
    return frame
