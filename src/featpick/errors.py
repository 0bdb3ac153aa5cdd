"""The one error that means "the input is at fault", and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The table or an option cannot be used. The message says why and is fit to show as it is."""


def unknown_name(what: str, name: object, known: Iterable[str]) -> InputError:
    """Return the error for a name that does not exist, with its near misses.

    >>> print(unknown_name("column", "Agee", ["age", "height"]))
    There is no column 'Agee'. Did you mean 'age'?
    """
    spelled = {option.casefold(): option for option in known}
    near = [spelled[match] for match in get_close_matches(str(name).casefold(), spelled)]
    if near:
        hint = f"Did you mean {' or '.join(map(repr, near))}?"
    else:
        listed = list(spelled.values())
        hint = f"There are: {', '.join(map(repr, listed[:12]))}{', ...' if len(listed) > 12 else '.'}"
    return InputError(f"There is no {what} {name!r}. {hint}")
