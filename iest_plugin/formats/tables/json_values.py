"""The values of a JSON file as a stream: JSON Lines, an array, or concatenated documents.

Exports contain lone surrogates, raw control characters and NaN. The standard library's parser
accepts all three, and reports where a value ends, so that a record can be written back verbatim.
ijson rejects or alters them. msgspec is faster, and decodes the lines that are strict JSON.
"""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from iest_plugin.common.errors import InputError
from iest_plugin.formats.lines import split_blocks
from iest_plugin.formats.tables.cells import LiteralFloat
from iest_plugin.formats.tables.sources import Source

MAX_RECORD_CHARACTERS = 10_000_000
MAX_DEPTH = 256

# The files of an X archive assign their array to a JavaScript variable.
_ASSIGNMENT = r"window\.YTD\.[\w.]+\s*=|Grailbird\.data\.\w+\s*="
_STRING = r'"(?:[^"\\]|\\.)*+"'
_JSON_START = re.compile(
    rf'\s*(?:{_ASSIGNMENT}|(?:\[\s*)?\{{\s*"[^"]*"\s*:|\[\s*\]\s*\Z'
    rf"|\[\s*(?:null\s*,\s*)*{_STRING}\s*(?:,\s*(?:\"|null)|\]\s*\Z))"
)
_PROLOGUE = re.compile(rf"\s*(?:{_ASSIGNMENT})")
_NON_SPACE = re.compile(r"[^\s\ufeff]")
_ARRAY_SEPARATOR = re.compile(r"\s*,\s*")
_BATCH_CHARACTERS = 1 << 17
# A parse error this close to the end of the buffer can be a truncated token, such as `\ud83`.
_MAX_TOKEN_CHARACTERS = 16
_MAX_PROLOGUE_CHARACTERS = 100
_EXCERPT_CHARACTERS = 20
_MAX_PAGE_KEYS = 1000

_decode_strict = msgspec.json.Decoder().decode
_decode_strict_literal = msgspec.json.Decoder(float_hook=LiteralFloat).decode
_LENIENT_DECODER = json.JSONDecoder(strict=False)
_LENIENT_LITERAL_DECODER = json.JSONDecoder(parse_float=LiteralFloat, strict=False)
STRICT_JSON_ERRORS = (msgspec.DecodeError, UnicodeError)


class JsonBatch(NamedTuple):
    """Parallel lists of each value's first line, source text and decoded form.

    `page_path` is the path of the enclosing list, if the values are from within a large object.
    """

    lines: list[int]
    documents: list[str]
    values: list[Any]
    page_path: str | None = None


def is_json(head: str) -> bool:
    return bool(_JSON_START.match(head))


def decode_documents(documents: list[str]) -> list[Any]:
    """Decode valid `documents`, with each float as a `LiteralFloat`."""
    try:
        return list(map(_decode_strict_literal, documents))
    except STRICT_JSON_ERRORS:
        return list(map(_LENIENT_LITERAL_DECODER.decode, documents))


def iter_json_batches(source: Source, page_paths: Collection[str]) -> Iterator[JsonBatch]:
    """Yield the top-level values of `source`, with each top-level array replaced by its elements.

    An object larger than the record limit is replaced by the elements of its list at one of
    `page_paths`.
    """
    if _is_json_lines(source):
        return _iter_line_batches(source)
    return _DocumentScanner(source, page_paths).iter_batches()


def check_depth(source_name: str, batch: JsonBatch) -> None:
    if max(map(len, batch.documents)) <= 2 * MAX_DEPTH:
        return
    for line, document, value in zip(*batch[:3], strict=True):
        if len(document) > 2 * MAX_DEPTH and document.count("{") + document.count("[") > MAX_DEPTH:
            level = [value] if type(value) in (dict, list) else []
            for _ in range(MAX_DEPTH):
                if not level:
                    break
                level = [
                    child
                    for parent in level
                    for child in (parent.values() if type(parent) is dict else parent)
                    if type(child) in (dict, list)
                ]
            if level:
                raise _create_depth_error(source_name, line)


def _create_depth_error(source_name: str, line: int) -> InputError:
    cause = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"
    return InputError.at(source_name, line, cause)


