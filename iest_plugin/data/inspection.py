"""Reads a run's data before training, to check its labels and to summarise it."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from allennlp.common import Params
from allennlp.data import DatasetReader

from iest_plugin.data.duplicates import get_text_keys
from iest_plugin.data.splits import get_positive_labels
from iest_plugin.data.tweet_reader import TweetReader
from iest_plugin.formats.examples import Example

_SPLIT_NAMES = ("train", "validation", "test")
_MAX_LISTED_LABELS = 40


def make_row_reader(settings: dict[str, Any]) -> TweetReader:
    """Construct the reader of `settings` without its tokenizer and indexers, which are slow."""
    row_settings = {key: value for key, value in settings.items() if key != "tokenizer"}
    return DatasetReader.from_params(Params({**row_settings, "token_indexers": {}}).duplicate())


def read_splits(config: dict[str, Any]) -> dict[str, list[Example]]:
    """Return the rows of each data path that the prepared `config` gives to `dataset_reader`."""
    reader = make_row_reader(config["dataset_reader"])
    names = _SPLIT_NAMES[:1] if config.get("validation_dataset_reader") else _SPLIT_NAMES
    paths = {name: config.get(f"{name}_data_path") for name in names}
    return {
        name: list(reader.read_examples(path))
        for name, path in paths.items()
        if isinstance(path, str)
    }


def inspect_training_data(config: dict[str, Any]) -> str:
    """Let the reader check the labels of every split, and return a summary of the data."""
    splits = read_splits(config)
    if "train" not in splits:
        return ""
    settings = config["dataset_reader"]
    DatasetReader.by_name(settings["type"]).check_labels(settings, splits)
    return summarize_splits(splits)


def summarize_splits(splits: dict[str, list[Example]]) -> str:
    # Keys are computed together, so that a truncated retweet finds its text in another split.
    all_keys = iter(get_text_keys(row.text for rows in splits.values() for row in rows))
    keys = {name: [next(all_keys) for _ in rows] for name, rows in splits.items()}
    train_keys = set(keys["train"])
    lines = []
    for name, rows in splits.items():
        duplicate_count = len(rows) - len(set(keys[name]))
        details = [
            f"rows {len(rows):,}",
            f"duplicates {duplicate_count:,}",
            f"texts with conflicting labels {_count_conflicts(keys[name], rows):,}",
        ]
        if name != "train":
            overlap_count = sum(key in train_keys for key in keys[name])
            details.append(f"also in train {overlap_count:,}")
        lines += [f"{name}: {', '.join(details)}", f"  {_format_label_counts(rows)}"]
    return "\n".join(lines)


def _count_conflicts(keys: Sequence[str], rows: Sequence[Example]) -> int:
    """Count the texts whose copies differ in class, in label set, or in an emotion's score."""
    variants: set[tuple[tuple[str, str | None], frozenset[str]]] = set()
    for key, row in zip(keys, rows, strict=True):
        if row.score is None:
            variants.add(((key, None), frozenset(get_positive_labels(row))))
        else:
            variants.add(((key, row.label), frozenset([str(row.score)])))
    return sum(count > 1 for count in Counter(subject for subject, _ in variants).values())


def _format_label_counts(rows: Sequence[Example]) -> str:
    label_lists = list(map(get_positive_labels, rows))
    counts = Counter(label for labels in label_lists for label in labels)
    counts.update({label: 0 for row in rows[:1] for label in row.targets or ()})
    parts = [f"{label} {count:,}" for label, count in counts.most_common(_MAX_LISTED_LABELS)]
    if len(counts) > _MAX_LISTED_LABELS:
        parts.append(f"and {len(counts) - _MAX_LISTED_LABELS:,} rarer labels")
    if unlabelled_count := label_lists.count([]):
        parts.append(f"no label {unlabelled_count:,}")
    targets = (target for row in rows for target in (row.targets or {}).values())
    if missing_count := sum(map(math.isnan, targets)):
        parts.append(f"missing targets {missing_count:,}")
    return ", ".join(parts)
