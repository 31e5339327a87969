"""Reads the public data sets and the model-written posts as rows of soft targets.

A target is a probability, or NaN where the source says nothing about that emotion.

The directories teacher/ and student/ hold model-written posts, and model-labelled grades for those
posts and for public texts, which are named by hash. The teacher trains on the first directory only,
so on the second its prediction is independent of the grade. The student trains on both, and
then on refinement/.
"""

import csv
import gzip
import hashlib
import html
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

RECIPE_DIRECTORY = Path(__file__).parent
EMOTIONS = ("anger", "disgust", "fear", "joy", "sad", "surprise")
NEGATIVE_EMOTIONS = ("anger", "disgust", "fear", "sad")
LABELS = (*EMOTIONS, "neutral")

# From grade 0 (absent) to 5. The logits of grades 1 to 5 are about evenly spaced, which is what
# lets the model's logit measure intensity.
GRADE_PROBABILITIES = (0.005, 0.4, 0.72, 0.89, 0.96, 0.987)
# Every 20th sentiment tweet is reserved for scoring.
_RESERVED_STRIDE = 20
_PUBLIC_GRADES_FILE = "public_text_grades.tsv"

# GoEmotions' raters seldom give two labels, so a label also leaves its neighbours unknown.
_GOEMOTIONS_TARGETS: dict[str, dict[str, float]] = {
    "admiration": {"joy": 0.72},
    "amusement": {"joy": 0.82},
    "anger": {"anger": 0.93, "disgust": math.nan, "sad": math.nan},
    "annoyance": {"anger": 0.72, "disgust": math.nan, "sad": math.nan},
    "disappointment": {"sad": 0.72, "anger": math.nan, "disgust": math.nan},
    "disgust": {"disgust": 0.92, "anger": math.nan, "fear": math.nan},
    "excitement": {"joy": 0.93, "surprise": math.nan},
    "fear": {"fear": 0.9, "sad": math.nan, "disgust": math.nan},
    "gratitude": {"joy": 0.75},
    "grief": {"sad": 0.95},
    "joy": {"joy": 0.91},
    "love": {"joy": 0.87},
    "nervousness": {"fear": 0.82, "sad": math.nan},
    "neutral": {},
    "optimism": {"joy": 0.55},
    "pride": {"joy": 0.87},
    "relief": {"joy": 0.75},
    "remorse": {"sad": 0.6},
    "sadness": {"sad": 0.9, "fear": math.nan},
    "surprise": {"surprise": 0.88, "joy": math.nan},
}
_XED_EMOTIONS = {"1": "anger", "3": "disgust", "4": "fear", "5": "joy", "6": "sad", "7": "surprise"}
_POLARITY_TARGETS = {
    "neutral": dict.fromkeys(EMOTIONS, 0.03),
    "positive": {"joy": 0.7, **dict.fromkeys(NEGATIVE_EMOTIONS, 0.01)},
    "negative": {"joy": 0.02},
}


class Row(NamedTuple):
    text: str
    # The stratum within the source, such as a label. Sampling caps each one.
    group: str = ""
    # None if the row only serves as unlabelled text.
    targets: dict[str, float] | None = None


def hash_text(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:12]


def read_written_posts(path: Path) -> list[Row]:
    return [Row(text, "written", _parse_grades(grades)) for grades, text in _read_tsv(path)[1:]]


def read_graded_rows(data_directory: Path, stage: str) -> list[Row]:
    """Return the rows of `stage`, `teacher` or `student`. The group is `written` or `public`."""
    paths = sorted((RECIPE_DIRECTORY / stage).glob("*.tsv"))
    written = [
        row
        for path in paths
        if path.name != _PUBLIC_GRADES_FILE
        for row in read_written_posts(path)
    ]
    grades_by_hash = {
        key: grades for grades, key in _read_tsv(RECIPE_DIRECTORY / stage / _PUBLIC_GRADES_FILE)[1:]
    }
    public = [
        Row(row.text, "public", _parse_grades(grades_by_hash[key]))
        for row in (*read_tweets(data_directory), *read_goemotions(data_directory))
        if (key := hash_text(row.text)) in grades_by_hash
    ]
    return written + public


def read_tweets(data_directory: Path) -> Iterator[Row]:
    path = data_directory / "twitter-sentiment.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file))
    reserved = {hash_text(record["text"]) for record in records[::_RESERVED_STRIDE]}
    for record in records:
        if hash_text(record["text"]) not in reserved:
            text, polarity = html.unescape(record["text"]), record["polarity"]
            yield Row(text, polarity, _POLARITY_TARGETS[polarity])


def read_goemotions(data_directory: Path) -> Iterator[Row]:
    names = (data_directory / "goemotions" / "labels.txt").read_text().split()
    for split in ("train", "dev"):
        for text, indices, _ in _read_tsv(data_directory / "goemotions" / f"{split}.tsv.gz"):
            text = text.replace("[NAME]", "@user").replace("[RELIGION]", "religious")
            labels = [names[int(index)] for index in indices.split(",")]
            known = [label for label in labels if label in _GOEMOTIONS_TARGETS]
            if not known or ("neutral" in labels and len(labels) > 1):
                yield Row(text)
                continue
            targets = dict.fromkeys(EMOTIONS, 0.02)
            pairs = [pair for label in known for pair in _GOEMOTIONS_TARGETS[label].items()]
            # NaN first and then in ascending order, so that the highest known target is kept.
            targets.update(sorted(pairs, key=lambda pair: -1 if math.isnan(pair[1]) else pair[1]))
            yield Row(text, known[0], targets)


def read_xed(data_directory: Path) -> Iterator[Row]:
    """XED has no neutral choice among its emotions, so its labels are weak: positives get 0.7."""
    for text, codes in _read_tsv(data_directory / "xed" / "en-annotated.tsv.gz"):
        emotion = _XED_EMOTIONS.get(codes.strip())
        if emotion is None:
            yield Row(text)
        else:
            opposites = {"joy": NEGATIVE_EMOTIONS, "surprise": ()}.get(emotion, ("joy",))
            yield Row(text, emotion, {emotion: 0.7, **dict.fromkeys(opposites, 0.02)})
    for *_, text in _read_tsv(data_directory / "xed" / "neu_en.txt.gz"):
        yield Row(text, "neutral", dict.fromkeys(EMOTIONS, 0.03))


def _parse_grades(cell: str) -> dict[str, float]:
    grades = dict(item.split(":") for item in cell.split() if item != "neutral")
    return {emotion: GRADE_PROBABILITIES[int(grades.get(emotion, 0))] for emotion in EMOTIONS}


def _read_tsv(path: Path) -> list[list[str]]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [line.rstrip("\r").split("\t") for line in content.decode().split("\n") if "\t" in line]
