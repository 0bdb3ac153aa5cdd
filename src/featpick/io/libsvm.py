"""The libsvm format: a label, then index:value for each feature that is not zero."""

import io

import polars as pl

from featpick.errors import InputError
from featpick.io import limits
from featpick.io.options import ReadOptions
from featpick.io.table import Cells, Log, shown


def read_libsvm(text: bytes, options: ReadOptions, log: Log) -> Cells:
    """Return the label as column_1 and the features after it."""
    from sklearn.datasets import load_svmlight_file

    lines = text.splitlines()

    def fault(part: list[bytes]) -> str | None:
        try:
            load_svmlight_file(io.BytesIO(b"\n".join(part)))
        except (ValueError, OverflowError) as error:
            return str(error)
        return None

    try:
        features, labels = load_svmlight_file(io.BytesIO(b"\n".join(lines)))
    except (ValueError, OverflowError):
        # The loader does not say where, so halve the file until one line is left.
        low, high = 0, len(lines)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if fault(lines[low:middle]) else (middle, high)
        raise InputError(
            f"Line {low + 1:,} should be one label and then index:value pairs in rising order, "
            f"not {shown(lines[low].decode())}."
        ) from None
    if not len(labels):
        raise InputError("The file is empty.")
    limits.check_shape(features.shape[0], features.shape[1] + 1)
    log.how.insert(0, "libsvm, the label in column_1")
    columns = [labels, *features.T.toarray(order="C")]
    return Cells(pl.DataFrame({f"column_{j}": column for j, column in enumerate(columns, start=1)}))
