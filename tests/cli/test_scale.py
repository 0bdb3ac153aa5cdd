import html
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

SELECT = "select events -t y -k 2 --method f_test --model linear --json"


@pytest.fixture
def events(tmp_path):
    """A folder of Parquet files that is too large to load under a cap of 32 MiB."""
    X = np.random.default_rng(0).normal(size=(60_000, 12))
    frame = pl.DataFrame(X, schema=[f"x{j}" for j in range(12)]).with_columns(y=X[:, 3] + X[:, 7] > 0)
    (tmp_path / "events").mkdir()
    for number, part in enumerate(frame.iter_slices(20_000)):
        part.write_parquet(tmp_path / "events" / f"{number}.parquet")
    return frame


def test_a_folder_is_read_in_pieces_and_written_whole(featpick, events):
    found = featpick(f"{SELECT} --memory 32MiB --out small.parquet --save c.json --report r.html").json
    assert found["rows"] == 60_000 and found["all_rows"] is not None
    assert pl.read_parquet("small.parquet").equals(events.select("x3", "x7", "y"))
    assert "60,000 rows, 3 columns" in featpick("apply c.json events --out small.csv --memory 32MiB").err
    assert pl.read_csv("small.csv").equals(events.select("x3", "x7", "y"))
    python = re.findall("<code>(.*?)</code>", Path("r.html").read_text("utf-8"), re.DOTALL)[-1]
    exec(html.unescape(python), scope := {})
    assert scope["result"].score.selected == found["score"]["selected"]


@pytest.mark.parametrize(
    ("command", "key"),
    [("profile", "n_rows"), ("recommend", "rows"), ("compare --method cfs --model linear", "rows")],
)
def test_every_command_takes_a_folder(featpick, events, command, key):
    assert featpick(f"{command} events -t y --memory 32MiB --json").json[key] == 60_000


def test_the_input_folder_is_not_written_into(featpick, events):
    for output in ("--out events/small.parquet", "--save events/c.pq", "--report events/../events/r.html"):
        assert "inside the input folder" in featpick(f"{SELECT} {output}").refusal
    Path("linked.html").hardlink_to("events/0.parquet")
    assert "input file" in featpick(f"{SELECT} --report linked.html").refusal


def test_a_bad_or_tiny_cap_is_refused(featpick, table):
    assert "--memory must be a size" in featpick("select t.csv -t y --memory lots").refusal
    assert "raise the cap (--memory)" in featpick("select t.csv -t y --memory 1kB").refusal


def test_a_scheduler_does_the_work_and_gives_the_same_answer(featpick, table, client):
    def n_tasks_done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    command, before = "select t.csv -t y -k 2 --model linear --json", n_tasks_done()
    shared = featpick(f"{command} --scheduler {client.scheduler.address}").json
    assert n_tasks_done() > before
    alone = featpick(command).json
    assert (shared["selected"], shared["score"]) == (alone["selected"], alone["score"])


def test_an_empty_address_starts_no_cluster(featpick, table):
    assert "needs an address" in featpick("select t.csv -t y --scheduler", "").refusal
