"""The content of `trends.json`. The page is rendered from the same values."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from iest_plugin.analysis.trends.aggregation import PUBLIC_COLUMNS
from iest_plugin.analysis.trends.analysis import Analysis
from iest_plugin.analysis.trends.findings import (
    describe_spike,
    list_findings,
)
from iest_plugin.analysis.trends.intervals import CONFIDENCE_LEVEL
from iest_plugin.analysis.trends.periods import format_date, format_period
from iest_plugin.analysis.trends.spikes import Spike

GENERATOR = "allennlp trends"
JSON_PREFIX = f'{{\n "generator": "{GENERATOR}"'.encode()
_DECIMALS = 6


def build_document(analysis: Analysis) -> dict[str, Any]:
    cells, timeline = analysis.cells, analysis.posts.timeline
    is_period, is_group = cells["start"].notna(), cells["by_index"] >= 0
    document: dict[str, Any] = {
        "generator": GENERATOR,
        "input": Path(analysis.source.name).name,
        "labelled_file": analysis.source.labelled_path and analysis.source.labelled_path.name,
        "emotions": [emotion.name for emotion in analysis.posts.emotions],
        "measure": "share" if analysis.posts.has_shares else "intensity",
        "confidence_level": CONFIDENCE_LEVEL,
        "unique": analysis.options.unique,
        "by": analysis.source.group_columns,
        "time": timeline
        and {
            "column": analysis.source.time_column,
            "timezone": analysis.options.timezone,
            "interval": str(timeline.interval),
            "first": timeline.first_time.isoformat(),
            "last": timeline.last_time.isoformat(),
        },
        "counts": analysis.posts.counts,
        "notes": _list_notes(analysis),
        "findings": [],
        "comparison_count": analysis.comparison_count,
        "spikes": [
            _convert_spike(spike, event_number, analysis)
            for event_number, event in enumerate(analysis.events, 1)
            for spike in event
        ],
        "most_repeated": [analysis.examples[row] for row in analysis.most_repeated_rows],
        "overall": _convert_cells(cells[~is_period & ~is_group], ["by", "group", "start", "end"]),
        "over_time": _convert_cells(cells[is_period & ~is_group], ["by", "group"]),
        "by_group": _convert_cells(cells[~is_period & is_group], ["start", "end"]),
        "by_group_over_time": _convert_cells(cells[is_period & is_group], []),
    }
    document["findings"] = list_findings(document)
    return document


def format_document(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def format_cells_as_json(cells: pd.DataFrame | pd.Series) -> str:
    return cells.to_json(
        orient="records", date_format="iso", date_unit="s", double_precision=_DECIMALS
    )


def _convert_cells(cells: pd.DataFrame, omitted_columns: list[str]) -> list[dict[str, Any]]:
    return json.loads(format_cells_as_json(cells[PUBLIC_COLUMNS].drop(columns=omitted_columns)))


def _convert_spike(spike: Spike, event_number: int, analysis: Analysis) -> dict[str, Any]:
    column = analysis.posts.group_columns[spike.by_index] if spike.by_index >= 0 else None
    converted = {
        "event": event_number,
        "emotion": spike.emotion.name,
        "direction": "rise" if spike.is_rise else "fall",
        "by": column and column.name,
        "group": column and column.groups[spike.group_index],
        "start": spike.start and spike.start.isoformat(),
        "end": spike.end and spike.end.isoformat(),
        "period": format_period(spike.start, spike.end) if spike.start and spike.end else None,
        "measure": "share" if spike.emotion.has_share else "intensity",
        "value": round(spike.value, _DECIMALS),
        "baseline": round(spike.baseline, _DECIMALS),
        "value_with_repeats": round(spike.value_with_repeats, _DECIMALS),
        "post_count": spike.post_count,
        "distinct_count": spike.distinct_count,
        "p_value": float(f"{spike.p_value:.3g}"),
        "keywords": [
            keyword | {name: round(keyword[name], _DECIMALS) for name in ("share", "baseline")}
            for keyword in spike.keywords
        ],
        "examples": [analysis.examples[row] for row in spike.example_rows],
    }
    return converted | {"description": describe_spike(converted)}


def _list_notes(analysis: Analysis) -> list[str]:
    notes, posts = list(analysis.source.notes), analysis.posts
    if posts.timeline is None and analysis.options.time is not False:
        notes.append(
            "No times were found, so there are no trends over time. --time names the column."
        )
    elif undated_count := posts.counts["undated_count"]:
        notes.append(f"Posts with no time, counted everywhere but over time: {undated_count:,}.")
    if posts.timeline and posts.timeline.central_range:
        first, last = posts.timeline.central_range
        notes.append(
            f"Up to 1% of the posts lie far outside {format_date(first)} to {format_date(last)}. "
            "The time chart opens on that range; its table has every period."
        )
    for column in posts.group_columns:
        if column.has_remainder:
            notes.append(
                f"The {len(column.groups) - 1} largest groups of {column.name!r} are shown, and "
                "the others are combined. --max-groups changes the number."
            )
    if analysis.omitted_event_count:
        notes.append(f"Weaker spikes that are not listed: {analysis.omitted_event_count:,}.")
    return notes
