"""How the rows must be split, given the subjects and the orders in which they are related."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.findings import Finding
from featpick.screening.order import Order, find_order, find_period
from featpick.screening.subjects import FEWEST_LEVELS, MANY_LEVELS, PLAIN, Suspect, find_subjects, judge
from featpick.stats.runs import stretches
from featpick.stats.survey import Survey, in_sorting_order, positions

_MOST_ORDERS = 3


class Dependence(NamedTuple):
    """What relates the rows. ``data`` has the groups and the time that follow from it."""

    data: Dataset
    labels: tuple[int, ...] = ()
    """The columns that only name subjects, and so are no features."""
    findings: tuple[Finding, ...] = ()


class Clues(NamedTuple):
    """Where to look. Copies of a row would look related in every way, so only the ``originals`` count."""

    originals: Ints
    """The first copy of each row."""
    among: Mask
    features: Mask
    counters: list[int]
    row_labels: Floats | None
    """A pandas frame's index."""


def find_dependence(data: Dataset, survey: Survey, clues: Clues, with_orders: bool) -> Dependence:
    """Split by the subjects and by the order that relate the rows. The user's own groups and time stay."""
    rows, features = np.unique(clues.originals), clues.features
    suspects = find_subjects(data, survey, clues.among, features, rows)
    if clues.row_labels is not None:
        suspects += filter(None, [judge(data, survey, features, rows, clues.row_labels)])
    subjects = [each for each in suspects if each.verdict != "possible"]
    chosen = _coarsest_needed(data, survey, features, rows, subjects) if data.groups is None else None
    grouped = data if chosen is None else replace(data, groups=chosen.groups)
    labels = tuple(
        each.column
        for each in subjects
        if each.column is not None
        and each.form != "measurement"
        and (
            each.named
            or each is chosen
            or (each.form == "label" and _lies_within(each.groups, grouped.groups))
        )
    )
    findings = _describe(data, chosen, suspects)
    if with_orders and data.groups is None and data.time is None and data.supervised:
        clues = clues._replace(features=features & ~np.isin(np.arange(data.n_columns), labels))
        # Subjects that are known only by a measurement may be a mere trace of the order.
        kept = chosen is not None and chosen.form != "measurement"
        if found := _by_order(grouped if kept else data, survey, clues, may_have_period=not findings):
            return Dependence(found[0], labels, (*findings[:kept], found[1]))
    return Dependence(grouped, labels, tuple(findings))


def _describe(data: Dataset, chosen: Suspect | None, suspects: list[Suspect]) -> list[Finding]:
    if chosen is None:
        doubtful = [each.column for each in suspects if each.column is not None and data.groups is None]
        return [Finding("may_be_subjects", j, {"name": data.names[j]}) for j in doubtful[:1]]
    j, is_label = chosen.column, chosen.form != "measurement"
    facts = {"name": "the index" if j is None else data.names[j], "count": int(chosen.groups.max()) + 1}
    note = Finding("split_by_subjects" if is_label else "split_by_value", j, facts)
    is_doubtful = chosen.verdict != "sure" and is_label and j is not None
    return [note, Finding("may_be_a_feature", j, facts)] if is_doubtful else [note]


def _coarsest_needed(
    data: Dataset, survey: Survey, features: Mask, rows: Ints, subjects: list[Suspect]
) -> Suspect | None:
    """Prefer patients to their recordings, if two recordings of a patient are related too."""
    chosen = next(iter(subjects), None)
    for other in subjects[1:]:
        if chosen is not None and _lies_within(chosen.groups, other.groups):
            still = judge(
                data, survey, features, rows, other.values, other.column, other.named, chosen.groups
            )
            chosen = other if still is not None and still.verdict != "possible" else chosen
    return chosen


def _lies_within(fine: Ints, coarse: Ints | None) -> bool:
    return coarse is not None and np.array_equal(coarse, coarse[np.unique(fine, return_index=True)[1]][fine])


def _by_order(
    data: Dataset, survey: Survey, clues: Clues, may_have_period: bool
) -> tuple[Dataset, Finding] | None:
    rows = np.unique(clues.originals)
    distinct, orders = data.take(rows=rows), _orders(data, survey, clues)
    tested = {
        name: find_order(distinct, survey, clues.features, own[rows]) for name, (own, _) in orders.items()
    }
    found = {name: order for name, order in tested.items() if order is not None}
    for name, order in found.items():
        # Dates come first, and give way only to an order that is clearly stronger.
        if all(1.5 * order.strength >= other.strength for other in found.values()):
            return _split_by(order, data, clues.originals, name, *orders[name])
    for name, (places, _) in orders.items() if may_have_period else ():
        # A panel that lists all subjects for each date in turn has the same subject every so many rows.
        in_order = np.argsort(places, kind="stable")
        if (period := find_period(data.take(rows=in_order))) >= FEWEST_LEVELS:
            seats = judge(data, survey, clues.features, rows, 1.0 * (in_order.argsort() % period))
            if seats is not None and seats.strength >= PLAIN / 2:
                return replace(data, groups=seats.groups), Finding(
                    "split_by_place", None, {"name": name, "count": period}
                )
    return None


def _orders(data: Dataset, survey: Survey, clues: Clues) -> dict[str, tuple[Floats, bool]]:
    """Return each row's place in each order that may relate the rows, and whether that order is a time."""
    # Dates are also written as numbers: 20240131, or the seconds since 1970.
    is_date = survey.whole & ((survey.low >= 1e8) | ((survey.low > 19_000_000) & (survey.high < 21_000_000)))
    is_date |= ~(survey.numeric | (data.n_levels > 0))
    dates = positions(
        clues.among & is_date & (survey.known >= 0.9 * data.n_rows) & (survey.distinct >= MANY_LEVELS)
    )
    # A counter that rises along the file only repeats the file's order.
    counters = [j for j in clues.counters if survey.nominal[j] or min(survey.rises[j], survey.falls[j])]
    orders = {data.names[j]: (in_sorting_order(data, j), True) for j in dates[:_MOST_ORDERS]}
    orders["the file"] = 1.0 * data.rows, False
    orders |= {data.names[j]: (in_sorting_order(data, j), False) for j in counters[:_MOST_ORDERS]}
    if clues.row_labels is not None and (np.diff(clues.row_labels) < 0).any():
        orders["the index"] = clues.row_labels, False
    return {
        name: (np.nan_to_num(own, nan=float(np.nanmin(own))), is_time)
        for name, (own, is_time) in orders.items()
    }


def _split_by(
    order: Order, data: Dataset, originals: Ints, name: str, places: Floats, is_time: bool
) -> tuple[Dataset, Finding] | None:
    """Add an order's time or stretches to the groups; None if they cut across each other."""
    rows, original = np.unique(originals, return_inverse=True)
    if data.groups is not None and not is_time:
        groups = data.groups[rows[order.rows]]
        if np.count_nonzero(np.diff(groups)) > 1.1 * len(np.unique(groups)):
            return None
    stretch = None
    if not is_time or order.by_target:
        stretch = stretches(data.take(rows=rows[order.rows]), order.terms, order.by_target, order.is_strong)
    if stretch is None:
        return replace(data, time=places), Finding("split_forward", None, {"name": name})
    groups = stretch[order.rows.argsort()][original]
    if data.groups is not None:  # Each subject goes where its first row does.
        groups = groups[np.unique(data.groups, return_index=True)[1]][data.groups]
    facts = {"name": name, "count": len(np.unique(groups))}
    return replace(data, groups=groups), Finding("split_in_stretches", None, facts)
