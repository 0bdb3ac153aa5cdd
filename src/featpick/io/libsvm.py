"""The libsvm format: a label, then index:value for each feature that is not zero."""

import io
from contextlib import suppress
from typing import Any

from scipy.sparse import csc_array, hstack
from sklearn.datasets import load_svmlight_file

from featpick.data.named import NamedMatrix
from featpick.data.parsing.context import Log, shown
from featpick.errors import InputError, Option
from featpick.io import limits
from featpick.io.options import ReadOptions


def read_libsvm(text: bytes, options: ReadOptions, log: Log) -> NamedMatrix:
    """Return the label as column_1, and the features after it."""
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
        raise InputError("The file has a feature of index 0, so ", Option("first_index"), " cannot be 1.")
    limits.check_sparse_width(width := features.shape[1] - first + 1)
    log.how.insert(0, "libsvm, the label in column_1")
    names = [f"column_{j + 1}" for j in range(width)]
    return NamedMatrix.of(hstack([csc_array(labels[:, None]), features.tocsc()[:, first:]]), names)
