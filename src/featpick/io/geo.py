"""GEO's series matrix: a probe in each row, below lines that describe the samples."""

import re

import polars as pl

from featpick.data.parsing.context import Log
from featpick.errors import InputError
from featpick.io import limits
from featpick.io.grid import distinct_names
from featpick.io.options import ReadOptions
from featpick.io.table import Cells

_DESCRIBING = re.compile(r"(?m)^!Sample_(title|source_name_ch\d|characteristics_ch\d)\t(.*?)\r?$")


def read_geo(text: bytes, options: ReadOptions, log: Log) -> Cells:
    above, _, rest = text.partition(b"\n!series_matrix_table_begin")
    table, ended, _ = rest.partition(b"!series_matrix_table_end")
    if not ended:
        raise InputError("The series matrix is cut short: it lacks the line !series_matrix_table_end.")
    header, *lines = table.strip(b"\r\n").splitlines() or [b""]
    if not lines:
        raise InputError(
            "The series matrix has no probes. GEO keeps such a series' values in supplementary files."
        )
    n_samples = header.count(b"\t")
    limits.check_shape(n_samples, len(lines))
    for number, line in enumerate(lines, start=above.count(b"\n") + 4):
        if line.count(b"\t") != n_samples:
            raise InputError(f"Line {number:,} does not have a value for each of the {n_samples:,} samples.")
    try:
        grid = pl.read_csv(table.strip(b"\r\n"), has_header=False, separator="\t", infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The series matrix is damaged: {str(error).splitlines()[0]}") from None
    described = _described(above.decode(), n_samples)
    probes = grid.to_series(0)[1:].fill_null("_").to_list()
    names = distinct_names(["geo_accession", *(tag for tag, _ in described), *probes], log)
    accessions, *values = grid[:, 1:].transpose().get_columns()
    columns = [accessions, *(pl.Series(cells, dtype=pl.String) for cells in described.values()), *values]
    log.how.insert(0, "GEO series matrix, transposed")
    return Cells(
        pl.DataFrame(dict(zip(names, columns, strict=True))), annotations=tuple(names[: 1 + len(described)])
    )


def _described(text: str, n_samples: int) -> dict[tuple[str, bool], list[str | None]]:
    """Gather characteristics by their tags, as a sample that lacks one has its others a line higher."""
    columns: dict[tuple[str, bool], list[str | None]] = {}
    for field, line in _DESCRIBING.findall(text):
        for sample, quoted in enumerate(line.split("\t")[:n_samples]):
            # Quotes within a cell need not be doubled.
            cell = re.sub('^"(.*)"$', r"\1", quoted).replace('""', '"')
            tag, colon, value = cell.partition(":")
            if not (colon and tag.strip() and field.startswith("characteristics")):
                tag, value = field, cell
            elif not field.endswith("ch1"):
                tag = f"{tag}_{field[-3:]}"
            if value := value.strip():
                cells = columns.setdefault(
                    (tag.strip(), field.startswith("characteristics")), [None] * n_samples
                )
                cells[sample] = value if cells[sample] is None else f"{cells[sample]}; {value}"
    return columns
