"""How a result shows itself. The report layer lies above the results, so it is imported only on use."""

import os
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Renderable(ABC):
    """A result with a dictionary form, a readable ``str``, a web page and a notebook view."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data.

        Returns
        -------
        dict
            Valid as JSON: it holds no NaN and no NumPy types.
        """

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the report as one page that works offline.

        Parameters
        ----------
        path : str, path or None, default None
            A file to write the page to.

        Returns
        -------
        str
            The page.

        Examples
        --------
        >>> import featpick
        >>> featpick.profile([[1, 2], [2, 1], [3, 5], [4, 3]]).to_html()[:15]
        '<!doctype html>'
        """
        from featpick.report.html import to_html
        from featpick.report.views import page_of

        return to_html(page_of(self), path)

    def charts(self) -> "dict[str, Figure]":
        """Return the charts of the report.

        Returns
        -------
        dict of str to matplotlib.figure.Figure
            New figures, by name. A chart that does not apply is absent.

        Examples
        --------
        >>> import featpick
        >>> list(featpick.profile([[1, 2], [2, 1], [3, 5], [4, 3]]).charts())
        ['histogram', 'mvs']
        """
        from featpick.report.charts import to_figure
        from featpick.report.views import page_of

        return {chart.key: to_figure(chart) for chart in page_of(self).charts}

    def _repr_html_(self) -> str:
        from featpick.report.html import to_notebook
        from featpick.report.views import screen_with_notes

        return to_notebook(screen_with_notes(self))

    def __str__(self) -> str:
        from featpick.report.terminal import to_text
        from featpick.report.views import screen_with_notes

        return to_text(screen_with_notes(self))
