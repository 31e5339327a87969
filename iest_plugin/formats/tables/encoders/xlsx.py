"""xlsx output, streamed into the zip file.

The xlsx libraries buffer the worksheet in a named temporary file, which a killed process leaves
behind, and write floats with 16 digits instead of 17.
"""

import datetime
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from typing import IO, Any

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables.cells import encode_utf8, format_cell
from iest_plugin.formats.tables.chunks import Chunk, Column, join_cells
from iest_plugin.formats.tables.columns import MAX_COLUMNS
from iest_plugin.formats.tables.encoders.base import (
    AddedTypes,
    EncodedChunk,
    Encoder,
    Writer,
    format_added_cells,
    format_scalars,
)
from iest_plugin.formats.tables.table import Table

# Excel's limits.
_MAX_ROWS = 1_048_576
_MAX_CELL_CHARACTERS = 32_767
_MAX_EXACT_INTEGER = 10**15
# Excel's serial numbers are off by one before 1 March 1900.
_EPOCH, _FIRST_DATE = datetime.datetime(1899, 12, 30), datetime.datetime(1900, 3, 1)
# Characters that XML cannot represent are written as _xHHHH_, as is the _ of such a literal.
_ESCAPED_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
# Indices into the `cellXfs` of the style sheet.
_DATE_STYLE, _DATETIME_STYLE, _TIME_STYLE = 1, 2, 3

_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_STATIC_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_MEDIA_TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/styles.xml" ContentType="{_MEDIA_TYPE}.styles+xml"/>'
        '<Override PartName="/xl/worksheets/sheet1.xml" '
        f'ContentType="{_MEDIA_TYPE}.worksheet+xml"/></Types>'
    ),
    "_rels/.rels": (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships"><Relationship Id="rId1" '
        f'Type="{_LINKS}/officeDocument" Target="xl/workbook.xml"/></Relationships>'
    ),
    "xl/_rels/workbook.xml.rels": (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{_LINKS}/worksheet" Target="worksheets/sheet1.xml"/>'
        f'<Relationship Id="rId2" Type="{_LINKS}/styles" Target="styles.xml"/></Relationships>'
    ),
    "xl/workbook.xml": (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><bookViews><workbookView/></bookViews>'
        '<sheets><sheet name="emotions" sheetId="1" r:id="rId1"/></sheets></workbook>'
    ),
    "xl/styles.xml": (
        f'<styleSheet xmlns="{_MAIN}"><numFmts count="2">'
        '<numFmt numFmtId="164" formatCode="yyyy-mm-dd"/>'
        '<numFmt numFmtId="165" formatCode="yyyy-mm-dd h:mm:ss"/></numFmts>'
        '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
        '<fills count="2"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'
        '</cellStyleXfs><cellXfs count="4">'
        + "".join(
            f'<xf numFmtId="{format_id}" fontId="0" fillId="0" borderId="0" xfId="0" '
            'applyNumberFormat="1"/>'
            for format_id in (0, 164, 165, 21)
        )
        + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/>'
        "</cellStyles></styleSheet>"
    ),
}
_SHEET_START = (
    f'{_DECLARATION}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews><sheetData>"
)
# An upper bound on the XML around one cell, and on the XML for one of its characters.
_CELL_BYTES, _CHARACTER_BYTES = 100, 7


