from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from allennlp.data import TokenIndexer, Vocabulary
from allennlp.data.token_indexers.elmo_indexer import (
    ELMoCharacterMapper,
    ELMoTokenCharactersIndexer,
)

from iest_plugin.data.words_field import StringIndexer
from iest_plugin.text.word_cache import WordCache

_MAPPER = ELMoCharacterMapper
_WIDTH = _MAPPER.max_word_length
_BEGIN, _END = chr(_MAPPER.beginning_of_word_character), chr(_MAPPER.end_of_word_character)
_PADDING = chr(_MAPPER.padding_character)
_BOUNDARIES = {
    _MAPPER.bos_token: chr(_MAPPER.beginning_of_sentence_character),
    _MAPPER.eos_token: chr(_MAPPER.end_of_sentence_character),
}


def _encode_characters(word: str) -> bytes:
    """Return ELMo's character ids as little-endian int16, computed without a Python loop."""
    characters = _BOUNDARIES.get(word) or word.encode(errors="ignore")[: _WIDTH - 2].decode(
        "latin-1"
    )
    return f"{_BEGIN}{characters}{_END}".ljust(_WIDTH, _PADDING).encode("utf-16-le")


@TokenIndexer.register("fast_elmo_characters")
class FastElmoIndexer(StringIndexer, ELMoTokenCharactersIndexer):
    """Returns the same tensors as `elmo_characters`. Registered as `fast_elmo_characters`.

    It encodes each distinct word once, and instances share the result.
    """

    def __init__(self) -> None:
        super().__init__()
        self._encoded_words = WordCache(_encode_characters)

    def words_to_indices(self, words: list[str], vocabulary: Vocabulary) -> dict[str, Any]:
        return {"elmo_tokens": list(map(self._encoded_words.__getitem__, words))}

    def concatenate_lists(self, key: str, lists: Sequence[list]) -> np.ndarray:
        characters = np.frombuffer(b"".join(chain.from_iterable(lists)), "<i2")
        return characters.reshape(-1, _WIDTH) + 1  # 0 is the padding token
