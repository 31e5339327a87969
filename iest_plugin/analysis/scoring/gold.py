"""Reads gold labels from the shared tasks' layouts and from tables."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from iest_plugin.analysis.scoring import table_records
from iest_plugin.analysis.scoring.label_lists import split_label_lists
from iest_plugin.analysis.scoring.records import (
    Records,
    convert_to_numbers,
    create_records,
    map_distinct,
)
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats import emoint, iest
from iest_plugin.formats.examples import get_canonical_label, get_label_key, normalize_label
from iest_plugin.formats.label_sets import LABEL_SET_NAMES
from iest_plugin.formats.tables import ReadOptions, Table
from iest_plugin.formats.tables.columns import find_column, format_names, get_column_index

_GOLD_NAMES = (*LABEL_SET_NAMES, "gold", "gold_label")
_RATING_RULE = f"expected one of {', '.join(emoint.EMOTIONS)} and a score from 0 to 1"


@dataclass(frozen=True)
class GoldOptions:
    """
    # Parameters

    column : The gold column, or comma-separated 0/1 columns. None detects them.
    label_map : New names for labels, on the gold and on the predicted side.
    label_separator : Splits a cell into labels. None detects it, and "" disables splitting.
    metadata_columns : Further columns to read.
    id_names : The names that the id column can have.
    reader_settings : The `table` reader's settings in a model's archive. They are the defaults
        for a file that has those columns.
    """

    column: str | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    label_separator: str | None = None
    read_options: ReadOptions = field(default_factory=ReadOptions)
    metadata_columns: Sequence[str] = ()
    id_names: Sequence[str] = ("id",)
    reader_settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Gold:
    records: Records
    options: GoldOptions
    # The table's format. `iest` and `emoint` have their task's fixed labels.
    format: str
    notes: tuple[str, ...] = ()
    # The gold column's name, if the file holds a model's predictions too.
    column_beside_predictions: str | None = None
    # Whether the gold columns were chosen only because their cells are 0 or 1.
    has_detected_indicators: bool = False

    def is_numeric(self) -> bool:
        """The majority decides, so that one word among numbers is reported as an invalid cell."""
        values = self.records.values
        if values is None or self.options.label_separator:
            return False
        is_number = ~np.isnan(convert_to_numbers(values))
        if renamed_keys := set(map(get_label_key, self.options.label_map)):
            is_number &= map_distinct(values, lambda v: get_label_key(v) not in renamed_keys, bool)
        return bool(2 * is_number.sum() > (~self.records.find_empty_rows()).sum())


class MissingGoldError(InputError):
    """The file has no gold labels."""


def read_gold(pattern: PathLike, options: GoldOptions, stack: ExitStack) -> Gold:
    """The file stays open in `stack`, so that errors can name a row's line."""
    table = _open_gold_table(pattern, options, stack)
    labels_path = iest.get_labels_path(table.source.path)
    has_labels_file = labels_path.is_file() and labels_path != Path(table.source.path)
    if table.format == "iest" or (table.format == "lines" and has_labels_file):
        gold = Gold(_read_iest(table, options), options, "iest")
    elif table.format == "emoint" and not options.column:
        gold = Gold(_read_emoint(table), options, "emoint")
    elif table.format == "lines":
        _check_no_gold_column(table, options)
        records = table_records.read_value_lines(table)
        if map_distinct(records.values, lambda v: normalize_label(v) in iest.LABELS, bool).all():
            gold = Gold(replace(records, declared_labels=iest.LABELS), options, "iest")
        else:
            gold = Gold(records, options, "lines")
    else:
        return _read_table(table, options)
    return _add_layout_metadata(gold, table)


def select_scored_rows(gold: Gold, known_labels: Sequence[str]) -> tuple[Gold, np.ndarray]:
    """Parse label lists and drop the rows with no text or no gold value.

    Also return the indices of the remaining rows. `known_labels` are the predictions' labels.
    """
    records, notes = gold.records, list(gold.notes)
    if not gold.is_numeric():
        records = split_label_lists(records, gold.options.label_separator, known_labels, notes)
    is_scored = ~records.find_empty_rows()
    if records.texts is not None:
        is_blank = pc.or_(pc.equal(records.texts, ""), pc.utf8_is_space(records.texts))
        is_scored &= ~is_blank.to_numpy(zero_copy_only=False)
    rows = np.flatnonzero(is_scored)
    if not len(rows):
        raise MissingGoldError(f"{records.source.name} has no row with a text and a gold label")
    if excluded_count := len(records) - len(rows):
        notes.append(f"Gold rows excluded for having no text or no label: {excluded_count:,}.")
    return replace(gold, records=records.take(rows), notes=tuple(notes)), rows


def _open_gold_table(pattern: PathLike, options: GoldOptions, stack: ExitStack) -> Table:
    read_options, column = options.read_options, options.column
    table = stack.enter_context(table_records.open_label_table(pattern, read_options, column))
    text_column = options.reader_settings.get("text_column")
    if read_options.text_column or not text_column:
        return table
    if "." not in text_column and find_column(table.columns, text_column, ()) is None:
        return table
    read_options = replace(read_options, text_column=text_column)
    # A pipe can be read again only from the table's temporary copy.
    path = table.source.path if pattern == "-" or Path(pattern).is_fifo() else pattern
    return stack.enter_context(table_records.open_label_table(path, read_options, column))


