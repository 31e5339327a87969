"""CSV and TSV output."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from iest_plugin.formats.tables.cells import encode_utf8, format_cell
from iest_plugin.formats.tables.chunks import Chunk, Column
from iest_plugin.formats.tables.encoders.base import (
    AddedTypes,
    EncodedChunk,
    Encoder,
    Writer,
    format_added_cells,
    format_scalars,
)
from iest_plugin.formats.tables.table import Table

_FORMULA = re.compile(r"[\t\r]*[=+\-@]")
_FORMULA_PREFIXES = tuple("\t\r=+-@")
# Matches in cells joined by line breaks wherever a cell may be a formula.
_FORMULA_LINE = re.compile(r"\n[\t\r=+\-@]")
_NUMBER = re.compile(r"[+-]([.,]?[0-9][0-9.,]*([eE][+-]?[0-9]+)?%?|inf)")


class CsvEncoder(Encoder):
    """Quotes cells as `csv.writer` does, but by column, which is several times faster."""

    separator = ","

    def __init__(self, table: Table, added_types: AddedTypes, escape_formulas: bool) -> None:
        super().__init__(table, added_types, escape_formulas)
        self._bom = codecs.BOM_UTF8 if table.prefers_bom else b""

    def encode(self, chunk: Chunk, added_columns: Sequence[Any]) -> EncodedChunk:
        columns = [self._format_column(cells) for cells in chunk.get_columns()]
        for cells, cell_type in zip(added_columns, self.added_types.values(), strict=True):
            if cell_type in (float, bool):
                columns.append((format_scalars(cells, ""), 0))
            else:
                columns.append(self._format_column(format_added_cells(cells, cell_type)))
        content, escaped_count, replaced_count = self._join_columns(columns)
        if chunk.first_index == 0:  # The first chunk also reports the counts of the header.
            header = self._encode_header()
            escaped_count += header.escaped_formulas
            replaced_count += header.replaced_surrogates
        return EncodedChunk(content, escaped_count, replaced_count)

    @contextmanager
    def open_writer(self, stream: IO[bytes]) -> Iterator[Writer]:
        stream.write(self._bom + self._encode_header().content)
        yield lambda encoded: stream.write(encoded.content)

    def _encode_header(self) -> EncodedChunk:
        return self._join_columns([self._format_column([name]) for name in self.column_names])

    def _join_columns(self, columns: list[tuple[Sequence[str], int]]) -> EncodedChunk:
        rows: Iterator[str] = map(
            self.separator.join, zip(*(cells for cells, _ in columns), strict=True)
        )
        if len(columns) == 1:  # A blank line is not a row.
            rows = (row or '""' for row in rows)
        content, replaced_count = encode_utf8("\n".join([*rows, ""]))
        return EncodedChunk(content, sum(count for _, count in columns), replaced_count)

    def _format_column(self, cells: Column) -> tuple[Sequence[str], int]:
        """Return `cells` as CSV fields, and the number of escaped formulas."""
        try:
            joined = "\n".join(["", *cells])
        except TypeError:
            cells = list(map(format_cell, cells))
            joined = "\n".join(["", *cells])
        escaped_count, separator = 0, self.separator
        if self.escape_formulas and _FORMULA_LINE.search(joined):
            cells = list(cells)
            for index, cell in enumerate(cells):
                if cell.startswith(_FORMULA_PREFIXES) and _is_formula(cell):
                    cells[index] = "'" + cell
                    escaped_count += 1
        if (
            separator in joined
            or '"' in joined
            or "\r" in joined
            or joined.count("\n") > len(cells)
        ):
            cells = [
                '"' + cell.replace('"', '""') + '"'
                if separator in cell or '"' in cell or "\n" in cell or "\r" in cell
                else cell
                for cell in cells
            ]
        return cells, escaped_count


class TsvEncoder(CsvEncoder):
    separator = "\t"


def _is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)
