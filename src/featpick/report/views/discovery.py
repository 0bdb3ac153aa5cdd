"""The view of `discover`'s result."""

import math
from dataclasses import replace
from typing import Any

import polars as pl

from featpick.api.discover import Discoveries
from featpick.phrases import counted, listed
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
from featpick.report.views.discovery_charts import RELATIONS_CAPTION, against_target, effects_chart
from featpick.report.wording import number, shortened

_MOST_ON_SCREEN, _MOST_EFFECTS, _MOST_CHARTS = 20, 30, 12
_PROBABILITY = "The probability is that at least one column of the set matters, given all the other columns."
_NO_CAUSE = (
    "A discovery need not be a cause: it may stand for something unmeasured, or follow from the target."
)
_ASSUMPTIONS = (
    _NO_CAUSE,
    "The false discovery rate rests on a model in which a few columns act on the target, through curves and "
    "through interactions of two columns.",
    "The rate is an average over many studies. In one table, more of the discoveries may be false.",
    "A column that was not discovered may still matter, as there may be too few rows to show it.",
)


def screen(found: Discoveries, origin: Origin) -> Screen:
    answer = lines(("Result", " ".join(_answer(found))))
    behind = [("Marginal", _marginal(found))]
    if found.discoveries:
        answer.append(_sets(found, _MOST_ON_SCREEN, 3))
        more = len(found.discoveries) - _MOST_ON_SCREEN
        is_cut = more > 0 or any(len(each.columns) > 3 for each in found.discoveries)
        cut = f"The table leaves out some columns. {common.see_all(origin, 'discoveries')}" * is_cut
        behind = [("More", cut), ("Effects", _effects_of_sets(found)), *behind, ("Caution", _NO_CAUSE)]
    task = common.task_in_words(found.task, found.target)
    return [
        *common.checks(_checks(found), origin),
        *answer,
        *common.background(origin, task, found.set_aside, *behind),
    ]


def page(found: Discoveries, origin: Origin) -> Page:
    leaders, places = _leaders(found), {name: j for j, name in enumerate(found.data.names)}
    finite = leaders.filter(pl.col("effect").is_finite()).head(_MOST_EFFECTS)
    sets: list[Block] = [
        replace(_sets(found, len(leaders), 25), caption=f"{_PROBABILITY} {_effects_of_sets(found)}"),
        *([effects_chart(finite, found.effect_unit)] if len(finite) else []),
    ]
    relations: list[Block] = [
        against_target(found.data, places[name], f"column_{place}", found.target)
        for place, name in enumerate(leaders["name"][:_MOST_CHARTS], 1)
    ]
    if relations:
        first = f" These are the first {_MOST_CHARTS} of {len(leaders):,} discoveries."
        relations.insert(0, RELATIONS_CAPTION + first * (len(leaders) > _MOST_CHARTS))
    sections = [
        Section("The discoveries", sets if found.discoveries else []),
        Section("How they relate to the target", relations),
        Section("Every column", [f"{_effects(found, 'each column')} {_marginal(found)}", _columns(found)]),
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
    return Page(
        common.titled("Discoveries", origin),
        _answer(found),
        sections,
        facts,
        common.chosen([_either(each.columns, 3) for each in found.discoveries]),
        common.some(_checks(found)),
        "Discovered, the surest first",
    )


def _checks(found: Discoveries) -> list[str]:
    unsettled = (
        []
        if found.settled
        else ["The sampling has not settled, so the discoveries are in doubt. See the notes."]
    )
    return [*unsettled, *found.questions]


def _rate(found: Discoveries) -> str:
    return f"{100 * found.fdr:.3g}%"


def _answer(found: Discoveries) -> list[str]:
    n_found = len(found.discoveries)
    count = counted(n_found, "discovery", "discoveries") if n_found else "no discovery"
    said = [
        f"There {'are' if n_found > 1 else 'is'} {count} among {counted(len(found.columns), 'column')}, "
        f"at a false discovery rate of {_rate(found)}."
    ]
    if n_wide := sum(len(each.columns) > 1 for each in found.discoveries):
        which = (
            "It is a set"
            if n_found == 1
            else "One is a set"
            if n_wide == 1
            else f"Of these, {n_wide:,} are sets"
        )
        said.append(f"{which} of similar columns that the data cannot tell apart.")
    if not n_found:
        said.append(
            "Some columns go with the target, but no column or small set is sure enough to be named."
            if _n_linked(found)
            else "Either no column matters, or there are too few rows to show which."
        )
    return said + [f"The analysis is adjusted for {listed(found.covariates)}."] * bool(found.covariates)


def _effects(found: Discoveries, of: str) -> str:
    given = ", given the covariates" if found.covariates else ""
    return f"An effect is the {found.effect_unit}. Effects and q-values are for {of} alone{given}."


def _effects_of_sets(found: Discoveries) -> str:
    has_sets = any(len(each.columns) > 1 for each in found.discoveries)
    return _effects(found, "the first column of each set" if has_sets else "each column")


def _n_linked(found: Discoveries) -> int:
    return int((found.columns["q_value"] <= found.fdr).sum())


def _marginal(found: Discoveries) -> str:
    if not (n_linked := _n_linked(found)):
        return f"Tested one at a time, no column has a q-value of {found.fdr:g} or less."
    return (
        f"Tested one at a time, {counted(n_linked, 'column has', 'columns have')} a q-value of "
        f"{found.fdr:g} or less. Such a column may only resemble one that matters."
    )


def _either(names: tuple[str, ...], most: int) -> str:
    more = len(names) - most
    return " or ".join([*map(_name, names[:most]), *[f"{more:,} more"] * (more > 0)])


def _leaders(found: Discoveries) -> pl.DataFrame:
    places = {name: j for j, name in enumerate(found.columns["name"])}
    return found.columns.select(pl.all().gather([places[each.columns[0]] for each in found.discoveries]))


def _sets(found: Discoveries, most: int, most_names: int) -> Table:
    rows = [
        (
            _either(each.columns, most_names),
            _probability(each.probability),
            _effect(row["effect"]),
            _name(row["contrast"] or ""),
            _small(row["q_value"]),
        )
        for each, row in zip(found.discoveries[:most], _leaders(found).iter_rows(named=True), strict=False)
    ]
    return Table(("Discovery", "Probability", "Effect", "Contrast", "q-value"), rows)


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
    header = (
        "Column",
        "Discovery",
        "Probability",
        "Effect",
        "95% interval",
        "p-value",
        "q-value",
        "Contrast",
    )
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
