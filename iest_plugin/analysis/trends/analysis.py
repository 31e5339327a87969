"""Runs the steps of an analysis, from an input file to its results in memory."""

from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from iest_plugin.analysis.trends.aggregation import aggregate_posts
from iest_plugin.analysis.trends.database import open_database
from iest_plugin.analysis.trends.evidence import add_evidence, fetch_posts, find_most_repeated_rows
from iest_plugin.analysis.trends.loading import LoadedInput, load_input
from iest_plugin.analysis.trends.options import TrendOptions
from iest_plugin.analysis.trends.posts import Posts, create_posts_view
from iest_plugin.analysis.trends.spikes import (
    MAX_EVENTS,
    MAX_SPIKES_PER_EVENT,
    Spike,
    find_spikes,
    group_into_events,
)
from iest_plugin.common.errors import PathLike
from iest_plugin.formats.tables import ReadOptions
from iest_plugin.predictors.labelling import ModelOptions
from iest_plugin.predictors.labelling.options import resolve_model_options

_MOST_REPEATED_COUNT = 5
_MAX_EXAMPLE_LENGTH = 400
_MAX_POINT_EXAMPLES = 12_000


@dataclass
class Analysis:
    options: TrendOptions
    source: LoadedInput
    posts: Posts
    # The result of `aggregate_posts`.
    cells: pd.DataFrame
    events: list[list[Spike]]
    omitted_event_count: int
    comparison_count: int
    most_repeated_rows: list[int]
    # By row index, from the most to the least important.
    examples: dict[int, dict[str, Any]]


def run_analysis(
    source: PathLike,
    options: TrendOptions,
    models: ModelOptions | None,
    reading: ReadOptions | None,
    labelled_prefix: Path,
) -> Analysis:
    with open_database() as database:
        loaded = load_input(
            database, source, options, resolve_model_options(models), reading, labelled_prefix
        )
        posts = create_posts_view(database, loaded, options)
        cells = aggregate_posts(database, posts)
        spikes, comparison_count = find_spikes(cells, posts)
        all_events = group_into_events(spikes)
        events = [event[:MAX_SPIKES_PER_EVENT] for event in all_events[:MAX_EVENTS]]
        add_evidence(database, _select_spikes_for_evidence(events))
        most_repeated_rows = find_most_repeated_rows(database, _MOST_REPEATED_COUNT)

        rows = [row for event in events for spike in event for row in spike.example_rows]
        rows = list(dict.fromkeys([*rows, *most_repeated_rows, *_list_point_examples(cells)]))
        fetched = fetch_posts(database, rows, _MAX_EXAMPLE_LENGTH)
    return Analysis(
        options=options,
        source=loaded,
        posts=posts,
        cells=cells,
        events=events,
        omitted_event_count=len(all_events) - len(events),
        comparison_count=comparison_count,
        most_repeated_rows=most_repeated_rows,
        examples={row: fetched[row] for row in rows},
    )


def _select_spikes_for_evidence(events: list[list[Spike]]) -> list[Spike]:
    """A later fall in an event is a consequence of its first spike, whose evidence it shares."""
    return [s for event in events for s in event if s is event[0] or s.is_emotion_rise]


def _list_point_examples(cells: pd.DataFrame) -> list[int]:
    """Order the examples so that every point gets one before any gets a second."""
    is_group_series = cells["start"].notna() & (cells["by_index"] >= 0)
    example_lists = [
        *cells["example_rows"][~is_group_series],
        *cells["example_rows"][is_group_series],
    ]
    rows = (row for rank in zip_longest(*example_lists) for row in rank if row is not None)
    return list(dict.fromkeys(rows))[:_MAX_POINT_EXAMPLES]
