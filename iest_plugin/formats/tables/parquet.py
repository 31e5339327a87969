"""The Parquet reader."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables.chunks import CHUNK_CHARACTERS, Chunk, Column
from iest_plugin.formats.tables.columns import TEXT_NAMES, find_column, make_unique_names
from iest_plugin.formats.tables.sources import Source
from iest_plugin.formats.tables.table import Table
from iest_plugin.formats.tables.text_selection import select_text

_SAMPLE_ROWS = 32
_ARRAY_ROWS = 65_536
_ARRAY_BYTES = 16 << 20
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass
class ArrowChunk(Chunk):
    """`binary_text_indices` are the binary columns of `batch` that contain UTF-8 text."""

    batch: pa.RecordBatch
    binary_text_indices: frozenset[int]

    def get_columns(self, indices: Sequence[int] | None = None) -> list[Column]:
        return [
            _convert_array(self.batch.column(index), index in self.binary_text_indices)
            for index in (range(self.batch.num_columns) if indices is None else indices)
        ]


def read_parquet(source: Source, partition_values: dict[str, str | None] | None = None) -> Table:
    """Read `source`, with a constant column for each of the `partition_values`."""
    reader = _ParquetReader(source, partition_values or {})
    table = Table(
        source,
        "parquet",
        reader.schema.names,
        None,
        reader.iter_chunks,
        arrow_schema=reader.schema,
        read_arrays=reader.iter_arrays,
    )
    return select_text(table)


def parse_partition_values(path: str) -> dict[str, str | None]:
    """Return the values in the `key=value` directories of a partitioned data set."""
    pairs = (part.split("=", 1) for part in PurePath(path).parts[:-1] if "=" in part)
    return {key: None if value == _NULL_PARTITION else unquote(value) for key, value in pairs}


class _ParquetReader:
    def __init__(self, source: Source, partition_values: dict[str, str | None]) -> None:
        self._source = source
        with self._open_file() as file:
            stored_schema = file.schema_arrow
            sample = next(file.iter_batches(_SAMPLE_ROWS, use_threads=False), None)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            # The metadata understates dictionary-encoded cells, and the sample misses later ones.
            self._row_bytes = max(
                [group.total_byte_size // max(group.num_rows, 1) for group in groups]
                + [sample.nbytes // len(sample) if sample else 0, 1]
            )
            self._range_index = _find_range_index(stored_schema, file.metadata.num_rows)
        self._constants = {
            name: value
            for name, value in partition_values.items()
            if name not in stored_schema.names
        }
        self._stored_names = stored_schema.names
        self._offset = int(self._range_index is not None)
        fields = [*stored_schema, *(pa.field(name, pa.string()) for name in self._constants)]
        if self._range_index:
            fields.insert(0, pa.field(self._range_index[0], pa.int64()))
        # Without the pandas metadata, a materialised range index is an ordinary column.
        metadata = dict(stored_schema.metadata or {})
        if self._range_index:
            del metadata[b"pandas"]
        self.schema = pa.schema(fields, metadata or None)
        text_index = find_column(self._stored_names, source.options.text_column, TEXT_NAMES)
        self._binary_text_indices = frozenset(
            index + self._offset
            for index, field in enumerate(stored_schema)
            if _is_binary(field.type)
            and (index == text_index or (sample and _contains_text(sample.column(index))))
        )

    def iter_chunks(self, max_rows: int) -> Iterator[Chunk]:
        first_row = 1
        for arrays in self._read_arrays(range(len(self.schema)), max_rows, CHUNK_CHARACTERS):
            batch = pa.record_batch(arrays, schema=self.schema.remove_metadata())
            lines = range(first_row, first_row + len(batch))
            yield ArrowChunk(self._source.name, lines, batch, self._binary_text_indices)
            first_row = lines.stop

    def iter_arrays(self, indices: Sequence[int]) -> Iterator[list[pa.Array]]:
        for arrays in self._read_arrays(indices, _ARRAY_ROWS, _ARRAY_BYTES):
            yield [
                pa.array(_convert_array(array, True), pa.string())
                if index in self._binary_text_indices
                else array
                for index, array in zip(indices, arrays, strict=True)
            ]

    def _read_arrays(
        self, indices: Sequence[int], max_rows: int, max_bytes: int
    ) -> Iterator[list[pa.Array]]:
        stored_count, start = len(self._stored_names), 0
        selected = sorted({i - self._offset for i in indices} & set(range(stored_count))) or [0]
        # Arrow selects columns by name, and treats a dotted name as a prefix.
        if len(set(self._stored_names)) < stored_count or "." in "".join(self._stored_names):
            selected = list(range(stored_count))
        names = None if len(selected) == stored_count else [self._stored_names[i] for i in selected]
        with self._open_file() as file:
            row_count = max(1, min(max_rows, max_bytes // self._row_bytes))
            for batch in file.iter_batches(row_count, columns=names, use_threads=False):
                if len(batch):
                    arrays = dict(zip(selected, batch.columns, strict=True))
                    rows = slice(start, start + len(batch))
                    yield [self._get_array(index - self._offset, arrays, rows) for index in indices]
                    start = rows.stop
                    fitting_rows = max_bytes * len(batch) // max(batch.nbytes, 1)
                    file.reader.set_batch_size(max(1, min(row_count, fitting_rows)))

    def _get_array(self, index: int, stored_arrays: dict[int, pa.Array], rows: slice) -> pa.Array:
        if index in stored_arrays:
            return stored_arrays[index]
        if index < 0 and self._range_index:
            return pa.array(self._range_index[1][rows], pa.int64())
        value = list(self._constants.values())[index - len(self._stored_names)]
        return pa.repeat(pa.scalar(value, pa.string()), rows.stop - rows.start)

    @contextmanager
    def _open_file(self) -> Iterator[pq.ParquetFile]:
        try:
            # Arrow would interpret a path that contains a colon as a URI.
            with open(self._source.path, "rb") as file:
                # In nanoseconds, an INT96 timestamp overflows outside the years 1677 to 2262.
                yield pq.ParquetFile(
                    file, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
                )
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"{self._source.name} is not a complete Parquet file: {error}"
            ) from None


def _find_range_index(schema: pa.Schema, row_count: int) -> tuple[str, range] | None:
    """Return the name and values of a pandas RangeIndex, which is stored only in the metadata."""
    try:
        (index,) = schema.pandas_metadata["index_columns"]
        values = range(index["start"], index["stop"], index["step"])
    except (KeyError, TypeError, ValueError):
        return None
    if len(values) != row_count or (index.get("name") is None and values == range(row_count)):
        return None
    return make_unique_names([str(index.get("name") or "index")], schema.names)[0], values


def _is_binary(data_type: pa.DataType) -> bool:
    value_type = data_type.value_type if pa.types.is_dictionary(data_type) else data_type
    return value_type in (pa.binary(), pa.large_binary(), pa.binary_view())


def _contains_text(array: pa.Array) -> bool:
    """Return whether a binary `array` is a string column that lacks the UTF-8 annotation."""
    try:
        text = b" ".join(filter(None, array.to_pylist())).decode()
    except UnicodeDecodeError:
        return False
    return bool(text) and min("".join(text.split()), default=" ") >= " "


def _convert_array(array: pa.Array, is_binary_text: bool) -> list[Any]:
    try:
        cells = array.to_pylist()
    except UnicodeDecodeError:
        cells, is_binary_text = array.cast(pa.binary()).to_pylist(), True
    except (OverflowError, ValueError):  # A date or time is outside the range of `datetime`.
        return array.cast(pa.string()).to_pylist()
    if is_binary_text:
        return [None if cell is None else cell.decode(errors="replace") for cell in cells]
    return cells
