"""Lookup of the text, and of the nested records of a page, in one JSON object."""

from collections.abc import Sequence
from typing import Any

from iest_plugin.common.errors import InputError
from iest_plugin.formats.exports.field_paths import get_field
from iest_plugin.formats.exports.layouts import PAGE_PATHS
from iest_plugin.formats.exports.posts import Record, detect_layout, extract_text
from iest_plugin.formats.tables.columns import (
    TEXT_NAMES,
    MissingTextColumnError,
    find_column,
    format_names,
)

# Keys under which APIs wrap a single post.
_WRAPPER_KEYS = ("data", "tweet", "post", "status", "record", "message")


def find_record_text(record: Record) -> Any:
    """Return the value of the text field of `record`, or None if it is not a post."""
    if layout := detect_layout(record):
        return extract_text(record, layout)[1]
    if "text" in record:
        return record["text"]
    keys = list(map(str, record))
    index = find_column(keys, None, TEXT_NAMES)
    path = find_wrapped_text_path([record], None if index is None else keys[index])
    if path:
        return get_field(record, path)
    if index is not None:
        return list(record.values())[index]
    if path := find_page_path(record, TEXT_NAMES):
        raise InputError(
            f"the record is a page of several posts under {path!r}; `allennlp label` reads pages"
        )
    raise MissingTextColumnError(
        f'expected the key "text" (or {", ".join(TEXT_NAMES[1:])}) or a known export layout; the '
        f"keys are {format_names(keys)}"
    )


def find_wrapped_text_path(records: Sequence[Record], text_key: str | None) -> str | None:
    """Return a path such as `data.text`, unless the top-level `text_key` has the text."""
    for key in _WRAPPER_KEYS:
        for record in records if text_key in (None, key) else ():
            if isinstance(post := record.get(key), dict):
                keys = list(map(str, post))
                if (index := find_column(keys, None, TEXT_NAMES)) is not None:
                    return f"{key}.{keys[index]}"
    return None


def find_page_path(record: Record, expected_names: Sequence[str]) -> str | None:
    """Return the path of the list of posts in `record`, if it is an API page and not a post."""
    for path in PAGE_PATHS:
        items = get_field(record, path)
        first_item = items[0] if isinstance(items, list) and items else None
        if isinstance(first_item, str) or _is_post(first_item, expected_names):
            return None if _is_post(record, expected_names) else path
    return None


def _is_post(value: Any, expected_names: Sequence[str]) -> bool:
    return isinstance(value, dict) and (
        find_column(list(map(str, value)), None, expected_names) is not None
        or detect_layout(value) is not None
    )
