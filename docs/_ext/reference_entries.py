"""Adjust the entries of the reference."""

from featpick.rendering import Renderable
from featpick.selectors.registry import registry


def add_facts(app, what, name, member, options, lines):
    """Show what a selector's `Method` declares, so that this is written once."""
    if what == "class" and member in registry().values():
        method, place = member.method, lines.index(":Parameters:")
        lines[place:place] = [
            f":Key: ``{method.key}``, for ``method=`` and ``--method``",
            f":Tasks: {', '.join(method.tasks)}",
            f":Cost: {method.cost}. :doc:`/methods` explains the notation.",
            "",
        ]


def hide_constructor(app, what, name, member, options, signature, returned):
    """Only featpick makes a result, so its constructor is of no use to the reader."""
    return ("", None) if what == "class" and issubclass(member, Renderable) else None


def setup(app):
    app.connect("autodoc-process-signature", hide_constructor, priority=400)
    # This must run after numpydoc has turned the sections into fields.
    app.connect("autodoc-process-docstring", add_facts, priority=600)
    return {"parallel_read_safe": True}
