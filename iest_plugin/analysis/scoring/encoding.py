"""Encodes gold records and predictions as the arrays of each task's scorer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from iest_plugin import metrics
from iest_plugin.analysis.scoring.gold import Gold, MissingGoldError
from iest_plugin.analysis.scoring.label_space import LabelSpace, build_label_space, list_labels
from iest_plugin.analysis.scoring.official import (
    ClassScorer,
    IntensityScorer,
    LabelSetScorer,
    Scorer,
)
from iest_plugin.analysis.scoring.records import Records, encode_distinct, map_distinct
from iest_plugin.common.errors import InputError
from iest_plugin.formats.examples import NEUTRAL, get_canonical_label, get_label_key
from iest_plugin.formats.tables.columns import format_names

_LABEL_MAP_HINT = "--label-map OLD=NEW renames a label"


class EncodedRecords(NamedTuple):
    """Each list has one item for each system. The arrays have one item for each gold row."""

    scorer: Scorer
    predictions: list[np.ndarray]
    abstentions: list[np.ndarray]
    label_indices: list[dict[str, int]]
    # Returns further output keys for the given rows.
    compute_extra_scores: Callable[[np.ndarray], dict[str, Any]] = lambda rows: {}


def encode_classes(
    gold: Gold, systems: Sequence[Records], use_system_names: bool, notes: list[str]
) -> EncodedRecords:
    sources = [gold.records, *systems]
    space = _build_space(gold, list(map(list_labels, sources)), use_system_names, notes)
    gold_names, *system_names = (
        {mapping[value] for value in records.values.unique().to_pylist() if value}
        for records, mapping in zip(sources, space.mappings, strict=True)
        if records.values is not None
    )
    valid_names = set(space.mappings[0].values())
    for system, mapping in zip(systems, space.mappings[1:], strict=True):
        _check_predicted_classes(gold, system, mapping, valid_names)
    predicted_names = set().union(*system_names)
    listed_names = set(space.mappings[1].values()) if use_system_names else set()
    labels = _order_labels(space, valid_names | predicted_names | listed_names, use_system_names)
    if any(system.indicators for system in systems):
        notes.append(
            "The gold has one label for each row, so a multi-label prediction is scored by its "
            "most probable label, or as neutral if it has none."
        )
    for description, names in (
        ("Predicted but never gold", predicted_names - gold_names),
        ("Gold but never predicted", gold_names - system_names[0]),
    ):
        if names:
            notes.append(f"{description}, so with an F1 of 0: {format_names(sorted(names))}.")
    label_indices = _get_label_indices(space, labels)
    gold_classes, *predictions = map(get_class_indices, sources, label_indices)
    abstentions = [system.find_empty_rows() for system in systems]
    return EncodedRecords(
        ClassScorer(labels, gold_classes), predictions, abstentions, label_indices[1:]
    )


def encode_label_sets(
    gold: Gold, systems: Sequence[Records], use_system_names: bool, notes: list[str]
) -> EncodedRecords:
    """A label is scored unless a source that declares its labels lacks it."""
    sources = [gold.records, *systems]
    space = _build_space(gold, list(map(list_labels, sources)), use_system_names, notes)
    # `neutral` is the empty set, not a label. So is a synonym of it that only one side has.
    source_names = [set(mapping.values()) for mapping in space.mappings]
    neutral_names = {
        mapping[label] for mapping in space.mappings for label in mapping if _is_neutral(label)
    } | {
        name
        for name in set(space.labels) - (source_names[0] & source_names[1])
        if get_canonical_label(name) == NEUTRAL
    }
    neutral_names |= set(filter(_is_neutral, space.labels))
    gold_names, *system_names = (names - neutral_names for names in source_names)
    for system, names in zip(systems, system_names, strict=True):
        if names and gold_names and not names & gold_names:
            raise _create_disjoint_error(gold, system, gold_names, names)
    scored_names = gold_names.union(*system_names)
    for records, names in zip(sources, [gold_names, *system_names], strict=True):
        if records.declared_labels:
            scored_names &= names
    if not scored_names:
        raise _create_disjoint_error(gold, systems[0], gold_names, system_names[0])
    labels = _order_labels(space, scored_names, use_system_names)
    if any(not records.indicators for records in sources):
        notes.append("A single label is scored as a set of one, and neutral as the empty set.")
    if ignored := sorted(set().union(*system_names) - scored_names - gold_names):
        notes.append(f"Not scored, since the gold does not rate them: {format_names(ignored)}.")
    if absent := sorted(scored_names - gold_names):
        notes.append(f"Never gold, so with an F1 of 0: {format_names(absent)}.")
    label_indices = _get_label_indices(space, labels)
    targets, *predictions = (
        get_target_matrix(records, indices, len(labels))
        for records, indices in zip(sources, label_indices, strict=True)
    )
    encoded = EncodedRecords(
        LabelSetScorer(labels, targets),
        [predicted >= metrics.POSITIVE_TARGET for predicted in predictions],
        [system.find_empty_rows() for system in systems],
        label_indices[1:],
    )
    if gold_names <= scored_names:
        return encoded
    notes.append(
        f"The metrics cover {len(gold_names & scored_names)} of the {len(gold_names)} gold labels, "
        f"since {format_names(sorted(gold_names - scored_names))} cannot be predicted. "
        "They are not comparable with results on all the labels."
    )

    def score_all_gold_labels(rows: np.ndarray) -> dict[str, Any]:
        all_indices = _get_label_indices(space, sorted(gold_names))
        all_targets, predicted = (
            get_target_matrix(sources[index], all_indices[index], len(gold_names))[rows]
            for index in (0, 1)
        )
        values = metrics.compute_multi_label_metrics(
            all_targets, predicted >= metrics.POSITIVE_TARGET, ()
        )
        return {"all_gold_labels": values}

    return encoded._replace(compute_extra_scores=score_all_gold_labels)


def encode_intensities(
    gold: Gold, systems: Sequence[Records], use_system_names: bool, notes: list[str]
) -> EncodedRecords:
    records = gold.records
    if records.emotions is not None:
        codes, emotions = encode_distinct(records.emotions)
    else:
        names = list(systems[0].intensities)
        codes = np.zeros(len(records), np.intp)
        emotions = names if use_system_names and len(names) == 1 else ["all"]
    sources = [emotions, *(list(system.intensities) for system in systems)]
    space = _build_space(gold, sources, use_system_names, notes)
    labels = _order_labels(space, set(space.mappings[0].values()), use_system_names)
    label_indices = _get_label_indices(space, labels)
    if records.emotions is None:
        label_indices[1:] = [
            dict.fromkeys(names, 0) if len(names) == 1 else {} for names in sources[1:]
        ]
    row_emotions = np.array([label_indices[0][emotion] for emotion in emotions])[codes]
    scorer = IntensityScorer(labels, records.parse_numbers(records.values), row_emotions)
    predictions = [
        _get_intensities(records, scorer, system, indices)
        for system, indices in zip(systems, label_indices[1:], strict=True)
    ]
    return EncodedRecords(scorer, predictions, list(map(np.isnan, predictions)), label_indices[1:])


def get_class_indices(records: Records, label_indices: Mapping[str, int]) -> np.ndarray:
    """Return each record's class, or -1 for an empty record."""
    return map_distinct(records.values, lambda value: label_indices.get(value, -1), np.intp)


