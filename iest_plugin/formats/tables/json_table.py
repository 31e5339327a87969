"""The reader for JSON and JSON Lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from typing import Any

from iest_plugin.formats.exports.field_paths import get_field, has_field, iter_text_paths
from iest_plugin.formats.exports.layouts import FULL_TEXT, METADATA_NAMES, ExportLayout
from iest_plugin.formats.exports.posts import (
    Record,
    describe_layouts,
    detect_layout,
    extract_metadata,
    extract_text,
    may_have_layout,
)
from iest_plugin.formats.lines import HEAD_ROWS
from iest_plugin.formats.tables.chunks import CHUNK_CHARACTERS, Chunk, Column
from iest_plugin.formats.tables.columns import (
    TEXT_NAMES,
    MissingTextColumnError,
    check_column_count,
    find_column,
    format_names,
    make_unique_names,
)
from iest_plugin.formats.tables.json_records import RecordReader
from iest_plugin.formats.tables.json_values import decode_documents
from iest_plugin.formats.tables.records import find_wrapped_text_path
from iest_plugin.formats.tables.sources import Source
from iest_plugin.formats.tables.table import Table

_MAX_SUGGESTED_PATHS = 5


@dataclass
class RecordSchema:
    """The mapping from records to columns.

    With `layouts`, the columns start with the metadata and the full text. Then follow `paths`, then
    `keys`.

    # Parameters

    keys : The top-level keys that have their own column.
    paths : The nested fields that the caller requested as columns.
    layouts : The export layouts in the file, most frequent first.
    shared_keys : The top-level keys that are identical to the leading column of the same name.
    text_field : The key or path of the text; with `layouts`, None selects the layout's text.
    """

    keys: list[str]
    paths: list[str] = field(default_factory=list)
    layouts: list[ExportLayout] = field(default_factory=list)
    shared_keys: set[str] = field(default_factory=set)
    text_field: str | None = None

    @property
    def leading_names(self) -> list[str]:
        return [*METADATA_NAMES, FULL_TEXT] if self.layouts else []

    def get_texts(self, records: list[Record]) -> Column:
        if self.text_field is not None:
            texts = self._get_values(records, self.text_field)
            for layout in self.layouts:
                if self.text_field in layout.text:
                    return [layout.decode_text(t) if isinstance(t, str) else t for t in texts]
            return texts
        if not self.layouts:
            return [None] * len(records)
        return [self.extract_text(record, detect_layout(record))[1] for record in records]

    def extract_text(self, record: Record, layout: ExportLayout | None) -> tuple[str | None, Any]:
        """Like `posts.extract_text`, but a record without a layout can still have a text key."""
        if layout:
            return extract_text(record, layout)
        key = next((key for key in TEXT_NAMES if isinstance(record.get(key), str)), None)
        return (key, record[key]) if key else extract_text(record, self.layouts[0])

    def get_columns(
        self, records: list[Record], texts: Column, indices: Sequence[int] | None
    ) -> list[Column]:
        names = [*self.leading_names, *self.paths, *self.keys]
        indices = range(len(names)) if indices is None else indices
        derived_columns: dict[int, Column] = {}
        if self.layouts and min(indices) < len(METADATA_NAMES):
            rows = (extract_metadata(r, detect_layout(r) or self.layouts[0]) for r in records)
            derived_columns.update(enumerate(zip(*rows, strict=True)))
        if self.layouts:
            derived_columns[len(METADATA_NAMES)] = texts
        return [
            derived_columns[index]
            if index in derived_columns and names[index] not in self.shared_keys
            else self._get_values(records, names[index])
            for index in indices
        ]

    def _get_values(self, records: list[Record], name: str) -> Column:
        if name in self.paths:
            return [get_field(record, name) for record in records]
        return list(map(dict.get, records, repeat(name)))


@dataclass
class JsonChunk(Chunk):
    """Stores the source text of each record, and decodes cells on demand."""

    documents: list[str]
    schema: RecordSchema

    def get_columns(self, indices: Sequence[int] | None = None) -> list[Column]:
        return self.schema.get_columns(decode_documents(self.documents), self.texts, indices)


class _RecordStatistics:
    """The result of one validating pass over all records."""

    def __init__(self, sources: list[Source], reader: RecordReader) -> None:
        options = sources[0].options
        self.keys: dict[str, None] = {}
        self.layout_counts: Counter[ExportLayout] = Counter()
        self.field_counts: Counter[tuple[str, str | None]] = Counter()
        self.head: list[Record] = []
        # For each requested name with a dot, the path under which some record has it.
        self.paths: dict[str, str] = {}
        dotted_names = [name for name in options.expected_names if "." in name]
        for source in sources:
            for batch in reader.iter_batches(source, validate=True):
                keys = dict.fromkeys(chain.from_iterable(batch.values))
                self.keys.update(keys)
                check_column_count(source.name, len(self.keys))
                self.head += batch.values[: HEAD_ROWS - len(self.head)]
                if self.layout_counts or may_have_layout(keys):
                    self._count_layouts(batch.values)
                for name in dotted_names:
                    self._resolve_path(name, batch.values, list(reader.page_paths))

    def _count_layouts(self, records: list[Record]) -> None:
        for record in records:
            if layout := detect_layout(record):
                self.layout_counts[layout] += 1
                self.field_counts[layout.name, extract_text(record, layout)[0]] += 1

    def _resolve_path(self, name: str, records: list[Record], page_paths: list[str]) -> None:
        for path in dict.fromkeys([name, *(name.removeprefix(f"{p}.") for p in page_paths)]):
            if name not in self.paths and any(has_field(record, path) for record in records):
                self.paths[name] = path


def read_json(sources: list[Source], name: str) -> Table:
    """Read `sources` as one table, whose columns are the union of the records' keys."""
    options = sources[0].options
    reader = RecordReader(options)
    statistics = _RecordStatistics(sources, reader)
    schema = _create_schema(statistics, name, sources[0])
    leading_names = schema.leading_names
    # A key that differs from the leading column of the same name is kept as `record.<key>`.
    renamed_keys = [key for key in schema.keys if key.casefold() in leading_names]
    new_names = make_unique_names((f"record.{key}" for key in renamed_keys), schema.keys)
    renames = dict(zip(renamed_keys, new_names, strict=True))
    columns = [*leading_names, *schema.paths, *(renames.get(key, key) for key in schema.keys)]
    if schema.layouts:
        text_index: int | None = columns.index(FULL_TEXT)
    else:
        text_index = None if schema.text_field is None else columns.index(schema.text_field)

    def create_chunk(source: Source, lines: list[int], documents: list[str], texts: list) -> Chunk:
        chunk = JsonChunk(source.name, lines, documents, schema)
        if float in set(map(type, texts)):  # A numeric text keeps its literal.
            texts = list(schema.get_texts(decode_documents(documents)))
        chunk.texts = chunk.convert_texts(texts, schema.text_field or FULL_TEXT)
        return chunk

    def read_chunks(max_rows: int) -> Iterator[Chunk]:
        for source in sources:
            texts: list[Any] = []
            lines, documents, character_count = [], [], 0
            for batch in reader.iter_batches(source):
                lines += batch.lines
                documents += batch.documents
                texts += schema.get_texts(batch.values)
                character_count += sum(map(len, batch.documents))
                while len(lines) >= max_rows or (lines and character_count >= CHUNK_CHARACTERS):
                    yield create_chunk(
                        source, lines[:max_rows], documents[:max_rows], texts[:max_rows]
                    )
                    character_count -= sum(map(len, documents[:max_rows]))
                    del lines[:max_rows], documents[:max_rows], texts[:max_rows]
            if lines:
                yield create_chunk(source, lines, documents, texts)

    notes = [f"Records read from the list {path!r}." for path in reader.page_paths]
    if schema.layouts and schema.text_field is None:
        notes += describe_layouts(statistics.field_counts)
    elif schema.layouts:
        notes.append(f"Layout: {schema.layouts[0].name}. Text read from {schema.text_field}.")
    elif schema.text_field in schema.paths:
        notes.append(f"Text read from {schema.text_field}.")
    metadata_columns = {key: columns.index(key) for key in METADATA_NAMES if schema.layouts}
    source = sources[0] if len(sources) == 1 else Source(sources[0].path, name, options)
    return Table(source, "jsonl", columns, text_index, read_chunks, notes, metadata_columns)