def _create_syntax_error(source_name: str, line: int, reason: object) -> InputError:
    if isinstance(reason, json.JSONDecodeError):
        excerpt = reason.doc[reason.pos : reason.pos + _EXCERPT_CHARACTERS]
        reason = f"{reason.msg.removesuffix(' at')} at {repr(excerpt) if excerpt else 'the end'}"
    cause = (
        f"this is not JSON ({reason}); expected an array, or one object per line such as "
        '{"text": "..."}'
    )
    return InputError.at(source_name, line, cause)


def _is_json_lines(source: Source) -> bool:
    """Return whether the first line is a complete object."""
    head = source.read_head().decode(source.text_format.encoding, "replace").removeprefix("\ufeff")
    first_line = head.lstrip().partition(source.text_format.line_end)[0]
    with suppress(ValueError, RecursionError):
        return first_line.startswith("{") and _LENIENT_DECODER.decode(first_line) is not None
    return False


def _iter_line_batches(source: Source) -> Iterator[JsonBatch]:
    line_end, first_line = source.text_format.line_end, 1
    for block in split_blocks(source.iter_blocks(), source.name, line_end, MAX_RECORD_CHARACTERS):
        lines = list(range(first_line, first_line + len(block)))
        first_line += len(block)
        try:
            batch = JsonBatch(lines, block, list(map(_decode_strict, block)))
        except (*STRICT_JSON_ERRORS, RecursionError):
            batch = _decode_irregular_lines(source.name, lines, block)
        if batch.lines:
            yield batch


def _decode_irregular_lines(source_name: str, lines: list[int], block: list[str]) -> JsonBatch:
    batch = JsonBatch([], [], [])
    for line, text in zip(lines, block, strict=True):
        if document := text.lstrip("\ufeff").strip():
            try:
                batch.values.append(_LENIENT_DECODER.decode(document))
            except RecursionError:
                raise _create_depth_error(source_name, line) from None
            except ValueError as error:
                raise _create_syntax_error(source_name, line, error) from None
            batch.lines.append(line)
            batch.documents.append(document)
    return batch


class _RecordSizeError(InputError):
    pass


