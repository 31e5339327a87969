"""Readers for files without a header: one text per line, and the IEST and EmoInt layouts."""

from collections.abc import Callable, Iterator, Sequence

from iest_plugin.common.errors import InputError
from iest_plugin.formats.emoint import EMOINT_LAYOUT, restore_line_breaks
from iest_plugin.formats.iest import IEST_LAYOUT, is_dummy_column
from iest_plugin.formats.tables.chunks import Chunk, Column, NumberedRow, group_rows
from iest_plugin.formats.tables.columns import TEXT_NAMES, find_column, get_text_index
from iest_plugin.formats.tables.sources import Source
from iest_plugin.formats.tables.table import Table
from iest_plugin.formats.tables.text_selection import derive_texts, select_text
from iest_plugin.formats.task_rows import SEPARATOR_HINT, TaskFile, normalize_cell, strip_padding

_SEMEVAL_HEADER = ["id", "tweet", "affect dimension", "intensity score"]


def detect_task_format(head: list[str], text_column: str | None) -> str | None:
    """Return `iest` or `emoint` if the lines in `head` have that layout and no custom header."""
    for format, layout in (("iest", IEST_LAYOUT), ("emoint", EMOINT_LAYOUT)):
        file = TaskFile(lambda: head, layout)
        if format == "emoint" and file.separator == "\t" and _is_semeval_header(file.first_row):
            return format
        preamble_cells = [cell for cells in file.preamble_rows for cell in cells]
        has_text_name = find_column(preamble_cells, text_column, TEXT_NAMES) is not None
        if file.is_recognized and not has_text_name and not file.may_have_header:
            return format
    return None


def read_plain_lines(source: Source) -> Table:
    """A blank line before the last text is an empty text, so that row N is line N."""

    def iter_rows() -> Iterator[NumberedRow]:
        last_text_line = 0
        for line_number, line in enumerate(source.iter_lines(), start=1):
            if line.strip():
                for blank_line in range(last_text_line + 1, line_number):
                    yield blank_line, [""]
                yield line_number, [line.rstrip("\r\n")]
                last_text_line = line_number

    return select_text(_create_table(source, "lines", ["text"], iter_rows, []))


def read_iest_layout(source: Source) -> Table:
    file = TaskFile(source.iter_lines, IEST_LAYOUT)

    def iter_rows() -> Iterator[NumberedRow]:
        return _iter_checked_rows(source, file)

    has_dummy_labels = is_dummy_column(cells[0].strip().lower() for _, cells in iter_rows())
    columns = ["dummy_label", "text"] if has_dummy_labels else IEST_LAYOUT.columns
    return select_text(_create_table(source, "iest", columns, iter_rows, file.notes))


def read_emoint_layout(source: Source) -> Table:
    file = TaskFile(source.iter_lines, EMOINT_LAYOUT)

    def iter_rows() -> Iterator[NumberedRow]:
        return (row for row in _iter_checked_rows(source, file) if not _is_semeval_header(row[1]))

    def get_texts(chunk: Chunk) -> Column:
        return list(map(restore_line_breaks, chunk.get_columns([index])[0]))

    _, first_row = next(file.iter_rows(), (0, []))
    columns = strip_padding(first_row) if _is_semeval_header(first_row) else EMOINT_LAYOUT.columns
    index = get_text_index(source.name, columns, source.options.text_column)
    table = _create_table(source, "emoint", columns, iter_rows, file.notes)
    return derive_texts(table, index, get_texts)


def _is_semeval_header(cells: list[str]) -> bool:
    return list(map(normalize_cell, strip_padding(cells))) == _SEMEVAL_HEADER


def _create_table(
    source: Source,
    format: str,
    columns: Sequence[str],
    iter_rows: Callable[[], Iterator[NumberedRow]],
    notes: list[str],
) -> Table:
    def read_chunks(max_rows: int) -> Iterator[Chunk]:
        return group_rows(source.name, iter_rows(), max_rows)

    return Table(source, format, list(columns), None, read_chunks, notes)


def _iter_checked_rows(source: Source, file: TaskFile) -> Iterator[NumberedRow]:
    columns = file.layout.columns
    for line_number, cells in file.iter_rows():
        if not file.layout.matches_width(cells):
            cause = f"expected {', '.join(columns)}; found {len(strip_padding(cells))} cells"
            raise InputError.at(source.name, line_number, f"{cause}. {SEPARATOR_HINT}")
        yield line_number, cells[: len(columns)]
