"""Text columns that spell dates, with or without a time."""

import re

import polars as pl

from featpick.errors import InputError
from featpick.io.numbers import is_missing, note_strays
from featpick.io.options import DateOrder, ReadOptions
from featpick.io.spelling import MONTH
from featpick.io.table import Log, shown

_MOST_SPELLINGS = 12  # tried in one column
_LONGEST_STEP = 14  # days, in a regular series
_FIRST_YEAR_IN_DOUBT = 2035
_FIRST: dict[DateOrder | None, str] = {"dmy": "day", "mdy": "month", "ymd": "year"}
_FEWEST_IN_ORDER = 10  # days; fewer may be sorted by chance
_SHORT = r"^([0-9]{2})[-/. ]([0-9]{2}|[A-Za-z]{3})[-/. ]([0-9]{2})(?:$|[^0-9])"
_NUMERIC = re.compile(r"([0-9]{1,4})([-/.])([0-9]{1,2})\2([0-9]{1,4})(?![0-9])")
_DAY_FIRST = re.compile(rf"[0-9]{{1,2}}([-/. ]*){MONTH}([-/., ]*)([0-9]{{4}}|[0-9]{{2}})")
_MONTH_FIRST = re.compile(rf"{MONTH}([-/. ]+)(?:[0-9]{{1,2}}([-/., ]+))?([0-9]{{4}}|(?<![a-z].)[0-9]{{2}})")
_YEAR_FIRST = re.compile(rf"[0-9]{{4}}([-/. ]){MONTH}\1[0-9]{{1,2}}")
_TIME = re.compile(
    r"(T|:|,? +)[0-9]{1,2}([:.])[0-9]{2}(\2[0-9]{2}(?:\.[0-9]+)?)?( ?[AaPp][Mm])?( ?UTC| ?Z| ?[-+][0-9:]+)?"
)


def read_dates(columns: list[pl.Series], options: ReadOptions, log: Log) -> dict[str, pl.Series]:
    """Return those of `columns` that are dates. A day above 12 anywhere settles the order for the file."""
    readings = {column.name: _readings(column, options.date_order) for column in columns}
    proven = {order for found in readings.values() if len(found) == 1 for order in found}
    dates, strays, chosen = {}, [], set()
    for column in columns:
        found = readings[column.name]
        if not found or (len(found) > 1 and not log.needs(column.name)):
            continue
        order = _choose(column, found, proven - {None}, log)
        if order:
            chosen.add(order)
            log.guessed["date_order"] = order if len(chosen) == 1 else None
            log.add_how(f"dates {_FIRST[order]} first")
        dates[column.name] = found[order]
        if found[order].count() < column.count():
            unread = column.filter(found[order].is_null() & ~is_missing(column))
            strays += [unread] if len(unread) else []
    note_strays(strays, log)
    return dates


def _readings(column: pl.Series, stated: DateOrder | None) -> dict[DateOrder | None, pl.Series]:
    """Return the best readings by their order of day and month; the key is None if that plays no part."""
    if column.str.contains("^[12][0-9]{3}-[0-9]{2}-[0-9]{2}$").all():
        iso = column.str.to_date("%Y-%m-%d", strict=False)
        if iso.count() == column.count():
            return {None: iso}
    distinct = column.drop_nulls().unique(maintain_order=True)
    cells = distinct.str.strip_chars()
    if cells.head(1000).str.contains("[A-Za-z]{2}").any():
        cells = _short_month_names(cells)
    orders: list[DateOrder | None] = [None]
    if cells.str.contains(r"^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}").any():
        orders = [stated] if stated in ("dmy", "mdy") else ["dmy", "mdy"]
    elif cells.str.contains(r"^[0-9]{1,2}[-/.][0-9]{1,2}[-/.]").any():
        orders = [stated] if stated else ["dmy", "mdy", "ymd"]
    elif stated in (None, "ymd") and cells.str.contains(_SHORT).any():
        orders = [stated] if stated else [None, "ymd"]  # The month has a name.
    parsed = {order: _parse(cells, order or "dmy") for order in orders}
    year_first = parsed.pop("ymd") if len(parsed) > 1 and "ymd" in parsed else None
    found = {order: _spread(dates, distinct, column) for order, dates in parsed.items()}
    filled = len(column) - int(is_missing(column).sum())
    enough = max(1, min(0.9 * filled, max(filled - 1, 3)))
    most = max(dates.count() for dates in found.values())
    best = {order: dates for order, dates in found.items() if dates.count() == most >= enough}
    if year_first is None:
        return best
    if _year_may_lead(cells, bool(best)) or _is_tidier(year_first, [parsed[order] for order in best]):
        year_first = _spread(year_first, distinct, column)
        # It must not win by one cell: the slip 31-02-21 is a fine date in 2031.
        if year_first.count() >= max(most, enough):
            best = {order or "dmy": dates for order, dates in best.items()}
            best["ymd"] = year_first
    return best


