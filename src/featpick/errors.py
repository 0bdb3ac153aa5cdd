"""The one error that means "the input is at fault", and help in wording it."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self


@dataclass(frozen=True)
class Option:
    """An option that a message names, by its name in Python. The command spells it as a flag.

    A ``value`` of ``...`` says that the user has one to fill in.

    >>> print(Option("k"), Option("decimal", ","), Option("header", False), Option("sheet", ...))
    k decimal="," header=False sheet=...
    """

    name: str
    value: object = None

    def __str__(self) -> str:
        if self.value is None:
            return self.name
        if isinstance(self.value, str):
            return f"{self.name}={json.dumps(self.value, ensure_ascii=False)}"
        return f"{self.name}={'...' if self.value is ... else self.value}"


class InPython(str):
    """Words of a message that only a Python caller needs."""


class Message(str):
    """Text for a Python caller, which remembers the options in it so that the command can spell them.

    >>> message = Message("Pass ", Option("decimal", ","), ".")
    >>> message, message.spelled(lambda option: option.name.upper())
    ('Pass decimal=",".', 'Pass DECIMAL.')
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(
            inner for part in parts for inner in (part.parts if isinstance(part, Message) else [part])
        )
        return message

    def spelled(self, spell: Callable[[Option], str]) -> str:
        said = (part for part in self.parts if not isinstance(part, InPython))
        return "".join(spell(part) if isinstance(part, Option) else part for part in said)


class InputError(ValueError):
    """The table or an option cannot be used.

    It is a ``ValueError``, whose message says why and is fit to show as it is. Its arguments are the parts of
    that message: text, and an ``Option`` wherever one is named.

    Attributes
    ----------
    message : str
        The text, which also remembers the options that it names, so that the command can spell them as flags.

    Examples
    --------
    >>> import featpick
    >>> try:
    ...     featpick.Entropy(k=0).fit([[1, 2], [3, 4]])
    ... except featpick.InputError as error:
    ...     print(error)
    k must be a number of columns (1 or more) or a share of them (up to 1.0), not 0.
    """

    @property
    def message(self) -> Message:
        return Message(*self.args)

    def __str__(self) -> str:
        return str(self.message)


def either(*options: Option) -> Message:
    """Join options with "or"."""
    parts: list[str | Option] = [part for option in options for part in (" or ", option)]
    return Message(*parts[1:])


def near_misses(name: object, known: Iterable[str]) -> str:
    """Return the question "Did you mean ...?", or nothing if no known name is close."""
    spelled = {option.casefold(): option for option in known}
    near = [repr(spelled[match]) for match in get_close_matches(str(name).casefold(), spelled)]
    return f"Did you mean {' or '.join(near)}?" if near else ""


def unknown_name(what: str | Option, name: object, known: Iterable[str]) -> InputError:
    """Return the error for a name that does not exist, with its near misses.

    >>> print(unknown_name("column", "Agee", ["age", "height"]))
    There is no column 'Agee'. Did you mean 'age'?
    """
    names = list(known)
    listed = f"There are: {', '.join(map(repr, names[:12]))}{', ...' if len(names) > 12 else '.'}"
    return InputError("There is no ", what, f" {name!r}. {near_misses(name, names) or listed}")
