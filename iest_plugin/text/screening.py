"""Finds the texts that an English model should not label."""

from collections.abc import Sequence

import regex

from iest_plugin.text.language import detect_non_english
from iest_plugin.text.patterns import BARE_URL, EMOTICON

NO_WORDS = "no_words"
NOT_ENGLISH = "not_english"

_FLAGS = regex.VERSION1 | regex.VERBOSE
# Links, mentions and placeholders. Every repeat is possessive, so matching takes linear time.
_MARKUP = rf"""
    (?i:https?://|ftp://|www\.) [\S--\p{{Extended_Pictographic}}]++
  | (?:RT\ ?)? [@＠]\w++ (?:[.@\-]\w++)*+ (?::(?!\S))?
  | /?u/[\w\-]++
  | (?i:\[\ ?(?:deleted|removed)(?:\ by\ [\w\ ]{{1,20}}+)?\]) | \[NEWLINE\] | \\n
  | &(?:amp|gt|lt|quot|nbsp|\#x200[bB]);
  | {BARE_URL}
"""
# Punctuation, white space and control characters.
_FILLER = r"[[^\p{L}\p{N}\p{So}\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufffc\ufffd]"
_ONLY_MARKUP = regex.compile(rf"(?>{_MARKUP}|({_FILLER}))*+", _FLAGS)
_EMOTICON = regex.compile(rf"{EMOTICON} | \^\^ | \._\. | [\^>]<", _FLAGS)


def find_skip_reasons(texts: Sequence[str], check_language: bool = True) -> list[str | None]:
    """Return `NO_WORDS`, `NOT_ENGLISH` or None for each text, independently of the other texts."""
    reasons = [NO_WORDS if _has_no_words(text) else None for text in texts]
    if check_language:
        for index in detect_non_english(texts).nonzero()[0].tolist():
            reasons[index] = reasons[index] or NOT_ENGLISH
    return reasons


def _has_no_words(text: str) -> bool:
    """Numbers, emoji and emoticons count as words."""
    match = _ONLY_MARKUP.fullmatch(text)
    return match is not None and not _EMOTICON.search("".join(match.captures(1)))
