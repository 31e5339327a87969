"""A streaming parser for the cell values of an xlsx workbook.

openpyxl fails on styles that it does not know and on Strict Open XML. python-calamine holds the
sheet's bounding rectangle in memory, and drops formulas without a stored result, which is how some
writers store a tweet that starts with `=`. This parser reads only values and number formats.
"""

import datetime
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from openpyxl.styles import numbers
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601

from iest_plugin.formats.tables.chunks import NumberedRow

_ESCAPE = re.compile("(?:_x[0-9A-Fa-f]{4}_)+")
_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})')
_DIMENSION_BYTES = 4096
_ZERO_PADDING = re.compile("00+")
# The built-in East Asian date formats, which openpyxl does not list.
_LOCALE_DATE_FORMATS = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")

NumberConverter = Callable[[int | float], Any]


class Sheet(NamedTuple):
    path: str
    is_visible: bool


class Workbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        path = self._read_relationships("")["officeDocument"]
        root = self._parse_part(path)
        targets = self._read_relationships(path)
        self.sheets = {
            sheet.attrib["name"]: Sheet(targets[value], sheet.get("state", "visible") == "visible")
            for sheet in root.iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.attrib.items()
            if key.endswith("}id") and value in targets
        }
        is_1904 = any(e.get("date1904") in ("1", "true") for e in root.iterfind("{*}workbookPr"))
        self._epoch = MAC_EPOCH if is_1904 else WINDOWS_EPOCH
        self._converters = self._read_converters(targets.get("styles"))
        self._strings = [
            _get_text(item) for item in self._iter_elements(targets.get("sharedStrings"), "si")
        ]

    def iter_rows(self, title: str) -> Iterator[NumberedRow]:
        """Yield the rows that have a value, without their trailing empty cells."""
        row_number = 0
        for row in self._iter_elements(self.sheets[title].path, "row"):
            row_number = int(row.get("r", row_number + 1))
            namespace, index = row.tag.removesuffix("row"), -1
            cells: list[Any] = []
            for cell in row:
                reference = cell.get("r")
                index = (
                    _get_column_index(reference.rstrip("0123456789")) if reference else index + 1
                )
                if len(cell) and (value := self._get_value(cell, namespace)) is not None:
                    cells += [None] * (index + 1 - len(cells))
                    cells[index] = value
            if cells:
                yield row_number, cells

    def read_declared_width(self, title: str) -> int:
        """Return the width in the sheet's `dimension`, which can be absent or too large."""
        with self._archive.open(self.sheets[title].path) as stream:
            match = _DIMENSION.search(stream.read(_DIMENSION_BYTES))
        return _get_column_index(match[1].decode()) + 1 if match else 0

    def _get_value(self, cell: Element, namespace: str) -> Any:
        cell_type, text = cell.get("t"), cell.findtext(namespace + "v")
        if cell_type == "inlineStr" and (item := cell.find(namespace + "is")) is not None:
            return _get_text(item)
        if not text or (cell_type == "e" and text == "#NAME?"):
            # Such a formula is a text that was mistaken for one, such as "=) yay" or "-so sad".
            formula = cell.findtext(namespace + "f")
            return _unescape_text(f"={formula}") if formula and cell_type != "str" else text or None
        if cell_type == "s":
            return self._strings[int(text)]
        if cell_type in (None, "n"):
            number = int(text) if text.lstrip("-").isdecimal() else float(text)
            convert = self._converters.get(cell.get("s", "0"))
            return convert(number) if convert else number
        if cell_type == "b":
            return text in ("1", "true")
        return from_ISO8601(text) if cell_type == "d" else _unescape_text(text)

    def _read_converters(self, path: str | None) -> dict[str, NumberConverter]:
        """Return a converter for each style index whose number format changes the value."""
        if path is None or path not in self._archive.namelist():
            return {}
        root = self._parse_part(path)
        codes = {
            str(key): code for key, code in (numbers.BUILTIN_FORMATS | _LOCALE_DATE_FORMATS).items()
        }
        for number_format in root.iterfind("{*}numFmts/{*}numFmt"):
            codes[number_format.get("numFmtId", "")] = number_format.get("formatCode", "")
        converters: dict[str, NumberConverter] = {}
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            code = codes.get(style.get("numFmtId", ""), "")
            if numbers.is_date_format(code):
                is_date = numbers.is_datetime(code.lower()) == "date"
                is_duration = numbers.is_timedelta_format(code)
                converters[str(index)] = partial(_convert_date, self._epoch, is_date, is_duration)
            elif _ZERO_PADDING.fullmatch(code):
                converters[str(index)] = partial(_pad_integer, len(code))
        return converters

    def _read_relationships(self, path: str) -> dict[str, str]:
        """Return the paths of the parts that `path` refers to, both by id and by type."""
        directory, name = posixpath.split(path)
        targets = {}
        for link in self._parse_part(posixpath.join(directory, "_rels", f"{name}.rels")):
            target = posixpath.normpath(posixpath.join(directory, link.attrib["Target"]))
            link_type = posixpath.basename(link.attrib["Type"])
            if link_type in ("officeDocument", "worksheet", "styles", "sharedStrings"):
                targets[link.attrib["Id"]] = targets[link_type] = target.lstrip("/")
        return targets

    def _parse_part(self, path: str) -> Element:
        return ElementTree.fromstring(self._archive.read(path))

    def _iter_elements(self, path: str | None, name: str) -> Iterator[Element]:
        if path is None or (name == "si" and path not in self._archive.namelist()):
            return
        with self._archive.open(path) as stream:
            events = ElementTree.iterparse(stream, ("start", "end"))
            _, parent = next(events)
            namespace = parent.tag[: parent.tag.find("}") + 1]
            tag, parent_tag = namespace + name, namespace + "sheetData"
            for event, element in events:
                if element.tag == tag and event == "end":
                    yield element
                    parent.clear()
                elif element.tag == parent_tag:
                    parent = element


@cache
def _get_column_index(letters: str) -> int:
    return column_index_from_string(letters) - 1


def _get_text(item: Element) -> str:
    """Return the text of a string item: plain or in runs, without phonetic annotations."""
    text_tag = item.tag[:-2] + "t"
    if len(item) == 1 and item[0].tag == text_tag:
        return _unescape_text(item[0].text or "")
    parts = [item, *item.iterfind("{*}r")]
    return _unescape_text("".join(part.findtext(text_tag, "") for part in parts))


def _unescape_text(text: str) -> str:
    return _ESCAPE.sub(_decode_escapes, text) if "_x" in text else text


def _decode_escapes(match: re.Match[str]) -> str:
    """Decode a run of `_xHHHH_` escapes, which are UTF-16 code units."""
    code_units = bytes.fromhex(match[0].replace("_x", "").replace("_", ""))
    return code_units.decode("utf-16-be", "surrogatepass")


def _convert_date(epoch: datetime.datetime, is_date: bool, is_duration: bool, serial: float) -> Any:
    try:
        value = from_excel(serial, epoch, is_duration)
    except (OverflowError, ValueError):
        return serial
    is_midnight = isinstance(value, datetime.datetime) and value.time() == datetime.time()
    return value.date() if is_date and is_midnight else value


def _pad_integer(width: int, number: float) -> Any:
    """Return 7 as `007` if the cell displays it so."""
    return str(number).zfill(width) if isinstance(number, int) else number
