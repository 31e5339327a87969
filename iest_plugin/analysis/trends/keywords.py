"""The words, hashtags and emoji that distinguish one set of texts from another."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from scipy.special import ndtri

from iest_plugin.analysis.trends.detection import compute_g_test_z
from iest_plugin.text.emojis import is_emoji
from iest_plugin.text.splitter import TweetSplitter

type Terms = frozenset[str]

MAX_TERMS = {"word": 8, "hashtag": 4, "emoji": 4}
_MIN_TEXT_COUNT = 3
# The expected number of terms that pass the test by chance.
_FALSE_KEYWORD_COUNT = 0.1
_MIN_Z_SCORE = 2.5
_MIN_RATE_RATIO = 2
_MAX_TERM_LENGTH = 60
# Two examples with a larger Jaccard similarity are near-duplicates.
_MAX_EXAMPLE_SIMILARITY = 0.6
_STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are aren't as at be because been before being but by
    can can't cannot could did didn't do does doesn't don't for from get got had has have he her
    here him his how i i'd i'll i'm i've if im in into is isn't it it's its just me more my no not
    now of off on one only or our out over rt she so some such than that that's the their them then
    there there's these they they're this those to too up us very via was wasn't we we're were what
    when where which while who why will with won't would you you're your
    """.split()  # noqa: SIM905
)


class TermExtractor:
    def __init__(self) -> None:
        self._splitter = TweetSplitter(keep_originals=True)
        self._terms_by_token: dict[str, str] = {}
        self._hashtag_counts: Counter[str] = Counter()

    def extract_terms(self, text: str) -> Terms:
        """Return the lower-case terms of `text`, without links, mentions and stop words."""
        terms = self._terms_by_token
        tokens = self._splitter.split(text)
        terms.update((token, _normalize_token(token)) for token in tokens if token not in terms)
        self._hashtag_counts.update(token for token in tokens if token.startswith("#"))
        return frozenset(filter(None, map(terms.__getitem__, tokens)))

    def get_hashtag_spellings(self) -> dict[str, str]:
        """Map each hashtag to its most frequent spelling, whose capitals separate its words."""
        hashtags = reversed(self._hashtag_counts.most_common())
        return {self._terms_by_token[hashtag]: hashtag for hashtag, _ in hashtags}


def _normalize_token(token: str) -> str:
    """Return the term that `token` stands for, or "" if it is not a term."""
    if is_emoji(token):
        return token
    term = token.lower().replace("’", "'")
    is_word = term.removeprefix("#")[:1].isalnum() and not term.isdecimal() and "/" not in term
    is_too_short = len(term) == 1 and term.isascii()
    is_excluded = term in _STOP_WORDS or "@" in term or len(term) > _MAX_TERM_LENGTH
    return term if is_word and not is_too_short and not is_excluded else ""


def find_keywords(
    texts: Sequence[Terms], baseline: Sequence[Terms], same_emotion_baseline: Sequence[Terms]
) -> list[dict[str, Any]]:
    """Return the terms that more of `texts` have than of `baseline`, most significant first.

    A term must also be rarer in `same_emotion_baseline`, which removes the emotion's common words.
    """
    text_counts, baseline_counts, same_emotion_counter = (
        Counter(chain.from_iterable(documents))
        for documents in (texts, baseline, same_emotion_baseline)
    )
    terms = sorted(term for term, count in text_counts.items() if count >= _MIN_TEXT_COUNT)
    if not terms or not baseline:
        return []
    counts, other_counts, same_emotion_counts = (
        np.array([counter[term] for term in terms], float)
        for counter in (text_counts, baseline_counts, same_emotion_counter)
    )
    z_scores = compute_g_test_z(counts, np.array(len(texts)), other_counts, np.array(len(baseline)))
    rates, baseline_rates = counts / len(texts), other_counts / len(baseline)
    expected_rates = np.maximum(
        baseline_rates, same_emotion_counts / max(len(same_emotion_baseline), 1)
    )
    min_z_score = max(-ndtri(_FALSE_KEYWORD_COUNT / len(terms)), _MIN_Z_SCORE)
    is_keyword = (z_scores >= min_z_score) & (rates >= _MIN_RATE_RATIO * expected_rates)

    keywords = []
    kind_counts: Counter[str] = Counter()
    for index in np.argsort(-z_scores, kind="stable"):
        term = terms[index]
        kind = "emoji" if is_emoji(term) else "hashtag" if term.startswith("#") else "word"
        if is_keyword[index] and kind_counts[kind] < MAX_TERMS[kind]:
            kind_counts[kind] += 1
            keywords.append(
                {
                    "term": term,
                    "kind": kind,
                    "share": float(rates[index]),
                    "baseline": float(baseline_rates[index]),
                }
            )
    return keywords


def select_typical_texts(
    texts: Sequence[Terms], scores: Sequence[float], keywords: Sequence[dict[str, Any]], count: int
) -> list[int]:
    """Return the indices of texts with many keywords and a high score, without near-duplicates."""
    weights = {keyword["term"]: keyword["share"] ** 0.5 for keyword in keywords}

    def compute_typicality(index: int) -> float:
        # The length penalty stops a list of hashtags from ranking first.
        coverage = sum(weight for term, weight in weights.items() if term in texts[index])
        return (0.1 + coverage / (len(texts[index]) + 10) ** 0.5) * scores[index]

    selected: list[int] = []
    for index in sorted(range(len(texts)), key=compute_typicality, reverse=True):
        terms = texts[index]
        if len(selected) < count and all(
            len(terms & texts[other]) <= _MAX_EXAMPLE_SIMILARITY * len(terms | texts[other])
            for other in selected
        ):
            selected.append(index)
    return selected
