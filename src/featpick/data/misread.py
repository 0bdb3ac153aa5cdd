"""The last check on reading: a table whose numbers came out as text looks like a table of identifiers."""

from collections.abc import Mapping, Sequence

from featpick.errors import InputError, Option
from featpick.findings import REQUESTED
from featpick.phrases import listed

_FEWEST_IDENTIFIERS = 3


def refuse_if_misread(names: Sequence[str], set_aside: Mapping[int, str]) -> None:
    """Stop if screening took most columns for identifiers. ``set_aside`` holds the kind of each finding."""
    identifiers = [names[j] for j, kind in set_aside.items() if kind in ("identifier", "free_text")]
    n_columns = len(names) - sum(kind in REQUESTED for kind in set_aside.values())
    if len(identifiers) >= _FEWEST_IDENTIFIERS and 2 * len(identifiers) > n_columns:
        raise InputError(
            f"{len(identifiers):,} of {n_columns:,} columns hold another label in nearly every row "
            f"({listed([*map(repr, identifiers)], 3)}), so the file looks misread. Check its separator, "
            "header and decimal mark, and whether it needs transposing. "
            "If they are identifiers, name them in ",
            Option("exclude"),
            ".",
        )
