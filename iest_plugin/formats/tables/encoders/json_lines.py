"""JSON Lines output."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from json.encoder import encode_basestring
from typing import IO, Any

import msgspec

from iest_plugin.formats.tables.cells import format_json
from iest_plugin.formats.tables.chunks import Chunk, Column
from iest_plugin.formats.tables.columns import get_unique_keys
from iest_plugin.formats.tables.encoders.base import EncodedChunk, Encoder, Writer, format_scalars
from iest_plugin.formats.tables.json_table import JsonChunk
from iest_plugin.formats.tables.json_values import STRICT_JSON_ERRORS, decode_documents

_validate_json = msgspec.json.Decoder(msgspec.Raw).decode


class JsonLinesEncoder(Encoder):
    """Writes a record from a JSON input verbatim, with the added keys at its end."""

    def encode(self, chunk: Chunk, added_columns: Sequence[Any]) -> EncodedChunk:
        values = [
            format_scalars(cells, "null") if cell_type in (float, bool) else _format_values(cells)
            for cells, cell_type in zip(added_columns, self.added_types.values(), strict=True)
        ]
        if isinstance(chunk, JsonChunk):
            keys, prefixes = list(self.added_types), list(map(_open_object, chunk.documents))
        else:
            keys, prefixes = get_unique_keys(self.column_names), ["{"] * len(chunk)
            values = [*map(_format_values, chunk.get_columns()), *values]
        fragments: list[Iterable[str]] = [prefixes]
        for index, (key, column) in enumerate(zip(keys, values, strict=True)):
            fragments += [repeat(f"{', ' if index else ''}{format_json(key)}: "), column]
        text = "".join(chain.from_iterable(zip(*fragments, repeat("}\n"), strict=False)))
        # `str.splitlines` and some editors treat these characters as line terminators.
        for character in "\x85\u2028\u2029":
            text = text.replace(character, f"\\u{ord(character):04x}")
        # Python's escape for a lone surrogate is also valid JSON.
        return EncodedChunk(text.encode(errors="backslashreplace"))

    @contextmanager
    def open_writer(self, stream: IO[bytes]) -> Iterator[Writer]:
        yield lambda encoded: stream.write(encoded.content)


def _format_values(cells: Column) -> list[str]:
    cell_types = set(map(type, cells))
    if cell_types <= {str, type(None)}:
        return ["null" if cell is None else encode_basestring(cell) for cell in cells]
    if cell_types <= {int, bool, type(None)}:
        return format_scalars(cells, "null")
    if cell_types <= {list, type(None)}:
        with suppress(TypeError):  # Lists of strings, such as the emotions, are the common case.
            return [
                "null" if cell is None else f"[{', '.join(map(encode_basestring, cell))}]"
                for cell in cells
            ]
    return list(map(format_json, cells))


def _open_object(document: str) -> str:
    """Return the object in `document` as one line of strict JSON, ready for another member."""
    document = document.strip()
    try:
        _validate_json(document)
        if "\n" in document or "\r" in document:
            document = msgspec.json.format(document, indent=0)
    except STRICT_JSON_ERRORS:
        document = format_json(decode_documents([document])[0])
    members = document[:-1].rstrip()
    return members if members == "{" else members + ", "
