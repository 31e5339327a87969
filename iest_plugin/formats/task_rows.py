"""Rows of an IEST or EmoInt file, as published or as saved by a spreadsheet."""

import csv
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from iest_plugin.common.errors import PathLike
from iest_plugin.formats.lines import HEAD_ROWS, read_lines
from iest_plugin.formats.paths import get_display_name
from iest_plugin.formats.quotes import Quoting, detect_quoting, unquote_cell
from iest_plugin.text.markers import IEST_TRIGGER

logger = logging.getLogger(__name__)

NumberedCells = tuple[int, list[str]]

SEPARATOR_HINT = (
    "A tweet cannot contain a tab or line break, and needs quotes if it contains the separator"
)


class TaskLayout(NamedTuple):
    """A task's rows are identified by their width and by the values of the emotion column."""

    columns: Sequence[str]
    emotion_index: int
    emotions: Sequence[str]

    def matches_width(self, cells: list[str]) -> bool:
        return len(strip_padding(cells)) <= len(self.columns) <= len(cells)

    def matches_row(self, cells: list[str]) -> bool:
        return (
            self.matches_width(cells) and normalize_cell(cells[self.emotion_index]) in self.emotions
        )


class TaskFile:
    """A file parsed with `layout`.

    `is_recognized` is true if most leading rows match the layout. Otherwise the separator is a tab.
    """

    def __init__(self, iter_lines: Callable[[], Iterable[str]], layout: TaskLayout) -> None:
        self._iter_lines, self.layout = iter_lines, layout
        separator = next(filter(self._is_separator, "\t,;"), None)
        self.is_recognized = separator is not None
        self.separator = separator or "\t"
        head = self._read_head(self.separator)
        rows = [cells for _, cells in head] if self.is_recognized else []
        self._title_rows = list(takewhile(self._is_title, rows))
        self._first_line, self.first_row = head[len(self._title_rows)] if head else (1, [])
        self.preamble_rows = list(takewhile(lambda cells: not layout.matches_row(cells), rows))

    @property
    def may_have_header(self) -> bool:
        """Whether the first row resembles column names more than a valid or malformed data row."""
        cells = strip_padding(self.first_row)
        is_data = (
            self.layout.matches_row(self.first_row) or _has_trigger(cells) or cells[0].isdigit()
        )
        return len(cells) > 1 and not is_data

    @property
    def notes(self) -> list[str]:
        note = f"The first tweet is on line {self._first_line}; the preceding lines were skipped."
        return [note] if self._title_rows else []

    def iter_rows(self) -> Iterator[NumberedCells]:
        """Yield the non-blank rows after the title."""
        is_quoted = self.separator == "\t" and self._has_csv_quoting
        for line_number, cells in self._split_lines(self.separator, self._first_line):
            yield line_number, list(map(unquote_cell, cells)) if is_quoted else cells

    def _split_lines(self, separator: str, first_line: int = 1) -> Iterator[NumberedCells]:
        for line_number, line in islice(enumerate(self._iter_lines(), 1), first_line - 1, None):
            cells = _split_line(line.rstrip("\r\n"), separator)
            if "".join(cells).strip():
                yield line_number, cells

    def _read_head(self, separator: str) -> list[NumberedCells]:
        return list(islice(self._split_lines(separator), HEAD_ROWS))

    def _is_separator(self, separator: str) -> bool:
        head = self._read_head(separator)
        rows = [cells for _, cells in head if self.layout.matches_row(cells) and cells[1].strip()]
        if separator != "\t":  # "sad, but true" is prose.
            rows = [cells for cells in rows if not cells[1].startswith(" ")]
        # A majority suffices, so that a malformed row is reported and does not change the format.
        return 2 * len(rows) > len(head) and (separator == "\t" or len(rows) > 1)

    def _is_title(self, cells: list[str]) -> bool:
        """Return whether `cells` is one cell, and not a data row without separators or label."""
        words = normalize_cell(cells[0]).split()
        if not words or any(map(str.strip, cells[1:])) or _has_trigger(cells):
            return False
        index = self.layout.emotion_index
        offset_from_end = len(self.layout.columns) - index
        emotion = words[-offset_from_end:][0] if index else words[0]
        return emotion not in self.layout.emotions

    @cached_property
    def _has_csv_quoting(self) -> bool:
        """The published files have no quoting, and some of their tweets are enclosed in quotes."""
        lines = ("\t".join(cells) for _, cells in self._split_lines("\t", self._first_line))
        return detect_quoting(lines, "\t") is Quoting.CSV


def read_task_rows(
    path: PathLike, layout: TaskLayout, encoding: str | None = None
) -> list[NumberedCells]:
    lines = [line for _, line in read_lines(path, encoding)]
    file = TaskFile(lambda: lines, layout)
    for note in file.notes:
        logger.warning("%s: %s", get_display_name(path), note)
    return [(line_number, strip_padding(cells)) for line_number, cells in file.iter_rows()]


def normalize_cell(cell: str) -> str:
    return cell.strip().strip('"').lower()


def strip_padding(cells: list[str]) -> list[str]:
    """Remove the trailing empty cells that a spreadsheet adds to a row."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _has_trigger(cells: list[str]) -> bool:
    return any(IEST_TRIGGER in cell for cell in cells)


def _split_line(line: str, separator: str) -> list[str]:
    if separator != "\t" and '"' in line:
        with suppress(csv.Error):  # Invalid CSV quoting means that the quotes are literal.
            return next(csv.reader([line], delimiter=separator, strict=True))
    return ["" if cell == '""' else cell for cell in line.split(separator)]
