import polars as pl
import pytest

from featpick import InputError
from featpick.io import open_table


def test_a_folder_above_a_partitioned_table_cannot_replace_a_column(tmp_path):
    table = tmp_path / "y=7" / "table"
    (table / "month=1").mkdir(parents=True)
    pl.DataFrame({"y": [0, 1]}).write_parquet(table / "month=1" / "a.parquet")
    with pytest.raises(InputError, match="like a column"):
        open_table(table)
