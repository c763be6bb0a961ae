"""Settings of the documentation site. Build it with: sphinx-build -W -c docs . build/site

The source folder is the whole repository, so that the pages' links work in both places.
"""

import sys
from importlib.metadata import version as installed_version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "extensions"))

project = "hcsnip"
release = installed_version("hcsnip")
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "data/README.md", "docs/**"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc", "generated_pages"]

myst_heading_anchors = 4
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
numpydoc_show_class_members = False
default_role = "code"
smartquotes = False  # quoted option values must stay fit to paste

html_theme = "furo"
html_title = f"hcsnip {release}"
html_show_copyright = False
html_copy_source = False
