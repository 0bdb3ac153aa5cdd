"""What a column's name suggests. A name never decides alone: the values must fit it."""

import re
from typing import Literal

Hint = Literal["counter", "subject", "person", "id", "label", "quantity", "anonymous", "other"]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_COUNTER = re.compile(
    r"(row|line|record|obs|sl|sr|s)?(names?|no|nr|num|number|index|idx)?|unnamed\d*|level0"
    r"|(orig|original|old|source)(row|(row)?(index|idx))"
)
_ROW_LABEL = re.compile(r"row(names?|no|nr|num|number|index|idx)?|unnamed0\d*|indexlevel0")
_ID = re.compile(r"id|uid|uuid|guid|identifier")
_LABEL = re.compile(r"no|nr|num|number|code|key|serial|ref|reference|ticket|account|phone|zip")
_SUBJECT = re.compile(
    r"(patient|subject|subj|participant|person|individual|respondent|customer|client|user|member|employee"
    r"|student|speaker|donor|animal|household)(id|no|nr|code|key|name)?"
)
_QUANTITY = re.compile(
    r"(t|time|timestamp|date|second|minute|hour|day|week|month|quarter|year|yr|period|age|duration|rank"
    r"|score|dose|count|total|amount|price|cost|income|salary|revenue|sale|value|population|size|area"
    r"|weight|volume|distance|height|length|depth|speed|temperature|pressure)s?|rows|records|lines"
)
_DURATION = re.compile(
    r"(fu|surv|survival|follow|followup|obs)?(time|duration)|surv|survival|follow(up)?|tte"
)
_ENDPOINT = re.compile(r"(os|pfs|dfs|rfs|dss|fu)(day|week|month|year)s?")
_EVENT = re.compile(r"event|status|died|dead|death|deceased|relapse|failure|cens")
_NO_EVENT = re.compile(r"censored|alive|living|survived")
_ANONYMOUS = re.compile(r"(x|v|f|c|col|column|var|att|attr|feature)?\d+|x")


def hint(name: str) -> Hint:
    """Tell what kind of thing a name stands for.

    >>> [hint(name) for name in ("Unnamed: 0", "CustomerID", "order_id", "Ticket No", "Year", "x3", "humid")]
    ['counter', 'subject', 'id', 'label', 'quantity', 'anonymous', 'other']
    """
    words = _words(name)
    joined = "".join(words)
    if (_COUNTER.fullmatch(joined) and joined != "s") or labels_rows(name):
        return "counter"
    if person := _SUBJECT.fullmatch(joined):
        return "subject" if person[2] else "person"
    if _ID.fullmatch(joined):
        return "subject"
    if _ID.fullmatch(words[-1]) or (_ID.fullmatch(words[0]) and not _QUANTITY.fullmatch(words[-1])):
        return "subject" if any(map(_SUBJECT.fullmatch, words[-2:])) else "id"
    if any(map(_QUANTITY.fullmatch, words)):
        return "quantity"
    if _LABEL.fullmatch(words[-1]):
        return "label"
    return "anonymous" if _ANONYMOUS.fullmatch(joined) else "other"


def labels_rows(name: str) -> bool:
    """Whether a counter's name can hardly be that of a measurement.

    >>> [labels_rows(name) for name in ("Row", "Unnamed: 0", "__index_level_0__", "index", "line")]
    [True, True, True, False, False]
    """
    # readr calls a first column without a name "...1".
    return name == "...1" or _ROW_LABEL.fullmatch("".join(_words(name))) is not None


def names_a_duration(name: str) -> bool:
    """Whether a name could be that of a follow-up time.

    >>> [names_a_duration(name) for name in ("futime", "OS_MONTHS", "follow_up", "time", "age", "overtime")]
    [True, True, True, True, False, False]
    """
    words = _words(name)
    return any(map(_DURATION.fullmatch, words)) or _ENDPOINT.fullmatch("".join(words)) is not None


def names_an_event(name: str) -> bool:
    """Whether a name could be that of a survival outcome's indicator, whichever way it points."""
    return any(map(_EVENT.fullmatch, _words(name))) or denies_an_event(name)


def denies_an_event(name: str) -> bool:
    """Whether a name suggests that true means no event.

    >>> [denies_an_event(name) for name in ("is_alive", "censored", "died")]
    [True, True, False]
    """
    return any(map(_NO_EVENT.fullmatch, _words(name)))


def _words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(name)] or [""]
