"""A temporary DuckDB database that holds one row for each input row."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from iest_plugin.analysis.trends.arrays import InvalidValueError
from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables import Table

type Database = duckdb.DuckDBPyConnection
type BatchConverter = Callable[[dict[int, pa.Array]], dict[str, Any]]

# DuckDB spills to disk above this. Each thread needs its own buffers within it.
_MEMORY_LIMIT = "1GB"
_MAX_THREADS = 4
_BATCH_ROWS = 60_000
_BATCH_BYTES = 32_000_000


@contextmanager
def open_database() -> Iterator[Database]:
    with tempfile.TemporaryDirectory(prefix="iest-trends-") as directory:
        config: dict[str, Any] = {
            "memory_limit": _MEMORY_LIMIT,
            "threads": min(os.cpu_count() or 1, _MAX_THREADS),
            "temp_directory": directory,
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
        }
        with duckdb.connect(config=config) as database:
            database.execute("SET enable_progress_bar = false")
            try:
                yield database
            except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
                raise InputError(
                    f"the temporary database in {directory} failed: {str(error).splitlines()[0]}. "
                    "Set TMPDIR to a directory with more free space"
                ) from None
            except RuntimeError as error:
                # DuckDB replaces the exception of a signal handler, such as Ctrl-C's, with this.
                if str(error) == "Query interrupted":
                    raise KeyboardInterrupt from None
                raise


def load_table(
    database: Database,
    name: str,
    table: Table,
    column_indices: Sequence[int],
    convert_batch: BatchConverter,
    select_list: str = "*",
) -> None:
    """Create the SQL table `name` from `select_list` over the converted batches and `row_index`."""
    indices = list(dict.fromkeys(column_indices))

    def insert_batch(batch: pa.Table, is_first: bool) -> None:
        database.register("batch", batch)
        statement = f"CREATE TABLE {name} AS" if is_first else f"INSERT INTO {name}"
        database.execute(f"{statement} SELECT {select_list} FROM batch")
        database.unregister("batch")

    row_count = 0
    pending: Future[None] | None = None
    # DuckDB inserts one batch while this thread reads the next.
    with ThreadPoolExecutor(1) as executor:
        for batch in _merge_batches(table.iter_record_batches(indices)):
            try:
                columns = convert_batch(dict(zip(indices, batch.columns, strict=True)))
            except InvalidValueError as error:
                raise table.create_row_error(row_count + error.index, str(error)) from None
            columns["row_index"] = np.arange(row_count, row_count + batch.num_rows)
            if pending:
                pending.result()
            pending = executor.submit(insert_batch, pa.table(columns), row_count == 0)
            row_count += batch.num_rows
        if pending is None:
            raise InputError(f"{table.source.name} has no rows")
        pending.result()


def _merge_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Merge small batches, since each SQL statement has a fixed cost."""
    pending: list[pa.RecordBatch] = []
    row_count = byte_count = 0
    for batch in batches:
        pending.append(batch)
        row_count += batch.num_rows
        byte_count += batch.get_total_buffer_size()
        if row_count >= _BATCH_ROWS or (row_count and byte_count >= _BATCH_BYTES):
            yield pa.concat_batches(pending)
            pending, row_count, byte_count = [], 0, 0
    if row_count:
        yield pa.concat_batches(pending)


def fetch_row(database: Database, query: str) -> tuple[Any, ...]:
    return database.execute(query).fetchall()[0]
