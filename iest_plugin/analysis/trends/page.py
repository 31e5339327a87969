"""Renders `trends.html`. Its size is bounded by the limits on points, spikes and examples."""

import base64
import gzip
import json
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

from iest_plugin.analysis.pages import assign_colours, render_page
from iest_plugin.analysis.trends import detection, findings
from iest_plugin.analysis.trends.aggregation import PUBLIC_COLUMNS
from iest_plugin.analysis.trends.analysis import Analysis
from iest_plugin.analysis.trends.document import format_cells_as_json
from iest_plugin.analysis.trends.intervals import MIN_RELIABLE_POST_COUNT
from iest_plugin.analysis.trends.periods import format_period, format_time

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = ("data.js", "figures.js", "downloads.js", "posts.js", "charts.js")
_MAX_EXAMPLE_BYTES = 1_200_000


def render_trends_page(document: dict[str, Any], analysis: Analysis, title: str | None) -> str:
    plotly_source = get_plotlyjs()
    colours = assign_colours(document["emotions"])
    timeline = analysis.posts.timeline
    date_range = timeline and format_period(
        timeline.first_time.replace(hour=0, minute=0),
        timeline.last_time.replace(hour=0, minute=0) + timedelta(days=1),
    )
    chart_data = _build_chart_data(document, analysis) | {
        "title": title or document["input"],
        "colours": [colours[name] for name in document["emotions"]],
    }
    return render_page(
        _TEMPLATES / "trends.html",
        scripts=[_TEMPLATES / name for name in _SCRIPTS],
        runtime_libraries=[plotly_source],
        trends=document,
        page_title=chart_data["title"],
        date_range=date_range,
        events=[list(spikes) for _, spikes in groupby(document["spikes"], lambda s: s["event"])],
        colours=colours,
        has_intensity=chart_data["hasIntensity"],
        findings=findings,
        detection=detection,
        format_time=format_time,
        min_reliable_post_count=MIN_RELIABLE_POST_COUNT,
        compressed_plotly=_compress_text(plotly_source),
        compressed_data=_compress_text(
            json.dumps(chart_data, ensure_ascii=False, separators=(",", ":"))
        ),
    )


def _compress_text(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(errors="replace"), 6, mtime=0)).decode()


def _build_chart_data(document: dict[str, Any], analysis: Analysis) -> dict[str, Any]:
    """Return the cells by column, with indices for names, which compresses best."""
    cells, posts = analysis.cells, analysis.posts
    example_indices: dict[int, int] = {}
    examples: list[list[Any]] = []
    byte_count = 0
    for row_index, post in analysis.examples.items():
        byte_count += len(post["text"].encode()) + 30
        if byte_count > _MAX_EXAMPLE_BYTES:
            break
        example_indices[row_index] = len(examples)
        examples.append(
            [post["text"], post["time"] and format_time(post["time"]), post["copy_count"]]
        )

    periods = cells[["start", "end"]].dropna().drop_duplicates().sort_values("start")
    period_indices = {start: index for index, start in enumerate(periods["start"])}
    emotion_indices = {name: index for index, name in enumerate(document["emotions"])}
    number_columns = PUBLIC_COLUMNS[PUBLIC_COLUMNS.index("post_count") :]
    columns = {
        **{name: json.loads(format_cells_as_json(cells[name])) for name in number_columns},
        "byIndex": cells["by_index"].tolist(),
        "groupIndex": cells["group_index"].tolist(),
        "periodIndex": [period_indices.get(start, -1) for start in cells["start"]],
        "emotionIndex": [emotion_indices[name] for name in cells["emotion"]],
        "examples": [
            [example_indices[row] for row in rows if row in example_indices]
            for rows in cells["example_rows"]
        ],
    }
    central_range = posts.timeline and posts.timeline.central_range
    spikes = [spike for event in analysis.events for spike in event]
    return {
        "columns": columns,
        "numberColumns": number_columns,
        "examples": examples,
        "emotions": [
            {
                "label": emotion.name,
                "name": findings.get_display_name(emotion.name),
                "share": emotion.has_share,
                "intensity": emotion.has_intensity,
            }
            for emotion in posts.emotions
        ],
        "overallOrder": [
            emotion_indices[row["emotion"]] for row in findings.sort_overall_rows(document)
        ],
        "groupColumns": [column._asdict() for column in posts.group_columns],
        "periods": [
            {"start": start.isoformat(), "end": end.isoformat(), "name": format_period(start, end)}
            for start, end in periods.itertuples(index=False)
        ],
        "spikes": [
            {
                **{name: converted[name] for name in ("event", "start", "end", "direction")},
                "emotionIndex": emotion_indices[spike.emotion.name],
                "byIndex": spike.by_index,
                "groupIndex": spike.group_index,
            }
            for spike, converted in zip(spikes, document["spikes"], strict=True)
        ],
        "time": document["time"],
        "centralRange": central_range and [bound.isoformat() for bound in central_range],
        "measure": document["measure"],
        "hasIntensity": any(emotion.has_intensity for emotion in posts.emotions),
        "minReliablePostCount": MIN_RELIABLE_POST_COUNT,
    }
