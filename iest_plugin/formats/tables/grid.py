"""Conversion of a grid of cells, such as a CSV file or a worksheet, to a table."""

from collections.abc import Callable, Iterator
from itertools import dropwhile, islice

from iest_plugin.common.errors import InputError
from iest_plugin.formats.lines import HEAD_ROWS
from iest_plugin.formats.tables.cells import format_cell
from iest_plugin.formats.tables.chunks import Chunk, NumberedRow, group_rows, join_cells
from iest_plugin.formats.tables.columns import TEXT_NAMES, check_column_count, find_column
from iest_plugin.formats.tables.headers import count_values, find_header, is_data_row
from iest_plugin.formats.tables.sources import Source
from iest_plugin.formats.tables.table import Table
from iest_plugin.formats.tables.text_selection import select_text, use_text_column

_NO_HEADER_HINT = (
    ". If it has no header, add --no-header, or --input-format lines for one text per line"
)


class Grid:
    """The rows of `iter_cells`, split into a header and a body of constant width.

    # Parameters

    is_sparse : Rows omit their trailing empty cells, so a short row is not reported.

    # Attributes

    header_line : The first line of the header row; 0 without a header.
    names : The name of every column in the file.
    column_indices : The indices in `names` of the table's columns.
    """

    def __init__(
        self,
        source: Source,
        iter_cells: Callable[[], Iterator[NumberedRow]],
        is_sparse: bool = False,
    ) -> None:
        self.source, self._iter_cells, self._is_sparse = source, iter_cells, is_sparse
        self.notes: list[str] = []
        self._reported_problems: set[str] = set()
        self.header_line, self.names = self._read_header()
        check_column_count(source.name, len(self.names))
        self.column_indices = self._find_used_columns()

    def create_table(self, format: str) -> Table:
        options = self.source.options
        columns = [self.names[index] for index in self.column_indices]
        table = Table(self.source, format, columns, None, self.iter_chunks, self.notes)
        if not options.header and len(columns) == 1 and options.text_column is None:
            return use_text_column(table, 0)
        return select_text(table, _NO_HEADER_HINT if options.header else "")

    def iter_chunks(self, max_rows: int) -> Iterator[Chunk]:
        return group_rows(self.source.name, self.iter_rows(), max_rows)

    def iter_rows(self) -> Iterator[NumberedRow]:
        names, indices, width = self.names, self.column_indices, len(self.names)
        has_unused_columns = len(indices) < width
        for row in self._iter_body():
            line, cells = row
            if len(cells) != width:
                cells = self._resize_row(line, cells)
                row = line, cells
            elif cells == names and width > 1:
                note = f"Line {line} is the first repetition of the header; all were skipped."
                self._report_once("repeated_header", note)
                continue
            yield (line, [cells[index] for index in indices]) if has_unused_columns else row

    def _read_header(self) -> tuple[int, list[str]]:
        name, options = self.source.name, self.source.options
        head = list(islice(self._iter_cells(), HEAD_ROWS))
        if not any(count_values(cells) for _, cells in head):
            raise InputError(f"{name} has no values in its first {HEAD_ROWS} rows")
        if not options.header:
            width = max(len(cells) for _, cells in self._iter_cells())
            return 0, [f"column_{number}" for number in range(1, width + 1)]
        header = find_header(head, options) or max(head, key=lambda row: count_values(row[1]))
        header_line, names = header[0], list(map(format_cell, header[1]))
        text_index = None if options.text_column else find_column(names, None, TEXT_NAMES)
        body = [cells for line, cells in head if line > header_line]
        if text_index is not None and is_data_row(names, body, text_index):
            cause = (
                f"this appears to be a data row with the value {names[text_index]!r}, not a "
                "header. Add --no-header and select a column such as --text-column "
                f"column_{len(names)}; if it is a header, add --text-column {names[text_index]!r}"
            )
            raise InputError.at(name, header_line, cause)
        if any(count_values(cells) for line, cells in head if line < header_line):
            self.notes.append(
                f"The header is on line {header_line}; the preceding lines were skipped."
            )
        return header_line, names

    def _iter_body(self) -> Iterator[NumberedRow]:
        # In a table of one column, CSV writes an empty text as "".
        empty_text = [""] if len(self.names) == 1 else None
        for row in dropwhile(lambda row: row[0] <= self.header_line, self._iter_cells()):
            cells = row[1]
            # Testing the first cell avoids joining the cells of most rows.
            first_cell = cells[0] if cells else None
            has_value = type(first_cell) is str and first_cell.strip()
            if has_value or join_cells(cells).strip() or cells == empty_text:
                yield row

    def _find_used_columns(self) -> list[int]:
        """Exclude the columns with neither a name nor a value, which spreadsheets add."""
        unused_indices = {index for index, name in enumerate(self.names) if not name.strip()}
        for _, cells in self._iter_body() if unused_indices else ():
            unused_indices -= {
                index
                for index, cell in enumerate(cells)
                if index in unused_indices and cell not in (None, "") and count_values([cell])
            }
            if not unused_indices:
                break
        return [index for index in range(len(self.names)) if index not in unused_indices]

    def _resize_row(self, line: int, cells: list) -> list:
        width = len(self.names)
        if count_values(cells[width:]):
            cause = (
                f"found {len(cells)} cells under a header of {width}; name every column, and "
                "quote each text that contains the separator"
            )
            raise InputError.at(self.source.name, line, cause)
        if len(cells) <= self.column_indices[-1] and not self._is_sparse:
            self._report_once(
                "short_row",
                f"Line {line} is the first with fewer cells than the header; missing cells are "
                "read as empty. An unquoted line break causes this.",
            )
        return cells[:width] + [None] * (width - len(cells))

    def _report_once(self, problem: str, note: str) -> None:
        if problem not in self._reported_problems:
            self._reported_problems.add(problem)
            self.notes.append(note)
