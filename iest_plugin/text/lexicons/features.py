"""The lexicon features of the IITP paper's section 2.3.1."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from allennlp.common import FromParams

from iest_plugin.common.assets import get_or_create_asset
from iest_plugin.common.errors import InputError
from iest_plugin.text.lexicons.catalog import LEXICONS, read_lexicons
from iest_plugin.text.tweet_tokenizer import TweetTokenizer

VADER = "vader"
VADER_SCORES = {"positive": "pos", "negative": "neg", "neutral": "neu", "compound": "compound"}
# VADER's time is quadratic in the text's length. Any tweet is shorter than this.
VADER_MAX_CHARACTERS = 500
# A longer text's sums are scaled down to this length, to stay in the range that tweets have.
MAX_SUMMED_WORDS = 50


class LexiconFeatures(FromParams):
    """VADER's four scores, and for each other lexicon the sums of its scores over a text's words.

    # Parameters

    folder : `Optional[str]`
        The directory of the lexicon files, at any depth. With None, only the installed lexicons
        are used: VADER, AFINN, emoticons and negations.
    without : `Optional[List[str]]`
        The lexicons to exclude, by name.
    """

    def __init__(
        self,
        folder: str | None = None,
        without: list[str] | None = None,
        serialization_dir: str | None = None,
    ) -> None:
        from scipy import sparse
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

        without = without or []
        known = [VADER, *LEXICONS]
        if unknown := [name for name in without if name not in known]:
            raise InputError(f"no lexicon is named {unknown[0]!r}; choose from {', '.join(known)}")
        lexicons = [
            name
            for name, lexicon in LEXICONS.items()
            if name not in without and (folder is not None or lexicon.installed)
        ]
        compile_table = partial(_compile_table, lexicons, folder)
        with get_or_create_asset(
            serialization_dir, "lexicons", [folder, lexicons], compile_table
        ) as asset_directory:
            index = json.loads((asset_directory / "index.json").read_text(encoding="utf-8"))
            self._table = sparse.load_npz(asset_directory / "table.npz")  # Shape: (words, features)
        self._word_indices = {word: row for row, word in enumerate(index["words"])}
        self._tokenizer = TweetTokenizer()
        self._vader = None if VADER in without else SentimentIntensityAnalyzer()
        vader_names = [f"{VADER}:{score}" for score in VADER_SCORES] if self._vader else []
        self.names: list[str] = vader_names + index["features"]

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Return an array of shape (texts, features), in the order of `names`."""
        return np.hstack([self._compute_vader_scores(texts), self._sum_word_scores(texts)]).astype(
            np.float32
        )

    def _compute_vader_scores(self, texts: Sequence[str]) -> np.ndarray:
        if self._vader is None:
            return np.empty((len(texts), 0))
        scores = (self._vader.polarity_scores(text[:VADER_MAX_CHARACTERS]) for text in texts)
        rows = [[score[key] for key in VADER_SCORES.values()] for score in scores]
        return np.reshape(rows, (len(texts), len(VADER_SCORES)))

    def _sum_word_scores(self, texts: Sequence[str]) -> np.ndarray:
        from scipy import sparse

        rows: list[int] = []
        ends, weights = [0], []
        for words in map(self._split_words, texts):
            rows.extend(self._word_indices[word] for word in words if word in self._word_indices)
            ends.append(len(rows))
            weights.append(MAX_SUMMED_WORDS / max(len(words), MAX_SUMMED_WORDS))
        values = np.repeat(np.array(weights, np.float32), np.diff(ends))
        counts = sparse.csr_matrix(
            (values, rows, ends), shape=(len(texts), len(self._word_indices))
        )
        return (counts @ self._table).toarray()

    def _split_words(self, text: str) -> list[str]:
        """Return lower-cased tokens. A hashtag counts both whole and as its bare word."""
        tokens = [token.lower().replace("’", "'") for token in self._tokenizer.split(text)]
        return tokens + [token[1:] for token in tokens if token.startswith("#")]


def _compile_table(lexicons: list[str], directory: str | None, asset_directory: Path) -> None:
    """Merge the lexicons into one sparse table, so that a word is looked up once."""
    from scipy import sparse

    features = [f"{name}:{feature}" for name in lexicons for feature in LEXICONS[name].features]
    feature_indices = {feature: column for column, feature in enumerate(features)}
    word_indices: dict[str, int] = {}
    rows, columns, scores = [], [], []
    for name, entries in read_lexicons(lexicons, directory).items():
        for (word, feature), score in entries.items():
            rows.append(word_indices.setdefault(word, len(word_indices)))
            columns.append(feature_indices[f"{name}:{feature}"])
            scores.append(score)
    shape = (len(word_indices), len(features))
    table = sparse.csr_matrix((scores, (rows, columns)), shape=shape, dtype=np.float32)
    sparse.save_npz(asset_directory / "table.npz", table, compressed=False)
    index = {"words": list(word_indices), "features": features}
    (asset_directory / "index.json").write_text(json.dumps(index), encoding="utf-8")
