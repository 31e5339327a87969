"""Seeded slices of a training file, named by a prefix on its path.

A plain path always means the whole file, so no setting can drop rows from an evaluation.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from iest_plugin.common.errors import InputError
from iest_plugin.data.duplicates import group_duplicates
from iest_plugin.formats.examples import Example

TRAIN = "train:"
HOLDOUT = "holdout:"
FOLD = "fold:"

# Values of `split_method`. Archives of 0.4.0 record none, and were split by rows.
BY_TEXTS = "texts"
BY_ROWS = "rows"

type Split = tuple[list[Example], list[Example]]


@dataclass(frozen=True)
class Splitter:
    """A reader's split settings. `TweetReader` documents them."""

    holdout: float
    fraction: float
    seed: int
    method: str
    fold: int | None
    fold_count: int

    def __post_init__(self) -> None:
        constraints = (
            ("holdout", self.holdout, self.holdout >= 0, "0 or more"),
            ("fraction", self.fraction, 0 < self.fraction <= 1, "above 0 and at most 1"),
            ("split_method", self.method, self.method in (BY_TEXTS, BY_ROWS), "texts or rows"),
            ("fold_count", self.fold_count, self.fold_count >= 2, "2 or more"),
            (
                "fold",
                self.fold,
                self.fold is None or 0 < self.fold <= self.fold_count,
                "1 to fold_count",
            ),
        )
        for name, value, is_valid, expected in constraints:
            if not is_valid:
                raise InputError(f"dataset_reader.{name} is {value!r}; expected {expected}")

    def select_slice(self, examples: list[Example], prefix: str, path: str) -> list[Example]:
        """Return the slice `prefix` of `examples`, which are the rows of the file `path`."""
        if not prefix:
            return examples
        slices = {}
        if self.fold:
            slices[FOLD], examples = split_fold(examples, self.fold, self.fold_count, self.seed)
        if self.holdout:
            fraction = self.holdout if self.holdout < 1 else self.holdout / max(len(examples), 1)
            split = split_by_texts if self.method == BY_TEXTS else split_stratified
            slices[HOLDOUT], examples = split(examples, fraction, self.seed)
            if fraction >= 1 or not slices[HOLDOUT]:
                raise InputError(
                    f"{path} has too few rows to hold out {self.holdout:g}; "
                    "lower dataset_reader.holdout or give a validation_data_path"
                )
        if self.fraction < 1:
            examples, _ = split_stratified(examples, self.fraction, self.seed)
        slices[TRAIN] = examples
        if prefix not in slices:
            raise InputError(f"cannot read {prefix}{path}: the reader's {prefix[:-1]} is not set")
        return slices[prefix]


def parse_slice_path(path: str) -> tuple[str, str]:
    """Return the slice prefix of `path`, or "" if it has none, and the file's path."""
    prefix = next((prefix for prefix in (TRAIN, HOLDOUT, FOLD) if path.startswith(prefix)), "")
    return prefix, path.removeprefix(prefix)


def route_training_data(config: dict[str, Any]) -> None:
    """Point a training run at the slices that its reader's `holdout` and `fraction` define."""
    reader, path = config["dataset_reader"], config.get("train_data_path")
    if not isinstance(path, str) or path.startswith(TRAIN):
        return
    validation_path = config.get("validation_data_path")
    if reader.get("holdout") and not validation_path:
        config["validation_data_path"] = HOLDOUT + path
    elif not str(validation_path).startswith(HOLDOUT):
        reader["holdout"] = 0  # with a separate validation file, every row is trained on
    config["train_data_path"] = TRAIN + path


def get_positive_labels(example: Example) -> list[str]:
    """Return the class of `example`, or each of its labels whose target is at least 0.5."""
    if example.targets is None:
        return [] if example.label is None else [example.label]
    return [label for label, target in example.targets.items() if target >= 0.5]


def split_stratified(examples: Sequence[Example], fraction: float, seed: int) -> Split:
    """Return about `fraction` of each label's rows, and the other rows, both in file order.

    A label with two rows or more is in both parts, and a smaller fraction selects a subset of a
    larger one. Stored archives depend on the exact rows that this function selects.
    """
    indices_by_label: dict[str | None, list[int]] = defaultdict(list)
    for index, example in enumerate(examples):
        indices_by_label[example.label].append(index)
    rng = random.Random(seed)
    selected = set()
    for indices in indices_by_label.values():
        rng.shuffle(indices)
        selected.update(indices[: min(max(round(fraction * len(indices)), 1), len(indices) - 1)])
    return _partition_examples(examples, selected)


def split_by_texts(examples: Sequence[Example], fraction: float, seed: int) -> Split:
    """Like `split_stratified`, but all copies of a text are in the same part.

    Every label keeps a text in the second part, and a rare label may keep all of its texts.
    """
    strata = _build_strata(examples, seed)
    selected: set[int] = set()
    for groups in strata:
        quota = len(selected) + round(fraction * sum(map(len, groups)))
        for group in groups[1:]:
            if len(selected) + len(group) / 2 < quota:
                selected.update(group)
    # With many small strata most quotas round to 0, so take further groups from each in turn.
    for next_groups in zip_longest(*(groups[1:] for groups in reversed(strata)), fillvalue=[]):
        for group in next_groups:
            if len(selected) < fraction * len(examples) / 2:
                selected.update(group)
        if len(selected) >= fraction * len(examples) / 2:
            break
    return _partition_examples(examples, selected)


def split_fold(examples: Sequence[Example], fold: int, fold_count: int, seed: int) -> Split:
    """Return the rows of the stratified fold `fold`, counted from 1, and the other rows."""
    folds: list[set[int]] = [set() for _ in range(fold_count)]
    for groups in _build_strata(examples, seed):
        stratum_sizes = [0] * fold_count
        for group in sorted(groups, key=len, reverse=True):
            index = min(range(fold_count), key=lambda i: (stratum_sizes[i], len(folds[i])))
            folds[index].update(group)
            stratum_sizes[index] += len(group)
    return _partition_examples(examples, folds[fold - 1])


def _build_strata(examples: Sequence[Example], seed: int) -> list[list[list[int]]]:
    """Return each stratum's shuffled groups of duplicate rows, from the rarest label up.

    A group's stratum is its rarest label, which also stratifies multi-label data.
    """
    label_lists = list(map(get_positive_labels, examples))
    counts = Counter(label for labels in label_lists for label in labels)
    strata = defaultdict(list)
    for group in group_duplicates(example.text for example in examples):
        ranks = [(counts[label], label) for index in group for label in label_lists[index]]
        strata[min(ranks, default=(len(examples) + 1, ""))].append(group)
    rng = random.Random(seed)
    return [rng.sample(strata[rank], len(strata[rank])) for rank in sorted(strata)]


def _partition_examples(examples: Sequence[Example], selected: Collection[int]) -> Split:
    return (
        [example for index, example in enumerate(examples) if index in selected],
        [example for index, example in enumerate(examples) if index not in selected],
    )
