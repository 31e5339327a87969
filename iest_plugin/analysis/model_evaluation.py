"""Reads gold labels for a model, and converts the model's scores to records for scoring."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from iest_plugin.analysis.scoring.comparison import compare_records
from iest_plugin.analysis.scoring.gold import (
    Gold,
    GoldOptions,
    MissingGoldError,
    read_gold,
    select_scored_rows,
)
from iest_plugin.analysis.scoring.records import Records, create_records, create_string_array
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.common.limits import get_length_error
from iest_plugin.data.splits import parse_slice_path
from iest_plugin.formats.examples import Example
from iest_plugin.tasks import INTENSITY, Task

if TYPE_CHECKING:
    from iest_plugin.data.tweet_reader import TweetReader


class ModelPredictions(NamedTuple):
    records: Records
    # None for a model that predicts only intensities.
    confidence: np.ndarray | None
    probs: dict[str, np.ndarray]


def read_model_gold(
    data: PathLike, reader: "TweetReader | None", options: GoldOptions, stack: ExitStack
) -> Gold:
    """Read gold records with their texts. `data` can name a slice, such as `holdout:PATH`.

    `reader` is the archive's: it supplies default column names, slices and custom file formats.
    """
    prefix, path = parse_slice_path(os.fspath(data))
    settings = {} if reader is None else reader.get_column_settings()
    if reader is not None and settings is None:
        if options.column or options.metadata_columns:
            raise InputError(
                f"the model reads {data} with {type(reader).__name__}, which has no columns; "
                "remove --gold-column and --by"
            )
        return Gold(_convert_examples(path, list(reader.read_examples(data))), options, "custom")
    assert settings is not None
    encoding = options.read_options.encoding or settings.get("encoding")
    read_options = replace(options.read_options, encoding=encoding)
    gold = read_gold(
        path, replace(options, read_options=read_options, reader_settings=settings), stack
    )
    if gold.format == "lines":
        raise MissingGoldError(f"{gold.records.source.name} has no gold column")
    if gold.records.texts is None:
        raise InputError(f"{path} has no text column; name one with --text-column")
    if not prefix:
        return gold
    if reader is None:
        raise InputError(f"cannot read {data}: the slice {prefix} needs the archive that made it")
    return replace(gold, records=_select_examples(gold.records, list(reader.read_examples(data))))


def prepare_model_gold(gold: Gold, tasks: dict[str, Task]) -> tuple[Gold, list[str]]:
    """Return the rows to score and their texts. `tasks` has each model's task by its name.

    Any mismatch between the gold and a model is raised here, before the model runs.
    """
    first_task = next(iter(tasks.values()))
    predicts_intensities = any(column.role == INTENSITY for column in first_task.get_columns())
    if gold.records.emotions is not None and not predicts_intensities:
        note = "The model predicts no intensities, so each row's emotion is scored as its class."
        records = replace(gold.records, values=gold.records.emotions, emotions=None)
        gold = replace(gold, records=records, notes=(*gold.notes, note))
    gold, _ = select_scored_rows(gold, first_task.labels)
    assert gold.records.texts is not None
    texts = gold.records.texts.to_pylist()
    for index, text in enumerate(texts):
        if cause := get_length_error(text):
            raise gold.records.create_error(index, cause)
    for name, task in tasks.items():
        row = decode_scores(name, task, np.full((1, len(task.labels)), 0.5))
        compare_records(gold, [row.records.take(np.zeros(len(texts), np.intp))], True)
    return gold, texts


def decode_scores(
    name: str, task: Task, scores: np.ndarray, is_skipped: np.ndarray | None = None
) -> ModelPredictions:
    """Convert `scores` to the records that the output of `label` would give."""
    is_skipped = np.zeros(len(scores), bool) if is_skipped is None else is_skipped
    columns: dict[str, dict[Any, Any]] = {}
    for column, values in task.build_columns(scores).items():
        columns.setdefault(column.role, {})[column.label] = values
    labels, label_lists, confidence = (
        columns.get(role, {}).get(None) for role in ("emotion", "emotions", "confidence")
    )
    probs = columns.get("p", {})
    records = replace(
        create_records(name, [(name, 0)] * len(scores)),
        values=None if labels is None else create_string_array(np.where(is_skipped, "", labels)),
        declared_labels=tuple(probs),
        indicators={
            label: np.array([label in row for row in label_lists or ()], np.float32)
            for label in (probs if label_lists is not None else ())
        },
        intensities={
            label: np.where(is_skipped, np.nan, values)
            for label, values in columns.get(INTENSITY, {}).items()
        },
    )
    return ModelPredictions(records, confidence, probs)


def _select_examples(records: Records, examples: Sequence[Example]) -> Records:
    assert records.texts is not None
    # Several records of a JSON array can share a line.
    keys = set(
        zip(
            (example.line for example in examples),
            create_string_array(example.text for example in examples).to_pylist(),
            strict=True,
        )
    )
    rows = zip(records.source.read_line_numbers(), records.texts.to_pylist(), strict=True)
    return records.take(np.flatnonzero([row in keys for row in rows]))


def _convert_examples(name: str, examples: Sequence[Example]) -> Records:
    locations = [(example.path, example.line) for example in examples]
    texts, labels = ([getattr(one, key) for one in examples] for key in ("text", "label"))
    if any(example.score is not None for example in examples):
        scores = [example.score for example in examples]
        return create_records(name, locations, texts=texts, values=scores, emotions=labels)
    targets = [example.targets or {} for example in examples]
    if not any(targets):
        return create_records(name, locations, texts=texts, values=labels)
    indicators = {
        label: np.array([row.get(label, 0) for row in targets], np.float32)
        for label in sorted(set().union(*targets))
    }
    return replace(create_records(name, locations, texts=texts), indicators=indicators)
