"""The records of JSON files: objects, with strings wrapped and API pages split."""

from collections.abc import Iterator
from typing import Any

from iest_plugin.common.errors import InputError
from iest_plugin.formats.exports.field_paths import get_field, get_root_key
from iest_plugin.formats.exports.includes import resolve_includes
from iest_plugin.formats.exports.layouts import PAGE_PATHS
from iest_plugin.formats.exports.note_tweets import NOTE_TWEETS_FILE, NoteTweets
from iest_plugin.formats.tables.cells import format_json
from iest_plugin.formats.tables.json_values import JsonBatch, check_depth, iter_json_batches
from iest_plugin.formats.tables.records import find_page_path
from iest_plugin.formats.tables.sources import ReadOptions, Source


class RecordReader:
    """Yields batches whose values are all objects.

    # Attributes

    page_paths : The paths of the record lists in the pages read so far.
    """

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self.page_paths: dict[str, None] = {}
        # `--text-column messages.text` makes a list at `messages` a list of records.
        keys = (options.text_column or "").split(".")
        self._text_prefixes = [
            ".".join(keys[:end]) for end in range(1, len(keys)) if not keys[end].isdecimal()
        ]
        self._candidate_paths = (*self._text_prefixes, *PAGE_PATHS)
        self._page_keys = set(map(get_root_key, self._candidate_paths))

    def iter_batches(self, source: Source, validate: bool = False) -> Iterator[JsonBatch]:
        note_tweets = _load_note_tweets(source)
        for batch in iter_json_batches(source, self._candidate_paths):
            if validate:
                check_depth(source.name, batch)
            if batch.page_path:
                self.page_paths[batch.page_path] = None
            is_regular = set(map(type, batch.values)) == {dict}
            if not is_regular or not all(map(self._page_keys.isdisjoint, batch.values)):
                batch = self._expand_batch(source, batch)
            if note_tweets:
                for index, record in enumerate(batch.values):
                    if note_tweets.attach_note(record):
                        batch.documents[index] = format_json(record)
            if batch.lines:
                yield batch

    def _expand_batch(self, source: Source, batch: JsonBatch) -> JsonBatch:
        records = JsonBatch([], [], [])
        for line, document, value in zip(*batch[:3], strict=True):
            items = self._get_page_items(value)
            for item in [value] if items is None else items:
                is_text = isinstance(item, str) or (item is None and not _is_line(source, items))
                if not is_text and not isinstance(item, dict):
                    cause = (
                        f"found {format_json(item)[:40]}; expected a string or an object, such as "
                        '{"text": "..."}'
                    )
                    raise InputError.at(source.name, line, cause)
                record = {"text": item} if is_text else item
                records.lines.append(line)
                records.documents.append(document if record is value else format_json(record))
                records.values.append(record)
        return records

    def _get_page_items(self, value: Any) -> list[Any] | None:
        if not isinstance(value, dict):
            is_page = isinstance(value, list) and all(isinstance(item, dict) for item in value)
            return value if is_page else None
        if self._page_keys.isdisjoint(value):
            return None
        path = next(
            (path for path in self._text_prefixes if isinstance(get_field(value, path), list)), None
        ) or find_page_path(value, self._options.expected_names)
        if path is None:  # The last page of a response can be empty.
            return [] if any(get_field(value, path) == [] for path in self.page_paths) else None
        self.page_paths[path] = None
        items = get_field(value, path)
        return resolve_includes(items, value["includes"]) if "includes" in value else items


def _is_line(source: Source, page_items: list[Any] | None) -> bool:
    """Return whether a value is a whole line of JSON Lines, as opposed to an array element."""
    return page_items is None and not source.text_format.sample.startswith("[")


def _load_note_tweets(source: Source) -> NoteTweets | None:
    if not source.text_format.sample.startswith(("window.YTD.tweets.", "window.YTD.tweet.")):
        return None
    sibling = source.find_sibling(NOTE_TWEETS_FILE)
    batches = iter_json_batches(sibling, ()) if sibling else ()
    return NoteTweets(value for batch in batches for value in batch.values)