def _check_no_gold_column(table: Table, options: GoldOptions) -> None:
    if options.column:
        raise InputError(f"{table.source.name} has no header, so --gold-column does not apply")


def _read_iest(table: Table, options: GoldOptions) -> Records:
    if options.column != "label":
        _check_no_gold_column(table, options)
    name = table.source.name
    rows = list(iest.read_iest(table.source.path, True, options.read_options.encoding))
    records = create_records(
        name,
        [(name, row.line) for row in rows],
        values=[row.label for row in rows],
        texts=[row.text for row in rows],
    )
    return replace(records, declared_labels=iest.LABELS)


def _read_emoint(table: Table) -> Records:
    emotion_index, score_index = map(emoint.EMOINT_LAYOUT.columns.index, ("emotion", "score"))
    records, cells = table_records.read_table_records(table, [score_index], emotion_index)
    records = replace(records, values=cells[score_index]).drop_filler_rows()
    for index in _find_invalid_ratings(records)[:1]:
        cause = f"{_RATING_RULE}; use a file with gold scores, such as *.gold.txt"
        raise records.create_error(index, cause)
    return records


def _find_invalid_ratings(records: Records) -> np.ndarray:
    scores = convert_to_numbers(records.values)
    emotions = set(map(get_canonical_label, emoint.EMOTIONS))
    has_emotion = map_distinct(records.emotions, lambda v: get_canonical_label(v) in emotions, bool)
    return np.flatnonzero(~(has_emotion & (scores >= 0) & (scores <= 1)))


def _add_layout_metadata(gold: Gold, table: Table) -> Gold:
    """A layout's columns are the records' own fields, in the order of `table.columns`."""
    records = gold.records
    fields = (records.ids, records.texts, records.emotions, records.values)
    if gold.format != "emoint":
        fields = (records.values, records.texts, None, None)
        # The records hold the gold labels even if the file's first column is `dummy_label`.
        table = replace(table, columns=list(iest.IEST_LAYOUT.columns))
    metadata = {
        name: fields[get_column_index(table, name, "--by")]
        for name in gold.options.metadata_columns
    }
    return replace(gold, records=replace(records, metadata=metadata))


def _read_table(table: Table, options: GoldOptions) -> Gold:
    settings = options.reader_settings
    indices = _find_specified_columns(table, options)
    if indices and not options.column and options.label_separator is None:
        options = replace(options, label_separator=settings.get("label_separator"))
    if not indices and (ratings := _read_ratings(table, options)):
        return ratings
    default_index = table_records.find_input_column(
        table, (*_GOLD_NAMES, *table_records.SCORE_NAMES)
    )
    has_detected_indicators = not indices and default_index is None
    indices = indices or (
        table_records.find_indicator_indices(table) if default_index is None else [default_index]
    )
    model_columns = table_records.find_model_columns(table)
    if not indices:
        cause = " The columns that a model wrote are not gold labels." if model_columns else ""
        raise MissingGoldError(
            f"{table.source.name} has no gold column; its columns are "
            f"{format_names(table.columns)}.{cause} Name one with --gold-column"
        )
    names = [table.columns[index] for index in indices]
    notes = [f"The gold labels were read from {format_names(names)}."] if not options.column else []
    if model_columns.intersection(indices):
        notes.append(
            f"The gold column {format_names(names)} is a model's output, so the metrics measure "
            "agreement with that model."
        )
    column_beside_predictions = names[0] if model_columns else None
    records = _read_records(table, options, indices)
    notes += table_records.get_reading_notes(table)
    return Gold(
        records,
        options,
        "table",
        tuple(notes),
        column_beside_predictions,
        has_detected_indicators,
    )


def _find_specified_columns(table: Table, options: GoldOptions) -> list[int]:
    """Return the user's gold columns, or the archive's if the table has them all."""
    if options.column:
        return table_records.get_named_columns(table, options.column)
    settings = options.reader_settings
    names = settings.get("label_columns") or [settings.get("label_column")]
    indices = [table_records.find_input_column(table, [name]) for name in names if name]
    return [] if None in indices else [index for index in indices if index is not None]


def _read_records(
    table: Table, options: GoldOptions, indices: list[int], emotion_index: int | None = None
) -> Records:
    metadata_indices = {
        name: get_column_index(table, name, "--by") for name in options.metadata_columns
    }
    records, cells = table_records.read_table_records(
        table, [*indices, *metadata_indices.values()], emotion_index, options.id_names
    )
    metadata = {name: cells[index] for name, index in metadata_indices.items()}
    return table_records.set_value_columns(
        replace(records, metadata=metadata), table, indices, cells
    )


def _read_ratings(table: Table, options: GoldOptions) -> Gold | None:
    """Read EmoInt's rows from a table: each has one of its emotions and a score from 0 to 1."""
    emotion_index = table_records.find_input_column(table, table_records.EMOTION_NAMES)
    score_index = table_records.find_input_column(table, table_records.SCORE_NAMES)
    if emotion_index is None or score_index is None:
        return None
    records = _read_records(table, options, [score_index], emotion_index)
    invalid_rows = _find_invalid_ratings(records)
    # The majority decides, so that one invalid row is reported and does not change the task.
    if 2 * len(invalid_rows) >= len(records):
        return None
    if len(invalid_rows):
        raise records.create_error(
            invalid_rows[0],
            f"{_RATING_RULE}, as on most rows; if these are classes, "
            f"give --gold-column {table.columns[emotion_index]!r}",
        )
    return Gold(records, options, "emoint")
