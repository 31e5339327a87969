"""The shared parts of self-contained HTML pages: rendering, styles, colours and output files."""

from iest_plugin.analysis.pages.colours import NEUTRAL_COLOUR, assign_colours
from iest_plugin.analysis.pages.files import check_page_outputs, get_json_path
from iest_plugin.analysis.pages.rendering import render_page

__all__ = ["NEUTRAL_COLOUR", "assign_colours", "check_page_outputs", "get_json_path", "render_page"]
