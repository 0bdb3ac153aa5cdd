"""Add the columns of a labels file to a table, matching rows by id."""

from dataclasses import replace

import polars as pl

from featpick.data.parsing.context import Log, shown
from featpick.errors import InputError, Message, Option, unknown_name
from featpick.io.grid import ROW_NAMES, distinct_names
from featpick.io.table import Table
from featpick.phrases import counted, listed

_SEARCHED_COLUMNS = 10  # of each type, from the left
_Keys = tuple[pl.Series, pl.Series]


def join_labels(table: Table, labels: Table) -> Table:
    """Return `table` with the other columns of `labels`. Its rows keep their order."""
    own_id, their_id = _id_columns(table.frame, labels.frame, table.options.labels_id)
    spelled = _spelled(table, own_id), _spelled(labels, their_id)
    ids, their_ids = _closer(_keys(*spelled), _keys(table.frame[own_id], labels.frame[their_id]))
    firsts = _first_rows(labels.frame, their_ids)
    rows = ids.replace_strict(their_ids.gather(firsts), firsts, default=None)

    log = Log(notes=[*table.notes, *(Message("In the labels file: ", note) for note in labels.notes)])
    if unmatched := rows.null_count():
        examples = listed([shown(str(key)) for key in ids.filter(rows.is_null())], 3)
        log.notes.append(f"The labels file has nothing for {counted(unmatched, 'row')}: {examples}.")
    if unused := len(firsts) - rows.drop_nulls().n_unique():
        log.notes.append(f"The table has no row for {counted(unused, 'id')} of the labels file.")
    added = [j for j, name in enumerate(labels.frame.columns) if name != their_id]
    if not added:
        raise InputError(f"The labels file has no column besides the id, {shown(their_id)}.")
    names = distinct_names([*table.frame.columns, *(labels.frame.columns[j] for j in added)], log)

    def joined(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
        columns = [*left.get_columns(), *(right.to_series(j).gather(rows) for j in added)]
        return pl.DataFrame(dict(zip(names, columns, strict=True)))

    return Table(
        # As text, a numbered key is no measurement to those who pass the frame on.
        frame=joined(table.frame.with_columns(spelled[0]), labels.frame),
        annotations=tuple(dict.fromkeys([*table.annotations, own_id])),
        typed=table.typed.union(
            name
            for name, j in zip(names[table.frame.width :], added, strict=True)
            if labels.names[j] in labels.typed
        ),
        summary=f"{table.summary[:-1]}; {counted(len(added), 'more column')} joined by {shown(own_id)}.",
        notes=tuple(log.notes),
        options=replace(table.options, labels_id=their_id),
        sources=table.sources + labels.sources,
        written=lambda: joined(table.written(), labels.written()),
    )


def _spelled(table: Table, name: str) -> pl.Series:
    """Return ids as text, with the zeros that reading them as numbers has dropped."""
    column = table.frame[name]
    if column.dtype.is_numeric() and name not in table.typed:
        return table.written()[name].cast(pl.String).str.strip_chars().set(column.is_null(), None)
    return column.cast(pl.String)


def _closer(spelled: _Keys, read: _Keys) -> _Keys:
    """Match 007 with 7 only if that finds more rows, and makes no two ids of one file equal."""
    if any(text.n_unique() > numbers.n_unique() for text, numbers in zip(spelled, read, strict=True)):
        return spelled
    return max(spelled, read, key=lambda keys: keys[0].is_in(keys[1].implode()).sum())


def _keys(own: pl.Series, theirs: pl.Series) -> _Keys:
    """Return both id columns as text. R turns the dashes of a column name into points, so they are alike."""
    keys = own.cast(pl.String), theirs.cast(pl.String)
    if keys[0].is_in(keys[1].implode()).any():
        return keys
    return keys[0].str.replace_all("-", "."), keys[1].str.replace_all("-", ".")


def _id_columns(table: pl.DataFrame, labels: pl.DataFrame, wanted: str | None) -> tuple[str, str]:
    """Return the pair of columns that matches rows best, preferring shared names and text to counters."""
    if wanted is not None and wanted not in labels.columns:
        raise unknown_name("column in the labels file", wanted, labels.columns)
    pairs = {}
    for theirs in [labels[wanted]] if wanted else _candidates(labels):
        if not wanted and theirs.n_unique() < 0.8 * len(theirs):
            continue
        for own in _candidates(table) + ([table[theirs.name]] if theirs.name in table.columns else []):
            same_name = own.name.casefold() == theirs.name.casefold() != ROW_NAMES
            text = pl.String in (own.dtype, theirs.dtype)
            # Small whole numbers overlap by chance, so they count only where ids usually stand.
            leading = own.name == table.columns[0] and theirs.name == (wanted or labels.columns[0])
            ids, their_ids = _keys(own, theirs)
            matched = ids.filter(ids.is_in(their_ids.implode())).n_unique()
            if (same_name or text or leading) and 2 * matched >= min(ids.n_unique(), their_ids.n_unique()):
                pairs[own.name, theirs.name] = (text or same_name, matched, same_name, text)
    if not pairs:
        raise InputError(
            "No column of the labels file holds the ids of the table's rows. Name it in ",
            Option("labels_id"),
            ", and pass ",
            Option("transpose", True),
            " if the ids are the table's column names.",
        )
    return max(pairs, key=pairs.__getitem__)


def _candidates(frame: pl.DataFrame) -> list[pl.Series]:
    columns = frame.get_columns()
    text = [column for column in columns if column.dtype == pl.String]
    whole = [column for column in columns if column.dtype.is_integer()]
    return text[:_SEARCHED_COLUMNS] + whole[:_SEARCHED_COLUMNS]


def _first_rows(labels: pl.DataFrame, ids: pl.Series) -> pl.Series:
    """Return the first row of each id. An id may repeat only with the same labels."""
    firsts = ids.is_first_distinct()
    if len(clashes := ids.filter(~firsts & labels.hash_rows().is_first_distinct()).drop_nulls()):
        raise InputError(f"The labels file has rows that disagree for the id {shown(clashes[0])}.")
    return (firsts & ids.is_not_null()).arg_true()