class XlsxEncoder(Encoder):
    """Writes texts as inline strings, which a spreadsheet never evaluates."""

    def __init__(self, table: Table, added_types: AddedTypes, escape_formulas: bool) -> None:
        super().__init__(table, added_types, escape_formulas)
        # Some spreadsheets reject Zip64, so it is used only if the worksheet may require it.
        self._needs_zip64 = self._check_limits(table) > zipfile.ZIP64_LIMIT

    def encode(self, chunk: Chunk, added_columns: Sequence[Any]) -> EncodedChunk:
        columns = [_format_column(cells, chunk) for cells in chunk.get_columns()]
        for cells, cell_type in zip(added_columns, self.added_types.values(), strict=True):
            if cell_type is float:
                literals = format_scalars(cells, "")
                columns.append([f'"><v>{text}</v></c>' if text else '"/>' for text in literals])
            else:
                cells = cells if cell_type is bool else format_added_cells(cells, cell_type)
                columns.append(_format_column(cells, chunk))
        return _encode_rows(columns, chunk.first_index + 2)

    @contextmanager
    def open_writer(self, stream: IO[bytes]) -> Iterator[Writer]:
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in _STATIC_PARTS.items():
                archive.writestr(_create_member(name), _DECLARATION + content)
            member = _create_member("xl/worksheets/sheet1.xml")
            with archive.open(member, "w", force_zip64=self._needs_zip64) as sheet:
                header = _encode_rows([[_format_value(name)] for name in self.column_names], 1)
                sheet.write(_SHEET_START.encode() + header.content)
                yield lambda encoded: sheet.write(encoded.content)
                sheet.write(b"</sheetData></worksheet>")

    def _check_limits(self, table: Table) -> int:
        """Reject a table that a worksheet cannot hold. Return an upper bound on the XML size."""
        row_count, character_count = 1, 0
        for chunk in chain(table.iter_chunks(), [None]):
            if row_count > _MAX_ROWS or len(self.column_names) > MAX_COLUMNS:
                raise InputError(
                    f"{table.source.name} exceeds the xlsx limit of {_MAX_ROWS:,} rows and "
                    f"{MAX_COLUMNS:,} columns; write another format"
                )
            if chunk is not None:
                row_count += len(chunk)
                for cells in chunk.get_columns():
                    _check_lengths(cells, chunk)
                    character_count += len(join_cells(list(cells)))
        # A JSON column, such as the contributions, has an object for each word.
        character_count *= 1 + 20 * list(self.added_types.values()).count(list)
        return _CELL_BYTES * row_count * len(self.column_names) + _CHARACTER_BYTES * character_count


def _create_member(name: str) -> zipfile.ZipInfo:
    """Return a compressed member with a fixed timestamp, so that the output is reproducible."""
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED
    return member


def _check_lengths(cells: Column, chunk: Chunk) -> None:
    for line, cell in zip(chunk.lines, cells, strict=True):
        text = format_cell(cell) if isinstance(cell, (str, list, dict, bytes)) else ""
        # Excel counts UTF-16 code units, of which a character has at most two.
        if (
            2 * len(text) > _MAX_CELL_CHARACTERS
            and len(text.encode("utf-16-le", "surrogatepass")) > 2 * _MAX_CELL_CHARACTERS
        ):
            cause = f"an xlsx cell holds {_MAX_CELL_CHARACTERS:,} characters; write another format"
            raise InputError.at(chunk.source_name, line, cause)


def _encode_rows(columns: list[list[str]], first_row: int) -> EncodedChunk:
    """Encode `columns`, whose items are the XML of a cell after the value of its `r` attribute."""
    row_numbers = list(map(str, range(first_row, first_row + len(columns[0]))))
    fragments: list[Any] = [repeat('<row r="'), row_numbers, repeat('">')]
    for index, cells in enumerate(columns):
        fragments += [repeat(f'<c r="{_get_column_letters(index)}'), row_numbers, cells]
    rows = zip(*fragments, repeat("</row>"), strict=False)
    content, replaced_count = encode_utf8("".join(chain.from_iterable(rows)))
    return EncodedChunk(content, 0, replaced_count)


def _get_column_letters(index: int) -> str:
    return (_get_column_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def _format_column(cells: Column, chunk: Chunk) -> list[str]:
    _check_lengths(cells, chunk)
    return list(map(_format_value, cells))


def _format_value(value: Any) -> str:
    if value is None:
        return '"/>'
    if isinstance(value, bool):
        return f'" t="b"><v>{value:d}</v></c>'
    # Excel would round a 19-digit id.
    if isinstance(value, (int, float)) and abs(value) < _MAX_EXACT_INTEGER and math.isfinite(value):
        return f'"><v>{value!r}</v></c>'
    if isinstance(value, (datetime.date, datetime.time)) and (xml := _format_date(value)):
        return xml
    text = _ESCAPED_CHARACTER.sub(lambda match: f"_x{ord(match[0]):04X}_", format_cell(value))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f'" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


def _format_date(value: datetime.date | datetime.time) -> str | None:
    """Return None for a value with a time zone, or outside Excel's range."""
    if getattr(value, "tzinfo", None):
        return None
    if isinstance(value, datetime.time):
        style, moment = _TIME_STYLE, datetime.datetime.combine(_EPOCH, value)
    elif isinstance(value, datetime.datetime):
        style, moment = _DATETIME_STYLE, datetime.datetime.combine(value.date(), value.time())
    else:
        style, moment = _DATE_STYLE, datetime.datetime.combine(value, datetime.time())
    if moment < _FIRST_DATE and style != _TIME_STYLE:
        return None
    return f'" s="{style}"><v>{(moment - _EPOCH) / datetime.timedelta(days=1)!r}</v></c>'
