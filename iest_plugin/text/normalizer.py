"""The six normalisation steps of the IITP paper (section 2.1), token by token."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

import regex

from iest_plugin.text import markers, patterns
from iest_plugin.text.contractions import CONTRACTIONS
from iest_plugin.text.emojis import is_emoji
from iest_plugin.text.english import MAX_SEGMENTED_LETTERS, compute_log_probability, segment_words
from iest_plugin.text.slang import SLANG
from iest_plugin.text.spelling import ELONGATION, restore_ing, shorten_elongated_word

_NOISE_TOKENS = frozenset({markers.USERNAME, markers.URL, markers.NEWLINE, "'s", "’s"})
# The punctuation that the tweet tokenizer leaves on a word.
_EDGE_PUNCTUATION = "-~^_®™"


@cache
def _get_emoticon_pattern() -> regex.Pattern:
    return regex.compile(patterns.EMOTICON, regex.V1 | regex.VERBOSE)


@cache
def _get_hashtag_boundary_pattern() -> regex.Pattern:
    # Between the parts of so_sad, SoSad, NYCLife and top10.
    return regex.compile(
        r"_+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L})(?=\d)"
        r"|(?<=\d)(?!(?:st|nd|rd|th|s)(?!\p{Ll}))(?=\p{L})"
    )


@dataclass(frozen=True)
class Normalizer:
    """Rewrites tokens of the tweet tokenizer. See `NormalizedTweetTokenizer` for the switches."""

    strip_noise: bool = True
    segment_hashtags: bool = True
    shorten_elongation: bool = True
    repair_ing: bool = True
    replace_slang: bool = True
    expand_contractions: bool = True
    slang: Mapping[str, str] = field(default_factory=SLANG.copy, repr=False)

    def normalize(self, token: str) -> tuple[str, ...]:
        """Return the tokens that replace `token`: none, one or several."""
        return tuple(
            word for part in self._split_token(token) for word in self._rewrite_token(part)
        )

    def _split_token(self, token: str) -> list[str]:
        if token.isalnum() or token == markers.TRIGGER:
            return [token]
        if not any(map(str.isalnum, token)):
            meaningful = is_emoji(token) or _get_emoticon_pattern().fullmatch(token)
            return [token] if meaningful or not self.strip_noise else []
        if token[0] in "#＃":
            return self._segment_hashtag(token[1:]) if self.segment_hashtags else [token]
        return self._strip_token(token) if self.strip_noise else [token]

    def _strip_token(self, token: str) -> list[str]:
        if token in _NOISE_TOKENS:
            return []
        if token[-1].isdigit() or _get_emoticon_pattern().fullmatch(token):
            return [token]
        parts = token.split("/")
        if min(map(len, parts)) < 2:  # w/o is one word, happy/sad is two
            parts = [token]
        return [word for part in parts if (word := part.strip(_EDGE_PUNCTUATION))]

    def _segment_hashtag(self, tag: str) -> list[str]:
        if self.replace_slang and tag.lower() in self.slang:
            return [tag]
        words = []
        for part in filter(None, _get_hashtag_boundary_pattern().split(tag)):
            if part.isascii() and part.isalpha() and len(part) <= MAX_SEGMENTED_LETTERS:
                words.extend(
                    max(
                        map(segment_words, self._get_candidate_spellings(part)),
                        key=compute_log_probability,
                    )
                )
            else:
                words.append(part)
        return words

    def _get_candidate_spellings(self, letters: str) -> list[str]:
        """Return the spellings to segment: elongation hides the word boundary in "sooohappy"."""
        candidates = [_match_case(letters, self._correct_spelling(letters.lower()))]
        if self.shorten_elongation and ELONGATION.search(letters):
            candidates.append(ELONGATION.sub(r"\1", letters))
        return candidates

    def _rewrite_token(self, token: str) -> list[str]:
        spelling = token.lower().replace("’", "'")
        normal = spelling
        if not (self.replace_slang and normal in self.slang):
            normal = self._correct_spelling(normal)
        if self.replace_slang:
            normal = self.slang.get(normal, normal)
        if self.expand_contractions:
            normal = " ".join([CONTRACTIONS.get(word, word) for word in normal.split()])
        return [token] if normal == spelling else _match_case(token, normal).split()

    def _correct_spelling(self, word: str) -> str:
        if word.isascii() and word.isalpha():
            if self.shorten_elongation:
                word = shorten_elongated_word(word)
            if self.repair_ing:
                word = restore_ing(word)
        return word


def _match_case(original: str, replacement: str) -> str:
    if replacement == original.lower():
        return original
    if len(original) > 1 and original.isupper():
        return replacement.upper()
    return replacement.capitalize() if original[0].isupper() else replacement
