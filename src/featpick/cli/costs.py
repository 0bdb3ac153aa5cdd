"""The file of prices that ``--costs`` names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from featpick.cli.columns import many_columns
from featpick.errors import InputError
from featpick.io.reading import read_table


def read_costs(file: Path, names: Sequence[str], targets: Sequence[str]) -> dict[Any, Any]:
    """Read a row for each column, pattern or set of ``--together``: its name, and then its price."""
    table = read_table(file)
    if table.width != 2 or not table.dtypes[1].is_numeric():
        raise InputError(
            f"{file.name} must have two columns: the name of a column, and its price as a number."
        )
    costs: dict[Any, Any] = {}
    for typed, price in table.rows():
        typed = str(typed).strip()
        columns = many_columns([typed], names, targets)
        is_pattern = "*" in typed and "," not in typed
        key = typed if is_pattern else columns[0] if len(columns) == 1 else tuple(columns)
        if key in costs:
            raise InputError(f"{file.name} gives {typed!r} more than one price.")
        if columns:
            costs[key] = price
    return costs
