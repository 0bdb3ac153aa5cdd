"""A module for each type of result: ``screen`` gives its short answer, and ``page`` its report."""

from importlib import import_module
from types import ModuleType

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
    """Return the answer that fits on one screen. Its notes are apart: see `notes_of`."""
    return _view(result).screen(result, origin or Origin())


def notes_of(result: object) -> Screen:
    return [Line("Note", note) for note in getattr(result, "notes", ())]


def page_of(result: object, origin: Origin | None = None) -> Page:
    return _view(result).page(result, origin or Origin())


def _view(result: object) -> ModuleType:
    # By name, so that showing one kind of result does not import the others.
    name = next(kind.__name__ for kind in type(result).__mro__ if kind.__name__ in _VIEWS)
    return import_module(f"{__name__}.{_VIEWS[name]}")
