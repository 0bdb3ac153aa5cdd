"""A page as one offline HTML file, and a short answer as a notebook cell."""

import os
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from featpick import __version__
from featpick.io import atomic_write
from featpick.report.document import Page, Screen
from featpick.report.wording import visible


def to_html(page: Page, path: str | os.PathLike[str] | None = None) -> str:
    from featpick.report.charts import PALETTE, to_svg

    template = _environment().get_template("page.html")
    html = template.render(page=page, svg=lambda chart: Markup(to_svg(chart)), palette=PALETTE)
    if path is not None:
        with atomic_write(path) as file:
            file.write(html.encode())
    return html


def to_notebook(screen: Screen) -> str:
    """Return a fragment that needs no script and leaves the notebook's own styles alone."""
    return _environment().get_template("notebook.html").render(screen=screen)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("featpick.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["version"] = __version__
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment
