"""One labelled row of any file, and how labels from different sources are matched."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from iest_plugin.common.errors import InputError
from iest_plugin.formats.numbers import parse_number

logger = logging.getLogger(__name__)

NEUTRAL = "neutral"
# Other data sets' names for the same category. Related emotions, such as love, are not synonyms.
_SYNONYMS = {
    "anger": ("angry",),
    "disgust": ("disgusted",),
    "fear": ("fearful", "afraid", "scared"),
    "joy": ("joyful", "happy", "happiness"),
    "sad": ("sadness",),
    "surprise": ("surprised",),
    NEUTRAL: ("others", "other", "none", "no emotion", "no_emotion", "no-emotion", "noemo"),
}
_CANONICAL_LABELS = {synonym: label for label, names in _SYNONYMS.items() for synonym in names}


class Example(NamedTuple):
    text: str
    # The class, or the emotion that `score` rates.
    label: str | None = None
    score: float | None = None
    path: str = ""
    line: int = 0
    # Multi-label targets from 0 to 1 by label. NaN is a missing target; an absent label is 0.
    targets: Mapping[str, float] | None = None


def normalize_label(label: str) -> str:
    """Fold case, width, surrounding spaces and a final full stop: `Joy.` gives `joy`."""
    return unicodedata.normalize("NFKC", label).casefold().strip().removesuffix(".")


def get_label_key(label: str) -> str:
    """Return the key that all spellings of `label` share: `Joy.` and `joy`, or `1` and `1.0`."""
    number = parse_number(label)
    # A float cannot tell long numeric ids apart.
    return (
        normalize_label(label) if number is None or abs(number) >= 2**53 else f"{number + 0.0:.16g}"
    )


def get_canonical_label(label: str) -> str:
    """Return the key that `label` shares with its synonyms: `Sadness` gives `sad`."""
    key = get_label_key(label)
    return _CANONICAL_LABELS.get(key, key)


def match_labels(labels: Iterable[str], reference_labels: Iterable[str]) -> dict[str, str]:
    """Map each of `labels` to the reference label with the same key, or else to its synonym.

    Synonyms match only one to one: a source that has both `happy` and `joy` distinguishes them.
    A label with no match is omitted.
    """
    keys = {label: get_label_key(label) for label in labels}
    by_key = {get_label_key(label): label for label in reference_labels}
    by_synonym = {get_canonical_label(key): label for key, label in by_key.items()}
    synonym_counts = Counter(map(get_canonical_label, [*set(keys.values()), *by_key]))
    matches = {}
    for label, key in keys.items():
        canonical = get_canonical_label(key)
        if key in by_key:
            matches[label] = by_key[key]
        elif canonical in by_synonym and synonym_counts[canonical] == 2:
            matches[label] = by_synonym[canonical]
    return matches


def parse_label_map(pairs: Iterable[str]) -> dict[str, str]:
    """Parse the `OLD=NEW` arguments of `--label-map`. Commas may separate them too."""
    label_map: dict[str, str] = {}
    for argument in pairs:
        for pair in argument.split(",") if argument.count("=") > 1 else [argument]:
            old_label, _, new_label = map(str.strip, pair.partition("="))
            if not old_label or not new_label:
                raise InputError(
                    f"--label-map has {pair!r}; expected OLD=NEW, such as love=joy. "
                    "Give file names before the option"
                )
            if label_map.setdefault(old_label, new_label) != new_label:
                raise InputError(f"--label-map maps {old_label!r} to two different labels")
    return label_map


def get_label_index(example: Example, label_indices: Mapping[str, int]) -> int:
    """Return the model's index for `example.label`, in any spelling or as a synonym."""
    label = example.label or ""
    if label in label_indices:
        return label_indices[label]
    match = _find_model_label(label, tuple(label_indices))
    if match is None:
        cause = f"found the label {label!r}; the model has {', '.join(sorted(label_indices))}"
        raise InputError.at(example.path, example.line, cause)
    return label_indices[match]


def get_target_vector(example: Example, label_indices: Mapping[str, int]) -> list[float]:
    """Return `example.targets` in the model's label order. A single `label` is one-hot.

    For a model with no `neutral` output, that label is the zero vector.
    """
    targets = {example.label or "": 1.0} if example.targets is None else example.targets
    matched_targets: dict[int, float] = {}
    for label, target in targets.items():
        if label in label_indices:
            index = label_indices[label]
        elif get_canonical_label(label) == NEUTRAL and not _find_model_label(
            label, tuple(label_indices)
        ):
            continue
        else:
            index = get_label_index(example._replace(label=label), label_indices)
        matched_targets[index] = max(target, matched_targets.get(index, target))
    return [matched_targets.get(index, 0.0) for index in range(len(label_indices))]


@lru_cache(1024)
def _find_model_label(label: str, model_labels: tuple[str, ...]) -> str | None:
    """The cache also limits the log message to one for each label."""
    match = match_labels([label], model_labels).get(label)
    if match is not None and get_label_key(match) != get_label_key(label):
        logger.warning("Matched the label %r with the model's synonym %r.", label, match)
    return match
