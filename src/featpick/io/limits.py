"""The largest input that is read. Past these sizes a file is refused before it fills the memory."""

from typing import Any

from featpick import memory
from featpick.errors import InputError, Option

MAX_BYTES = 4 * 2**30
MAX_COLUMNS = 500_000
MAX_CELLS = 1_000_000_000
MAX_ZEROS = 50_000_000
MAX_SPARSE_COLUMNS = 5_000_000
# A compressed file may always unpack to FREE_UNPACKING bytes, and beyond that to MAX_RATIO times its size.
FREE_UNPACKING = 256 * 2**20
MAX_RATIO = 300

_COPIES_OF_A_FILE = 3
_BYTES_A_CELL = 16
_BYTES_A_NAME = 200
_AS_PARQUET = "Pass it as Parquet, with no options for reading, to have it read in pieces"


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"The file is larger than the limit of {MAX_BYTES / 2**30:g} GiB. {_AS_PARQUET}.")
    memory.require(_COPIES_OF_A_FILE * size, "Reading the file", _AS_PARQUET)


def check_unpacked(size: int, packed_size: int) -> None:
    check_bytes(size)
    if size > max(FREE_UNPACKING, MAX_RATIO * packed_size):
        raise InputError(
            f"The file unpacks to more than the limit of {MAX_RATIO} times its size. "
            "If it is sound, unpack it or save it as CSV."
        )


def is_too_sparse(matrix: Any) -> bool:
    """Whether a sparse matrix is nearly all zeros, and large with them."""
    (n_rows, n_columns), n_entries = matrix.shape, matrix.nnz
    n_cells = n_rows * n_columns
    return n_cells > 10 * n_entries and (n_cells - n_entries > MAX_ZEROS or n_columns > MAX_COLUMNS)


def too_many_zeros(matrix: Any, *way_forward: str | Option) -> InputError:
    (n_rows, n_columns), n_entries = matrix.shape, matrix.nnz
    return InputError(
        f"The file's {n_entries:,} entries would fill {n_rows:,} x {n_columns:,} cells, or "
        f"{memory.spelled(8 * n_rows * n_columns)}; the limits are {MAX_ZEROS:,} zeros and "
        f"{MAX_COLUMNS:,} columns. ",
        *way_forward,
    )


def check_sparse_width(n_columns: int) -> None:
    if n_columns > MAX_SPARSE_COLUMNS:
        raise InputError(f"The table has {n_columns:,} columns; the limit is {MAX_SPARSE_COLUMNS:,}.")
    memory.require(_BYTES_A_NAME * n_columns, f"Naming {n_columns:,} columns", "Pass fewer columns")


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(f"The table has {n_rows:,} x {n_columns:,} cells; the limit is {MAX_CELLS:,} cells.")
    memory.require(
        _BYTES_A_CELL * n_rows * n_columns, f"Reading {n_rows:,} x {n_columns:,} cells", _AS_PARQUET
    )