def _create_schema(statistics: _RecordStatistics, name: str, source: Source) -> RecordSchema:
    options = source.options
    keys = list(statistics.keys) if statistics.head else [options.text_column or "text"]
    schema = RecordSchema(
        keys,
        paths=[path for path in dict.fromkeys(statistics.paths.values()) if path not in keys],
        layouts=[layout for layout, _ in statistics.layout_counts.most_common()],
    )
    if not schema.layouts or options.text_column not in (None, FULL_TEXT):
        index = find_column(keys, options.text_column, TEXT_NAMES)
        text_path = statistics.paths.get(options.text_column or "")
        schema.text_field = text_path if index is None else keys[index]
        if options.text_column is None and (
            wrapped_path := find_wrapped_text_path(statistics.head, schema.text_field)
        ):
            schema.text_field = wrapped_path
            schema.paths = list(dict.fromkeys([wrapped_path, *schema.paths]))
        if schema.text_field is None and options.require_text:
            paths = dict.fromkeys(chain.from_iterable(map(iter_text_paths, statistics.head)))
            suggestions = format_names(list(islice(paths, _MAX_SUGGESTED_PATHS)))
            hint = f", or a nested field by its dotted path: {suggestions}" if paths else ""
            raise MissingTextColumnError.for_columns(name, keys, options.text_column, hint)
    schema.shared_keys = {key for key in schema.leading_names if _is_shared_key(key, schema)}
    schema.keys = [key for key in keys if key not in schema.shared_keys]
    return schema


def _is_shared_key(key: str, schema: RecordSchema) -> bool:
    """Return whether every layout copies the leading column `key` from the top-level `key`."""
    if key == FULL_TEXT and schema.text_field is not None:
        return False
    field_name = "text" if key == FULL_TEXT else key
    return all(getattr(layout, field_name) == (key,) for layout in schema.layouts)