class _DocumentScanner:
    """Applies the standard library's parser to a sliding window over the file."""

    def __init__(self, source: Source, page_paths: Collection[str]) -> None:
        self._source, self._page_paths = source, page_paths
        self._blocks = source.iter_blocks()
        self._line_end = source.text_format.line_end
        self._buffer, self._offset = "", 0
        self._line, self._line_offset = 1, 0  # `_line` is the line at `_line_offset`.

    def iter_batches(self) -> Iterator[JsonBatch]:
        batch, character_count = JsonBatch([], [], []), 0
        for line, document, value, page_path in self._iter_values():
            if character_count >= _BATCH_CHARACTERS or page_path != batch.page_path:
                if batch.lines:
                    yield batch
                batch, character_count = JsonBatch([], [], [], page_path), 0
            batch.lines.append(line)
            batch.documents.append(document)
            batch.values.append(value)
            character_count += len(document)
        if batch.lines:
            yield batch

    def _iter_values(self) -> Iterator[tuple[int, str, Any, str | None]]:
        is_first = True
        while self._peek_character():
            self._fill_buffer(_MAX_PROLOGUE_CHARACTERS)
            if prologue := _PROLOGUE.match(self._buffer, self._offset):
                self._offset = prologue.end()
            if self._peek_character() == "[":
                for element in self._iter_elements(None):
                    # One array per line is either a page of objects or the cells of a row.
                    if not is_first and not isinstance(element[2], dict):
                        reason = "several arrays of values"
                        raise _create_syntax_error(self._source.name, element[0], reason)
                    yield element
            else:
                try:
                    yield *self._read_value(), None
                except _RecordSizeError as error:
                    keys = (f'"{path.partition(".")[0]}"' for path in self._page_paths)
                    if self._peek_character() != "{" or not any(k in self._buffer for k in keys):
                        raise
                    yield from self._iter_large_page(error)
            self._skip_character(";")
            is_first = False

    def _iter_large_page(
        self, size_error: InputError
    ) -> Iterator[tuple[int, str, Any, str | None]]:
        is_empty = True
        for element in self._iter_members("", size_error):
            is_empty = False
            yield element
        if is_empty:
            raise size_error

    def _iter_members(
        self, prefix: str, size_error: InputError
    ) -> Iterator[tuple[int, str, Any, str | None]]:
        """Yield the elements of the record lists in the object at the offset."""
        self._expect_character("{")
        for _ in range(_MAX_PAGE_KEYS):
            if self._skip_character("}"):
                return
            path = f"{prefix}{self._read_value()[2]}"
            self._expect_character(":")
            start = self._peek_character()
            if start == "[" and path in self._page_paths:
                yield from self._iter_elements(path)
            elif start == "{" and any(page.startswith(f"{path}.") for page in self._page_paths):
                yield from self._iter_members(f"{path}.", size_error)
            elif path == "includes":  # The tweets that refer to it were streamed without it.
                raise size_error
            else:
                self._read_value()
            if self._peek_character() != "}":
                self._expect_character(",")
        raise size_error

    def _iter_elements(self, page_path: str | None) -> Iterator[tuple[int, str, Any, str | None]]:
        self._expect_character("[")
        if self._skip_character("]"):
            return
        while True:
            yield *self._read_value(), page_path
            if separator := _ARRAY_SEPARATOR.match(self._buffer, self._offset):
                self._offset = separator.end()
            elif self._skip_character("]"):
                return
            else:
                self._expect_character(",")

    def _read_value(self) -> tuple[int, str, Any]:
        """Parse the value at the offset, and return its line, source text and decoded form."""
        if not self._buffer.startswith("{", self._offset):
            self._peek_character()
        while True:
            buffer, start = self._buffer, self._offset
            error = None
            try:
                value, end = _LENIENT_DECODER.raw_decode(buffer, start)
            except RecursionError:
                raise _create_depth_error(self._source.name, self._get_line()) from None
            except json.JSONDecodeError as decode_error:
                error = decode_error
                end = len(buffer) if error.msg.startswith("Unterminated string") else error.pos
            except ValueError as value_error:
                raise _create_syntax_error(
                    self._source.name, self._get_line(), value_error
                ) from None
            if end - start > MAX_RECORD_CHARACTERS:
                cause = (
                    f"the record is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters"
                )
                raise _RecordSizeError.at(self._source.name, self._get_line(), cause)
            if end + _MAX_TOKEN_CHARACTERS > len(buffer):
                # Growing the window geometrically keeps the repeated parsing linear.
                length = min(10 * (len(buffer) - start), MAX_RECORD_CHARACTERS + _BATCH_CHARACTERS)
                if self._fill_buffer(max(length, _BATCH_CHARACTERS)):
                    continue
            if error:
                line = self._get_line() + buffer.count(self._line_end, start, error.pos)
                raise _create_syntax_error(self._source.name, line, error)
            line = self._get_line()
            self._offset = end
            return line, buffer[start:end], value

    def _get_line(self) -> int:
        self._line += self._buffer.count(self._line_end, self._line_offset, self._offset)
        self._line_offset = self._offset
        return self._line

    def _fill_buffer(self, length: int) -> bool:
        """Read until `length` characters follow the offset. Return whether anything was read."""
        blocks, available = [], len(self._buffer) - self._offset
        while available < length and (block := next(self._blocks, "")):
            blocks.append(block)
            available += len(block)
        if blocks:
            self._get_line()
            self._buffer = "".join([self._buffer[self._offset :], *blocks])
            self._offset = self._line_offset = 0
        return bool(blocks)

    def _peek_character(self) -> str:
        """Skip whitespace and return the next character, or "" at the end of the file."""
        while not (match := _NON_SPACE.search(self._buffer, self._offset)):
            self._offset = len(self._buffer)
            if not self._fill_buffer(1):
                return ""
        self._offset = match.start()
        return match[0]

    def _skip_character(self, character: str) -> bool:
        is_next = self._peek_character() == character
        self._offset += is_next
        return is_next

    def _expect_character(self, character: str) -> None:
        if not self._skip_character(character):
            reason = (
                f"Expecting {character!r}" if self._peek_character() else "the file is truncated"
            )
            raise _create_syntax_error(self._source.name, self._get_line(), reason)
