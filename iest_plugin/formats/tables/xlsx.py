"""The xlsx reader."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice

from iest_plugin.common.errors import InputError
from iest_plugin.formats.lines import HEAD_ROWS
from iest_plugin.formats.tables.chunks import NumberedRow
from iest_plugin.formats.tables.columns import format_names
from iest_plugin.formats.tables.grid import Grid
from iest_plugin.formats.tables.headers import count_values, find_header
from iest_plugin.formats.tables.sources import Source
from iest_plugin.formats.tables.table import Table
from iest_plugin.formats.tables.workbook import Workbook

MAX_UNCOMPRESSED_BYTES = 2 << 30
_CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    ValueError,
)


def read_xlsx(source: Source, stack: ExitStack) -> Table:
    """Read one worksheet of `source`. `stack` closes the file."""
    with _report_corruption(source):
        archive = stack.enter_context(zipfile.ZipFile(source.path))
    if sum(member.file_size for member in archive.filelist) > MAX_UNCOMPRESSED_BYTES:
        raise InputError(f"{source.name} exceeds the limit of 2 GB uncompressed; save it as CSV")
    with _report_corruption(source):
        workbook = Workbook(archive)
        title, notes = _select_sheet(source, workbook)
        width = _measure_width(workbook, title)

    def iter_cells() -> Iterator[NumberedRow]:
        with _report_corruption(source):
            rows = workbook.iter_rows(title)
            # Padding the header row admits columns that have values but no name.
            for line, cells in islice(rows, HEAD_ROWS):
                yield line, cells + [None] * (width - len(cells))
            yield from rows

    table = Grid(source, iter_cells, is_sparse=True).create_table("xlsx")
    table.notes += notes
    return table


def _measure_width(workbook: Workbook, title: str) -> int:
    widths = (len(cells) for _, cells in workbook.iter_rows(title))
    head_width = max(islice(widths, HEAD_ROWS), default=0)
    if workbook.read_declared_width(title) <= head_width:
        return head_width
    return max(head_width, max(widths, default=0))


def _select_sheet(source: Source, workbook: Workbook) -> tuple[str, list[str]]:
    """Return the title of the requested sheet or the first visible table, and notes."""
    sheets, title = workbook.sheets, source.options.sheet
    notes = []
    if title is None:
        heads = {
            name: list(islice(workbook.iter_rows(name), HEAD_ROWS))
            for name, sheet in sheets.items()
            if sheet.is_visible
        }
        used = [name for name, head in heads.items() if any(count_values(c) for _, c in head)]
        with_header = [name for name in used if find_header(heads[name], source.options)]
        title = next(iter(with_header or used or heads), "")
        if len(used) > 1:
            notes.append(f"Read only the sheet {title!r} of {format_names(used)}; see --sheet.")
        if hidden := [name for name in sheets if name not in heads]:
            notes.append(f"Hidden sheets were not read: {format_names(hidden)}; see --sheet.")
    if title not in sheets:
        raise InputError(
            f"{source.name} has no sheet {title!r}; it has {format_names(list(sheets))}"
        )
    return title, notes


@contextmanager
def _report_corruption(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _CORRUPTION_ERRORS as error:
        raise InputError(
            f"{source.name} is not a complete xlsx workbook ({error}); save it again as xlsx or CSV"
        ) from None
