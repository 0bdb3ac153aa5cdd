"""Add to each selector's reference entry what its `Method` declares, so that this is written once."""

from featpick.selectors.registry import registry


def add_facts(app, what, name, member, options, lines):
    if what == "class" and member in registry().values():
        method, place = member.method, lines.index(":Parameters:")
        lines[place:place] = [
            f":Key: ``{method.key}``, for ``method=`` and ``--method``",
            f":Tasks: {', '.join(method.tasks)}",
            f":Cost: {method.cost}. :doc:`/methods` explains the notation.",
            "",
        ]


def setup(app):
    # This must run after numpydoc has turned the sections into fields.
    app.connect("autodoc-process-docstring", add_facts, priority=600)
    return {"parallel_read_safe": True}