def _year_may_lead(cells: pl.Series, may_trail: bool) -> bool:
    """Tell whether dates such as 21-03-14 leave room for the year in front.

    Days vary more than years do. Custom puts the year last with slashes, points or the name of a month,
    but not with dashes.
    """
    parts = cells.str.extract_groups(_SHORT).struct.unnest()
    firsts, months, lasts = (part.drop_nulls().unique() for part in parts)
    if firsts.is_empty() or not may_trail:
        return not firsts.is_empty()
    if cells.str.contains("^[0-9]+-[0-9]").any():
        return len(firsts) < 2 * len(lasts) or lasts.to_list() == ["01"]
    return len(lasts) > len(firsts) and (len(lasts) > 3 or len(months) > 1)


def _is_tidier(year_first: pl.Series, others: list[pl.Series]) -> bool:
    """Tell whether dates show a pattern with the year in front, and none otherwise."""

    def is_tidy(dates: pl.Series) -> bool:
        days = dates.dt.date().drop_nulls()
        in_order = days.is_sorted() or days.is_sorted(descending=True)
        if in_order and days.n_unique() >= _FEWEST_IN_ORDER:
            return True
        return (days.dt.day() == 1).all() or _end_months(days) or _is_regular(days)

    several_months = year_first.dt.month().drop_nulls().n_unique() > 1
    return several_months and is_tidy(year_first) and not any(map(is_tidy, others))


def _end_months(days: pl.Series) -> bool:
    return (days == days.dt.month_end()).all()


def _is_regular(dates: pl.Series) -> bool:
    """Tell whether dates come in even steps: of days, of working days, or of months."""
    days = dates.dt.date().drop_nulls().unique().sort()
    if len(days) < 3:
        return False
    months = (12 * days.dt.year() + days.dt.month()).diff()[1:]
    # With their parts swapped, days in a row are months in a row too, but never past a year.
    runs_on = months[0] < 12 <= months.sum() and (days.dt.day().n_unique() == 1 or _end_months(days))
    if runs_on or (days.dt.day() == 1).all():
        return months.n_unique() == 1
    steps = days.diff()[1:].dt.total_days()
    over_weekend = (steps == 3) & (days.dt.weekday()[1:] == 1)
    return (steps.n_unique() == 1 and steps[0] <= _LONGEST_STEP) or ((steps == 1) | over_weekend).all()


def _spread(dates: pl.Series, distinct: pl.Series, column: pl.Series) -> pl.Series:
    return column.replace_strict(distinct, dates, default=None, return_dtype=dates.dtype)


def _short_month_names(cells: pl.Series) -> pl.Series:
    """Turn "Monday, March 3rd, 2021" into "Mar 3, 2021"."""
    return (
        cells.str.replace(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "")
        .str.replace(r"(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*", "${1}")
        .str.replace(r"([0-9])(st|nd|rd|th)", "${1}")
    )


