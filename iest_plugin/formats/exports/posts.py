"""Layout detection, and the extraction of a post's text and metadata from a record."""

import datetime
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from iest_plugin.formats.exports.field_paths import get_field, get_root_key, has_field
from iest_plugin.formats.exports.includes import resolve_includes
from iest_plugin.formats.exports.layouts import EXPORT_LAYOUTS, LABELLED_EXPORT, ExportLayout

Record = dict[str, Any]

_TEMPLATE_FIELD = re.compile(r"\{([^}]+)\}")
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_X_TIME = re.compile(rf"\w{{3}} ({'|'.join(_MONTHS)}) (\d\d) ([\d:]{{8}}) \+0000 (\d{{4}})")
_UNIX_TIME = re.compile(r"\d{9,16}(\.\d+)?")
# A larger Unix time is in microseconds.
_MAX_UNIX_SECONDS = 10**11


def get_candidate_paths(candidate: str) -> list[str]:
    return _TEMPLATE_FIELD.findall(candidate) or [candidate]


def _get_root_keys(paths: Iterable[str]) -> frozenset[str]:
    return frozenset(map(get_root_key, paths))


_SIGNATURES = [
    (layout, signature.split(), _get_root_keys(signature.split()))
    for layout in EXPORT_LAYOUTS
    for signature in layout.signatures
]
_SIGNATURE_KEYS = frozenset().union(*(keys for _, _, keys in _SIGNATURES))


@lru_cache(maxsize=1024)
def _filter_signatures(keys: frozenset[str], is_flat: bool) -> list[tuple[ExportLayout, list[str]]]:
    return [
        (layout, paths)
        for layout, paths, root_keys in _SIGNATURES
        if root_keys <= keys
        and (is_flat or not layout.is_flat)
        # A `text` field that the layout does not define was added by the user, and has precedence.
        and ("text" not in keys or layout is LABELLED_EXPORT or _defines_text_key(layout))
    ]


def _defines_text_key(layout: ExportLayout) -> bool:
    return any(path.rpartition("].")[2] == "text" for path in layout.text[-1:])


def may_have_layout(keys: Collection[str]) -> bool:
    """Return whether a record with a subset of the top-level `keys` can match a layout."""
    return any(root_keys.issubset(keys) for _, _, root_keys in _SIGNATURES)


def detect_layout(record: Record, is_flat: bool = False) -> ExportLayout | None:
    keys = _SIGNATURE_KEYS.intersection(record)
    if record.get("text", "") is None and "content" in record:  # Mastodon's unset source text.
        keys -= {"text"}
    for layout, paths in _filter_signatures(keys, is_flat):
        if all(path in record or has_field(record, path) for path in paths):
            return layout
    return None


def extract_text(record: Record, layout: ExportLayout) -> tuple[str | None, Any]:
    """Return the candidate that has the post's text and that text, or None twice for a non-post."""
    if any(get_field(record, path) not in (None, "") for path in layout.non_post_markers):
        return None, None
    candidate, text = _find_value(_resolve_record(record), layout.text, layout.placeholders)
    return candidate, layout.decode_text(text) if isinstance(text, str) else text


def extract_metadata(record: Record, layout: ExportLayout) -> list[str | None]:
    """Return the id, ISO 8601 time, author and language of the post."""
    record = _resolve_record(record)
    post_id, time, author, language = (
        _find_value(record, candidates)[1]
        for candidates in (layout.id, layout.time, layout.author, layout.language)
    )
    if isinstance(language, dict):  # ActivityPub keys the content by language.
        language = next(iter(language), None)
    values = post_id, None if time is None else format_time(str(time)), author, language
    return [None if value is None else str(value) for value in values]


def describe_layouts(counts: Counter[tuple[str, str | None]]) -> list[str]:
    """Return notes for the record counts by (layout name, text candidate)."""
    notes = []
    for name in dict.fromkeys(name for name, _ in counts):
        fields = [
            f"{' and '.join(get_candidate_paths(candidate))} ({count:,})"
            for (layout_name, candidate), count in counts.most_common()
            if layout_name == name and candidate
        ]
        notes.append(f"Layout: {name}. Text read from {', '.join(fields) or 'no record'}.")
    if non_post_count := sum(count for (_, field), count in counts.items() if field is None):
        notes.append(
            f"Records without a post, such as likes, boosts and deletions: {non_post_count:,}."
        )
    return notes


def _resolve_record(record: Record) -> Record:
    if "includes" in record and isinstance(record.get("data"), dict):
        return {"data": resolve_includes([record["data"]], record["includes"])[0]}
    return record


def _find_value(
    record: Record, candidates: Sequence[str], placeholders: Collection[str] = ()
) -> tuple[str | None, Any]:
    for candidate in candidates:
        if "{" in candidate:
            paths = get_candidate_paths(candidate)
            values = [_find_value(record, [path], placeholders)[1] for path in paths]
            if None not in values:
                return candidate, _TEMPLATE_FIELD.sub("{}", candidate).format(*values)
        else:
            value = get_field(record, candidate)
            if value is not None and value != "" and value == value and value not in placeholders:
                return candidate, value
    return None, None


def format_time(time: str) -> str:
    if match := _X_TIME.fullmatch(time):
        month, day, clock_time, year = match.groups()
        return f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock_time}Z"
    if _UNIX_TIME.fullmatch(time):
        seconds = float(time) if float(time) < _MAX_UNIX_SECONDS else float(time) / 1e6
        with suppress(ValueError, OverflowError):
            moment = datetime.datetime.fromtimestamp(seconds, datetime.UTC)
            return moment.isoformat().replace("+00:00", "Z")
    return time
