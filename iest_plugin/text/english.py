"""English word statistics and word segmentation, from the `wordsegment` package."""

import math
from collections.abc import Iterable, Iterator
from functools import cache

import wordsegment

# The search recurses once per word, and a longer string's probability underflows.
MAX_SEGMENTED_LETTERS = 100

# On the web nearly every string of up to four letters occurs. Trying only the common ones as
# words, by these minimum counts for each length, makes the search several times faster.
_MIN_COUNT_BY_LENGTH = {1: 1e9, 2: 5e7, 3: 5e6, 4: 3e5}
_SHORT_TWEET_WORDS = frozenset({"fml", "im", "omg", "u", "ugh", "ur", "wtf", "ya", "yay"})
# The statistics date from 2006.
_NEWER_WORDS = (
    "brexit covid emoji hashtag instagram ipad iphone retweet selfie snapchat spotify tiktok "
    "tumblr whatsapp"
)
_NEWER_WORD_COUNT = 1e6


class _PrunedSegmenter(wordsegment.Segmenter):
    def __init__(self) -> None:
        super().__init__()
        self.load()
        for word in _NEWER_WORDS.split():
            self.unigrams[word] = self.unigrams[word + "s"] = _NEWER_WORD_COUNT
        self.dictionary = frozenset(self.words)
        self._short_words = _SHORT_TWEET_WORDS.union(w for w in self.words if len(w) == 3)

    def divide(self, text: str) -> Iterator[tuple[str, str]]:
        for length in range(1, min(len(text), self.limit)):
            head = text[:length]
            if (
                self.unigrams.get(head, 0) > _MIN_COUNT_BY_LENGTH.get(length, 0)
                or head in self._short_words
            ):
                yield head, text[length:]
        yield text, ""


@cache
def _get_segmenter() -> _PrunedSegmenter:
    return _PrunedSegmenter()


def get_word_count(word: str) -> float:
    """Return how often a lower-case word occurs in a trillion words of web text."""
    return _get_segmenter().unigrams.get(word, 0.0)


def is_in_dictionary(word: str) -> bool:
    """Whether a lower-case string is an English word, as opposed to a name or a misspelling."""
    return word in _get_segmenter().dictionary


def compute_log_probability(words: Iterable[str]) -> float:
    """Return the unigram log probability of `words`."""
    return sum(math.log(_get_segmenter().score(word.lower())) for word in words)


def segment_words(letters: str) -> list[str]:
    """Split up to `MAX_SEGMENTED_LETTERS` ASCII letters into words, keeping their case."""
    if is_in_dictionary(letters.lower()):
        return [letters]
    words, start = [], 0
    for word in _get_segmenter().isegment(letters):
        words.append(letters[start : start + len(word)])
        start += len(word)
    return words
