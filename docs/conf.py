"""Builds the manual as a site, which fetches nothing from other hosts."""

project = "ggen"
extensions = ["myst_parser"]
exclude_patterns = ["example-plugin"]
nitpicky = True
smartquotes = False  # It would turn the dashes of a flag into one.
myst_heading_anchors = 4

html_theme = "furo"
html_title = "ggen"
html_show_copyright = False
html_copy_source = False
