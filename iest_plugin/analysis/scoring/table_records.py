"""Reads the columns of a table that hold gold labels or predictions."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from iest_plugin.analysis.scoring.records import (
    Records,
    RowSource,
    create_string_array,
    encode_distinct,
    find_empty_cells,
    map_distinct,
)
from iest_plugin.common.errors import PathLike
from iest_plugin.formats.examples import normalize_label
from iest_plugin.formats.label_sets import find_indicator_columns, parse_target
from iest_plugin.formats.output_columns import find_output_columns
from iest_plugin.formats.tables import ReadOptions, Table, open_table
from iest_plugin.formats.tables.columns import (
    LABEL_NAMES,
    find_column,
    get_column_index,
)

LABEL_LIST_NAMES = ("labels", "emotions")
PREDICTION_NAMES = ("prediction", "predicted", "pred", "predicted_label", "predicted_labels")
SCORE_NAMES = ("score", "intensity_score", "intensity")
EMOTION_NAMES = ("emotion", "affect_dimension")
VALUE_NAMES = (*PREDICTION_NAMES, *LABEL_NAMES, *LABEL_LIST_NAMES, *SCORE_NAMES)
_SAMPLE_ROWS = 10_000


def open_label_table(
    path: PathLike, options: ReadOptions, column: str | None
) -> AbstractContextManager[Table]:
    """Open a table that need not have a text column. `column` is the user's column name."""
    header_names = (*VALUE_NAMES, "id", *([column, *column.split(",")] if column else []))
    return open_table(path, replace(options, require_text=False, header_names=header_names))


def get_named_columns(table: Table, names: str) -> list[int]:
    """Return the index of the column `names`, or of each column in a comma-separated list."""
    index = find_column(table.columns, names, ())
    if index is not None:
        return [index]
    return [get_column_index(table, name.strip()) for name in names.split(",")]


def get_reading_notes(table: Table) -> list[str]:
    """The notes are complete only after the rows have been read."""
    return [f"{table.source.name}: {note}" for note in table.notes]


def is_predict_output(table: Table) -> bool:
    return {"label", "probs"} <= set(table.columns)


def find_model_columns(table: Table) -> frozenset[int]:
    """Return the indices of the columns that `label` or `predict` wrote."""
    if output := find_output_columns(table.columns):
        return output.indices
    names = ("label", "labels", "probs", "intensity") if is_predict_output(table) else ()
    return frozenset(index for index, name in enumerate(table.columns) if name in names)


def find_input_column(table: Table, names: Sequence[str]) -> int | None:
    """Return the index of the first of `names` that is a column and is not a model's output."""
    excluded = find_model_columns(table)
    columns = ["" if index in excluded else name for index, name in enumerate(table.columns)]
    return find_column(columns, None, names)


def find_indicator_indices(table: Table) -> list[int]:
    """Return the indices of the columns that start with 0/1 values, if there are at least two."""
    first_rows = replace(
        table, read_chunks=lambda size: islice(table.read_chunks(size), _SAMPLE_ROWS // size + 1)
    )
    return list(map(table.columns.index, find_indicator_columns(first_rows)))


def read_table_records(
    table: Table,
    indices: Iterable[int | None],
    emotion_index: int | None = None,
    id_names: Sequence[str] = ("id",),
) -> tuple[Records, dict[int | None, pa.Array]]:
    """Return the records with their ids, texts and emotions, and the cells of `indices`."""
    id_index = find_column(table.columns, None, id_names)
    cells = _read_columns(table, [*indices, id_index, emotion_index, table.text_index])
    row_count = len(next(iter(cells.values())))
    source = RowSource(
        table.source.name, table.locate_row, lambda: [row.line for row in table.iter_rows()]
    )
    emotions = cells.get(emotion_index)
    records = Records(
        source,
        np.arange(row_count),
        ids=cells.get(id_index),
        texts=cells.get(table.text_index),
        emotions=None if emotions is None else _normalize_labels(emotions),
    )
    return records, cells


def set_value_columns(
    records: Records, table: Table, indices: Sequence[int], cells: dict[int | None, pa.Array]
) -> Records:
    """One column gives the records' `values`; several are a 0/1 column for each label."""
    if len(indices) == 1:
        return replace(records, values=cells[indices[0]])
    names = {table.columns[index].strip(): cells[index] for index in indices}
    indicators = {name: _parse_targets(records, name, column) for name, column in names.items()}
    return replace(records, indicators=indicators, declared_labels=tuple(indicators))


def read_value_lines(table: Table) -> Records:
    """Read one label or number from each line, skipping blank lines and a header."""
    records, cells = read_table_records(table, [0])
    rows = np.flatnonzero(~find_empty_cells(cells[0]))
    has_header = len(rows) > 0 and normalize_label(cells[0][rows[0]].as_py()) in VALUE_NAMES
    return replace(records, values=cells[0], texts=None).take(rows[int(has_header) :])


def _normalize_labels(cells: pa.Array) -> pa.Array:
    codes, distinct = encode_distinct(cells)
    return create_string_array(map(normalize_label, distinct)).take(codes)


def _read_columns(table: Table, indices: Iterable[int | None]) -> dict[int | None, pa.Array]:
    distinct = sorted({index for index in indices if index is not None})
    chunks: list[list[pa.Array]] = [[] for _ in distinct]
    for batch in table.iter_record_batches(distinct):
        for index, column_chunks, column in zip(distinct, chunks, batch.columns, strict=True):
            strings = _convert_to_strings(column)
            is_text = index == table.text_index
            column_chunks.append(strings if is_text else pc.utf8_trim_whitespace(strings))
    return {
        index: pa.chunked_array(chunks.pop(0), pa.large_string()).combine_chunks()
        for index in distinct
    }


def _convert_to_strings(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        cells: list[Any] = column.to_pylist(maps_as_pydicts="lossy")
        return create_string_array(cells)
    return column.cast(pa.large_string()).fill_null("")


def _parse_targets(records: Records, name: str, cells: pa.Array) -> np.ndarray:
    def parse_cell(cell: str) -> float:
        target = parse_target(cell)
        return np.inf if target is None else target

    targets = map_distinct(cells, parse_cell, np.float32)
    for index in np.flatnonzero((targets < 0) | (targets > 1))[:1]:
        cause = f"column {name!r} has {cells[index].as_py()[:40]!r}; expected a number from 0 to 1"
        raise records.create_error(index, cause)
    return targets
