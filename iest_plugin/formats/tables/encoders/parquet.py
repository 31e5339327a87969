"""Parquet output."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from iest_plugin.formats.tables.arrow_arrays import create_string_array
from iest_plugin.formats.tables.cells import LiteralFloat, replace_surrogates
from iest_plugin.formats.tables.chunks import Chunk, Column
from iest_plugin.formats.tables.columns import get_unique_keys
from iest_plugin.formats.tables.encoders.base import AddedTypes, EncodedChunk, Encoder, Writer
from iest_plugin.formats.tables.parquet import ArrowChunk
from iest_plugin.formats.tables.table import Table

_ROW_GROUP_BYTES = 16 << 20
_ADDED_TYPES = {float: pa.float64(), bool: pa.bool_(), list[str]: pa.list_(pa.string())}
# The first entry that covers the Python types in a column represents them without loss.
_INFERRED_TYPES: list[tuple[set[type], pa.DataType]] = [
    ({str}, pa.string()),
    ({bool}, pa.bool_()),
    ({int}, pa.int64()),
    ({int, float, LiteralFloat}, pa.float64()),
    ({datetime.date}, pa.date32()),
    ({datetime.date, datetime.datetime}, pa.timestamp("us")),
    ({datetime.time}, pa.time64("us")),
    ({datetime.timedelta}, pa.duration("us")),
]
_MAX_EXACT_INTEGERS = {pa.int64(): 2**63 - 1, pa.float64(): 2**53}


class ParquetEncoder(Encoder):
    """Copies the columns of a Parquet input as Arrow data, so that their types are unchanged."""

    def __init__(self, table: Table, added_types: AddedTypes, escape_formulas: bool) -> None:
        super().__init__(table, added_types, escape_formulas)
        schema = table.arrow_schema
        if schema is None:
            names = [replace_surrogates(name)[0] for name in get_unique_keys(table.columns)]
            schema = pa.schema(zip(names, _infer_types(table), strict=True))
        for name, cell_type in added_types.items():
            schema = schema.append(pa.field(name, _ADDED_TYPES.get(cell_type, pa.string())))
        self._schema = schema

    def encode(self, chunk: Chunk, added_columns: Sequence[Any]) -> EncodedChunk:
        if isinstance(chunk, ArrowChunk):
            arrays, columns = chunk.batch.columns, list(added_columns)
        else:
            arrays, columns = [], [*chunk.get_columns(), *added_columns]
        replaced_count = 0
        for cells, data_type in zip(columns, self._schema.types[len(arrays) :], strict=True):
            if data_type == pa.string():
                array, count = create_string_array(cells)
                replaced_count += count
            else:
                cells = _convert_dates(cells) if pa.types.is_timestamp(data_type) else cells
                array = pa.array(cells, data_type, from_pandas=True)  # NaN becomes null.
            arrays.append(array)
        return EncodedChunk(pa.record_batch(arrays, schema=self._schema), 0, replaced_count)

    @contextmanager
    def open_writer(self, stream: IO[bytes]) -> Iterator[Writer]:
        batches: list[pa.RecordBatch] = []
        byte_count = 0

        def write_row_group() -> None:
            nonlocal byte_count
            if batches:
                writer.write_table(pa.Table.from_batches(batches))
            batches.clear()
            byte_count = 0

        def write_chunk(encoded: EncodedChunk) -> None:
            nonlocal byte_count
            batches.append(encoded.content)
            byte_count += encoded.content.get_total_buffer_size()
            if byte_count >= _ROW_GROUP_BYTES:
                write_row_group()

        # Scores rarely repeat, so a dictionary for them only costs time.
        score_names = {name for name, cell_type in self.added_types.items() if cell_type is float}
        dictionary_names = [name for name in self._schema.names if name not in score_names]
        with pq.ParquetWriter(stream, self._schema, use_dictionary=dictionary_names) as writer:
            yield write_chunk
            write_row_group()


def _infer_types(table: Table) -> list[pa.DataType]:
    """Return for each column the type that represents all its cells exactly, or else string."""
    cell_types: list[set[type]] = [set() for _ in table.columns]
    max_integers = [0] * len(cell_types)
    for chunk in table.iter_chunks() if table.format in ("jsonl", "xlsx") else ():
        for index, cells in enumerate(chunk.get_columns()):
            cell_types[index].update(map(type, cells))
            if int in cell_types[index]:
                integers = [abs(cell) for cell in cells if type(cell) is int]
                max_integers[index] = max([max_integers[index], *integers])
    return list(map(_select_type, cell_types, max_integers))


def _select_type(cell_types: set[type], max_integer: int) -> pa.DataType:
    for python_types, data_type in _INFERRED_TYPES:
        is_exact = max_integer <= _MAX_EXACT_INTEGERS.get(data_type, 0)
        if cell_types - {type(None)} <= python_types and is_exact:
            return data_type
    return pa.string()


def _convert_dates(cells: Column) -> Column:
    midnight = datetime.time()
    return [
        datetime.datetime.combine(cell, midnight) if type(cell) is datetime.date else cell
        for cell in cells
    ]
