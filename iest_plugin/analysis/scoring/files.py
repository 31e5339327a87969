"""The implementation of `allennlp score`."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from iest_plugin.analysis.scoring.alignment import align_predictions
from iest_plugin.analysis.scoring.comparison import compare_records
from iest_plugin.analysis.scoring.gold import GoldOptions, read_gold, select_scored_rows
from iest_plugin.analysis.scoring.predictions import read_predictions
from iest_plugin.analysis.significance import DEFAULT_RESAMPLES
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.tables import ReadOptions

MAX_RESAMPLES = 100_000


def score_files(
    gold: PathLike,
    predictions: PathLike,
    against: PathLike | None = None,
    gold_column: str | None = None,
    prediction_column: str | None = None,
    resamples: int = DEFAULT_RESAMPLES,
    seed: int = 0,
    label_map: Mapping[str, str] | None = None,
    label_separator: str | None = None,
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """Return the official metrics with their intervals, and a paired test if `against` is set.

    `read_options` apply to the gold file. The other parameters are the options of `score`.
    """
    if not 1 <= resamples <= MAX_RESAMPLES:
        raise InputError(f"--resamples is {resamples:,}; expected 1 to {MAX_RESAMPLES:,}")
    if seed < 0:
        raise InputError(f"--seed is {seed}; expected 0 or more")
    read_options = read_options or ReadOptions()
    options = GoldOptions(gold_column, label_map or {}, label_separator, read_options)
    with ExitStack() as stack:
        all_gold = read_gold(gold, options, stack)
        is_numeric = all_gold.records.emotions is not None or all_gold.is_numeric()
        systems, notes = [], []
        for path in [predictions] if against is None else [predictions, against]:
            is_gold_file = os.fspath(path) == os.fspath(gold)
            path_options = read_options if is_gold_file else ReadOptions()
            records, names, reading_notes = read_predictions(
                path, is_numeric, prediction_column, path_options, stack
            )
            if not prediction_column and names == [all_gold.column_beside_predictions]:
                raise InputError(
                    f"{gold} holds a model's predictions, and {path} has only its gold column "
                    f"{names[0]!r}; give the gold file first, or name --prediction-column"
                )
            systems.append(align_predictions(all_gold.records, records))
            notes += reading_notes
        scored_gold, rows = select_scored_rows(all_gold, systems[0].declared_labels)
        comparison = compare_records(scored_gold, [system.take(rows) for system in systems])
    return {
        "task": comparison.scorer.task,
        **comparison.score(resamples, seed),
        "notes": notes + comparison.notes,
    }
