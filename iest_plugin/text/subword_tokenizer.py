"""A `tokenizers` file applied to raw text, with no Python code for each word."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

TOKENIZER_FILE = "tokenizer.json"
CONFIG_FILE = "tokenizer_config.json"

_SURROGATE = re.compile("[\ud800-\udfff]")


class SubwordBatch(NamedTuple):
    ids: np.ndarray  # (subwords,) int32: the ids of every text, concatenated
    lengths: np.ndarray  # (texts,)
    truncated: np.ndarray  # (texts,)

    @property
    def offsets(self) -> np.ndarray:
        """The index in `ids` of each text's first subword, then `len(ids)`. Shape: (texts + 1,)"""
        return np.concatenate([[0], self.lengths.cumsum()])

    def select(self, indices: np.ndarray) -> "SubwordBatch":
        """Return the texts at `indices`, in that order."""
        lengths = self.lengths[indices]
        shifts = self.offsets[indices] - (lengths.cumsum() - lengths)
        ids = self.ids[np.arange(lengths.sum()) + np.repeat(shifts, lengths)]
        return SubwordBatch(ids, lengths, self.truncated[indices])

    def pad(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the ids and their mask. Shapes: (texts, positions)"""
        mask = np.arange(self.lengths.max()) < self.lengths[:, None]
        padded_ids = np.zeros(mask.shape, np.int64)
        padded_ids[mask] = self.ids
        return padded_ids, mask


class SubwordTokenizer:
    """Reads `tokenizer.json` and `tokenizer_config.json` in `directory`, as transformers does."""

    def __init__(self, directory: Path) -> None:
        self.config = json.loads((directory / CONFIG_FILE).read_bytes())
        self.backend = Tokenizer.from_file(str(directory / TOKENIZER_FILE))
        self.max_length: int = self.config["model_max_length"]
        self.backend.no_padding()
        self.backend.enable_truncation(self.max_length)
        self.backend.encode_special_tokens = self.config.get("split_special_tokens", False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # Pickling a `Tokenizer` drops this attribute.
        self.backend.encode_special_tokens = self.config.get("split_special_tokens", False)

    def encode(self, texts: Sequence[str]) -> SubwordBatch:
        # A lone surrogate, left by a tool that truncated an emoji, is not valid UTF-8.
        valid = [text if text.isascii() else _SURROGATE.sub("\ufffd", text) for text in texts]
        encodings = self.backend.encode_batch_fast(valid)
        id_lists = [encoding.ids for encoding in encodings]
        lengths = np.fromiter(map(len, id_lists), np.int64, len(id_lists))
        truncated = lengths == self.max_length
        for index in np.flatnonzero(truncated):
            truncated[index] = bool(encodings[index].overflowing)
        ids = np.fromiter(chain.from_iterable(id_lists), np.int32, lengths.sum())
        return SubwordBatch(ids, lengths, truncated)
