"""Scores a batch of texts with array operations, with no Python code for each word.

A word's score is a bounded sum of the weights of its hashed character n-grams. A text's score is
the sum over its words. `python -m benchmarks.label_language train` fits the weights.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from iest_plugin.text.language.symbols import (
    FIRST_SCRIPT,
    IGNORED,
    PUNCTUATION,
    SEPARATOR,
    SYLLABIC_SCRIPT,
    convert_to_symbols,
)

WEIGHTS_PATH = Path(__file__).with_name("weights.npy")
WEIGHT_SCALE = 64
HASH_BITS = 17
MAX_WORD_SCORE = 4.0
# Above MAX_WORD_SCORE, so that one unknown Latin word is never sufficient.
THRESHOLD = 4.5

_MAX_NGRAM_LENGTH = 6
_HASH_MULTIPLIER = np.uint32(0x9E3779B1)
# The score of each letter of a non-Latin word.
_LETTER_SCORE, _SYLLABLE_SCORE = 2.5, 3.0
# Fewer non-Latin letters than this, with much punctuation, are an emoticon such as (ノಠ益ಠ)ノ彡┻━┻.
_MIN_SCRIPT_LETTERS = 5
_MAX_CHARACTERS = 1000
_BATCH_SIZE = 512
# Links, mentions, hashtags and entities do not indicate the language.
_MARKUP = re.compile(r"[@#&]\w+(?:[.@-]\w+)*|http\S+|HTTP\S+|www\.\S+|\.com\b\S*|\\n|\[NEWLINE\]")


def detect_non_english(texts: Sequence[str]) -> np.ndarray:
    """Return True for each text that is in another language. An ambiguous text gives False."""
    return compute_scores(texts) > THRESHOLD


def compute_scores(texts: Sequence[str]) -> np.ndarray:
    """Return the evidence that each text is not English. Shape: (texts,)"""
    scores = np.zeros(len(texts))
    for start in range(0, len(texts), _BATCH_SIZE):
        batch = texts[start : start + _BATCH_SIZE]
        symbols, text_indices = encode_texts(batch)
        scores[start : start + len(batch)] = _score_latin_words(
            symbols, text_indices, len(batch)
        ) + _score_other_scripts(symbols, text_indices, len(batch))
    return scores


def encode_texts(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the concatenated symbols, and the index of each one's text. Shapes: (symbols,)"""
    cleaned = [
        _MARKUP.sub(" ", unicodedata.normalize("NFC", text[:_MAX_CHARACTERS])) for text in texts
    ]
    symbols = convert_to_symbols(" ".join(cleaned) + " ")
    text_indices = np.arange(len(texts), dtype=np.int32).repeat([len(text) + 1 for text in cleaned])
    mask = symbols != IGNORED
    return symbols[mask], text_indices[mask]


def extract_latin_words(symbols: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the Latin words, each followed by one 0, and the mask of their positions."""
    letters = symbols * ((symbols > PUNCTUATION) & (symbols < FIRST_SCRIPT))
    padded = np.pad(letters, (2, 0))
    # A letter is repeated at most twice, so that "sooooo" is "soo".
    mask = (letters != padded[1:-1]) | ((letters != padded[:-2]) & (letters != 0))
    return letters[mask], mask


def hash_ngrams(letters: np.ndarray) -> Iterator[np.ndarray]:
    """For each n, yield the weight index of the n-gram that ends at each position."""
    codes, is_letter = letters.astype(np.uint32), letters != 0
    hashes = codes * _HASH_MULTIPLIER
    for length in range(2, _MAX_NGRAM_LENGTH + 1):
        # The hash restarts at each word boundary.
        hashes = (np.roll(hashes * is_letter, 1) + codes + (length << 16)) * _HASH_MULTIPLIER
        hashes ^= hashes >> 15
        yield hashes >> (32 - HASH_BITS)


@cache
def load_weights() -> np.ndarray:
    return np.load(WEIGHTS_PATH).astype(np.int16)


def _score_latin_words(symbols: np.ndarray, text_indices: np.ndarray, count: int) -> np.ndarray:
    letters, mask = extract_latin_words(symbols)
    ends = np.flatnonzero(letters == 0)
    position_scores = np.sum([load_weights().take(i) for i in hash_ngrams(letters)], 0, np.int16)
    sums = np.diff(position_scores.cumsum(dtype=np.int64)[ends], prepend=0)
    word_scores = MAX_WORD_SCORE * np.tanh(sums / (WEIGHT_SCALE * MAX_WORD_SCORE))
    word_texts = text_indices[mask][ends]
    # An immediately repeated word counts once.
    word_scores[1:][(sums[1:] == sums[:-1]) & (word_texts[1:] == word_texts[:-1])] = 0
    return np.bincount(word_texts, word_scores, count)


def _score_other_scripts(symbols: np.ndarray, text_indices: np.ndarray, count: int) -> np.ndarray:
    # A word is two or more adjacent letters of one script.
    padded = np.pad(symbols, 1, constant_values=SEPARATOR)
    in_word = (symbols >= FIRST_SCRIPT) & ((symbols == padded[:-2]) | (symbols == padded[2:]))
    if not in_word.any():
        return np.zeros(count)
    letter_scores = np.where(symbols[in_word] == SYLLABIC_SCRIPT, _SYLLABLE_SCORE, _LETTER_SCORE)
    letter_counts = np.bincount(text_indices[in_word], minlength=count)
    punctuation_counts = np.bincount(text_indices[symbols == PUNCTUATION], minlength=count)
    is_text = (letter_counts >= _MIN_SCRIPT_LETTERS) | (letter_counts >= 2 * punctuation_counts)
    return np.bincount(text_indices[in_word], letter_scores, count) * is_text
