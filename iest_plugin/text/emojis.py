"""Recognises emoji with the table of the `emoji` package."""

from collections.abc import Iterator
from functools import cache

# A pattern for the `regex` package: a span that may contain emoji and contains no word.
EMOJI_RUN = (
    r"(?:[#*0-9]\ufe0f?\u20e3|[©®™]\ufe0f|[\p{Emoji}--\p{ASCII}--[©®™]])"
    r"(?:[#*0-9]\ufe0f?\u20e3|[\p{Emoji}\p{Emoji_Component}--\p{ASCII}])*+"
)

_MAX_SEQUENCE_LENGTH = 10  # code points in a kiss with two skin tones
# Text symbols, unless a variation selector requests the emoji presentation.
_PLAIN_GLYPHS = frozenset("©®™")
# Selectors and joiners mean nothing outside a sequence.
_SEQUENCE_JOINERS = frozenset("\u200d\ufe0f\u20e3").union(map(chr, range(0xE0020, 0xE0080)))


@cache
def _get_emoji_sequences() -> frozenset[str]:
    import emoji

    return frozenset(emoji.EMOJI_DATA) - _PLAIN_GLYPHS


def is_emoji(token: str) -> bool:
    """Whether `token` is exactly one emoji, which may be a sequence of code points."""
    return not token.isascii() and token in _get_emoji_sequences()


def split_emoji(run: str) -> Iterator[str]:
    """Split a match of `EMOJI_RUN` into the longest known sequences, and single symbols."""
    sequences = _get_emoji_sequences()
    start = 0
    while start < len(run):
        end = min(start + _MAX_SEQUENCE_LENGTH, len(run))
        while end > start + 1 and run[start:end] not in sequences:
            end -= 1
        if run[start:end] not in _SEQUENCE_JOINERS:
            yield run[start:end]
        start = end
