"""Writes the student's training table: graded, public and augmented texts, labelled by teachers.

usage: python -m recipes.default_model.distill DATA_DIRECTORY WORK_DIRECTORY TEACHER...
"""

import argparse
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas
from scipy.special import expit, logit

import iest_plugin
from recipes.default_model import sources
from recipes.default_model.augmentation import Augmenter, swap_identities
from recipes.default_model.prepare import is_validation_row
from recipes.default_model.sources import EMOTIONS, LABELS

# Softer targets keep a gradient on large logits, which carry the intensity. The student's
# calibration undoes the temperature.
TEMPERATURE = 1.5
# On a graded row, the weight of the grade's probability against the teachers'.
_GRADE_WEIGHT = 0.5
_WORDS_PER_EMOTION = 300
_COUNTERPART_COUNT = 3000


class Teachers:
    def __init__(self, archives: list[str], precision: str) -> None:
        self._predictors = [iest_plugin.load(archive, precision=precision) for archive in archives]

    def compute_logits(self, texts: list[str]) -> np.ndarray:
        """Return the teachers' mean logits. Shape: (texts, LABELS)"""
        logits = [
            logit(predictor.run(texts).scores.clip(1e-4, 1 - 1e-4))[
                :, [predictor.labels.index(label) for label in LABELS]
            ]
            for predictor in self._predictors
        ]
        return np.mean(logits, 0)


def write_student_table(
    data_directory: Path,
    work_directory: Path,
    teachers: Teachers,
    public_count: int,
    augmented_count: int,
) -> None:
    rng = random.Random(0)
    teacher_rows = sources.read_graded_rows(data_directory, "teacher")
    graded = [row for row in teacher_rows if not is_validation_row(row)]
    excluded = {row.text for row in teacher_rows}
    graded += [
        row
        for row in sources.read_graded_rows(data_directory, "student")
        if row.text not in excluded
    ]
    excluded.update(row.text for row in graded)
    readers = (sources.read_tweets, sources.read_goemotions, sources.read_xed)
    public = sorted(
        {row.text for reader in readers for row in reader(data_directory) if row.text.strip()}
        - excluded
    )

    # The written posts cover emoji and negation, which the public texts seldom have.
    pool = [row.text for row in graded for _ in range(3 if row.group == "written" else 1)]
    augmenter = Augmenter(pool, _find_emotion_words([*pool, *public], teachers), seed=0)
    augmented = dict.fromkeys(augmenter.generate_text() for _ in range(augmented_count))
    texts = [
        *(row.text for row in graded),
        *rng.sample(public, min(public_count, len(public))),
        *(text for text in augmented if text not in excluded),
    ]
    probs = expit(teachers.compute_logits(texts))
    grade_probs = np.array(
        [[(row.targets or {})[emotion] for emotion in EMOTIONS] for row in graded]
    )
    grade_probs = np.column_stack([grade_probs, 1 - grade_probs.max(1)])
    probs[: len(graded)] += _GRADE_WEIGHT * (grade_probs - probs[: len(graded)])

    # A text's counterpart with other identity terms gets the same target.
    swapped = {
        i: new for i, text in enumerate(texts) if (new := swap_identities(text, rng)) != text
    }
    indices = rng.sample(list(swapped), min(_COUNTERPART_COUNT, len(swapped)))
    texts += [swapped[index] for index in indices]
    logits = logit(np.vstack([probs, probs[indices]]))

    table = pandas.DataFrame(expit(logits / TEMPERATURE).round(4), columns=LABELS)
    table.insert(0, "text", texts)
    table.to_parquet(work_directory / "student.parquet", compression="zstd")
    print(f"{work_directory / 'student.parquet'}: {len(table):,} rows")


def _find_emotion_words(texts: list[str], teachers: Teachers) -> list[str]:
    counts = Counter(word for text in texts for word in re.findall(r"\b[a-z]{3,15}\b", text))
    words = [word for word, count in counts.items() if count >= 4]
    logits = teachers.compute_logits(words)[:, : len(EMOTIONS)]
    return sorted({words[index] for index in np.argsort(-logits, 0)[:_WORDS_PER_EMOTION].ravel()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("teachers", nargs="+")
    # The defaults suit a CPU. There are about 100,000 ungraded public texts.
    parser.add_argument("--public-count", type=int, default=6_000)
    parser.add_argument("--augmented-count", type=int, default=18_000)
    parser.add_argument("--precision", default="int8", help="of the teachers")
    args = parser.parse_args()
    write_student_table(
        args.data_directory,
        args.work_directory,
        Teachers(args.teachers, args.precision),
        args.public_count,
        args.augmented_count,
    )
