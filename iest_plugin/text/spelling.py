"""Repairs to one lower-case word: elongated letters and clipped -ing endings."""

import re
from itertools import groupby, product

from iest_plugin.text.english import get_word_count, is_in_dictionary

ELONGATION = re.compile(r"(.)\1{2,}")
_MAX_SEARCHED_RUNS = 6  # each doubles the number of spellings to try
_MAX_SEARCHED_LETTERS = 24
# An elongated letter is often a double one: "tooo" is "too", though "to" is more frequent.
_DOUBLE_LETTER_ODDS = 80
# A string this common on the web is a name or an acronym, such as "ann" or "ieee".
_ESTABLISHED_COUNT = 3e6
# The minimum frequency ratio of a correction to the word. This keeps names (matt, calvin, trung)
# and real words (thin, gong) as they are.
_UNDOUBLING_ODDS = 100
_CLIPPING_ODDS = {"in": 1, "ng": 20}
_REAL_WORD_ODDS = 150


def shorten_elongated_word(word: str) -> str:
    """`jooooy` to `joy`, `goooodd` to `good`, `yess` to `yes`."""
    is_elongated = ELONGATION.search(word) is not None
    if not (is_elongated or word[-2:] == word[-1] * 2):
        return word
    if is_in_dictionary(word) or get_word_count(word) > _ESTABLISHED_COUNT:
        return word
    if not is_elongated:
        return word[:-1] if _is_more_frequent(word[:-1], word, _UNDOUBLING_ODDS) else word
    runs = [(letter, len(list(run)) > 1) for letter, run in groupby(word)]
    if len(runs) == 1:
        return word[:3]
    doubled = "".join(letter * (1 + repeats) for letter, repeats in runs)
    if len(runs) > _MAX_SEARCHED_LETTERS or len(doubled) - len(runs) > _MAX_SEARCHED_RUNS:
        return doubled
    choices = [(letter, letter * 2) if repeats else (letter,) for letter, repeats in runs]
    return max(
        filter(get_word_count, map("".join, product(*choices))),
        key=_score_spelling,
        default=doubled,
    )


def restore_ing(word: str) -> str:
    """`goin` to `going` and `walkng` to `walking`; `cabin` and `song` stay."""
    if len(word) < 4 or word[-2:] not in _CLIPPING_ODDS:
        return word
    odds = _REAL_WORD_ODDS if is_in_dictionary(word) else _CLIPPING_ODDS[word[-2:]]
    repaired = word[:-2] + "ing"
    return repaired if _is_more_frequent(repaired, word, odds) else word


def _score_spelling(spelling: str) -> float:
    if not is_in_dictionary(spelling):
        return get_word_count(spelling)
    doubles = sum(a == b for a, b in zip(spelling, spelling[1:], strict=False))
    return get_word_count(spelling) * _DOUBLE_LETTER_ODDS**doubles


def _is_more_frequent(word: str, other: str, odds: float) -> bool:
    return is_in_dictionary(word) and get_word_count(word) > odds * get_word_count(other)
