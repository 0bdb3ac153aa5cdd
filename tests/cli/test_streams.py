import os
import sys
from pathlib import Path

from featpick.cli import main


def test_files_are_written_though_nobody_reads_either_stream(featpick, table, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    Path("t.csv").write_text(f"A title, which gets a note\n{table.write_csv()}")
    with (
        os.fdopen(writing, "w") as out,
        os.fdopen(os.dup(writing), "w") as err,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", out)
        patch.setattr(sys, "stderr", err)
        assert main(["select", "t.csv", "-t", "y", "--method", "f_test", "--out", "small.csv"]) == 0
    assert Path("small.csv").exists()
