"""The view of a profile."""

from featpick.measures.figure import SECTIONS
from featpick.measures.result import Profile
from featpick.phrases import counted, listed
from featpick.report.document import Block, Items, Line, Number, Origin, Page, Screen, Section, Table, lines
from featpick.report.views import common
from featpick.report.wording import number, shortened

_MOST_PAIRS = 10
_SEE_TABLE = "See “Every column”."


def redundancy(profile: Profile) -> str:
    """Say in one line how much the columns overlap."""
    group, mvs = profile.figure("group"), profile.figure("mvs")
    if profile.mvs is None:
        return f"The MVS is {mvs.meaning[0].lower()}{mvs.meaning[1:]}"
    return f"{group.meaning.removesuffix('.')} (MVS {mvs.text}, {group.text})."


def screen(profile: Profile, origin: Origin) -> Screen:
    return [
        *common.checks(origin.questions, origin),
        *(Line("Profile", sentence) for sentence in _answer(profile, origin)),
        *(
            Line("Duplicates", group)
            for group in _duplicates(profile, 3, common.see_all(origin, "duplicates"))
        ),
        *lines(("Skewed", _skewed(profile, 5, common.see_all(origin, "skewed")))),
        *(_figures(profile, section) for section in SECTIONS),
        *common.background(origin, common.task_in_words(profile.task), origin.set_aside),
    ]


def _answer(profile: Profile, origin: Origin) -> list[str]:
    shape = f"The profile covers {counted(profile.n_rows, 'row')} and {counted(profile.n_features, 'column')}"
    shape += f", with {len(origin.set_aside):,} more set aside." if origin.set_aside else "."
    signal = [profile.figure(key) for key in ("intrinsic_dimension", "explained")]
    return [shape, redundancy(profile), *(figure.meaning for figure in signal if figure.value is not None)]


def page(profile: Profile, origin: Origin) -> Page:
    from featpick.report.views import profile_charts as charts

    extras: dict[str, list[Block]] = {
        "Redundancy": [Items(_duplicates(profile, 20, _SEE_TABLE))] if profile.duplicates else [],
        "Columns": [_skewed(profile, 12, _SEE_TABLE)] if profile.skewed else [],
    }
    sections = [
        Section(
            "At a glance", [*charts.redundancy(profile), *charts.relevance(profile), *closest_pairs(profile)]
        ),
        *(Section(name, [_figures(profile, name, "Figure"), *extras.get(name, [])]) for name in SECTIONS),
        Section("Every column", [_columns(profile)]),
        common.set_aside_section(origin.set_aside),
        common.reading_section(origin, profile.notes),
        common.repeat_section(origin),
    ]
    headline = [profile.figure(key) for key in ("n_rows", "n_features", "n_classes", "mvs", "k_index")]
    return Page(
        common.titled("Profile", origin),
        _answer(profile, origin),
        sections,
        [Line(figure.label, figure.text) for figure in headline if figure.value is not None],
        checks=common.some(origin.questions),
    )


def closest_pairs(profile: Profile) -> list[Table]:
    ranked = profile.columns.drop_nulls("partner").sort(
        "partner_strength", descending=True, maintain_order=True
    )
    pairs: dict[frozenset[str], tuple[str, str, Number]] = {}
    for name, partner, strength in ranked.head(2 * _MOST_PAIRS)["name", "partner", "partner_strength"].rows():
        names = shortened(name, 40), shortened(partner, 40)
        pairs.setdefault(frozenset((name, partner)), (*names, number(strength, ".2f")))
    rows = list(pairs.values())[:_MOST_PAIRS]
    header = ("Column", "Closest partner", "Strength")
    return [Table(header, rows, title="The closest pairs", beside=True)] if rows else []


def _duplicates(profile: Profile, most: int, pointer: str) -> list[str]:
    groups = [f"{listed(group, 6)} nearly repeat each other." for group in profile.duplicates[:most]]
    more = len(profile.duplicates) - len(groups)
    return groups + ([f"… and {counted(more, 'more such group')}. {pointer}"] if more else [])


def _skewed(profile: Profile, most: int, pointer: str) -> str:
    names = profile.skewed
    said = f"{listed(names, most)} {'is' if len(names) == 1 else 'are'} very skewed." * bool(names)
    return f"{said} {pointer}" if len(names) > most + 1 else said


def _columns(profile: Profile) -> Table:
    figures = {
        "Missing": "missing_share",
        "Skewness": "skewness",
        "Kurtosis": "kurtosis",
        "Entropy": "entropy",
    }
    supervised = profile.task != "unsupervised"
    figures |= {"SU": "su"} if supervised else {}
    columns = profile.columns.sort("su", descending=True, nulls_last=True, maintain_order=True)
    rows = (
        (
            column["name"],
            column["type"],
            *(number(column[key], ".1%" if key == "missing_share" else "z,.2f") for key in figures.values()),
            column["partner"] or "",
            number(column["partner_strength"], ".2f"),
        )
        for column in columns.iter_rows(named=True)
    )
    header = ("Column", "Type", *figures, "Closest partner", "Strength")
    return common.column_table(
        header, rows, columns.height, "the most telling" if supervised else "the leftmost"
    )


def _figures(profile: Profile, section: str, heading: str = "") -> Table:
    rows = [
        (
            figure.label,
            Number(None, figure.text),
            figure.meaning + (f" Estimated from {figure.sample}." if figure.sample else ""),
        )
        for figure in profile.figures
        if figure.section == section
    ]
    return Table((heading or section, "Value", "Meaning"), rows, prose=True)
