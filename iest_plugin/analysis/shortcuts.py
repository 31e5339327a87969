"""Finds token n-grams that almost determine a label, which are often collection artefacts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

MAX_TOKENS = 3
MIN_ROWS = 5
MIN_LABEL_FRACTION = 0.9
# The probability that data with no shortcut yields any pattern.
FAMILY_WISE_ERROR_RATE = 0.05
# A pattern is omitted if this fraction of its rows contains a stronger pattern.
_MAX_OVERLAP = 0.5


class Shortcut(NamedTuple):
    """`rows` contain the pattern, and `label_count` of them have the label of index `label`."""

    pattern: str
    label: int
    rows: np.ndarray
    label_count: int


class _Ngrams(NamedTuple):
    """Frequent n-grams of one length. N-gram `i` occurs in `rows[offsets[i]:offsets[i + 1]]`."""

    length: int
    offsets: np.ndarray
    rows: np.ndarray
    # For each item of `rows`, the position of its first occurrence among all the tokens.
    positions: np.ndarray


def find_shortcuts(
    token_lists: Sequence[Sequence[str]], gold: np.ndarray, limit: int = 15
) -> list[Shortcut]:
    """Return the n-grams whose rows nearly all share a label, most significant first.

    `gold` is a boolean array of shape (rows, labels). Letter case is ignored.
    """
    from scipy.sparse import csr_array
    from scipy.special import bdtrc, gammaln, xlog1py, xlogy

    tokens = list(chain.from_iterable(token_lists))
    ngram_sets = list(_find_frequent_ngrams(tokens, list(map(len, token_lists))))
    base_rates, sparse_gold = gold.mean(0), csr_array(gold).astype(np.int64)
    test_count = sum(len(ngrams.offsets) - 1 for ngrams in ngram_sets) * gold.any(0).sum()
    candidates = []
    for length, offsets, rows, positions in ngram_sets:
        totals = np.diff(offsets)
        occurrences = csr_array((np.ones_like(rows), rows, offsets), (len(totals), len(gold)))
        by_label = (occurrences @ sparse_gold).tocoo()
        ngram_indices, labels = by_label.coords
        k, n, p = by_label.data, totals[ngram_indices], base_rates[labels]
        is_shortcut = k >= MIN_LABEL_FRACTION * n
        is_shortcut &= bdtrc(k - 1, n, p) * test_count < FAMILY_WISE_ERROR_RATE
        # The binomial tail underflows for the strongest patterns, so its first term ranks them.
        log_coefficients = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        log_probs = log_coefficients + xlogy(k, p) + xlog1py(n - k, -p)
        for index in np.flatnonzero(is_shortcut):
            span = slice(*offsets[ngram_indices[index] :][:2])
            spellings = Counter(" ".join(tokens[i : i + length]) for i in positions[span])
            pattern = spellings.most_common(1)[0][0]
            shortcut = Shortcut(pattern, int(labels[index]), rows[span], int(k[index]))
            # Of the patterns with the same rows, the longest comes first.
            candidates.append(((log_probs[index], -length, pattern.lower()), shortcut))

    shortcuts: list[Shortcut] = []
    is_covered = np.zeros(len(gold), bool)
    for _, shortcut in sorted(candidates, key=lambda candidate: candidate[0]):
        if len(shortcuts) < limit and is_covered[shortcut.rows].mean() < _MAX_OVERLAP:
            is_covered[shortcut.rows] = True
            shortcuts.append(shortcut)
    return shortcuts


def _find_frequent_ngrams(tokens: list[str], row_lengths: list[int]) -> Iterator[_Ngrams]:
    vocabulary: dict[str, int] = {}
    token_ids = np.array([vocabulary.setdefault(t.lower(), len(vocabulary)) for t in tokens], int)
    token_rows = np.repeat(np.arange(len(row_lengths)), row_lengths)
    row_ends = np.cumsum(row_lengths)[token_rows]
    positions, prefix_ids = np.arange(len(tokens)), np.zeros(len(tokens), int)
    for length in range(1, MAX_TOKENS + 1):
        fits = positions + length <= row_ends[positions]
        positions = positions[fits]
        keys = prefix_ids[fits] * len(vocabulary) + token_ids[positions + length - 1]
        ngram_ids = np.unique(keys, return_inverse=True)[1]
        _, first = np.unique(ngram_ids * len(row_lengths) + token_rows[positions], True)
        row_counts = np.bincount(ngram_ids[first])
        is_frequent = (row_counts >= MIN_ROWS)[ngram_ids]
        first_positions = positions[first[is_frequent[first]]]
        offsets = np.concatenate([[0], row_counts[row_counts >= MIN_ROWS].cumsum()])
        yield _Ngrams(length, offsets, token_rows[first_positions], first_positions)
        # Only a frequent n-gram can be the prefix of a frequent longer one.
        positions, prefix_ids = positions[is_frequent], ngram_ids[is_frequent]
