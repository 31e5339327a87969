"""Runs the tests on every series of cells, and groups the results into events."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from iest_plugin.analysis.trends import detection
from iest_plugin.analysis.trends.posts import Posts
from iest_plugin.analysis.trends.predictions import Emotion

MAX_EVENTS = 24
MAX_SPIKES_PER_EVENT = 5
# A group is named in a spike of all posts if its change is this many times as large.
_MIN_CONCENTRATION = 1.5


@dataclass
class Spike:
    """An emotion's departure in a range of periods, a group, or a group's range of periods.

    `value` and `baseline` are shares, or mean intensities if the model has no labels. Like the
    counts, they count each text once in a cell. `value_with_repeats` is the charts' value.
    """

    emotion: Emotion
    by_index: int
    group_index: int
    start: datetime | None
    end: datetime | None
    z_score: float
    p_value: float
    value: float
    baseline: float
    value_with_repeats: float
    post_count: int
    distinct_count: int
    distinct_emotion_count: int
    baseline_distinct_count: int
    # The start of each period that is not in the baseline.
    excluded_periods: list[datetime]
    keywords: list[dict[str, Any]] = field(default_factory=list)
    example_rows: list[int] = field(default_factory=list)

    @property
    def is_rise(self) -> bool:
        return self.z_score > 0

    @property
    def is_emotion_rise(self) -> bool:
        return self.is_rise and not self.emotion.is_neutral

    @property
    def change(self) -> float:
        return self.value - self.baseline

    @property
    def scope(self) -> tuple[int, int]:
        return self.by_index, self.group_index


def find_spikes(cells: pd.DataFrame, posts: Posts) -> tuple[list[Spike], int]:
    """Return the spikes, and the number of comparisons that they are corrected for."""
    emotions = {emotion.index: emotion for emotion in posts.get_tested_emotions()}
    tested = cells[cells["emotion_index"].isin(emotions)]
    is_period = tested["start"].notna()
    # For all posts and for each group: a series for each emotion, and which periods are adjacent.
    timelines = []
    for _, scope in tested[is_period].groupby(["by_index", "group_index"]):
        series_list = [series for _, series in scope.groupby("emotion_index")]
        starts, ends = (series_list[0][name].to_numpy() for name in ("start", "end"))
        timelines.append((series_list, starts[1:] == ends[:-1]))
    group_cells = tested[~is_period & (tested["by_index"] >= 0)]
    window_count = sum(detection.count_windows(is_adjacent) for _, is_adjacent in timelines)
    comparison_count = len(group_cells) + window_count * len(emotions)
    critical_z = detection.compute_critical_z(comparison_count)

    found = []
    for series_list, is_adjacent in timelines:
        counts, totals = np.array([_get_counts(series) for series in series_list]).swapaxes(0, 1)
        departure_lists = detection.find_period_departures(
            counts, totals[0], is_adjacent, critical_z
        )
        for series, departures in zip(series_list, departure_lists, strict=True):
            found += [(series, departure) for departure in departures]
    for (by_index, _), series in group_cells.groupby(["by_index", "emotion_index"]):
        departures = detection.find_group_departures(*_get_counts(series), critical_z)
        if posts.group_columns[by_index].has_remainder:
            departures = [departure for departure in departures if departure.stop < len(series)]
        found += [(series, departure) for departure in departures]
    spikes = [
        _create_spike(series, departure, emotions, comparison_count) for series, departure in found
    ]
    return spikes, comparison_count


def group_into_events(spikes: list[Spike]) -> list[list[Spike]]:
    """Group the spikes that describe one change, such as more anger and therefore less joy.

    Rises of an emotion come first, by significance, both in an event and among the events.
    """
    group_rises = {
        (spike.by_index, spike.emotion.index)
        for spike in spikes
        if spike.start is None and spike.is_rise
    }
    events: list[list[Spike]] = []
    for spike in sorted(
        spikes, key=lambda s: (not s.is_emotion_rise, -round(abs(s.z_score), 6), -s.z_score)
    ):
        event = next((event for event in events if _belongs_to_event(spike, event)), None)
        if event is not None:
            event.append(spike)
        # One group's rise lowers the others relative to the rest, which is not a second finding.
        elif (
            spike.start or spike.is_rise or (spike.by_index, spike.emotion.index) not in group_rises
        ):
            events.append([spike])
    return [[spike for spike in event if not _is_explained(spike, event)] for event in events]


def _is_explained(spike: Spike, event: list[Spike]) -> bool:
    """Whether a group's change is about the same as a change in all posts."""
    return (
        spike.by_index >= 0
        and spike is not event[0]
        and any(
            other.by_index < 0
            and (other.emotion is spike.emotion or not spike.is_emotion_rise)
            and (not spike.is_emotion_rise or spike.change < _MIN_CONCENTRATION * other.change)
            for other in event
        )
    )


def _belongs_to_event(spike: Spike, event: list[Spike]) -> bool:
    first = event[0]
    if not (spike.start and spike.end and first.start and first.end):
        return spike.start is None and first.start is None and spike.scope == first.scope
    overlap = min(spike.end, first.end) - max(spike.start, first.start)
    shorter, longer = sorted([spike.end - spike.start, first.end - first.start])
    if overlap < shorter / 2 or overlap < longer / 4:
        return False
    return not spike.is_emotion_rise or any(
        spike.scope == other.scope or spike.emotion is other.emotion for other in event
    )


def _get_counts(series: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return series["distinct_emotion_count"].to_numpy(float), series["distinct_count"].to_numpy(
        float
    )


def _create_spike(
    series: pd.DataFrame,
    departure: detection.Departure,
    emotions: dict[int, Emotion],
    comparison_count: int,
) -> Spike:
    emotion = emotions[series["emotion_index"].iat[0]]
    selected = slice(departure.first, departure.stop)
    counts, totals = _get_counts(series)
    post_counts = series["post_count"].to_numpy()
    values = series["share" if emotion.has_share else "intensity"].fillna(0).to_numpy()
    distinct_values = (
        counts / totals if emotion.has_share else series["distinct_intensity"].fillna(0).to_numpy()
    )
    is_period = pd.notna(series["start"].iat[0])
    return Spike(
        emotion=emotion,
        by_index=int(series["by_index"].iat[0]),
        group_index=int(series["group_index"].iat[departure.first]),
        start=series["start"].iat[departure.first].to_pydatetime() if is_period else None,
        end=series["end"].iat[departure.stop - 1].to_pydatetime() if is_period else None,
        z_score=departure.z_score,
        p_value=detection.compute_adjusted_p_value(departure.z_score, comparison_count),
        value=float(np.average(distinct_values[selected], weights=totals[selected])),
        baseline=float(np.average(distinct_values, weights=totals * departure.is_baseline)),
        value_with_repeats=float(np.average(values[selected], weights=post_counts[selected])),
        post_count=int(post_counts[selected].sum()),
        distinct_count=int(totals[selected].sum()),
        distinct_emotion_count=int(counts[selected].sum()),
        baseline_distinct_count=int(totals[departure.is_baseline].sum()),
        excluded_periods=series["start"].to_numpy()[~departure.is_baseline].tolist()
        if is_period
        else [],
    )
