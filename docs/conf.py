"""Sphinx's settings. The build uses no network, and the pages load nothing from another site."""

import sys
from pathlib import Path

import featpick

sys.path.insert(0, str(Path(__file__).parent / "_ext"))

project = "featpick"
release = featpick.__version__

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "method_facts",
    "worked_examples",
]
exclude_patterns = ["_build"]
templates_path = ["_templates"]

smartquotes = False  # They would curl the quotes of a default value.
myst_heading_anchors = 3
default_role = "py:obj"
autodoc_typehints = "none"
numpydoc_show_class_members = False
# Some file systems cannot tell this name from featpick.profile.
autosummary_filename_map = {"featpick.Profile": "featpick.Profile-class"}
toc_object_entries_show_parents = "hide"

html_theme = "pydata_sphinx_theme"
html_title = f"featpick {release}"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_sidebars = {"**": ["contents.html"]}
html_show_copyright = html_show_sourcelink = html_copy_source = False
html_theme_options = {"navbar_center": [], "footer_start": [], "footer_end": []}
