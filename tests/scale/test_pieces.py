"""Tables that are read in pieces."""

import numpy as np
import polars as pl
import pytest

from featpick import AutoSelector, InputError, compare, profile, select
from featpick.io import LazyTable, ReadOptions, open_table, write_table
from featpick.memory import as_bytes, capped
from featpick.stats.census import bring_in

N_ROWS, SMALL = 60_000, "8MiB"
QUICK = {"model": "linear", "memory": SMALL}


@pytest.fixture(scope="module")
def table():
    """Sorted by a target with a tiny class and gaps; "a" and "town" tell about it."""
    rng = np.random.default_rng(0)
    y = np.repeat(["no", "yes", "rare", None], [39_950, 20_000, 40, 10])
    columns = {
        "a": (rng.normal(size=N_ROWS) + 2 * (y == "yes") - 6 * (y == "rare")).astype(np.float32),
        "far": 1e9 + rng.normal(size=N_ROWS),
        "gappy": np.where(rng.random(N_ROWS) < 0.2, np.nan, rng.integers(5, size=N_ROWS)),
        "target": y.tolist(),
        "town": np.where(rng.random(N_ROWS) < 0.2 + 0.6 * (y == "yes"), "Oslo", "=Rome"),
        "col(*)": rng.integers(9, size=N_ROWS, dtype=np.int8),
        "blip": (np.arange(N_ROWS) == 7778) * 1.0,
        "day": rng.integers(900, size=N_ROWS).astype("M8[D]"),
    }
    columns["gappy"][5] = np.inf
    return pl.DataFrame(columns, nan_to_null=True)


@pytest.fixture(scope="module")
def folder(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("table [1]")
    for number, part in enumerate(table.iter_slices(25_000)):
        part.write_parquet(path / f"{number}.parquet", row_group_size=7000)
    (path / "_SUCCESS").touch()
    return path


def census_of(lazy, target="target", memory=SMALL, seed=0, client=None):
    with capped(memory):
        return bring_in(lazy, target, None, seed, client)[1]


def test_counts_and_moments_are_those_of_all_rows(table, folder):
    census, rows = census_of(open_table(folder).frame), table.drop_nulls("target")
    exact = {row["name"]: row for row in census.columns().to_dicts()}
    for name in ("a", "far", "gappy", "col(*)", "blip"):
        cells = rows.get_column(name).to_numpy().astype(float)
        cells = cells[np.isfinite(cells)]
        assert exact[name]["known"] == len(cells)
        assert (exact[name]["mean"], exact[name]["deviation"]) == pytest.approx((cells.mean(), cells.std()))
    cuts, labels = census.scheme.cuts[0], np.unique(rows["target"], return_inverse=True)[1]
    wanted = np.zeros((len(cuts) + 2, 3), int)
    np.add.at(wanted, (np.searchsorted(cuts, rows["a"].cast(float)), labels), 1)
    np.testing.assert_array_equal(census.whole.tables[0], wanted)
    assert {name for name, row in exact.items() if row["log_p"] < -10} == {"a", "town"}


def test_the_sample_is_seeded_and_the_same_however_the_table_is_cut(table, folder):
    frames = [open_table(folder).frame, table.lazy()]
    scan, query = map(census_of, frames)
    assert scan.sample.equals(query.sample)
    assert not scan.sample.equals(census_of(frames[0], seed=1).sample)
    assert (scan.sample["target"] == "rare").sum() == 40
    assert scan.weights.sum() == pytest.approx(59_990)


def test_select_says_what_was_counted_and_what_sampled(folder):
    lazy = open_table(folder).frame
    result = select(lazy, "target", k=2, **QUICK)
    assert (set(result.selected), result.signal, result.target) == ({"a", "town"}, True, "target")
    assert (result.rows, result.classes) == (59_990, {"no": 39_950, "rare": 40, "yes": 20_000})
    assert "all 59,990 rows" in result.notes[0] and "target is missing: 10" in result.notes[1]
    assert result.columns.filter(name="blip")["reason"].item() == "constant in the sample"
    assert result.to_dict()["all_rows"][0]["known"] == 59_990
    assert result.selector.transform(lazy).collect().shape == (N_ROWS, 2)


def test_profile_compare_and_a_run_without_a_target(table, folder):
    lazy = open_table(folder).frame
    measured = profile(lazy, "target", memory=SMALL)
    assert (measured.n_rows, measured.smallest_class, measured.figure("n_rows").sample) == (59_990, 40, None)
    assert measured.figure("mvs").sample.startswith("a sample of")
    assert measured.columns["missing_share"][2] == pytest.approx(
        (table[:-10]["gappy"].null_count() + 1) / 59_990
    )
    found = compare(lazy, "target", methods=["random_subset", "cfs"], k=1, **QUICK)
    assert (found.rows, found.entries[0].method) == (59_990, "cfs")
    assert AutoSelector(3, memory=SMALL).fit(lazy).support_.sum() == 3


def test_a_small_lazy_frame_is_simply_loaded(table):
    part = table[::40]
    lazy, eager = (select(frame, "target", k=2, model="linear") for frame in (part.lazy(), part))
    assert (lazy.selected, lazy.score, lazy.all_rows) == (eager.selected, eager.score, None)


@pytest.mark.parametrize("kind", ["weak", "pair"])
def test_all_rows_find_what_the_sample_cannot_and_the_other_way_round(rng, kind):
    X = rng.normal(size=(200_000, 12))
    y = 0.02 * (X[:, 1] + X[:, 2]) + rng.normal(size=len(X)) + (kind == "pair") * 2 * X[:, 7] * X[:, 9]
    y += (kind == "pair") * 0.03 * X[:, :7].sum(axis=1)
    lazy = pl.DataFrame(X).with_columns(y=y).lazy()
    fitted = AutoSelector(2, memory="2MiB", model="linear" if kind == "weak" else "trees").fit(lazy, "y")
    assert fitted.get_support(indices=True).tolist() == ([1, 2] if kind == "weak" else [7, 9])


def test_a_fold_is_tallied_without_its_test_rows(folder):
    census = census_of(open_table(folder).frame)
    train = np.arange(100, census.sample.height)
    assert census.tally(train).tables[0].sum() == 59_990 - 100
    assert census.tally(train, with_rest=False).tables[0].sum() == len(train)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": "Target"}, "Did you mean 'target'"),
        ({"y": np.zeros(N_ROWS)}, "name of its column"),
        ({"y": "target", "groups": np.zeros(N_ROWS)}, "names of its columns"),
        ({"y": "far", "task": "classification"}, "more than 1,000 classes"),
        ({"y": "target", "memory": "100kB"}, r"needs about 250 KiB .* Pass fewer columns"),
        ({"y": "target", "memory": "lots"}, "memory must be a size"),
        ({"y": "target", "client": "somewhere"}, "client must be"),
    ],
)
def test_bad_input_is_named(table, arguments, message):
    with pytest.raises(InputError, match=message):
        select(table.lazy(), **QUICK | arguments)


