"""Detection of the header row in a grid of cells, such as a CSV file or a worksheet."""

from collections.abc import Iterator, Sequence
from typing import Any

from iest_plugin.formats.exports.posts import detect_layout
from iest_plugin.formats.tables.cells import format_cell
from iest_plugin.formats.tables.chunks import NumberedRow
from iest_plugin.formats.tables.columns import find_column
from iest_plugin.formats.tables.sources import ReadOptions


def count_values(cells: Sequence[Any]) -> int:
    """Return the number of non-blank cells."""
    return sum(bool(format_cell(cell).strip()) for cell in cells)


def find_header(head: Sequence[NumberedRow], options: ReadOptions) -> NumberedRow | None:
    """Return the first row that has an expected column name and follows at most a title."""
    candidates = list(_iter_candidates(head, options.expected_names))
    # A title can be an expected name, such as "Tweet". The table after it is then wider.
    for header_line, header in candidates[1:]:
        width = _get_width(header)
        widths = [_get_width(cells) for line, cells in head if line > header_line]
        body_widths = [body_width for body_width in widths if body_width]
        if _get_width(candidates[0][1]) < width and 2 * body_widths.count(width) > len(body_widths):
            return header_line, header
    return next(iter(candidates), None)


def is_data_row(names: list[str], body: Sequence[list[Any]], text_index: int) -> bool:
    """Return whether the supposed header `names` is a data row with a value such as `tweet`.

    The column at `text_index` then holds single words while another holds sentences, and some cell
    of `names` resembles the cells below it.
    """
    rows = [list(map(format_cell, cells)) for cells in body if len(cells) == len(names)]
    columns = list(zip(*(row for row in rows if row != names), strict=True))
    if not columns or any(len(cell.split()) > 1 for cell in columns[text_index]):
        return False
    sentence_indices = [
        index
        for index, cells in enumerate(columns)
        if 2 * sum(len(cell.split()) > 1 for cell in cells) > len(cells)
    ]
    return bool(sentence_indices) and (
        names[text_index] in columns[text_index]
        or any(len(names[index].split()) > 2 for index in sentence_indices)
        or any(
            all(cell[:1].isdigit() for cell in (name, *cells))
            for name, cells in zip(names, columns, strict=True)
        )
    )


def _get_width(cells: Sequence[Any]) -> int:
    """Return the number of cells up to the last non-blank one."""
    return max((width for width, cell in enumerate(cells, 1) if count_values([cell])), default=0)


def _iter_candidates(head: Sequence[NumberedRow], names: Sequence[str]) -> Iterator[NumberedRow]:
    previous_counts: list[int] = []  # The value counts of the rows since the last blank row.
    for line, cells in head:
        value_count = count_values(cells)
        # After rows of the same width, a cell such as "text" is a value and not a column name.
        if previous_counts == [1] or all(count < value_count for count in previous_counts):
            columns = [format_cell(cell) for cell in cells]
            has_name = find_column(columns, None, names) is not None
            if has_name or detect_layout(dict.fromkeys(columns), is_flat=True):
                yield line, cells
        previous_counts = [*previous_counts, value_count] if value_count else []
