"""The library's options, spelled as the command's flags."""

import json
import re

from featpick.errors import Message, Option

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
