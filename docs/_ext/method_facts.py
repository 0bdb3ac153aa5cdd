"""Add to each selector's reference entry what its `Method` declares, so that this is written once."""

from featpick.selectors.registry import registry


def add_facts(app, what, name, member, options, lines):
    if what == "class" and member in registry().values():
        method = member.method
        end_of_summary = lines.index("", 1)
        lines[end_of_summary:end_of_summary] = [
            "",
            f":Key: ``{method.key}``, for ``method=`` and ``--method``",
            f":Tasks: {', '.join(method.tasks)}",
            f":Cost: {method.cost}; see :doc:`/methods` for the notation",
        ]


def setup(app):
    # This runs after numpydoc, which would take the fields for a part of the summary.
    app.connect("autodoc-process-docstring", add_facts, priority=600)
    return {"parallel_read_safe": True}
