"""Reads predictions: the shared tasks' submissions, tables, and `predict` and `label` output."""

import json
import os
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from iest_plugin.analysis.scoring import submissions, table_records
from iest_plugin.analysis.scoring.label_lists import parse_indicators
from iest_plugin.analysis.scoring.records import Records, create_string_array
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.output_columns import OutputColumns, find_output_columns
from iest_plugin.formats.tables import ReadOptions, Table
from iest_plugin.formats.tables.columns import LABEL_NAMES, find_column, format_names


class Predictions(NamedTuple):
    records: Records
    # The names of the columns that were read. Empty for a file with no header.
    column_names: list[str]
    notes: list[str]


def read_predictions(
    pattern: PathLike,
    is_gold_numeric: bool,
    column: str | None,
    read_options: ReadOptions,
    stack: ExitStack,
) -> Predictions:
    """The file stays open in `stack`, so that errors can name a row's line."""
    name = os.fspath(pattern)
    if submissions.is_submission(name):
        records = submissions.read_submission(name)
    else:
        table = stack.enter_context(table_records.open_label_table(pattern, read_options, column))
        if table.format == "lines":
            records = table_records.read_value_lines(table)
        elif table.format == "emoint":
            records = submissions.read_intensity_rows(name, [table])
        else:
            records, indices = _read_table(table, is_gold_numeric, column)
            names = [table.columns[index] for index in indices]
            note = f"The predictions of {name} were read from {format_names(names)}."
            return Predictions(records, names, [note, *table_records.get_reading_notes(table)])
    if column:
        raise InputError(f"{name} has no header, so --prediction-column does not apply")
    return Predictions(records, [], [])


def _read_table(
    table: Table, is_gold_numeric: bool, column: str | None
) -> tuple[Records, list[int]]:
    emotion_index = table_records.find_input_column(table, table_records.EMOTION_NAMES)
    emotion_index = emotion_index if is_gold_numeric else None
    indices = table_records.get_named_columns(table, column) if column else []
    # The other columns of a model's output are its input's, and can be the gold labels.
    output = find_output_columns(table.columns) or _find_predict_columns(table)
    if output and (not indices or indices in ([output.emotion], [output.emotions])):
        return _read_model_output(table, output, is_gold_numeric, emotion_index)
    indices = indices or _find_prediction_columns(table, is_gold_numeric)
    records, cells = table_records.read_table_records(table, indices, emotion_index)
    records = table_records.set_value_columns(records, table, indices, cells)
    if is_gold_numeric and len(indices) == 1 and _find_first_object(table, indices[0]):
        records = replace(
            records, values=None, intensities=_parse_objects(records, cells[indices[0]])
        )
    return records, indices


def _find_predict_columns(table: Table) -> OutputColumns | None:
    """Describe a classifier's `predict` output as if `label` had written it."""
    if not table_records.is_predict_output(table):
        return None
    label, labels, probs = (find_column(table.columns, n, ()) for n in ("label", "labels", "probs"))
    assert probs is not None
    probs_by_label = dict.fromkeys(_find_first_object(table, probs), probs)
    return OutputColumns(label, labels, None, probs_by_label, {}, None, frozenset())


def _read_model_output(
    table: Table, output: OutputColumns, is_gold_numeric: bool, emotion_index: int | None
) -> tuple[Records, list[int]]:
    if output.emotion is None and (output.probs or not is_gold_numeric):
        content = "no emotion column" if output.probs else "intensities, but the gold holds labels"
        raise InputError(f"{table.source.name} holds {content}; check --prediction-column")
    intensity_indices = output.intensities if is_gold_numeric else {}
    has_objects = is_gold_numeric and table_records.is_predict_output(table)
    object_index = find_column(table.columns, "intensity", ()) if has_objects else None
    indices = [output.emotion, output.emotions, *intensity_indices.values(), object_index]
    records, cells = table_records.read_table_records(table, indices, emotion_index)
    labels = tuple(output.probs)
    intensities = {name: records.parse_numbers(cells[i]) for name, i in intensity_indices.items()}
    records = replace(
        records,
        values=cells.get(output.emotion),
        declared_labels=labels,
        intensities=intensities or _parse_objects(records, cells.get(object_index)),
    )
    if output.emotions is not None:
        indicators = parse_indicators(records, cells[output.emotions], ",", labels)
        records = replace(records, indicators=indicators)
    return records, [index for index in indices if index is not None]


def _find_first_object(table: Table, index: int) -> dict[str, Any]:
    """Return the column's first non-empty cell if it is a JSON object, and otherwise {}."""
    cells = (row.cells[index] for row in table.iter_rows())
    return _parse_object(next((cell for cell in cells if cell and cell == cell), None))


def _parse_object(cell: Any) -> dict[str, Any]:
    if isinstance(cell, str) and cell.startswith("{"):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    return cell if isinstance(cell, dict) else {}


def _parse_objects(records: Records, cells: pa.Array | None) -> dict[str, np.ndarray]:
    """Parse a column of `{emotion: intensity}` objects."""
    objects = [] if cells is None else list(map(_parse_object, cells.to_pylist()))
    return {
        emotion: records.parse_numbers(create_string_array(row.get(emotion) for row in objects))
        for emotion in next(filter(None, objects), {})
    }


def _find_prediction_columns(table: Table, is_gold_numeric: bool) -> list[int]:
    for names in (
        table_records.PREDICTION_NAMES,
        table_records.SCORE_NAMES if is_gold_numeric else (),
        # With `emotion_2` present, `emotion` can be the gold column of `label`'s input.
        (*LABEL_NAMES, "emotion_2"),
        table_records.LABEL_LIST_NAMES,
    ):
        found = (find_column(table.columns, name, ()) for name in names)
        indices = [index for index in found if index is not None]
        if indices:
            break
    if len(indices) == 1 or (
        not indices and (indices := table_records.find_indicator_indices(table))
    ):
        return indices
    raise InputError(
        f"cannot tell which column of {table.source.name} holds the predictions; its columns are "
        f"{format_names(table.columns)}. Name one with --prediction-column"
    )
