"""Writes the table of the student's second stage, which emphasises what distillation dilutes.

The teacher is weak on negation and on emoji alone, so those rows keep their grades as targets.
Counterparts with other names make the output independent of the name. A sample of the first
stage's rows prevents forgetting.

usage: python -m recipes.default_model.refine WORK_DIRECTORY
"""

import random
import sys
from pathlib import Path

import pandas
from scipy.special import expit, logit

from recipes.default_model import sources
from recipes.default_model.augmentation import insert_name
from recipes.default_model.distill import TEMPERATURE
from recipes.default_model.prepare import is_validation_row
from recipes.default_model.sources import EMOTIONS, LABELS, RECIPE_DIRECTORY

_GRADED_REPEATS = 2
_REPLAY_COUNT = 20_000
_COUNTERPART_COUNT = 4000
# A name has the most influence on a short text.
_MAX_COUNTERPART_CHARACTERS = 90


def write_refinement_table(work_directory: Path) -> None:
    paths = [
        RECIPE_DIRECTORY / "teacher" / "negation_emoji.tsv",
        *sorted(RECIPE_DIRECTORY.glob("refinement/*.tsv")),
    ]
    rows = [
        row
        for path in paths
        for row in sources.read_written_posts(path)
        if not is_validation_row(row)
    ]
    graded = pandas.DataFrame({"text": row.text, **(row.targets or {})} for row in rows)
    graded["neutral"] = 1 - graded[list(EMOTIONS)].max(axis=1)

    distilled = pandas.read_parquet(work_directory / "student.parquet")
    distilled[list(LABELS)] = expit(TEMPERATURE * logit(distilled[list(LABELS)]))
    replayed = distilled.sample(min(_REPLAY_COUNT, len(distilled)), random_state=0)

    rng = random.Random(0)
    short = distilled[distilled.text.str.len() <= _MAX_COUNTERPART_CHARACTERS]
    counterparts = short.assign(text=[insert_name(text, rng) for text in short.text])
    counterparts = counterparts[counterparts.text != short.text]
    counterparts = counterparts.sample(min(_COUNTERPART_COUNT, len(counterparts)), random_state=0)

    table = pandas.concat([*[graded] * _GRADED_REPEATS, replayed, counterparts], ignore_index=True)
    table.to_parquet(work_directory / "refinement.parquet")
    print(f"{work_directory / 'refinement.parquet'}: {len(table):,} rows")


if __name__ == "__main__":
    write_refinement_table(Path(sys.argv[1]))
