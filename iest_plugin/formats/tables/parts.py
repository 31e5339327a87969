"""Concatenation of the files of a glob, a directory or a zip file into one table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables.chunks import CellChunk, Chunk
from iest_plugin.formats.tables.columns import format_names
from iest_plugin.formats.tables.sources import Source
from iest_plugin.formats.tables.table import Table


def concatenate_tables(tables: list[Table], name: str) -> Table:
    """Return the rows of `tables` in order. The parts must have the same columns, in any order."""
    first = tables[0]
    orders = [_match_columns(first, table) for table in tables]
    schema = _unify_schemas(tables) if first.arrow_schema is not None else None
    notes: list[str] = []

    def collect_notes() -> None:
        for table in tables:
            is_common = all(table.notes == other.notes for other in (first, tables[-1]))
            messages = (
                note if is_common else f"{table.source.name}: {note}" for note in table.notes
            )
            notes.extend(message for message in messages if message not in notes)

    def read_chunks(max_rows: int) -> Iterator[Chunk]:
        for table, order in zip(tables, orders, strict=True):
            for chunk in table.iter_chunks(max_rows):
                yield _convert_chunk(chunk, order, schema)
        collect_notes()  # Reading the rows can add notes.

    def read_arrays(indices: Sequence[int]) -> Iterator[list[Any]]:
        batches = chain.from_iterable(
            table.iter_record_batches([order[index] for index in indices])
            for table, order in zip(tables, orders, strict=True)
        )
        for batch in batches:
            yield [
                array
                if schema is None or index == first.text_index
                else array.cast(schema[index].type)
                for index, array in zip(indices, batch.columns, strict=True)
            ]
        collect_notes()

    collect_notes()
    return replace(
        first,
        source=Source(first.source.path, name, first.source.options),
        read_chunks=read_chunks,
        read_arrays=read_arrays,
        notes=notes,
        arrow_schema=schema,
    )


def _match_columns(first: Table, table: Table) -> list[int]:
    """Return the index in `table` of each column of `first`."""
    if table.columns == first.columns or table.format == first.format == "emoint":
        return list(range(len(first.columns)))
    is_permutation = sorted(table.columns) == sorted(set(first.columns)) == sorted(first.columns)
    if not is_permutation:
        raise InputError(
            f"{table.source.name} has the columns {format_names(table.columns)}, but "
            f"{first.source.name} has {format_names(first.columns)}; the parts of a table must "
            "have the same columns. Select the parts with a glob, or read one file at a time"
        )
    return [table.columns.index(name) for name in first.columns]


def _unify_schemas(tables: list[Table]) -> Any:
    import pyarrow as pa

    schemas: list[Any] = [table.arrow_schema for table in tables]
    if all(schema.equals(schemas[0]) for schema in schemas):
        return schemas[0]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        name = tables[0].source.name
        raise InputError(f"{name} and the other parts have incompatible types: {error}") from None


def _convert_chunk(chunk: Any, order: list[int], schema: Any) -> Chunk:
    if schema is not None:
        try:
            batch = chunk.batch.select(order).cast(schema.remove_metadata())
        except ValueError as error:
            raise InputError(
                f"{chunk.source_name} cannot be converted to the types of the other parts: {error}"
            ) from None
        text_indices = frozenset(map(order.index, chunk.binary_text_indices))
        return replace(chunk, batch=batch, binary_text_indices=text_indices)
    return CellChunk(chunk.source_name, chunk.lines, chunk.get_columns(order), texts=chunk.texts)
