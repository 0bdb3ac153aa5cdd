"""Sphinx's settings. The build uses no network, and the pages load nothing from another site."""

import re
import sys
from pathlib import Path

from numpydoc.xref import DEFAULT_LINKS

import featpick

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS / "_ext"))

project = "featpick"
release = featpick.__version__

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "reference_entries",
    "worked_examples",
]
exclude_patterns = ["_build"]
templates_path = ["_templates"]

smartquotes = False  # They would curl the quotes of a default value.
myst_heading_anchors = 3
default_role = "py:obj"
autodoc_typehints = "none"
numpydoc_show_class_members = False
# Link the types that the reference lists. numpydoc's own links lead to other sites, so they are overridden.
LISTED = re.findall(r"^   ~?((?:\w+\.)*)([A-Z]\w+)$", (DOCS / "api.md").read_text("utf-8"), re.MULTILINE)
numpydoc_xref_param_type = True
numpydoc_xref_ignore = "all"
numpydoc_xref_aliases = {name: name for name in DEFAULT_LINKS}
numpydoc_xref_aliases |= {name: f"featpick.{module}{name}" for module, name in LISTED}
# Some file systems cannot tell this name from featpick.profile.
autosummary_filename_map = {"featpick.Profile": "featpick.Profile-class"}
toc_object_entries_show_parents = "hide"

html_theme = "pydata_sphinx_theme"
html_title = f"featpick {release}"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_sidebars = {"**": ["contents.html"]}
html_show_copyright = html_show_sourcelink = html_copy_source = False
html_show_search_summary = False  # Summaries need a web server, and the site is opened from disk.
html_theme_options = {"navbar_center": [], "footer_start": [], "footer_end": []}
