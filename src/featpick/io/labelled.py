"""SPSS, Stata and SAS files, with their value labels and their declared missing values."""

import io
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
import pyreadstat

from featpick.data.parsing.context import Log, shown
from featpick.errors import InputError, Option
from featpick.io import limits
from featpick.io.arrow import typed_cells
from featpick.io.columns import canonical
from featpick.io.options import ReadOptions
from featpick.io.table import Cells

_TITLES = {"spss": "SPSS", "stata": "Stata", "sas": "SAS"}


def read_labelled(raw: bytes, options: ReadOptions, log: Log, file: Path | None = None) -> Cells:
    title = _TITLES[str(options.format)]
    sas = pyreadstat.read_xport if raw.startswith(b"HEADER RECORD") else pyreadstat.read_sas7bdat
    reader: Any = {"SPSS": pyreadstat.read_sav, "Stata": pyreadstat.read_dta, "SAS": sas}[title]

    def read(**more: Any) -> Any:
        try:
            return reader(io.BytesIO(raw), output_format="polars", encoding=options.encoding, **more)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
            fault = f"The {title} file is damaged, or needs another "
            raise InputError(fault, Option("encoding"), f": {error}") from None

    about = read(metadataonly=True)[1]
    limits.check_shape(about.number_rows or 0, about.number_columns)
    frame = read()[0]
    # pyreadstat widens Stata's floats, which would write 0.44 as 0.4399999976158142.
    kinds = about.readstat_variable_types
    frame = pl.DataFrame(
        [c.cast(pl.Float32) if kinds[c.name] == "float" and c.dtype.is_float() else c for c in frame]
    )
    # SPSS declares ordinary values such as 99 missing; the others have missing values of their own.
    stored = read(user_missing=True)[0] if title == "SPSS" else frame
    labels = _from_catalog(file, about, log) if title == "SAS" else about.variable_value_labels
    found = (_with_labels(column, labels.get(column.name, {})) for column in frame)
    labelled = {column.name: column for column in found if column is not None}
    columns = [labelled.get(column.name, column) for column in frame]
    log.how.insert(0, title)
    log.note_each("Read {} by their value labels; a written table gets the codes", [*map(shown, labelled)])
    declared = [
        shown(column.name) for column in frame if column.null_count() > stored[column.name].null_count()
    ]
    log.note_each("The values that the file declares missing count as missing in {}", declared)
    # These formats store every number as a float.
    written = pl.DataFrame([canonical(column) if column.dtype.is_float() else column for column in stored])
    return replace(typed_cells(columns, written), labelled=frozenset(labelled))


def _with_labels(column: pl.Series, labels: dict[Any, str]) -> pl.Series | None:
    """Return the labels if every value has one. A scale with labels only at its ends stays numbers."""
    values = [value for value in column.drop_nulls().unique() if value != ""] if labels else []
    if not values or not all(value in labels for value in values):
        return None
    uses = Counter(labels[value] for value in values)
    names = {
        value: labels[value] if uses[labels[value]] == 1 else f"{labels[value]} ({value})" for value in values
    }
    return column.replace_strict(names, default=None, return_dtype=pl.String)


def _from_catalog(file: Path | None, about: Any, log: Log) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a catalog, which is looked for beside the file."""
    beside = [file.with_suffix(".sas7bcat"), file.with_name("formats.sas7bcat")] if file else []
    if not (catalog := next(filter(Path.is_file, beside), None)):
        return {}
    try:
        formats = pyreadstat.read_sas7bcat(catalog, output_format="dict")[1].value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"The catalog {shown(catalog.name)} is damaged: {error}") from None
    log.how.append(f"value labels from {shown(catalog.name)}")
    return {name: formats[format] for name, format in about.variable_to_label.items() if format in formats}