def _choose(
    column: pl.Series, found: dict[DateOrder | None, pl.Series], proven: set[DateOrder | None], log: Log
) -> DateOrder | None:
    if len(found) == 1:
        return next(iter(found))
    if len(proven) == 1 and proven <= found.keys():
        return next(iter(proven))
    # Nobody writes the month first with points.
    if "dmy" in found and not column.str.contains(r"^\s*[0-9]{1,2}[-/]").any():
        found = {order: dates for order, dates in found.items() if order != "mdy"}
    usual, *others = found
    differing = [
        cell for order in others for cell in column.filter(found[usual].ne_missing(found[order]))[:1]
    ]
    if not differing:
        return usual
    example = f"{shown(differing[0])} in column {shown(column.name)}"
    regular = [order for order, dates in found.items() if _is_regular(dates)]
    # Days in a row within one month could as well be one date in each year.
    if len(regular) == 1 and (regular != ["ymd"] or found["ymd"].dt.month().drop_nulls().n_unique() > 1):
        log.notes.append(
            f"Read {example} with the {_FIRST[regular[0]]} first, "
            "which spaces the dates evenly (--date-order)."
        )
        return regular[0]
    raise InputError(
        f"{example} could have the {' or the '.join(_FIRST[order] for order in found)} first. "
        f"Pass {' or '.join(f'--date-order {order}' for order in found)}."
    )


def _parse(cells: pl.Series, order: DateOrder) -> pl.Series:
    """Take the spelling of the first unread cell, read all that share it, and repeat."""
    dates = pl.Series(cells.name, dtype=pl.Datetime("us")).extend_constant(None, len(cells))
    unread = cells.is_not_null().arg_true()
    tried: set[str | None] = {None}
    while len(unread) and len(tried) <= _MOST_SPELLINGS:
        rest = cells.gather(unread)
        examples = rest.head(100).append(rest.gather_every(max(1, len(rest) // 100)))
        spelling = next((s for cell in examples if (s := spelling_of(cell, order)) not in tried), None)
        if spelling is None:
            break
        tried.add(spelling)
        parsed = rest.str.to_datetime(spelling, time_unit="us", strict=False).dt.replace_time_zone(None)
        if "%y" in spelling:
            parsed = _in_one_century(parsed)
        # %Y would also take the 24 of 1/2/24, as the year 24.
        read = (parsed.dt.year() >= 1000).fill_null(False)
        dates = dates.scatter(unread.filter(read), parsed.filter(read))
        unread = unread.filter(~read)
    return dates


def _in_one_century(dates: pl.Series) -> pl.Series:
    """Beside the year 85, 55 is 1955. Left alone, polars takes it for 2055."""
    years = dates.dt.year()
    if not (years < 2000).any():
        return dates
    return dates.dt.offset_by("-100y").zip_with((years >= _FIRST_YEAR_IN_DOUBT).fill_null(False), dates)


def spelling_of(cell: str, order: DateOrder) -> str | None:
    """Return the strptime format of a date, or None if the cell is no date.

    >>> spelling_of("3/14/21 9:05 PM", "mdy")
    '%m/%d/%y %I:%M %p'
    """

    def year(digits: str) -> str:
        return "%Y" if len(digits) == 4 else "%y"

    if match := _NUMERIC.match(cell):
        first, mark, middle, last = match.groups()
        if len(first) == 4 or order == "ymd":
            date = mark.join([year(first), "%m", "%d"])
        elif len(last) == 4 or (len(last) == 2 and (mark != "." or len(first + middle) == 4)):  # not 1.2.10
            date = mark.join(["%d", "%m", year(last)] if order == "dmy" else ["%m", "%d", year(last)])
        else:
            return None
    elif match := _YEAR_FIRST.match(cell):
        date = match[1].join(["%Y", "%b", "%d"])
    elif match := _DAY_FIRST.match(cell):
        first, last = ("%y", "%d") if order == "ymd" and len(match[3]) == 2 else ("%d", year(match[3]))
        date = f"{first}{match[1]}%b{match[2]}{last}"
    elif match := _MONTH_FIRST.match(cell):
        date = f"%b{match[1]}{f'%d{match[2]}' if match[2] else ''}{year(match[3])}"
    else:
        return "%Y-%m" if re.fullmatch(r"(19|20)[0-9]{2}-(0[1-9]|1[0-2])", cell) else None
    if match.end() == len(cell):
        return date
    if not (time := _TIME.fullmatch(cell, match.end())):
        return None
    gap, mark, seconds, half, zone = time.groups("")
    clock = f"{'%I' if half else '%H'}{mark}%M{f'{mark}%S%.f' if seconds else ''}{half and half[:-2] + '%p'}"
    return date + gap + clock + re.sub(r"[-+][0-9:]+", "%#z", zone)
