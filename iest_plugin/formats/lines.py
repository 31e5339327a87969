"""A byte stream as blocks or numbered lines of text."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.decompression import open_bytes
from iest_plugin.formats.paths import get_display_name
from iest_plugin.formats.text_encoding import WINDOWS_1252, detect_encoding, find_encoding_conflict

MAX_LINE_CHARACTERS = 2_000_000
# The number of leading rows that format and header detection examine.
HEAD_ROWS = 30

_BLOCK_BYTES = 1 << 17
_SAMPLE_CHARACTERS = 8192
_STARTS_WITH_CR_LINE = re.compile(r"[^\r\n]*+\r(?!\n)")


class TextFormat:
    """The encoding, line terminator and leading text of the file that starts with `head`."""

    def __init__(self, head: bytes, encoding: str | None = None) -> None:
        self.encoding = encoding or detect_encoding(head)
        self.is_inferred_windows_1252 = encoding is None and self.encoding == WINDOWS_1252
        self.has_bom = head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = (head or b" ").decode(self.encoding, "replace").removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise InputError(
                f"unknown encoding {encoding!r}; expected a name such as utf-8, utf-16 or cp1252"
            ) from None
        # Tweets contain U+0085 and bare \r, so \r terminates lines only in the classic Mac format.
        # That format can have \n in quoted cells, of which the last in the head can be unclosed.
        is_mac = _STARTS_WITH_CR_LINE.match(text) and ("\n" not in "".join(text.split('"')[::2]))
        self.line_end = "\r" if is_mac else "\n"
        self.sample = text.lstrip()[:_SAMPLE_CHARACTERS]


def decode_blocks(stream: io.BufferedReader, name: str, text_format: TextFormat) -> Iterator[str]:
    """Yield the text of `stream` in blocks of arbitrary length, without a BOM."""
    encoding, line_end = text_format.encoding, text_format.line_end
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    line_number, is_first, is_inferred = 1, True, text_format.is_inferred_windows_1252
    for content in chain(iter(lambda: stream.read1(_BLOCK_BYTES), b""), [b""]):
        try:
            # The inference examined only the head.
            if is_inferred and (offset := find_encoding_conflict(content)) is not None:
                raise UnicodeDecodeError(encoding, content, offset, offset + 1, "")
            block = decoder.decode(content, final=not content)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                valid_text = error.object[: error.start].decode(encoding, "replace")
                line_number += valid_text.count(line_end)
            cause = (
                f"this is not {encoding} text; repair the line, save the file as UTF-8, or "
                "specify its --encoding"
            )
            raise InputError.at(name, line_number, cause) from None
        if block:
            yield block.removeprefix("\ufeff") if is_first else block
            line_number, is_first = line_number + block.count(line_end), False


def split_blocks(
    blocks: Iterable[str], name: str, line_end: str, max_characters: int = MAX_LINE_CHARACTERS
) -> Iterator[list[str]]:
    """Yield lists of consecutive lines, without their `line_end`."""
    fragments: list[str] = []
    line_number, fragment_length = 1, 0
    for block in blocks:
        *lines, remainder = block.split(line_end)
        if fragment_length + len(lines[0] if lines else remainder) > max_characters:
            cause = f"the line is longer than the limit of {max_characters:,} characters"
            raise InputError.at(name, line_number, cause)
        if lines:
            lines[0] = "".join([*fragments, lines[0]])
            line_number, fragments, fragment_length = line_number + len(lines), [], 0
            yield lines
        fragments.append(remainder)
        fragment_length += len(remainder)
    if fragment_length:
        yield ["".join(fragments)]


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Yield (1-based line number, text without its terminator). `-` is standard input."""
    name = get_display_name(path)
    with open_bytes(path) as stream:
        text_format = TextFormat(stream.peek(), encoding)
        blocks = decode_blocks(stream, name, text_format)
        lines = chain.from_iterable(split_blocks(blocks, name, text_format.line_end))
        for line_number, line in enumerate(lines, start=1):
            yield line_number, line.rstrip("\r\n")
