"""Renders a report as one HTML page."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from iest_plugin.analysis import pages, shortcuts, significance
from iest_plugin.analysis.report.label_views import NO_LABEL

_TEMPLATES = Path(__file__).with_name("templates")
_MAX_TICK_INTERVALS = 5


def render_report(report: dict[str, Any]) -> str:
    return pages.render_page(
        _TEMPLATES / f"{report['task']}.html",
        [_TEMPLATES / "projection.js", _TEMPLATES / "row_browser.js"],
        report=report,
        colours={**pages.assign_colours(report["labels"]), NO_LABEL: pages.NEUTRAL_COLOUR},
        compute_ticks=compute_ticks,
        shortcut_rules=shortcuts,
        interval_level=significance.CONFIDENCE,
    )


def compute_ticks(values: Sequence[float]) -> list[float]:
    """Return evenly spaced round numbers that span `values`."""
    low, high = min(values), max(values)
    if high - low <= 1e-9 * abs(high):
        low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
    min_step = (high - low) / _MAX_TICK_INTERVALS
    magnitude = 10 ** math.floor(math.log10(min_step))
    step = next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= min_step)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [index * step for index in range(first, last + 1)]
