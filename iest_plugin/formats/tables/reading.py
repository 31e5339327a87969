"""The entry points that open a table of any format."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.iest import read_iest
from iest_plugin.formats.paths import get_display_name
from iest_plugin.formats.tables.cells import format_cell
from iest_plugin.formats.tables.columns import LABEL_NAMES, find_column, format_names
from iest_plugin.formats.tables.delimited import read_delimited
from iest_plugin.formats.tables.detection import detect_format
from iest_plugin.formats.tables.headerless import (
    read_emoint_layout,
    read_iest_layout,
    read_plain_lines,
)
from iest_plugin.formats.tables.json_table import read_json
from iest_plugin.formats.tables.parts import concatenate_tables
from iest_plugin.formats.tables.sources import ReadOptions, Source, make_seekable, open_sources
from iest_plugin.formats.tables.table import Table

logger = logging.getLogger(__name__)

INPUT_FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "lines", "iest", "emoint")
_BINARY_FORMATS = ("parquet", "xlsx")
# Files of these formats can be parts of the same table.
_FORMAT_FAMILIES = {"tsv": "csv", "json": "jsonl"}


@contextmanager
def open_table(pattern: PathLike, options: ReadOptions | None = None) -> Iterator[Table]:
    """Open a file, `-` for standard input, or a glob, directory or zip file of parts."""
    options = options or ReadOptions()
    if options.format not in (None, *INPUT_FORMATS):
        raise InputError(
            f"unknown input format {options.format!r}; expected one of {', '.join(INPUT_FORMATS)}"
        )
    name = get_display_name(pattern)
    with ExitStack() as stack:
        sources = open_sources(pattern, options, stack)
        # Spark and similar systems write zero-length parts.
        sources = [source for source in sources if source.read_head()] or sources[:1]
        formats = [detect_format(source) for source in sources]
        _check_formats(sources, formats)
        if formats[0] in ("json", "jsonl"):
            table = read_json(sources, sources[0].name if len(sources) == 1 else name)
        else:
            tables = [
                _read_source(source, format, name, stack)
                for source, format in zip(sources, formats, strict=True)
            ]
            table = tables[0] if len(tables) == 1 else concatenate_tables(tables, name)
        _describe_sources(table, sources, formats[0])
        yield table


def _check_formats(sources: list[Source], formats: list[str]) -> None:
    families = [_FORMAT_FAMILIES.get(format, format) for format in formats]
    for source, family in zip(sources, families, strict=True):
        if family != families[0]:
            raise InputError(
                f"{sources[0].name} is {families[0]} but {source.name} is {family}; the parts of a "
                "table must have one format. Select them with a glob, or read one file at a time"
            )
    name, options, format = sources[0].name, sources[0].options, formats[0]
    if format == "iest" and len(sources) > 1:  # Each can have dummy labels or a `.labels` file.
        raise InputError(f"{name} is one of {len(sources)} IEST files; read one file at a time")
    for option, is_set, is_applicable in (
        ("--sheet", options.sheet is not None, format == "xlsx"),
        ("--no-header", not options.header, format in ("csv", "tsv", "xlsx")),
        ("--encoding", options.encoding is not None, format not in _BINARY_FORMATS),
    ):
        if is_set and not is_applicable:
            raise InputError(f"{option} does not apply to {name}, whose format is {format}")


def _read_source(source: Source, format: str, table_name: str, stack: ExitStack) -> Table:
    if format in ("csv", "tsv"):
        return read_delimited(source, format)
    if format == "lines":
        return read_plain_lines(source)
    if format in _BINARY_FORMATS or source.member:  # Callers reopen a task's file by its path.
        source = make_seekable(source, stack)
    # pyarrow and openpyxl are slow to import.
    if format == "parquet":
        from iest_plugin.formats.tables.parquet import parse_partition_values, read_parquet

        is_part = source.name != table_name
        return read_parquet(source, parse_partition_values(source.name) if is_part else {})
    if format == "xlsx":
        from iest_plugin.formats.tables.xlsx import read_xlsx

        return read_xlsx(source, stack)
    return read_iest_layout(source) if format == "iest" else read_emoint_layout(source)


def _describe_sources(table: Table, sources: list[Source], format: str) -> None:
    if len(sources) > 1:
        table.notes.append(f"Read {len(sources):,} files, {sources[0].name} to {sources[-1].name}.")
    table.prefers_bom = format == "xlsx"
    if format not in _BINARY_FORMATS:
        text_formats = [source.text_format for source in sources]
        is_windows_1252 = any(text_format.is_inferred_windows_1252 for text_format in text_formats)
        # Excel saves CSV files in the system's code page unless it writes a BOM.
        is_code_page = not text_formats[0].encoding.lower().startswith(("utf", "ascii"))
        table.prefers_bom = text_formats[0].has_bom or is_code_page
        if is_windows_1252:
            table.notes.append("Read as cp1252; if characters are wrong, specify the --encoding.")


def read_columns(
    path: PathLike,
    text_column: str | None,
    label_column: str | None,
    encoding: str | None = None,
    require_labels: bool = False,
) -> Iterator[tuple[int, str | None, str | None]]:
    """Yield (line, text, label), with None for an empty cell.

    A column name of None selects the default names. If no label column has a default name, every
    label is None, or it is an error if `require_labels` is true.
    """
    with open_table(path, ReadOptions(text_column, encoding)) as table:
        if table.format == "iest":  # The gold labels can be in a separate file.
            yield from read_iest(table.source.path, require_labels, encoding)
            return
        index = find_column(table.columns, label_column, LABEL_NAMES)
        if index is None and (require_labels or label_column is not None):
            expected = f"({', '.join(LABEL_NAMES)})" if label_column is None else repr(label_column)
            raise InputError(
                f"{table.source.name} has no label column {expected}; its columns are "
                f"{format_names(table.columns)}. Select one with the reader's label_column"
            )
        for row in table.iter_rows():
            cell = None if index is None else row.cells[index]
            label = format_cell(cell) if cell == cell else ""  # NaN is a missing label.
            yield row.line, row.text or None, label if label.strip() else None
        for note in table.notes:
            logger.warning("%s: %s", table.source.name, note)
