"""The library's options, spelled as the command's flags."""

import json
import re
from contextlib import suppress
from typing import get_args

from cyclopts import App, ArgumentCollection

from featpick.errors import InputError, Message, Option

# Any other option is its Python name with hyphens.
_FLAGS = {
    "k": "-k",
    "y": "--target",
    "groups": "--group",
    "sample_weight": "--weight",
    "time_budget": "--budget",
    "random_state": "--seed",
    "n_jobs": "--jobs",
    "n_folds": "--folds",
    "n_repeats": "--repeats",
}


def as_flag(option: Option) -> str:
    """Spell an option as it is typed.

    >>> options = Option("k"), Option("decimal", ","), Option("header", False), Option("missing", "")
    >>> [as_flag(option) for option in options]
    ['-k', '--decimal ,', '--no-header', '--missing ""']
    """
    flag, value = _FLAGS.get(option.name, "--" + option.name.replace("_", "-")), option.value
    if value is False:
        return f"--no-{flag[2:]}"
    if value is None or value is True or value is ...:
        return flag
    # Double quotes work in every shell.
    is_bare = re.fullmatch(r"[-.,\w]+", str(value))
    return f"{flag} {value if is_bare else json.dumps(value, ensure_ascii=False)}"


def in_flags(text: str) -> str:
    return text.spelled(as_flag) if isinstance(text, Message) else text


def refuse_fractions(app: App, commands: tuple[str, ...], arguments: ArgumentCollection) -> None:
    """Look at what was typed for whole numbers before Cyclopts converts it, which rounds 2.7 to 3."""
    for argument in arguments:
        for token in argument.tokens if int in (argument.hint, *get_args(argument.hint)) else ():
            if _is_fraction(token.value):
                raise InputError(f"{argument.name} must be a whole number, not {token.value}.")


def _is_fraction(text: str) -> bool:
    with suppress(ValueError):
        return not float(text).is_integer()
    return False
