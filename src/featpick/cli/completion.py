"""What the shell offers when Tab is pressed."""

from pathlib import Path
from typing import Any

from featpick.report.wording import visible

_QUICK_TO_READ = 50 << 20


def column_names(context: Any) -> list[str]:
    """The columns of the file that is already on the command line."""
    file = context["file"].value
    if not isinstance(file, Path) or not file.is_file() or file.stat().st_size > _QUICK_TO_READ:
        return []
    from featpick.io import load

    return [name for name in load(file).frame.columns if name == visible(name)]


def method_names(context: Any) -> list[str]:
    from featpick.selectors.registry import registry

    return ["auto", "paper", *registry()]


def model_names(context: Any) -> list[str]:
    from featpick.models.registry import families

    return list(families())
