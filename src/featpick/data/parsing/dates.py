"""Text columns that spell dates, with or without a time."""

import re
from datetime import date

import polars as pl

from featpick.data.parsing.context import Conventions, DateOrder, Log, shown
from featpick.data.parsing.numbers import FEW_CODES, is_missing, note_strays
from featpick.data.parsing.spelling import MONTH
from featpick.errors import InputError, Option, either

_MOST_SPELLINGS = 12  # tried in one column
_LONGEST_STEP = 14  # days, in a regular series
# The last year that two digits stand for, in a column without and with years such as 85.
_LATEST_YEAR, _LATEST_BESIDE_OLD_YEARS = 2069, 2034
_FIRST: dict[DateOrder | None, str] = {"dmy": "day", "mdy": "month", "ymd": "year"}
_SHORT = r"^([0-9]{2})[-/. ]([0-9]{2}|[A-Za-z]{3})[-/. ]([0-9]{2})(?:$|[^0-9])"
_NUMERIC = re.compile(r"([0-9]{1,4})([-/.])([0-9]{1,2})\2([0-9]{1,4})(?![0-9])")
_DAY_FIRST = re.compile(rf"[0-9]{{1,2}}([-/. ]*){MONTH}([-/., ]*)([0-9]{{4}}|[0-9]{{2}})")
_MONTH_FIRST = re.compile(rf"{MONTH}([-/. ]+)(?:[0-9]{{1,2}}([-/., ]+))?([0-9]{{4}}|(?<![a-z].)[0-9]{{2}})")
_YEAR_FIRST = re.compile(rf"[0-9]{{4}}([-/. ]){MONTH}\1[0-9]{{1,2}}")
_TIME = re.compile(
    r"(T|:|,? +)[0-9]{1,2}([:.])[0-9]{2}(\2[0-9]{2}(?:\.[0-9]+)?)?( ?[AaPp][Mm])?( ?UTC| ?Z| ?[-+][0-9:]+)?"
)


Readings = dict[DateOrder | None, pl.Series]


def read_dates(columns: list[pl.Series], conventions: Conventions, log: Log) -> dict[str, pl.Series]:
    """Return those of `columns` that are dates.

    A column whose own cells leave the order open takes that of another column with the same spelling.
    """
    readings = {column.name: _readings(column, conventions) for column in columns}
    settled = [(_shape(c), next(iter(readings[c.name]))) for c in columns if len(readings[c.name]) == 1]
    dates, strays, chosen = {}, [], set()
    for column in columns:
        if not (found := readings[column.name]):
            continue
        shape = _shape(column)
        try:
            order = _choose(column, found, {order for other, order in settled if other == shape}, log)
            if conventions.latest_year is None:
                _refuse_a_future_century(column, found[order])
        except InputError:
            if _may_be_versions(column):
                log.note(
                    f"{shown(column.name)} stays text, as it may hold versions or dates", Option("date_order")
                )
            elif conventions.needs(column.name):
                raise
            continue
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


def _may_be_versions(column: pl.Series) -> bool:
    """Tell whether a column has a few recurring labels such as 13.11.12, which need no order to be of use."""
    cells = column.filter(~is_missing(column)).str.strip_chars()
    return (
        cells.n_unique() <= min(FEW_CODES, len(cells) / 2)
        and cells.str.contains(r"^[0-9]{2}(\.[0-9]{2}){2}$").all()
    )


def _shape(column: pl.Series) -> str:
    """Return how the first date is spelled, such as 0/0/00 for a four-digit year after slashes."""
    first = next((cell for cell in column.drop_nulls().head(100) if re.search("[0-9]", cell)), "0")
    return re.sub("[A-Za-z]+", "a", re.sub("[0-9]{1,2}", "0", first.split()[0]))


def _readings(column: pl.Series, conventions: Conventions) -> Readings:
    """Return the best readings by their order of day, month and year; the key is None if that is plain."""
    if column.str.contains("^[12][0-9]{3}-[0-9]{2}-[0-9]{2}$").all():
        iso = column.str.to_date("%Y-%m-%d", strict=False)
        if iso.count() == column.count():
            return {None: iso}
    distinct = column.drop_nulls().unique(maintain_order=True)
    cells, stated = distinct.str.strip_chars(), conventions.date_order
    if cells.head(1000).str.contains("[A-Za-z]{2}").any():
        cells = _short_month_names(cells)
    orders: list[DateOrder | None] = [None]
    if cells.str.contains(r"^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}").any():
        orders = [stated] if stated in ("dmy", "mdy") else ["dmy", "mdy"]
    elif cells.str.contains(r"^[0-9]{1,2}[-/.][0-9]{1,2}[-/.]").any():
        orders = [stated] if stated else ["dmy", "mdy", "ymd"]
    elif cells.str.contains(_SHORT).any():  # The month has a name.
        orders = ["dmy", "ymd"] if stated is None else ["ymd" if stated == "ymd" else None]
    if "ymd" in orders and not stated and not _year_may_lead(cells):
        orders.remove("ymd")
    found = {
        order: _spread(_parse(cells, order or "dmy", conventions.latest_year), distinct, column)
        for order in orders
    }
    filled = len(column) - int(is_missing(column).sum())
    enough = max(1, min(0.9 * filled, max(filled - 1, 3)))
    # The year in front must not win by one cell: the slip 31-02-21 is a fine date in 2031.
    most = max(dates.count() for order, dates in found.items() if order != "ymd" or stated)
    return {order: dates for order, dates in found.items() if dates.count() >= max(most, enough)}