def get_target_matrix(
    records: Records, label_indices: Mapping[str, int], label_count: int
) -> np.ndarray:
    """Shape: (rows, labels). Labels with one index are merged by their maximum."""
    if not records.indicators:
        classes = get_class_indices(records, label_indices)
        return (classes[:, None] == np.arange(label_count)).astype(np.float32)
    return merge_label_columns(records.indicators, label_indices, label_count)


def merge_label_columns(
    columns: Mapping[str, np.ndarray], label_indices: Mapping[str, int], label_count: int
) -> np.ndarray:
    matrix = np.zeros((label_count, len(next(iter(columns.values())))), np.float32)
    for index in set(label_indices.values()):
        merged = [column for name, column in columns.items() if label_indices.get(name) == index]
        if merged:
            matrix[index] = np.fmax.reduce(merged)
    return matrix.T


def _is_neutral(label: str) -> bool:
    return get_label_key(label) == NEUTRAL


def _build_space(
    gold: Gold, sources: Sequence[Sequence[str]], use_system_names: bool, notes: list[str]
) -> LabelSpace:
    return build_label_space(sources, gold.options.label_map, int(use_system_names), notes)


def _order_labels(space: LabelSpace, names: set[str], use_system_names: bool) -> list[str]:
    labels = [label for label in space.labels if label in names]
    return labels if use_system_names else sorted(labels, key=get_label_key)


