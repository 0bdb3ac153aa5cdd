"""The view of `discover`'s result."""

import math
from typing import Any

import polars as pl

from featpick.api.discover import Discoveries
from featpick.phrases import capital, counted, listed
from featpick.report.document import (
    Block,
    Cell,
    Items,
    Line,
    Number,
    Origin,
    Page,
    Screen,
    Section,
    Table,
    lines,
)
from featpick.report.views import common
from featpick.report.views.discovery_charts import against_target, effects_chart
from featpick.report.wording import number, shortened

_MOST_ON_SCREEN, _MOST_EFFECTS, _MOST_CHARTS = 30, 30, 12
_MEANING = "Each set holds at least one column that matters given all the others; the rows cannot say which."
_ASSUMPTIONS = (
    "A discovery is no cause. It may stand for something that was not measured, or follow from the target.",
    "The rate rests on a model: a few columns act, through curves and through products of two.",
    "The rate is an average over many studies. In one table, more of the sets may be false.",
    "A column in no set may still matter: the rows may be too few to show it.",
)


def screen(found: Discoveries, origin: Origin) -> Screen:
    task = capital(found.task) + (f" of {found.target}." if found.target else ".")
    shown = [
        *common.opening(origin, task, found.set_aside, _checks(found)),
        *lines(("Adjusted", _adjusted(found)), ("Result", _result(found))),
    ]
    if not found.discoveries:
        return [*shown, Line("Alone", _alone(found))]
    more = len(found.discoveries) - _MOST_ON_SCREEN
    return [
        *shown,
        _sets(found, _MOST_ON_SCREEN, 3),
        *lines(
            ("More", f"The report and the JSON have {more:,} more." if more > 0 else ""),
            ("Effects", _effects(found, "each set's first column")),
            ("Alone", _alone(found)),
            ("Caution", _ASSUMPTIONS[0]),
        ),
    ]


def page(found: Discoveries, origin: Origin) -> Page:
    leaders, places = _leaders(found), {name: j for j, name in enumerate(found.data.names)}
    finite = leaders.filter(pl.col("effect").is_finite()).head(_MOST_EFFECTS)
    sets: list[Block] = [f"{_MEANING} {_effects(found, 'the first column of each set')}"]
    sets += [
        _sets(found, len(leaders), 25),
        *([effects_chart(finite, found.effect_unit)] if len(finite) else []),
    ]
    relations: list[Block] = [
        against_target(found.data, places[name], f"column_{place}", found.target)
        for place, name in enumerate(leaders["name"][:_MOST_CHARTS], 1)
    ]
    if len(leaders) > _MOST_CHARTS:
        relations.insert(0, f"These are the first {_MOST_CHARTS} of {len(leaders):,} sets.")
    sections = [
        Section("The sets", sets if found.discoveries else []),
        Section("How they relate to the target", relations),
        Section("Every column", [f"{_effects(found, 'each column')} {_alone(found)}", _columns(found)]),
        Section("What this assumes", [Items(_ASSUMPTIONS)]),
        common.set_aside_section(found.set_aside),
        common.reading_section(origin, found.notes),
        common.repeat_section(origin),
    ]
    facts = [
        Line("Discoveries", f"{len(found.discoveries):,}"),
        Line("False discovery rate", _rate(found)),
        Line("Columns tested", f"{len(found.columns):,}"),
        Line("Rows", f"{found.rows:,}"),
    ]
    answer = [text for text in (_result(found), _adjusted(found)) if text]
    return Page(
        common.titled("Discoveries", origin), answer, sections, facts, checks=common.some(_checks(found))
    )


def _checks(found: Discoveries) -> list[str]:
    unsettled = [] if found.settled else ["The sampling has not settled; see the notes."]
    return [*unsettled, *found.questions]


def _rate(found: Discoveries) -> str:
    return f"{100 * found.fdr:.3g}%"


def _result(found: Discoveries) -> str:
    among = f"among {counted(len(found.columns), 'column')}, at a false discovery rate of {_rate(found)}."
    if not found.discoveries:
        return f"No discovery {among}"
    n_wide = sum(len(each.columns) > 1 for each in found.discoveries)
    wide = f" In {n_wide:,}, the rows cannot say which of several columns matters." if n_wide else ""
    return f"{counted(len(found.discoveries), 'discovery', 'discoveries')} {among}{wide}"


def _adjusted(found: Discoveries) -> str:
    return f"Every model holds {listed(found.covariates)}." if found.covariates else ""


def _effects(found: Discoveries, of: str) -> str:
    given = ", given the covariates" if found.covariates else ""
    return f"Effects and q-values are for {of} alone{given}; the unit is the {found.effect_unit}."


def _alone(found: Discoveries) -> str:
    n_linked = int((found.columns["q_value"] <= found.fdr).sum())
    shadows = " Such a column may only resemble one that matters." if n_linked else ""
    return f"Tested one at a time, q is at most {found.fdr:g} for {counted(n_linked, 'column')}.{shadows}"


def _leaders(found: Discoveries) -> pl.DataFrame:
    places = {name: j for j, name in enumerate(found.columns["name"])}
    return found.columns.select(pl.all().gather([places[each.columns[0]] for each in found.discoveries]))


def _sets(found: Discoveries, most: int, most_names: int) -> Table:
    rows = [
        (
            " or ".join(_name(name) for name in each.columns[:most_names])
            + (f" or {len(each.columns) - most_names} more" if len(each.columns) > most_names else ""),
            _probability(each.probability),
            _effect(row["effect"]),
            _small(row["q_value"]),
            _name(row["contrast"] or ""),
        )
        for each, row in zip(found.discoveries[:most], _leaders(found).iter_rows(named=True), strict=False)
    ]
    return Table(("Columns", "Probability", "Effect", "q", "Contrast"), rows)


def _columns(found: Discoveries) -> Table:
    def cells(row: dict[str, Any]) -> list[Cell]:
        ends = [_effect(row[end]).text for end in ("low", "high") if row[end] is not None]
        return [
            _name(row["name"]),
            number(None if row["discovery"] is None else row["discovery"] + 1, "d"),
            _probability(row["probability"]),
            _effect(row["effect"]),
            Number(row["low"], " to ".join(ends)),
            _small(row["p_value"]),
            _small(row["q_value"]),
            _name(row["contrast"] or ""),
        ]

    ordered = found.columns.sort(
        "discovery", -pl.col("probability"), "p_value", nulls_last=True, maintain_order=True
    )
    header = ("Column", "Set", "Probability", "Effect", "95% interval", "p", "q", "Contrast")
    return common.column_table(
        header, map(cells, ordered.iter_rows(named=True)), len(ordered), "the likeliest"
    )


def _name(text: str) -> str:
    return shortened(text, common.LONGEST_NAME)


def _probability(value: float) -> Number:
    """A share of a few hundred draws cannot show certainty."""
    return Number(value, ">0.99" if value > 0.99 else "<0.01" if value < 0.01 else f"{value:.2f}")


def _effect(value: float | None) -> Number:
    if value is not None and math.isinf(value):
        return Number(None, "+∞" if value > 0 else "-∞")
    return number(value, "+,.0f" if value is not None and abs(value) >= 1000 else "+.3g")


def _small(value: float | None) -> Number:
    return Number(value, "<1e-300") if value is not None and value < 1e-300 else number(value, ".2g")
