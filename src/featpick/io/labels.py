"""Text columns that stay text: padding, spellings of "missing", and one label typed in several ways."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl

from featpick.data.parsing.context import Log, shown
from featpick.data.parsing.spelling import MISSING
from featpick.data.parsing.stacking import by_position, stacked
from featpick.errors import Option
from featpick.io.options import ReadOptions

_MOST_LABELS = 2_000  # beyond this a column holds ids or prose, where case may matter
_PADDING = " \t\r\n\0\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_ANSWERS = {"y", "n", "yes", "no", "m", "f", "t", "male", "female", "true", "false"}
# "Nat" and "Nan" are names, and "Null" is a label.
_NOT_MISSING = {"Nat", "nat", "NAT", "Nan", "Null"}


@dataclass
class _Findings:
    merged: list[str] = field(default_factory=list)
    distinct: list[str] = field(default_factory=list)
    na_missing: list[str] = field(default_factory=list)
    na_label: list[str] = field(default_factory=list)


def tidy_labels(
    columns: list[pl.Series], options: ReadOptions, log: Log, bare_na: bool
) -> dict[str, pl.Series]:
    """Return the columns that change. `bare_na` says that the file quotes its words but not NA."""
    na_seen = "NA" in log.markers
    if len(columns) > 100 and _needs_nothing(stacked(columns).unique(), options):
        return {}
    findings = _Findings()
    open_ended = {
        column.name for column in columns if column.head(2 * _MOST_LABELS).n_unique() > _MOST_LABELS
    }
    changed = {
        c.name: _tidy_open_ended(c, options, bare_na or na_seen) for c in columns if c.name in open_ended
    }
    columns = [column for column in columns if column.name not in open_ended]
    frame = by_position(columns)
    distinct = frame.select(pl.all().drop_nulls().unique().implode()).row(0) if columns else ()
    replacements = []
    for j, (column, labels) in enumerate(zip(columns, distinct, strict=True)):
        if _are_plain(labels, options):
            continue
        counts = dict.fromkeys(labels, 1)
        # Counts matter only where labels may be merged.
        if len(set(map(_key, labels))) < len(labels):
            counts = dict(column.drop_nulls().alias("cell").value_counts().iter_rows())
        if renames := _renames(column.name, counts, options, findings, na_seen, bare_na):
            replacements.append(pl.col(str(j)).replace(renames))
    for column in frame.select(replacements):
        name = columns[int(column.name)].name
        changed[name] = column.alias(name)
    merged = "Merged labels that differ only in case, spacing or punctuation: {}"
    log.note_each(merged, findings.merged, Option("merge_labels", False))
    log.note_each(
        "Labels that differ only in case stay apart in {}", findings.distinct, Option("merge_labels", True)
    )
    log.note_each("NA counts as missing in {}, not as a label", findings.na_missing, Option("missing", ""))
    log.note_each("NA counts as a label in {}, not as missing", findings.na_label, Option("missing", "NA"))
    return changed


def _tidy_open_ended(column: pl.Series, options: ReadOptions, na_is_missing: bool) -> pl.Series:
    cells = column.str.strip_chars(_PADDING)
    spellings = {case(word) for word in MISSING for case in (str.lower, str.upper)} | {"NA", "NaN", "NaT"}
    suspects = cells.filter(cells.is_in(spellings)).unique()
    missing = [cell for cell in suspects if _is_missing(cell, options) or (cell == "NA" and na_is_missing)]
    return cells.replace(missing, None) if missing else cells


def _are_plain(labels: list[str], options: ReadOptions) -> bool:
    """Clear a column of simple, distinct words without a look at each."""
    joined, keys = "".join(labels), set(map(str.lower, labels))
    special = MISSING.union(["na", "true", "false"], map(str.lower, options.missing or ()))
    return joined.isascii() and joined.isalnum() and len(keys) == len(labels) and keys.isdisjoint(special)


def _needs_nothing(labels: pl.Series, options: ReadOptions) -> bool:
    """Clear the thousands of columns of a wide table at once, by the labels that they share."""
    labels = labels.drop_nulls()
    if len(labels) > _MOST_LABELS:
        return False
    findings = _Findings()
    return (
        not _renames("", dict.fromkeys(labels, 1), options, findings, False, False)
        and findings == _Findings()
    )


def _is_missing(label: str, options: ReadOptions) -> bool:
    if options.missing is not None:
        return not label or label in options.missing
    return label.lower() in MISSING and label not in _NOT_MISSING


def _renames(
    name: str, counts: dict[str, int], options: ReadOptions, findings: _Findings, na_seen: bool, bare_na: bool
) -> dict[str, str | None]:
    """Return the new label, or None for missing, of each cell value that changes."""
    bare = {cell: unicodedata.normalize("NFC", cell.strip(_PADDING)) for cell in counts}
    spellings: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for cell, label in bare.items():
        if not _is_missing(label, options):
            spellings[_key(label)][label] += counts[cell]

    if options.missing is None and "NA" in spellings.get("na", ()):
        others = [label for key, group in spellings.items() if key != "na" for label in group]
        among_codes = any(re.fullmatch("[A-Z]{2,5}", label) for label in others) and all(
            map(str.isupper, others)
        )
        if bare_na or spellings.keys() <= _ANSWERS | {"na"} or (na_seen and not among_codes):
            del spellings["na"]["NA"]
            findings.na_missing.append(shown(name))
        else:
            findings.na_label.append(shown(name))

    spellings = {key: group for key, group in spellings.items() if group}
    labels = {label: label for group in spellings.values() for label in group}
    varied = [group for group in spellings.values() if len(group) > 1]
    if options.merge_labels is not False and spellings.keys() <= {"true", "false"}:
        # Each program has its own way to write these.
        labels = {label: label.lower() for label in labels}
    elif varied and options.merge_labels is not False:
        if (
            options.merge_labels
            or spellings.keys() <= _ANSWERS
            or not any(_case_matters(group, len(spellings) == 1) for group in varied)
        ):
            for group in varied:
                usual = max(sorted(group), key=group.__getitem__)
                labels.update(dict.fromkeys(group, usual))
                rare = min(label for label in group if label != usual)
                findings.merged.append(f"{shown(rare)} with {shown(usual)} in {shown(name)}")
        else:
            findings.distinct.append(shown(name))
    return {cell: labels.get(label) for cell, label in bare.items() if labels.get(label) != cell}


@lru_cache(maxsize=4096)
def _key(label: str) -> str:
    """Return what is left of a label without the accidents of typing."""
    return " ".join(unicodedata.normalize("NFKC", label).translate(_PLAIN).casefold().split()).removesuffix(
        "."
    )


def _case_matters(group: dict[str, int], alone: bool) -> bool:
    """Tell codes such as AA, Aa, aa or hid, hId from a word that is now and then typed otherwise.

    `alone` says that the column has no other label.
    """
    usual = max(group, key=group.__getitem__)
    is_short = len(usual) <= 2 and usual.lower() not in ("no", "ok")
    # 8 Mb is not 8 MB.
    is_code = is_short or any(re.search("[a-z][A-Z]|[0-9] ?[KMGT]b", label) for label in group)
    n_recased = sum(
        count for label, count in group.items() if label != usual and label.lower() == usual.lower()
    )
    slips = 0 if alone else max(0.1 * group[usual], group[usual] > 3)
    return is_code and n_recased > slips
