"""Columns of a CSV or TSV file through Arrow's parser.

Arrow accepts malformed quoting and keeps blank rows. Each block is therefore checked against the
subset of CSV on which Arrow and the row reader agree, and the row reader takes over at the first
block outside that subset.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from iest_plugin.formats.lines import MAX_LINE_CHARACTERS
from iest_plugin.formats.tables.arrow_arrays import convert_chunks
from iest_plugin.formats.tables.chunks import group_rows
from iest_plugin.formats.tables.delimited import NO_SEPARATOR, Dialect
from iest_plugin.formats.tables.grid import Grid

# A block is at most twice this size, so no line in it exceeds the line limit.
_READ_BYTES = MAX_LINE_CHARACTERS // 2
_FALLBACK_ROWS = 16_384


class _IrregularBlockError(Exception):
    pass


def read_delimited_arrays(
    grid: Grid, dialect: Dialect, indices: Sequence[int]
) -> Iterator[list[pa.Array]]:
    row_count = 0
    try:
        for arrays in _parse_blocks(grid, dialect, [grid.column_indices[i] for i in indices]):
            row_count += len(arrays[0])
            yield arrays
    except _IrregularBlockError:
        rows = islice(grid.iter_rows(), row_count, None)
        yield from convert_chunks(group_rows(grid.source.name, rows, _FALLBACK_ROWS), indices, None)


def _parse_blocks(grid: Grid, dialect: Dialect, indices: list[int]) -> Iterator[list[pa.Array]]:
    text_format = grid.source.text_format
    if (
        text_format.encoding not in ("utf-8", "utf-8-sig")
        or text_format.line_end != "\n"
        or dialect.has_space_after_separator
        or dialect.separator == NO_SEPARATOR
        or not grid.header_line
        or "\n" in "".join(grid.names)
    ):
        raise _IrregularBlockError
    names = [str(index) for index in range(len(grid.names))]
    selected_names = list(dict.fromkeys(["0", *map(str, indices)]))
    read_options = csv.ReadOptions(
        use_threads=False, block_size=3 * _READ_BYTES, column_names=names
    )
    parse_options = csv.ParseOptions(
        delimiter=dialect.separator,
        quote_char='"' if dialect.is_quoted else False,
        newlines_in_values=True,
    )
    convert_options = csv.ConvertOptions(
        check_utf8=False,
        column_types=dict.fromkeys(selected_names, pa.string()),
        include_columns=selected_names,
    )
    pattern = _create_block_pattern(dialect)
    for block in _iter_blocks(grid, dialect):
        content = _wrap_as_string_array(block)
        if not pc.match_substring_regex(content, pattern)[0].as_py():
            raise _IrregularBlockError
        try:
            content.validate(full=True)
            table = csv.read_csv(
                pa.BufferReader(block), read_options, parse_options, convert_options
            )
        except pa.ArrowInvalid:
            raise _IrregularBlockError from None
        # Arrow drops a BOM at the start of a block.
        if block.startswith(b"\xef\xbb\xbf") or _may_have_skipped_row(table, grid.names[0]):
            raise _IrregularBlockError
        if len(table):
            yield [table[str(index)].combine_chunks() for index in indices]


def _wrap_as_string_array(block: bytes) -> pa.Array:
    offsets = pa.array([0, len(block)], pa.int32()).buffers()[1]
    return pa.StringArray.from_buffers(1, offsets, pa.py_buffer(block))


def _create_block_pattern(dialect: Dialect) -> str:
    separator = re.escape(dialect.separator).replace("\\\t", "\\t")
    if dialect.is_quoted:
        cell = rf'(?:"(?:[^"]|"")*"|[^"\r\n{separator}]*)'
    else:
        cell = rf"[^\r\n{separator}]*"
    return rf"\A(?:{cell}(?:{separator}|\r?\n))*\z"


def _iter_blocks(grid: Grid, dialect: Dialect) -> Iterator[bytes]:
    """Yield the lines after the header in blocks that end at a row boundary."""
    with grid.source.open_bytes() as stream:
        for _ in range(grid.header_line):
            stream.readline()
        remainder = b""
        while content := stream.read(_READ_BYTES):
            block = remainder + content
            end = block.rfind(b"\n") + 1
            quote_count = block.count(b'"', 0, end) if dialect.is_quoted else 0
            while quote_count % 2:  # The last line break is inside a quoted cell.
                previous_end = block.rfind(b"\n", 0, end - 1) + 1
                quote_count -= block.count(b'"', previous_end, end)
                end = previous_end
            remainder = block[end:]
            if len(remainder) > _READ_BYTES:
                raise _IrregularBlockError
            if end:
                yield block[:end]
        if remainder:
            yield remainder + b"\n"


def _may_have_skipped_row(table: pa.Table, first_name: str) -> bool:
    """Return whether `table` may contain a blank row or a repeated header."""
    if pc.any(pc.equal(table["0"], first_name)).as_py():
        return True
    for name in table.column_names:
        # `str.strip` also removes U+001C to U+001F and U+0085.
        table = table.filter(pc.match_substring_regex(table[name], r"\A[\pZ\pC]*\z"))
        if not len(table):
            return False
    return True
