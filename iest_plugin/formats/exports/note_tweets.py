"""Long posts in an X archive, whose `tweets.js` has only their first 280 characters."""

import re
from collections.abc import Iterable
from typing import Any

from iest_plugin.formats.exports.field_paths import get_field
from iest_plugin.formats.exports.markup import decode_entities
from iest_plugin.formats.exports.posts import Record, format_time

NOTE_TWEETS_FILE = "note-tweet.js"

_LEADING_MENTIONS = re.compile(r"\A(@\w+\s+)+")
_PREFIX_CHARACTERS = 40


class NoteTweets:
    """The records of `note-tweet.js`. They lack the tweet's id, so they match by day and prefix."""

    def __init__(self, records: Iterable[Any]) -> None:
        self._texts: dict[tuple[str, str], dict[str, str]] = {}
        for record in records:
            time, text = (
                get_field(record, f"noteTweet.{key}") for key in ("createdAt", "core.text")
            )
            if isinstance(time, str) and isinstance(text, str):
                self._texts.setdefault(_get_key(time, text), {})[time[:19]] = text

    def __bool__(self) -> bool:
        return bool(self._texts)

    def attach_note(self, record: Record) -> bool:
        """Add `tweet.note_tweet.text` to a truncated tweet, and return whether it was added."""
        time, text = (get_field(record, f"tweet.{key}") for key in ("created_at", "full_text"))
        if not (isinstance(time, str) and isinstance(text, str) and "…" in text):
            return False
        time = format_time(time)
        texts = self._texts.get(_get_key(time, text), {})
        note = texts.get(time[:19]) or (next(iter(texts.values())) if len(texts) == 1 else None)
        if note:
            record["tweet"]["note_tweet"] = {"text": note}
        return bool(note)


def _get_key(time: str, text: str) -> tuple[str, str]:
    # The tweet of a reply starts with mentions that its note omits.
    return time[:10], _LEADING_MENTIONS.sub("", decode_entities(text))[:_PREFIX_CHARACTERS]
