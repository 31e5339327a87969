"""Consecutive rows of a table, stored by column."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables.cells import format_cell

CHUNK_ROWS = 1024
# A chunk ends with the row that reaches this size, so that large cells do not increase memory use.
CHUNK_CHARACTERS = 2_000_000

Column = Sequence[Any]
NumberedRow = tuple[int, list[Any]]


class Row(NamedTuple):
    line: int
    cells: list[Any]
    text: str | None = None


@dataclass
class Chunk:
    """A picklable group of rows from one file.

    # Parameters

    lines : The first line of each row; the row number for Parquet and xlsx.
    texts : The text to label for each row; None for a null cell or a record that is not a post.
    first_index : The 0-based index of the first row in the table.
    """

    source_name: str
    lines: Sequence[int]
    texts: list[str | None] = field(default_factory=list, kw_only=True)
    first_index: int = field(default=0, kw_only=True)

    def __len__(self) -> int:
        return len(self.lines)

    def get_columns(self, indices: Sequence[int] | None = None) -> list[Column]:
        """Return the cells of the columns at `indices`, by default of all columns."""
        raise NotImplementedError

    def convert_texts(self, cells: Column, column_name: str) -> list[str | None]:
        """Return `cells`, one for each row, as texts."""
        if set(map(type, cells)) <= {str, type(None)}:
            return list(cells)
        for line, cell in zip(self.lines, cells, strict=True):
            if isinstance(cell, (list, dict)):
                cause = (
                    f"{column_name!r} contains a list or an object, not a text; select a nested "
                    "field with a dotted path in --text-column"
                )
                raise InputError.at(self.source_name, line, cause)
        # pandas writes a missing text as NaN.
        return [None if cell is None or cell != cell else format_cell(cell) for cell in cells]


@dataclass
class CellChunk(Chunk):
    columns: list[Column]

    def get_columns(self, indices: Sequence[int] | None = None) -> list[Column]:
        return self.columns if indices is None else [self.columns[index] for index in indices]


ChunkReader = Callable[[int], Iterator[Chunk]]


def join_cells(cells: list[Any]) -> str:
    try:
        return "".join(cells)
    except TypeError:
        return "".join(map(format_cell, cells))


def group_rows(source_name: str, rows: Iterable[NumberedRow], max_rows: int) -> Iterator[Chunk]:
    """Group `rows`, which must have equal lengths, into chunks."""
    lines, cell_lists, character_count = [], [], 0
    for line, cells in rows:
        lines.append(line)
        cell_lists.append(cells)
        character_count += len(join_cells(cells)) + len(cells)
        if len(lines) == max_rows or character_count >= CHUNK_CHARACTERS:
            yield CellChunk(source_name, lines, list(zip(*cell_lists, strict=True)))
            lines, cell_lists, character_count = [], [], 0
    if lines:
        yield CellChunk(source_name, lines, list(zip(*cell_lists, strict=True)))