def test_a_job_beyond_the_cap_is_refused_with_the_figure(rng, tmp_path):
    X = rng.normal(size=(5000, 100))
    with pytest.raises(
        InputError, match=r"5,000 x 100 cells needs about 23\.7 MiB.* cap is 1 MiB\. Pass it as"
    ):
        select(X, X[:, 0], memory=as_bytes("1MiB"))
    pl.DataFrame(X).write_csv(tmp_path / "t.csv")
    with capped("1MiB"), pytest.raises(InputError, match="Reading the file needs about"):
        open_table(tmp_path / "t.csv")


def test_only_large_parquet_stays_on_disk(folder, tmp_path):
    assert not isinstance(open_table(folder / "0.parquet"), LazyTable)
    with capped(SMALL):
        assert open_table(folder / "0.parquet").summary == "25,000 rows, 8 columns; Parquet."
    with pytest.raises(InputError, match="options for reading"):
        open_table(folder, ReadOptions(missing=["0"]))
    with pytest.raises(InputError, match="no Parquet file"):
        open_table(tmp_path)
    for year in (2020, 2021):
        (tmp_path / f"year={year}").mkdir()
        pl.DataFrame({"x": [1]}).write_parquet(tmp_path / f"year={year}" / "0.parquet")
    assert open_table(tmp_path).frame.collect().rows() == [(1, 2020), (1, 2021)]
    (tmp_path / "year=2021" / "0.parquet").write_bytes(b"PAR1 cut short")
    with pytest.raises(InputError, match="damaged"):
        open_table(tmp_path)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet"])
def test_streaming_writes_what_loading_would(table, folder, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("featpick.io.writing._CELLS_A_BATCH", 40_000)
    table.write_parquet(tmp_path / "whole.parquet")
    names, paths = ["town", "gappy", "col(*)", "day"], [tmp_path / f"{name}{suffix}" for name in "ab"]
    notes = [
        write_table(open_table(source), names, path)
        for source, path in zip((folder, tmp_path / "whole.parquet"), paths, strict=True)
    ]
    assert notes[0] == notes[1]
    if suffix == ".parquet":
        assert pl.read_parquet(paths[0]).equals(table[:, [4, 2, 5, 7]])
    else:
        assert paths[0].read_bytes() == paths[1].read_bytes()
    with pytest.raises(InputError, match="input file"):
        write_table(open_table(folder), names, folder / "1.parquet")


@pytest.mark.parametrize(
    "query",
    [
        lambda lazy: lazy.join(lazy.select("id", other="id"), on="id", how="left"),
        lambda lazy: lazy.head(39_000).unique("id"),
        lambda lazy: lazy.head(39_000).group_by("id").max(),
    ],
)
def test_rows_stay_whole_when_a_query_has_no_fixed_order(query, tmp_path):
    ids = np.arange(40_000)
    frame = pl.DataFrame({"id": ids, "target": ids % 2, **{f"x{j}": ids + j for j in range(8)}})
    frame.write_parquet(tmp_path / "t.parquet", row_group_size=5000)
    sample = census_of(query(pl.scan_parquet(tmp_path / "t.parquet"))).sample
    assert (sample["id"] % 2 == sample["target"]).all()
    assert (sample["id"] + 7 == sample["x7"]).all()


def test_folders_above_the_table_give_it_no_columns(tmp_path):
    folder, frame = tmp_path / "run=3" / "y=7", pl.DataFrame({"x": [1, 2], "y": [0, 1]})
    folder.mkdir(parents=True)
    frame.write_parquet(folder / "a.parquet")
    assert open_table(folder).frame.collect().equals(frame)


def test_no_row_is_lost_when_dask_fuses_the_partitions_of_a_few_columns(rng, tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    wide = pl.DataFrame(rng.normal(size=(48_000, 24))).with_columns(y=np.arange(48_000) // 16_000)
    dd.from_pandas(wide.to_pandas(), npartitions=12).to_parquet(tmp_path)
    with capped(SMALL):
        sample, census = bring_in(dd.read_parquet(tmp_path)[[*wide.columns[:5], "y"]], "y", None, 0)
    assert (census.n_rows, census.n_unlabelled, sample["y"].n_unique()) == (48_000, 0, 3)


def test_rows_cannot_be_named_in_a_table_that_is_read_in_pieces(table):
    with pytest.raises(InputError, match="cv cannot name its rows"):
        select(table.lazy(), "target", cv=[(np.arange(100), np.arange(100, 200))], **QUICK)
