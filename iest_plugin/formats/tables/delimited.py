"""The CSV and TSV reader."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, repeat
from operator import add
from typing import Any, NamedTuple

from iest_plugin.common.errors import InputError
from iest_plugin.formats.lines import HEAD_ROWS, MAX_LINE_CHARACTERS
from iest_plugin.formats.paths import get_suffix_format
from iest_plugin.formats.quotes import Quoting, detect_quoting
from iest_plugin.formats.tables.chunks import NumberedRow
from iest_plugin.formats.tables.grid import Grid
from iest_plugin.formats.tables.headers import count_values, find_header
from iest_plugin.formats.tables.sources import Source
from iest_plugin.formats.tables.table import Table

_SEPARATORS = ",\t;|"
# A Unicode noncharacter, used as the separator of a one-column table so that no line is split.
NO_SEPARATOR = "\ufdd1"
_COLUMN_NAME = re.compile(r"([^\W\d][\w.()/#-]*( [\w.()/#-]+){0,2})?")


class Dialect(NamedTuple):
    separator: str
    is_quoted: bool = True
    has_space_after_separator: bool = False


def read_delimited(source: Source, format: str) -> Table:
    dialect, header_line = _detect_dialect(source, format)

    def iter_cells() -> Iterator[NumberedRow]:
        # A title is free text, and a quote in it must not open a cell.
        lines = source.iter_lines()
        title = [line.replace('"', "") for line in islice(lines, header_line - 1)]
        return _parse_rows(chain(title, lines), source, dialect)

    grid = Grid(source, iter_cells)

    def read_arrays(indices: Any) -> Iterator[Any]:
        from iest_plugin.formats.tables.delimited_arrow import read_delimited_arrays

        return read_delimited_arrays(grid, dialect, indices)

    table = grid.create_table("tsv" if dialect.separator == "\t" else "csv")
    if dialect.separator == NO_SEPARATOR and not get_suffix_format(source.name):
        table.notes.append(
            f"Line {header_line} ({table.columns[0]!r}) was read as a header; to read it as a "
            "text, add --input-format lines."
        )
    return replace(table, read_arrays=read_arrays)


def is_delimited(source: Source, head: list[str]) -> bool:
    """Return whether the lines in `head` are a table, as opposed to one text per line."""
    for separator in _SEPARATORS:
        rows = [row for row in _parse_head(head, source, separator) if count_values(row[1])]
        if not rows:
            continue
        width = _get_median_width(rows)
        header = find_header(rows, source.options)
        if header == rows[0] and count_values(header[1]) == 1:
            return True
        if header and width > 1 and len(header[1]) == width:
            return True
        # Prose contains commas, but rarely tabs or the same number of commas on every line.
        is_rectangular = all(len(cells) == width for _, cells in rows)
        has_names = is_rectangular and all(map(_COLUMN_NAME.fullmatch, rows[0][1]))
        if len(rows) > 1 and width > 1 and (has_names or separator == "\t"):
            return True
    return False


def _parse_rows(
    lines: Iterable[str], source: Source, dialect: Dialect, strict: bool = True
) -> Iterator[NumberedRow]:
    if not dialect.is_quoted:
        for line_number, line in enumerate(lines, start=1):
            line = line.rstrip("\r\n")
            yield line_number, line.split(dialect.separator) if line else []
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    reader = csv.reader(
        map(add, lines, repeat(source.text_format.line_end)),
        delimiter=dialect.separator,
        skipinitialspace=dialect.has_space_after_separator,
        strict=strict,
    )
    line_number = 1
    try:
        for cells in reader:
            yield line_number, cells
            line_number = reader.line_num + 1
    except csv.Error as error:
        if "new-line" in str(error):
            cause = "a carriage return is outside quotes; quote that text"
        else:
            cause = (
                "a cell opens with a quote that is not closed at its end, or within "
                f'{MAX_LINE_CHARACTERS:,} characters; write a quote inside quotes as ""'
            )
        raise InputError.at(source.name, line_number, cause) from None


def _parse_head(head: list[str], source: Source, separator: str) -> list[NumberedRow]:
    """Parse `head` leniently, up to the first error."""
    rows: list[NumberedRow] = []
    with suppress(InputError):
        for row in _parse_rows(head, source, Dialect(separator), strict=False):
            rows.append(row)
    return rows


def _get_median_width(rows: list[NumberedRow]) -> int:
    widths = sorted(len(cells) for _, cells in rows if count_values(cells))
    return widths[len(widths) // 2] if widths else 0


def _detect_dialect(source: Source, format: str) -> tuple[Dialect, int]:
    """Return the dialect and the line on which the table starts."""
    head = list(islice(source.iter_lines(), HEAD_ROWS))
    samples = {separator: _parse_head(head, source, separator) for separator in _SEPARATORS}
    headers = {
        separator: header
        for separator, rows in samples.items()
        if source.options.header and (header := find_header(rows, source.options))
    }
    if headers:
        # A single name is a header with every separator, so a header of several columns wins.
        ranks = {
            key: (len(cells) == 1, line, -len(cells)) for key, (line, cells) in headers.items()
        }
        separator = min(ranks, key=ranks.__getitem__)
    elif format == "tsv":
        separator = "\t"
    else:
        separator = max(samples, key=lambda key: _get_median_width(samples[key]))
    header_line, names = headers.get(separator, (1, []))
    dialect = Dialect(separator)
    if len(names) == 1:
        dialect = Dialect(NO_SEPARATOR)
    elif names and all(name.startswith(" ") for name in names[1:]):
        dialect = Dialect(separator, has_space_after_separator=True)
    if dialect.separator in ("\t", NO_SEPARATOR):
        is_quoted = _has_csv_quoting(source, dialect, header_line, bool(names))
        dialect = dialect._replace(is_quoted=is_quoted)
    return dialect, header_line


def _has_csv_quoting(source: Source, dialect: Dialect, first_line: int, has_header: bool) -> bool:
    """Return whether quotes are CSV quoting, as Excel writes it, or part of the texts."""

    def iter_lines() -> Iterator[str]:
        return islice(source.iter_lines(), first_line - 1, None)

    quoting = detect_quoting(iter_lines(), dialect.separator, has_header)
    if quoting is not Quoting.UNBALANCED:
        return quoting is Quoting.CSV
    counts = (line.count(dialect.separator) for line in iter_lines() if line.strip("\r"))
    first_count = next(counts)
    if first_count and all(count == first_count for count in counts):
        return False  # Every line is a complete row, so no cell spans lines.
    line_end = source.text_format.line_end
    with suppress(InputError):
        for _, cells in _parse_rows(iter_lines(), source, dialect):
            # After a valid multi-line cell, a later quoting error is reported with its line.
            if line_end in "".join(cells):
                break
        return True
    return False
