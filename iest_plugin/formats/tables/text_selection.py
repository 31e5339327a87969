"""Selection of the text in a table whose columns are fixed: by export layout, name or path."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from iest_plugin.formats.exports.field_paths import get_field, get_root_key
from iest_plugin.formats.exports.layouts import METADATA_NAMES, ExportLayout
from iest_plugin.formats.exports.posts import (
    Record,
    detect_layout,
    extract_text,
    get_candidate_paths,
    may_have_layout,
)
from iest_plugin.formats.lines import HEAD_ROWS
from iest_plugin.formats.tables.chunks import Chunk, Column
from iest_plugin.formats.tables.columns import TEXT_NAMES, MissingTextColumnError, find_column
from iest_plugin.formats.tables.table import Table


def select_text(table: Table, missing_text_hint: str = "") -> Table:
    """Return `table`, whose chunks have no texts yet, with its text and metadata columns set."""
    options, columns = table.source.options, table.columns
    layout = _detect_table_layout(table)
    if layout:
        table = replace(table, metadata_columns=_find_metadata_columns(columns, layout))
        if options.text_column is None:
            return _apply_layout(table, layout)
    index = find_column(columns, options.text_column, TEXT_NAMES)
    if index is not None:
        return use_text_column(table, index)
    column_name, _, path = (options.text_column or "").partition(".")
    if path and column_name in columns and table.arrow_schema is not None:
        return _use_nested_field(table, columns.index(column_name), path)
    if options.require_text:
        name = table.source.name
        raise MissingTextColumnError.for_columns(
            name, columns, options.text_column, missing_text_hint
        )
    return _set_texts(table, None, lambda chunk: [None] * len(chunk))


def use_text_column(table: Table, index: int) -> Table:
    return _set_texts(table, index, lambda chunk: chunk.get_columns([index])[0])


def derive_texts(table: Table, index: int, get_texts: Callable[[Chunk], Column]) -> Table:
    return replace(_set_texts(table, index, get_texts), has_derived_texts=True)


def _set_texts(table: Table, index: int | None, get_texts: Callable[[Chunk], Column]) -> Table:
    def read_chunks(max_rows: int) -> Iterator[Chunk]:
        for chunk in table.iter_chunks(max_rows):
            chunk.texts = chunk.convert_texts(get_texts(chunk), table.columns[index or 0])
            yield chunk

    return replace(table, text_index=index, read_chunks=read_chunks)


def _use_nested_field(table: Table, index: int, path: str) -> Table:
    def get_texts(chunk: Chunk) -> Column:
        return [get_field(cell, path) for cell in chunk.get_columns([index])[0]]

    if all(text is None for chunk in table.iter_chunks() for text in get_texts(chunk)):
        name, text_column = table.source.name, table.source.options.text_column
        raise MissingTextColumnError.for_columns(name, table.columns, text_column)
    return derive_texts(table, index, get_texts)


def _build_records(names: Sequence[str], columns: Sequence[Column]) -> Iterator[Record]:
    """Yield each row as a record, with a dotted column name as nested keys."""
    paths = [name.split(".") for name in names]
    for cells in zip(*columns, strict=True):
        record: Record = {}
        for path, cell in zip(paths, cells, strict=True):
            parent = record
            for key in path[:-1]:
                if not isinstance(parent.get(key), dict):
                    parent[key] = {}
                parent = parent[key]
            parent.setdefault(path[-1], cell)
        yield record


def _detect_table_layout(table: Table) -> ExportLayout | None:
    if not may_have_layout({column.partition(".")[0] for column in table.columns}):
        return None
    layouts = Counter(
        detect_layout(record, is_flat=True)
        for chunk in islice(table.iter_chunks(HEAD_ROWS), 1)
        for record in _build_records(table.columns, chunk.get_columns())
    ) or Counter([detect_layout(dict.fromkeys(table.columns), is_flat=True)])
    is_nested = table.arrow_schema is not None
    return next(
        (
            layout
            for layout, _ in layouts.most_common()
            if layout and _find_columns(table.columns, layout.text, is_nested)
        ),
        None,
    )


def _find_columns(columns: list[str], candidates: Iterable[str], is_nested: bool) -> list[int]:
    """Return the indices of the columns that `candidates` read, in order of precedence."""
    paths = [path for candidate in candidates for path in get_candidate_paths(candidate)]
    names = [name for path in paths for name in (path, get_root_key(path))[: 1 + is_nested]]
    return [columns.index(name) for name in dict.fromkeys(names) if name in columns]


def _find_metadata_columns(columns: list[str], layout: ExportLayout) -> dict[str, int]:
    return {
        name: indices[0]
        for name in METADATA_NAMES
        if (indices := [columns.index(path) for path in getattr(layout, name) if path in columns])
    }


def _apply_layout(table: Table, layout: ExportLayout) -> Table:
    is_nested = table.arrow_schema is not None
    text_indices = _find_columns(table.columns, layout.text, is_nested)
    indices = text_indices + _find_columns(table.columns, layout.non_post_markers, is_nested)
    names = [table.columns[index] for index in indices]
    table.notes.append(
        f"Layout: {layout.name}. Text read from {', '.join(names[: len(text_indices)])}."
    )
    if layout.decode_text is str and tuple(names) == layout.text:
        return use_text_column(table, indices[0])
    root_keys = {name.partition(".")[0] for name in names}
    candidates = [c for c in layout.text if get_root_key(get_candidate_paths(c)[0]) in root_keys]
    layout = replace(layout, text=tuple(candidates))

    def get_texts(chunk: Chunk) -> Column:
        records = _build_records(names, chunk.get_columns(indices))
        return [extract_text(record, layout)[1] for record in records]

    return derive_texts(table, text_indices[-1], get_texts)
