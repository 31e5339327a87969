"""The layouts of lexicon files, and the word scores that each one holds."""

import gzip
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from iest_plugin.common.errors import InputError

# What one occurrence of a word adds to one feature, keyed by (word, feature).
WordScores = dict[tuple[str, str], float]

POLARITIES = ("positive", "negative")
NRC_EMOTIONS = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")
NRC_CATEGORIES = tuple(sorted(NRC_EMOTIONS + POLARITIES))

_NUMBER = r"[-+]?\d{1,9}(?:\.\d+)?(?:e-\d+)?"
_CATEGORY = "|".join(NRC_CATEGORIES)


def parse_polarity_table(path: Path) -> WordScores:
    rows = _read_rows(path, r"([^\t]+)\t(positive|negative|neutral|both)", "word<tab>polarity")
    return {(word, polarity): 1.0 for word, polarity in rows if polarity in POLARITIES}


def parse_subjectivity_clues(path: Path) -> WordScores:
    layout = r"type=\S+ .*?word1=(\S+) .*priorpolarity=(\S+)(?: .*)?"
    rows = _read_rows(path, layout, "type=... word1=... priorpolarity=...")
    return {(word, polarity): 1.0 for word, polarity in rows if polarity in POLARITIES}


def parse_word_list(path: Path, feature: str) -> WordScores:
    return {(word, feature): 1.0 for (word,) in _read_rows(path, r"([^\s;]+)", "one word a line")}


def parse_signed_scores(path: Path) -> WordScores:
    rows = _read_rows(path, rf"([^\t]+)\t({_NUMBER})(?:\t\d+\t\d+)?", "word<tab>score")
    return _split_by_sign({word: float(score) for word, score in rows})


def parse_synset_scores(path: Path) -> WordScores:
    """Average each word's senses, weighted by one over their rank in WordNet."""
    layout = rf"[anrsv]\t\d+\t({_NUMBER})\t({_NUMBER})\t([^\t]+)(?:\t.*)?"
    totals: dict[str, float] = defaultdict(float)
    weights: dict[str, float] = defaultdict(float)
    for positive, negative, terms in _read_rows(path, layout, "SentiWordNet's six columns"):
        for word, rank in re.findall(r"([^\s#]+)#([1-9]\d*)", terms):
            totals[word] += (float(positive) - float(negative)) / int(rank)
            weights[word] += 1 / int(rank)
    return _split_by_sign({word: total / weights[word] for word, total in totals.items()})


def parse_word_emotion_flags(path: Path) -> WordScores:
    rows = _read_rows(path, rf"([^\t]+)\t({_CATEGORY})\t([01])", "word<tab>emotion<tab>0 or 1")
    return {(word, category): 1.0 for word, category, flag in rows if flag == "1"}


def parse_emotion_word_scores(path: Path) -> WordScores:
    layout = rf"({'|'.join(NRC_EMOTIONS)})\t([^\t]+)\t({_NUMBER})"
    rows = _read_rows(path, layout, "emotion<tab>word<tab>score")
    return {(word, emotion): float(score) for emotion, word, score in rows}


def parse_category_table(path: Path) -> WordScores:
    layout = r"([^\t]+)" + rf"\t({_NUMBER})" * len(NRC_CATEGORIES)
    expected = f"a word and its scores for {', '.join(NRC_CATEGORIES)}, separated by tabs"
    return {
        (word, category): float(score)
        for word, *scores in _read_rows(path, layout, expected)
        for category, score in zip(NRC_CATEGORIES, scores, strict=True)
    }


def _split_by_sign(scores: dict[str, float]) -> WordScores:
    return {
        (word, "positive" if score > 0 else "negative"): abs(score)
        for word, score in scores.items()
        if score
    }


def _read_rows(path: Path, layout: str, expected: str) -> Iterator[tuple[str, ...]]:
    """Yield the lower-cased fields of each row. Any text before the first row is a preamble."""
    pattern = re.compile(layout)
    in_preamble = True
    for number, line in enumerate(_read_lines(path), start=1):
        row = pattern.fullmatch(line.strip().lower())
        if row:
            in_preamble = False
            yield row.groups()
        elif not in_preamble and any(map(str.isalnum, line)):
            raise InputError.at(path, number, f"found {line.strip()[:60]!r}; expected {expected}")
    if in_preamble:
        raise InputError(f"{path} has no rows of {expected}; use the file as it was published")


def _read_lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        # Bing Liu's list is published with one word in Latin-1.
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            yield from file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"{path} is a truncated or damaged gzip file ({error}); download it again"
        ) from error