def _get_label_indices(space: LabelSpace, labels: list[str]) -> list[dict[str, int]]:
    indices = {label: index for index, label in enumerate(labels)}
    return [
        {label: indices[name] for label, name in mapping.items() if name in indices}
        for mapping in space.mappings
    ]


def _check_predicted_classes(
    gold: Gold, system: Records, mapping: dict[str, str], valid_names: set[str]
) -> None:
    """IEST's labels are fixed, so another label is a typing error unless a model declares it."""
    unknown = [label for label, name in mapping.items() if name not in valid_names]
    if system.declared_labels and len(unknown) == len(mapping):
        raise _create_disjoint_error(gold, system, valid_names, set(mapping.values()))
    if (
        unknown
        and not system.declared_labels
        and (gold.format == "iest" or len(unknown) == len(mapping))
    ):
        assert system.values is not None
        raise system.create_error(
            system.values.index(unknown[0]).as_py(),
            f"found {unknown[0][:40]!r}; expected one of the labels "
            f"{format_names(sorted(valid_names))}. {_LABEL_MAP_HINT}",
        )


def _create_disjoint_error(
    gold: Gold, system: Records, gold_names: set[str], names: set[str]
) -> InputError:
    name, gold_list = gold.records.source.name, format_names(sorted(gold_names))
    if gold.has_detected_indicators:
        return MissingGoldError(
            f"{name} has no gold column: its 0/1 columns {gold_list} are not among the labels of "
            f"{system.source.name}. Name one with --gold-column; {_LABEL_MAP_HINT}"
        )
    return InputError(
        f"{name} has the labels {gold_list}, and {system.source.name} has "
        f"{format_names(sorted(names))}; expected at least one in common. {_LABEL_MAP_HINT}"
    )


def _get_intensities(
    gold: Records, scorer: IntensityScorer, system: Records, label_indices: dict[str, int]
) -> np.ndarray:
    if not system.intensities:
        if system.declared_labels or system.values is None:
            raise InputError(
                f"{system.source.name} gives labels, but the gold has intensities; to score "
                "classes, name their column with --gold-column"
            )
        return system.parse_numbers(system.values)
    for index in np.flatnonzero(~np.isin(scorer.emotions, list(label_indices.values())))[:1]:
        found = f"{system.source.name} has intensities of {format_names(list(system.intensities))}"
        if gold.emotions is None:
            raise InputError(
                f"{found}, but {gold.source.name} has numbers with no emotion. If they are "
                "classes, name them with --label-map, such as 0=sad; in score, "
                "--prediction-column chooses one intensity"
            )
        emotion = scorer.labels[scorer.emotions[index]]
        raise gold.create_error(index, f"the gold row rates {emotion}, but {found}")
    predicted = np.full(len(gold), np.nan)
    for label, label_index in label_indices.items():
        rows = scorer.emotions == label_index
        predicted[rows] = np.fmax(predicted[rows], system.intensities[label][rows])
    return predicted
