"""Chooses the task for gold labels and aligned predictions, and encodes both as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from iest_plugin.analysis.scoring import encoding
from iest_plugin.analysis.scoring.gold import Gold
from iest_plugin.analysis.scoring.label_lists import split_label_lists
from iest_plugin.analysis.scoring.official import Scorer
from iest_plugin.analysis.scoring.records import Records, convert_to_numbers
from iest_plugin.analysis.significance import DEFAULT_RESAMPLES
from iest_plugin.common.errors import InputError
from iest_plugin.formats.examples import match_labels
from iest_plugin.formats.label_sets import MAX_LABELS


@dataclass(frozen=True)
class Comparison:
    """The rows on which no system abstains."""

    scorer: Scorer
    # One array for each system.
    predictions: list[np.ndarray]
    # The indices of these rows in the gold records.
    rows: np.ndarray
    gold_row_count: int
    abstention_counts: list[int]
    # For each system, the index in `scorer.labels` of each of its labels that is scored.
    label_indices: list[dict[str, int]]
    notes: list[str]
    extra_scores: dict[str, Any] = field(default_factory=dict)

    def score(self, resamples: int = DEFAULT_RESAMPLES, seed: int = 0) -> dict[str, Any]:
        against = self.predictions[1] if len(self.predictions) > 1 else None
        scores = self.scorer.score(self.predictions[0], against, resamples, seed)
        system_scores = [scores] if against is None else [scores, scores["against"]]
        for target, count in zip(system_scores, self.abstention_counts, strict=True):
            target.update(coverage=1 - count / self.gold_row_count, abstentions=count)
        return {**scores, **self.extra_scores}


def compare_records(
    gold: Gold, systems: Sequence[Records], use_system_names: bool = False
) -> Comparison:
    """`gold` has passed `select_scored_rows`, and each system has a record for each of its rows.

    Labels keep the gold spelling, or with `use_system_names` the first system's spelling and order.
    """
    notes = list(gold.notes)
    if _is_intensity_task(gold, systems):
        encoded = encoding.encode_intensities(gold, systems, use_system_names, notes)
    else:
        for system in systems:
            if system.values is None and not system.indicators:
                raise InputError(f"{system.source.name} gives intensities, but the gold has labels")
        known_labels = list(gold.records.indicators)
        separator = gold.options.label_separator
        if gold.records.values is None:
            systems = [split_label_lists(one, separator, known_labels, notes) for one in systems]
        else:
            systems = [_split_for_single_label_gold(gold, system, notes) for system in systems]
        is_single_label = all(records.values is not None for records in (gold.records, *systems))
        encode = encoding.encode_classes if is_single_label else encoding.encode_label_sets
        encoded = encode(gold, systems, use_system_names, notes)
    rows = np.flatnonzero(~np.any(encoded.abstentions, 0))
    counts = [int(abstentions.sum()) for abstentions in encoded.abstentions]
    if not len(rows):
        names = " and ".join(system.source.name for system in systems)
        raise InputError(f"no gold row has a prediction from {names}")
    for system, count in zip(systems, counts, strict=True):
        if count:
            notes.append(
                f"{system.source.name} has no prediction for {count:,} of the "
                f"{len(gold.records):,} rows. The metrics cover the {len(rows):,} predicted rows."
            )
    comparison = Comparison(
        encoded.scorer.take(rows),
        [predicted[rows] for predicted in encoded.predictions],
        rows,
        len(gold.records),
        counts,
        encoded.label_indices,
        notes,
    )
    return replace(comparison, extra_scores=encoded.compute_extra_scores(rows))


def _split_for_single_label_gold(gold: Gold, system: Records, notes: list[str]) -> Records:
    assert gold.records.values is not None
    known_labels = gold.records.values.unique()[:MAX_LABELS].to_pylist()
    return split_label_lists(system, gold.options.label_separator, known_labels, notes)


def _is_intensity_task(gold: Gold, systems: Sequence[Records]) -> bool:
    """Numbers are class names if a classifier declares them, or if all of them are integers."""
    if gold.records.emotions is not None:
        return True
    if not gold.is_numeric():
        return False
    assert gold.records.values is not None
    first = systems[0]
    if match_labels(first.declared_labels, gold.records.values.unique()[:MAX_LABELS].to_pylist()):
        return False
    columns = [records.values for records in (gold.records, first) if records.values is not None]
    return bool(first.intensities) or any((convert_to_numbers(c) % 1 > 0).any() for c in columns)
