"""How the rows must be split, given the subjects and the orders in which they are related."""

from dataclasses import dataclass, replace

import numpy as np

from featpick.arrays import Ints, Mask
from featpick.data.dataset import Dataset
from featpick.screening.order import Order, find_order, places_by, stretches
from featpick.screening.subjects import MANY_LEVELS, Suspect, as_groups, find_subjects, judge
from featpick.stats.survey import Survey, positions

_MOST_ORDERS = 3
_OVERRIDE = "independent=True overrides this."


@dataclass(frozen=True, eq=False)
class Dependence:
    """What relates the rows. ``data`` has the groups and the time that follow from it."""

    data: Dataset
    labels: tuple[int, ...] = ()
    """The columns that only name subjects, and so are no features."""
    doubt: int | None = None
    notes: tuple[str, ...] = ()


def find_dependence(
    data: Dataset, originals: Ints, survey: Survey, among: Mask, features: Mask, counters: list[int] | None
) -> Dependence:
    """Test on the ``originals``, each row's first copy, since copies would look related in every way.

    The user's own groups and time stay. ``counters`` are identifiers that may give an order of the rows;
    with None, no order is tested.
    """
    rows = np.unique(originals)
    distinct = data.take(rows=rows)
    suspects = find_subjects(distinct, survey, among, features)
    subjects = [suspect for suspect in suspects if suspect.verdict != "possible"]
    grouped, notes = data, []
    chosen = (
        _coarsest_needed(distinct, survey, subjects, features) if subjects and data.groups is None else None
    )
    if chosen is not None:
        grouped = replace(data, groups=as_groups(data, chosen.column))
        count = survey.distinct[chosen.column]
        how = (
            f"which names {count:,} subjects"
            if chosen.form != "measurement"
            else "since rows that share it are alike"
        )
        notes.append(f"Rows are split by {data.names[chosen.column]}, {how}; {_OVERRIDE}")
    labels = tuple(
        each.column
        for each in subjects
        if each.named
        or (each is chosen and each.form != "measurement")
        or (each.form == "label" and _lies_within(as_groups(data, each.column), grouped.groups))
    )
    if counters is not None and data.groups is None and data.time is None and data.task != "unsupervised":
        features = features & ~np.isin(np.arange(data.n_columns), labels)
        if order := _strongest_order(grouped.take(rows=rows), survey, among, features, counters):
            # Unless they have a name of their own, the subjects were only a trace of this order.
            kept = chosen is not None and chosen.column in labels
            if (found := _split_by(order, grouped if kept else data, originals)) is not None:
                return Dependence(found[0], labels, None, (*notes[:kept], found[1]))
    doubts = [each for each in suspects if each.verdict != "sure" and each.form != "measurement"]
    doubts = [each for each in doubts if each is chosen or grouped.groups is None]
    return Dependence(grouped, labels, doubts[0].column if doubts else None, tuple(notes))


def _coarsest_needed(data: Dataset, survey: Survey, subjects: list[Suspect], features: Mask) -> Suspect:
    """Prefer patients to their recordings, if two recordings of a patient are related too."""
    chosen = subjects[0]
    for other in subjects[1:]:
        groups = as_groups(data, chosen.column)
        if _lies_within(groups, as_groups(data, other.column)):
            still = judge(data, survey, other.column, features, other.named, apart=groups)
            chosen = other if still is not None and still.verdict == "sure" else chosen
    return chosen


def _lies_within(fine: Ints, coarse: Ints | None) -> bool:
    return coarse is not None and np.array_equal(coarse, coarse[np.unique(fine, return_index=True)[1]][fine])


def _strongest_order(
    data: Dataset, survey: Survey, among: Mask, features: Mask, counters: list[int]
) -> Order | None:
    dated = among & (survey.known >= 0.9 * data.n_rows) & (survey.distinct >= MANY_LEVELS)
    dates = [j for j in positions(dated) if data.types[j] == "date"] if data.table.types else []
    # A counter that rises along the file only repeats the file's order.
    shuffled = [j for j in counters if survey.nominal[j] or min(survey.rises[j], survey.falls[j])]
    candidates = (*dates[:_MOST_ORDERS], None, *shuffled[:_MOST_ORDERS])
    found = list(filter(None, (find_order(data, survey, j, features) for j in candidates)))
    # Dates come first, and give way only to an order that is clearly stronger.
    return next((own for own in found if all(1.5 * own.strength >= each.strength for each in found)), None)


def _split_by(order: Order, data: Dataset, originals: Ints) -> tuple[Dataset, str] | None:
    """Add an order's time or stretches to the groups; None if they cut across each other."""
    rows, original = np.unique(originals, return_inverse=True)
    is_date = order.column is not None and data.types[order.column] == "date"
    if data.groups is not None and not is_date:
        groups = data.groups[rows[order.rows]]
        if np.count_nonzero(np.diff(groups)) > 1.1 * len(np.unique(groups)):
            return None
    where = "the file" if order.column is None else data.names[order.column]
    start = f"Rows that are near in {where} resemble each other, so"
    stretch = None if is_date and not order.by_target else stretches(data.take(rows=rows), order)
    if stretch is None:
        note = f"{start} each fold is tested on later rows than it is trained on; {_OVERRIDE}"
        return replace(data, time=places_by(data, order.column)), note
    groups = stretch[original]
    if data.groups is not None:  # Each subject goes where its first row does.
        groups = groups[np.unique(data.groups, return_index=True)[1]][data.groups]
    note = f"{start} they are held out in {len(np.unique(groups)):,} stretches; {_OVERRIDE}"
    return replace(data, groups=groups), note
