"""Writes the teacher's training table and the validation table.

usage: python -m recipes.default_model.prepare DATA_DIRECTORY WORK_DIRECTORY
"""

import math
import random
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas

from recipes.default_model import sources
from recipes.default_model.sources import EMOTIONS, Row

# One in this many of the teacher's graded rows is held out of all training. The student
# fits its calibration and thresholds on those rows.
_VALIDATION_STRIDE = 8
# Graded rows are the most reliable, and the only ones with intensities.
_GRADED_REPEATS = 2


def is_validation_row(row: Row) -> bool:
    return int(sources.hash_text(row.text), 16) % _VALIDATION_STRIDE == 0


def write_tables(data_directory: Path, work_directory: Path) -> None:
    rng = random.Random(0)
    graded = sources.read_graded_rows(data_directory, "teacher")
    graded_texts = {row.text for row in graded}
    tweets = [row for row in sources.read_tweets(data_directory) if row.text not in graded_texts]
    training_rows = [
        *[row for row in graded if not is_validation_row(row)] * _GRADED_REPEATS,
        *_sample_groups(tweets, 600, rng),
        *_sample_groups(sources.read_goemotions(data_directory), 280, rng),
        *_sample_groups(sources.read_xed(data_directory), 100, rng),
    ]
    work_directory.mkdir(parents=True, exist_ok=True)
    _write_table(training_rows, work_directory / "teacher.parquet")
    _write_table(filter(is_validation_row, graded), work_directory / "validation.parquet")


def _sample_groups(rows: Iterable[Row], limit: int, rng: random.Random) -> list[Row]:
    """Return at most `limit` labelled rows of each group."""
    groups = defaultdict(list)
    for row in rows:
        if row.targets is not None and row.text.strip():
            groups[row.group].append(row)
    return [row for group in groups.values() for row in rng.sample(group, min(limit, len(group)))]


def _write_table(rows: Iterable[Row], path: Path) -> None:
    records = []
    for row in rows:
        targets = {emotion: (row.targets or {}).get(emotion, math.nan) for emotion in EMOTIONS}
        strongest = max(value for value in targets.values() if not math.isnan(value))
        is_known = strongest > 0.5 or not any(map(math.isnan, targets.values()))
        records.append(
            {"text": row.text, **targets, "neutral": 1 - strongest if is_known else None}
        )
    pandas.DataFrame(records).to_parquet(path)
    print(f"{path}: {len(records):,} rows")


if __name__ == "__main__":
    write_tables(*map(Path, sys.argv[1:3]))
