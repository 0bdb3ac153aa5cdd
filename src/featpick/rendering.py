"""How a result shows itself. The report layer lies above the results, so it is imported only on use."""

from abc import ABC, abstractmethod
from typing import Any


class Renderable(ABC):
    """A result with a dictionary form, a readable ``str``, a web page and a notebook view."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that is valid JSON: no NaN, no NumPy types."""

    def __str__(self) -> str:
        from featpick.report.terminal import to_text
        from featpick.report.views import notes_of, screen_of

        return to_text(screen_of(self) + notes_of(self))
