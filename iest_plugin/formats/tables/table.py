"""The common representation of all input formats."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables.chunks import CHUNK_ROWS, Chunk, ChunkReader, Row
from iest_plugin.formats.tables.columns import check_column_count
from iest_plugin.formats.tables.sources import Source

if TYPE_CHECKING:
    import pyarrow

ArrayReader = Callable[[Sequence[int]], Iterator[list["pyarrow.Array"]]]

_BATCH_ROWS = 16_384
_create_row = partial(tuple.__new__, Row)  # `Row(...)` runs Python code for each row.


@dataclass
class Table:
    """An open table. Every iteration starts at the first row, and has one cell for each column.

    # Parameters

    text_index : None only if `ReadOptions.require_text` is false.
    notes : Messages for the user about how the file was read.
    metadata_columns : Column indices by `id`, `time`, `author` and `language`, for an export.
    has_derived_texts : The texts are computed by an export layout and may differ from the cells.
    prefers_bom : The input had a BOM or came from a spreadsheet, so CSV output needs a BOM.
    arrow_schema : The column types of a Parquet table.
    read_arrays : A faster way to read columns as Arrow arrays than converting chunks.
    """

    source: Source
    format: str
    columns: list[str]
    text_index: int | None
    read_chunks: ChunkReader
    notes: list[str] = field(default_factory=list)
    metadata_columns: dict[str, int] = field(default_factory=dict)
    has_derived_texts: bool = False
    prefers_bom: bool = False
    arrow_schema: "pyarrow.Schema | None" = None
    read_arrays: ArrayReader | None = None

    def __post_init__(self) -> None:
        check_column_count(self.source.name, len(self.columns))

    def iter_chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        """Yield non-empty chunks, whose boundaries depend only on the input and `max_rows`."""
        row_count = 0
        for chunk in self.read_chunks(max_rows):
            chunk.first_index = row_count
            row_count += len(chunk)
            yield chunk

    def iter_rows(self) -> Iterator[Row]:
        for chunk in self.iter_chunks():
            lines = chunk.lines
            if chunk.source_name != self.source.name:
                lines = [_PartLine(line, chunk.source_name) for line in lines]
            cell_lists = map(list, zip(*chunk.get_columns(), strict=True))
            yield from map(_create_row, zip(lines, cell_lists, chunk.texts, strict=True))

    def iter_record_batches(self, indices: Sequence[int]) -> Iterator["pyarrow.RecordBatch"]:
        """Yield the columns at `indices`, for the rows of `iter_rows`.

        Parquet columns keep their types, and other columns are strings. The column at `text_index`
        has the rows' texts.
        """
        import pyarrow as pa

        from iest_plugin.formats.tables.arrow_arrays import convert_chunks

        if self.read_arrays and not (self.has_derived_texts and self.text_index in indices):
            batches = self.read_arrays(indices)
        else:
            batches = convert_chunks(self.iter_chunks(_BATCH_ROWS), indices, self.text_index)
        names = [self.columns[index].encode(errors="replace").decode() for index in indices]
        return (pa.record_batch(arrays, names=names) for arrays in batches)

    def locate_row(self, row_index: int) -> tuple[str, int]:
        """Return the file name and line of a 0-based row. This reads the table up to that row."""
        for chunk in self.iter_chunks():
            if row_index < len(chunk):
                return chunk.source_name, chunk.lines[row_index]
            row_index -= len(chunk)
        raise IndexError(f"row_index is {row_index} rows past the end of {self.source.name}")

    def create_row_error(self, row_index: int, cause: str) -> InputError:
        return InputError.at(*self.locate_row(row_index), cause)


class _PartLine(int):
    """A line number in one file of a multi-file table. Messages show it with the file's name."""

    part_name: str

    def __new__(cls, line: int, part_name: str = "") -> "_PartLine":
        instance = super().__new__(cls, line)
        instance.part_name = part_name
        return instance

    def __str__(self) -> str:
        return f"{int(self)} of {self.part_name}"
