"""Splits a tweet into token strings. This module does not need AllenNLP."""

import html
import html.entities
import re
import unicodedata
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

import regex

from iest_plugin.text import markers, patterns
from iest_plugin.text.emojis import EMOJI_RUN, is_emoji, split_emoji
from iest_plugin.text.word_cache import WordCache

_MARKERS = {**markers.FROM_IEST, **{marker: marker for marker in markers.FROM_IEST.values()}}
_GROUP_MARKERS = {"mention": markers.USERNAME, "url": markers.URL}
_LINE_BREAKS = ("\r\n", "\n", "\r", "\u2028", "\u2029")
# The semicolon is required: `html.unescape` alone would find a © in "rock&copyright".
# Exports often escape twice.
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z0-9]{2,31};)")


class _Grammar(NamedTuple):
    ignorable: regex.Pattern
    boundary: regex.Pattern
    token: regex.Pattern


@cache
def _get_grammar() -> _Grammar:
    marker = "|".join(map(re.escape, _MARKERS))
    return _Grammar(
        # Soft hyphens, and marks past the 30 that Unicode deems safe: NFC is quadratic in them.
        ignorable=regex.compile(r"\xad|\p{M}{30}\K\p{M}+"),
        # What starts a new token even in the middle of a word.
        boundary=regex.compile(rf"({marker})|({EMOJI_RUN})|(?<=[\w\-])(?=https?://)", regex.V1),
        token=regex.compile(patterns.TOKEN, regex.V1 | regex.VERBOSE),
    )


class TweetSplitter:
    """Splits at white space, then splits each distinct chunk once. See `TweetTokenizer`."""

    def __init__(self, keep_originals: bool = False, drop_emoji: bool = False) -> None:
        self._line_break = " " if keep_originals else f" {markers.NEWLINE} "
        self._chunks = WordCache(partial(_split_chunk, keep_originals, drop_emoji))

    def split(self, text: str) -> list[str]:
        if "&" in text:
            text = _ENTITY.sub(_decode_entity, text)
        if not text.isprintable():
            for line_break in _LINE_BREAKS:
                text = text.replace(line_break, self._line_break)
        return list(chain.from_iterable(map(self._chunks.__getitem__, text.split())))


def _decode_entity(match: re.Match[str]) -> str:
    name = match[1]
    if name.startswith("#"):
        return html.unescape("&" + name)
    return html.entities.html5.get(name, "&" + name)


def _split_chunk(keep_originals: bool, drop_emoji: bool, chunk: str) -> tuple[str, ...]:
    if not chunk.isascii():
        chunk = _normalize_chunk(chunk)
    elif chunk.isalnum():
        return (chunk,)
    segments = _get_grammar().boundary.split(chunk)
    tokens = _split_plain(segments[0], keep_originals)
    for index in range(1, len(segments), 3):
        marker, emoji_run, plain = segments[index : index + 3]
        if marker:
            tokens.append(marker if keep_originals else _MARKERS[marker])
        elif emoji_run:
            tokens += [t for t in split_emoji(emoji_run) if not (drop_emoji and is_emoji(t))]
        tokens += _split_plain(plain, keep_originals)
    return tuple(tokens)


def _split_plain(segment: str, keep_originals: bool) -> list[str]:
    """Return the tokens of a `segment` with no white space, marker or emoji."""
    tokens = []
    for match in _get_grammar().token.finditer(segment):
        marker = None if keep_originals else _GROUP_MARKERS.get(match.lastgroup)
        tokens.append(marker or match[0])
    return tokens


def _normalize_chunk(chunk: str) -> str:
    # Surrogates that pair up become their character, and lone ones U+FFFD.
    chunk = chunk.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return unicodedata.normalize("NFC", _get_grammar().ignorable.sub("", chunk))
