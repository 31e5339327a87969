"""Finds misspelled labels before they become classes."""

import operator
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import takewhile

from iest_plugin.common.errors import InputError
from iest_plugin.data.splits import get_positive_labels
from iest_plugin.formats.examples import Example, get_canonical_label, normalize_label

# A label with at most this many rows, or this fraction of a similar label's rows, is suspect.
_MAX_TYPO_COUNT = 2
_MAX_TYPO_FRACTION = 0.02
_MIN_COUNT_RATIO = 3
_MIN_SIMILARITY = 0.8
# Bounds on the work and on the message, for a column with thousands of values.
_MAX_COMPARED_LABELS = 200
_MAX_REPORTED_LABELS = 5


def check_label_spellings(
    splits: Mapping[str, Sequence[Example]], accepted_labels: Iterable[str] = ()
) -> None:
    """Raise `InputError` for a likely misspelling, or a label that the train split lacks."""
    counts: Counter[str] = Counter()
    first_rows: dict[str, tuple[str, Example]] = {}
    for rows in splits.values():
        for row in rows:
            for label in get_positive_labels(row):
                counts[key := normalize_label(label)] += 1
                first_rows.setdefault(key, (label, row))
    train_keys = set(map(normalize_label, get_distinct_labels(splits["train"])))
    train_paths = {row.path for row in splits["train"]}
    common_keys = [key for key, _ in counts.most_common(_MAX_COMPARED_LABELS) if key in train_keys]
    accepted_keys = set(map(normalize_label, accepted_labels))
    problems: dict[str, str] = {}
    for key, (label, row) in first_rows.items():
        if key in accepted_keys or len(problems) == _MAX_REPORTED_LABELS:
            continue
        # A slice of the training file may hold a rare label's only row.
        is_trained = key in train_keys or row.path in train_paths
        candidates = (
            other
            for other in common_keys
            if not is_trained or _is_much_rarer(counts[key], counts[other])
        )
        match = next((other for other in candidates if _are_similar(key, other)), None)
        if match is None and is_trained:
            continue
        row_count = f"{counts[key]:,} row{'' if counts[key] == 1 else 's'}"
        cause = f"the label {label!r} ({row_count})"
        if not is_trained:
            cause += " is not in the training data" + (", and" if match else "")
        if match:
            cause += f" is probably a misspelling of {first_rows[match][0]!r}"
        problems[label] = str(InputError.at(row.path, row.line, cause))
    if problems:
        raise InputError(
            f"{'; '.join(problems.values())}. Correct the file, or set "
            f"dataset_reader.accept_labels to {list(problems)}"
        )


def get_distinct_labels(rows: Iterable[Example]) -> list[str]:
    """Return the labels that `rows` add to the vocabulary, in order of first occurrence."""
    label_lists = ([row.label or ""] if row.targets is None else row.targets for row in rows)
    return list(dict.fromkeys(label for labels in label_lists for label in labels))


def _is_much_rarer(count: int, other_count: int) -> bool:
    is_rare = count <= max(_MAX_TYPO_COUNT, _MAX_TYPO_FRACTION * other_count)
    return is_rare and count * _MIN_COUNT_RATIO <= other_count


def _are_similar(key: str, other: str) -> bool:
    if get_canonical_label(key) == get_canonical_label(other):
        return True
    # Ratings, codes and names such as `class_1` and `class_2` differ by one character on purpose.
    if len(other) < 3 or _remove_numbers(key) == _remove_numbers(other):
        return False
    shorter, longer = sorted((key, other), key=len)
    if longer.endswith(shorter) and len(longer) > len(shorter) + 1:  # a negation, such as `unhappy`
        return False
    matcher = SequenceMatcher(None, key, other)
    is_close = matcher.quick_ratio() >= _MIN_SIMILARITY and matcher.ratio() >= _MIN_SIMILARITY
    return is_close or _differ_by_one_edit(key, other)


def _remove_numbers(key: str) -> str:
    return re.sub(r"[-+.\d]+", "", key)


def _differ_by_one_edit(first: str, second: str) -> bool:
    """Whether one insertion, deletion, substitution or transposition turns one into the other."""
    start = sum(1 for _ in takewhile(bool, map(operator.eq, first, second)))
    first, second = first[start:], second[start:]
    is_transposed = first[:2] == second[1::-1] and first[2:] == second[2:]
    return is_transposed or first[1:] in (second, second[1:]) or first == second[1:]
