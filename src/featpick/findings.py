"""What featpick notices about a table, as data, and the words for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from string import Formatter
from typing import Any

from featpick.errors import Message, Option

_KNOWN_BEFORE = "Is it known before the outcome?"
_NEAR = "Rows that are near in {name} resemble each other, so "
_OVERRIDE = "{independent} overrides this."

SET_ASIDE = {
    "constant": "constant",
    "constant_in_sample": "constant in the sample",
    "empty": "empty",
    "unusable": "not numbers or labels",
    "copy": "copy of {twin}",
    "identifier": "identifier",
    "row_counter": "row counter",
    "free_text": "free text",
    "subject": "names subjects",
    "leak": "copy of the target",
    "one_class": "filled for one class only",
    "excluded": "excluded on request",
    "not_advised": "set aside by the advice",
    "groups": "names the groups",
    "time": "gives the time",
    "weights": "gives the row weights",
}
QUESTIONS = {
    "strong": "{name} alone reaches {figure}. " + _KNOWN_BEFORE,
    "partly_one_class": "{name} is filled for one class only. " + _KNOWN_BEFORE,
    "blank_for_a_class": "{name} is blank for exactly one class. " + _KNOWN_BEFORE,
    "target_where_filled": "{name} gives the target wherever it is filled. " + _KNOWN_BEFORE,
    "telling_zeros": "{name} has {inside:,} of its {total:,} zeros in one class. " + _KNOWN_BEFORE,
    "may_be_survival": "{name} is a duration that goes with the two classes. Is it the time to the event, or "
    "to the end of follow-up? If so, make it the target, and pass the present target as {event}.",
    "may_be_event": "The target is named like a time. Does {name} say whether the event happened then? "
    "If so, pass it as {event}.",
    "inverted_event": "In {name}, 1, true or yes means that the event happened. Is it the other way round? "
    "If so, invert it.",
    "exact_sum": "The target is an exact {kind} of {names}. Was it computed from them?",
    "counts_rows": "{name} numbers the rows, yet tells about the target. Is it a measurement?",
    "named_like_a_counter": "{name} is named like a row counter. Is it a measurement?",
    "coded_target": "The target is {codes} in some rows, far from its other values. Does that mean missing?",
    "near_twins": "Most rows have a near twin. Do several rows come from one subject? If so, pass {groups}.",
    "may_be_subjects": "The rows of each level of {name} are alike. Does it name subjects? "
    "If so, pass {as_groups}.",
    "may_be_a_feature": "{name} is taken to name subjects. Will new rows have the same levels? "
    "If so, pass {independent}.",
    "may_be_independent": "There is no signal once rows that lie close together are held out together. Were "
    "the rows measured independently? If so, pass {independent}.",
}
NOTES = {
    "code": "{code} is treated as missing in {names}.",
    "codes_are_states": "Models still see where such a value occurs, in case it is real.",
    "coded_rows": "A target of {codes} is read as missing, which leaves out {count:,} of the rows.",
    "some_examined": "Screening examined only the {count:,} columns that are strongest or mostly filled.",
    "copied_rows": "{count:,} rows repeat another row, so copies stay on one side of every split.",
    "scattered_copies": "{count:,} rows repeat another row, across so many groups that copies cannot be "
    "kept together.",
    "split_by_subjects": "Rows are split by {name}, which names {count:,} subjects; " + _OVERRIDE,
    "split_by_value": "Rows are split by {name}, since rows that share it are alike; " + _OVERRIDE,
    "split_by_place": "Rows that lie {count:,} apart in {name} resemble each other, so they are held out "
    "together; " + _OVERRIDE,
    "split_forward": _NEAR + "each fold is tested on later rows than it is trained on; " + _OVERRIDE,
    "split_in_stretches": _NEAR + "they are held out in {count:,} contiguous blocks; " + _OVERRIDE,
}
_TEMPLATES = SET_ASIDE | QUESTIONS | NOTES

IDENTIFYING = ("identifier", "row_counter", "subject")
"""The kinds of column that say which row is which."""
ABOUT_THE_SPLIT = ("may_be_subjects", "may_be_a_feature", "may_be_independent")
BY_ORDER = ("split_by_place", "split_forward", "split_in_stretches")
LEAKING = ("leak", "one_class")
REQUESTED = ("excluded", "not_advised", "groups", "time", "weights")


class Caution(Message):
    """A note that could change what the user does with the answer. It is shown first, with the questions."""


@dataclass(frozen=True)
class Finding:
    """A reason to set a column aside, a question for the user, or a note on how the table is treated.

    >>> Finding("may_be_subjects", 3, {"name": "herd"}).text
    'The rows of each level of herd are alike. Does it name subjects? If so, pass groups="herd".'
    """

    kind: str
    column: int | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)

    @property
    def text(self) -> Message:
        """The finding in words, with any option as data, so that the command can spell it as a flag."""
        options = {
            "independent": Option("independent", True),
            "event": Option("event", ...),
            "groups": Option("groups", ...),
            "as_groups": Option("groups", self.facts.get("name")),
        }
        parts: list[str | Option] = []
        for words, name, spec, _ in Formatter().parse(_TEMPLATES[self.kind]):
            parts += (
                [words]
                if name is None
                else [words, options.get(name) or format(self.facts[name], spec or "")]
            )
        return Message(*parts)
