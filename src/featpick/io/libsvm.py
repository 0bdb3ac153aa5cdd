"""The libsvm format: a label, then index:value for each feature that is not zero."""

import io
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import polars as pl

from featpick.errors import InputError, unknown_name
from featpick.io import limits
from featpick.io.columns import canonical
from featpick.io.options import ReadOptions
from featpick.io.table import Cells, Log, shown

if TYPE_CHECKING:
    from featpick.io.sparse import NamedMatrix

_NEED_A_FRAME = ("missing", "text", "transpose", "labels")


def read_libsvm(text: bytes, options: ReadOptions, log: Log) -> "Cells | NamedMatrix":
    """Return the label as column_1 and the features after it; as a matrix, if the zeros are too many."""
    from scipy.sparse import csc_array, hstack
    from sklearn.datasets import load_svmlight_file

    from featpick.io.sparse import NamedMatrix

    lines, skipped = text.rstrip().splitlines(), options.skip_rows or 0
    lines = lines[skipped : max(0, len(lines) - (options.skip_footer or 0))]

    def parsed(part: list[bytes]) -> Any:
        with suppress(ValueError, OverflowError):
            return load_svmlight_file(io.BytesIO(b"\n".join(part)), zero_based=True)
        return None

    if (loaded := parsed(lines)) is None:
        # The loader does not say where, so halve the file until one line is left.
        low, high = 0, len(lines)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if parsed(lines[low:middle]) else (low, middle)
        raise InputError(
            f"Line {skipped + low + 1:,} should be one label and then index:value pairs in rising order, "
            f"not {shown(lines[low].decode())}."
        )
    features, labels = loaded
    if not len(labels):
        raise InputError("The file is empty.")
    lowest = int(0 not in features.indices)
    first = log.guessed["first_index"] = lowest if options.first_index is None else options.first_index
    if first > lowest:
        raise InputError("The file has a feature of index 0, so its --first-index cannot be 1.")
    shape = len(labels), features.shape[1] - first + 1
    limits.check_sparse_width(shape[1])
    log.how.insert(0, "libsvm, the label in column_1")
    names = [f"column_{j + 1}" for j in range(shape[1])]
    matrix = NamedMatrix.of(hstack([csc_array(labels[:, None]), features.tocsc()[:, first:]]), names)
    if not limits.is_too_sparse(*shape, features.nnz):
        limits.check_shape(*shape)
        return cells_of(matrix, names)
    if given := [name for name in _NEED_A_FRAME if getattr(options, name)]:
        raise limits.too_many_zeros(*shape, features.nnz, f"Without --{given[0]}, a command keeps it sparse")
    if options.numeric and (unknown := set(options.numeric).difference(names)):
        raise unknown_name("column", min(unknown), names)
    return matrix


def cells_of(matrix: "NamedMatrix", names: list[str]) -> Cells:
    """The loader makes every number a float, so whole ones are written back without their .0."""
    frame = matrix.select(names)
    return Cells(frame, written=lambda: pl.DataFrame([canonical(column) for column in frame]))
