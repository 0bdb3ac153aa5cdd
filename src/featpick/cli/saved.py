"""The saved choice: what `select --save` writes, and `apply` reads."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self

from featpick import __version__
from featpick.errors import InputError
from featpick.io import ReadOptions, atomic_write
from featpick.io.destination import expanded

FORMAT = 1
_KIND = "featpick choice"


@dataclass(frozen=True)
class SavedChoice:
    """Plain JSON, so that it is safe to share and easy to edit.

    Attributes
    ----------
    selected : list of str
        The kept columns, the most useful first.
    written : list of str
        Those and the target, identifiers, groups, time and weights, in the order in which they are written.
        A new table must have only the kept ones.
    settings : dict
        The options of the run, by their names in Python.
    read : dict
        How the file was read: the options that were ``given``, and all ``options`` with the guesses.
    """

    selected: list[str]
    written: list[str]
    target: str | None
    task: str
    method: str
    score: dict[str, Any]
    seed: int
    settings: dict[str, Any]
    read: dict[str, Any]

    def write(self, path: str) -> None:
        content = {"kind": _KIND, "format": FORMAT, "featpick": __version__} | asdict(self)
        with atomic_write(path) as file:
            file.write(f"{json.dumps(content, indent=2, allow_nan=False)}\n".encode())

    @classmethod
    def load(cls, path: Path) -> Self:
        name = repr(str(path))
        foreign = InputError(f"{name} is not a choice that 'featpick select --save' wrote.")
        try:
            content = json.loads(expanded(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None
        except (ValueError, RecursionError):
            raise foreign from None
        if not isinstance(content, dict) or content.get("kind") != _KIND:
            raise foreign
        if content.get("format") != FORMAT:
            raise InputError(
                f"{name} has format {content.get('format')!r}, and this featpick reads format {FORMAT}. "
                "Upgrade featpick, or select again."
            )
        try:
            choice = cls(**{field.name: content[field.name] for field in fields(cls)})
            choice._check()
        except (KeyError, TypeError, AttributeError) as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise InputError(f"{name} is damaged: {fault}.") from None
        return choice

    def _check(self) -> None:
        for names in (self.selected, self.written):
            if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                raise TypeError("columns must be a list of names")
        for kind in ("given", "options"):
            ReadOptions(**self.read[kind])
        if not isinstance(self.read["columns"], int):
            raise TypeError("the number of columns must be a whole number")