def _year_may_lead(cells: pl.Series) -> bool:
    """Tell whether dates such as 21-03-14 leave room for the year in front.

    They do unless the last parts run without a break, as years do, and the first range over the month.
    """
    parts = cells.str.extract_groups(_SHORT).struct.unnest().drop_nulls()
    if len(parts) < 0.9 * int(cells.str.contains("[0-9]").sum()):
        return False  # A year has two digits, and 3/14/21 has not.
    firsts, lasts = (sorted(map(int, parts.to_series(j).unique())) for j in (0, 2))

    def are_years(parts: list[int]) -> bool:
        return parts[-1] - parts[0] == len(parts) - 1 < 27 and parts != [1]

    are_days = 28 <= firsts[-1] <= 31 and firsts[-1] - firsts[0] >= 20 and not are_years(firsts)
    return not (are_days and are_years(lasts) and len(firsts) >= 2 * len(lasts))


def _refuse_a_future_century(column: pl.Series, dates: pl.Series) -> None:
    this_year = date.today().year
    late = column.filter(dates.dt.year() > this_year)
    if len(short := late.filter(~late.str.contains("(?:^|[^0-9.+])[0-9]{4}|[0-9]\\.20[0-9]{2}(?:$|[^0-9])"))):
        year = dates.filter(column == short[0]).dt.year()[0]
        raise InputError(
            f"{shown(short[0])} in column {shown(column.name)} could be in {year - 100} or in {year}. Pass ",
            Option("latest_year", this_year),
            " if no date lies in the future, or else the last year that a date can have.",
        )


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


def _choose(column: pl.Series, found: Readings, proven: set[DateOrder | None], log: Log) -> DateOrder | None:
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
        how = f"Read {example} with the {_FIRST[regular[0]]} first, which spaces the dates evenly"
        log.note(how, Option("date_order"))
        return regular[0]
    raise InputError(
        f"{example} could have the {' or the '.join(_FIRST[order] for order in found)} first. Pass ",
        either(*(Option("date_order", order) for order in found)),
        ".",
    )


def _parse(cells: pl.Series, order: DateOrder, latest_year: int | None) -> pl.Series:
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
            parsed = in_one_century(parsed, latest_year)
        # %Y would also take the 24 of 1/2/24, as the year 24.
        read = (parsed.dt.year() >= 1000).fill_null(False)
        dates = dates.scatter(unread.filter(read), parsed.filter(read))
        unread = unread.filter(~read)
    return dates


def in_one_century(dates: pl.Series, latest_year: int | None) -> pl.Series:
    """Move dates that had two-digit years into the hundred years that end with `latest_year`.

    By default 55 is 2055, but 1955 beside the year 85.
    """
    years = dates.dt.year()
    latest = latest_year or (_LATEST_BESIDE_OLD_YEARS if (years < 2000).any() else _LATEST_YEAR)
    return dates.dt.offset_by(((latest - years) // 100 * 100).cast(pl.String) + "y")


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
            day = mark.join([year(first), "%m", "%d"])
        elif len(last) == 4 or (len(last) == 2 and (mark != "." or len(first + middle) == 4)):  # not 1.2.10
            day = mark.join(["%d", "%m", year(last)] if order == "dmy" else ["%m", "%d", year(last)])
        else:
            return None
    elif match := _YEAR_FIRST.match(cell):
        day = match[1].join(["%Y", "%b", "%d"])
    elif match := _DAY_FIRST.match(cell):
        first, last = ("%y", "%d") if order == "ymd" and len(match[3]) == 2 else ("%d", year(match[3]))
        day = f"{first}{match[1]}%b{match[2]}{last}"
    elif match := _MONTH_FIRST.match(cell):
        day = f"%b{match[1]}{f'%d{match[2]}' if match[2] else ''}{year(match[3])}"
    else:
        return "%Y-%m" if re.fullmatch(r"(19|20)[0-9]{2}-(0[1-9]|1[0-2])", cell) else None
    if match.end() == len(cell):
        return day
    if not (time := _TIME.fullmatch(cell, match.end())):
        return None
    space, mark, seconds, half, zone = time.groups("")
    clock = f"{'%I' if half else '%H'}{mark}%M{f'{mark}%S%.f' if seconds else ''}{half and half[:-2] + '%p'}"
    return day + space + clock + re.sub(r"[-+][0-9:]+", "%#z", zone)
