"""A module for each type of result: ``screen`` gives its short answer, and ``page`` its report."""

from dataclasses import replace
from importlib import import_module
from types import ModuleType

from featpick.findings import Caution
from featpick.report.document import Line, Origin, Page, Screen

_VIEWS = {
    "Result": "selection",
    "Profile": "profile",
    "Comparison": "comparison",
    "Discoveries": "discovery",
    "Recommendation": "recommendation",
    "Findings": "study",
}


def screen_of(result: object, origin: Origin | None = None) -> Screen:
    """Return the answer that fits on one screen. Its notes are apart: see `cautions_of` and `notes_of`."""
    return _view(result).screen(result, origin or Origin())


def cautions_of(result: object) -> Screen:
    """Return the notes that go before the answer."""
    return [Line("Check", note) for note in _cautions(result)]


def notes_of(result: object) -> Screen:
    """Return the notes that go after the answer."""
    notes = getattr(result, "notes", ())
    return [Line("Note", note, minor=True) for note in notes if not isinstance(note, Caution)]


def screen_with_notes(result: object) -> Screen:
    return cautions_of(result) + screen_of(result) + notes_of(result)


def page_of(result: object, origin: Origin | None = None) -> Page:
    page = _view(result).page(result, origin or Origin())
    return replace(page, checks=[*_cautions(result), *page.checks])


def _cautions(result: object) -> list[str]:
    return [note for note in getattr(result, "notes", ()) if isinstance(note, Caution)]


def _view(result: object) -> ModuleType:
    # By name, so that showing one kind of result does not import the others.
    name = next(kind.__name__ for kind in type(result).__mro__ if kind.__name__ in _VIEWS)
    return import_module(f"{__name__}.{_VIEWS[name]}")
