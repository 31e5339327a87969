import re
from collections.abc import Sequence
from itertools import accumulate, chain, compress

import numpy as np
from allennlp.common.checks import ConfigurationError
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.data.token_indexers.token_indexer import IndexedTokenList

from iest_plugin.common.hub import DEFAULT_ENCODER
from iest_plugin.data.words_field import StringIndexer
from iest_plugin.text.emotion_words import PLAIN_PROMPT
from iest_plugin.text.markers import TRIGGER
from iest_plugin.text.word_subwords import SubwordEncoder

_INTEGER_KEYS = ("subword_ids", "subword_slots")


@TokenIndexer.register("transformer_pieces")
class TransformerPiecesIndexer(StringIndexer):
    """The input of `transformer_encoder`. Registered as `transformer_pieces`.

    Each subword belongs to an output slot, numbered from 1, or to none (0). The embedder returns
    one vector for each slot. A text longer than the encoder's window is truncated around its first
    trigger.

    # Parameters

    model_name : A Hugging Face encoder's name or directory.
    read : `words` makes a slot of each token, `text` one of the whole text, and `trigger` one of
        the triggers, after adding the prompt and a trigger to a text that has none.
    prompt : The words before that trigger.
    """

    def __init__(
        self,
        model_name: str = DEFAULT_ENCODER,
        read: str = "words",
        serialization_dir: str | None = None,
        prompt: str = PLAIN_PROMPT,
    ) -> None:
        super().__init__()
        if read not in ("words", "text", "trigger"):
            raise ConfigurationError(f"read is {read!r}; expected words, text or trigger")
        self._read = read
        self._prompt = [*re.findall(r"[\w']+|\S", prompt), TRIGGER, "."]
        self._subword_encoder = SubwordEncoder(model_name, serialization_dir)

    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        pass

    def words_to_indices(self, words: list[str], vocabulary: Vocabulary) -> IndexedTokenList:
        prompted = self._read == "trigger" and TRIGGER not in words
        if prompted:
            words = words + ["."] * words[-1][-1].isalnum() + self._prompt
        subwords = self._subword_encoder.split(words)
        ids = list(chain.from_iterable(subwords))
        is_trigger = [word == TRIGGER for word in words]
        if self._read == "words":
            slots = [slot for slot, word_ids in enumerate(subwords, 1) for _ in word_ids]
        else:
            slots = [int(self._read == "text")] * len(ids)
            for end in compress(accumulate(map(len, subwords)), is_trigger):
                slots[end - 1] = 1

        prefix, suffix = self._subword_encoder.prefix, self._subword_encoder.suffix
        capacity = self._subword_encoder.window - len(prefix) - len(suffix)
        truncated = len(ids) > capacity
        if truncated:
            centre = ids.index(self._subword_encoder.mask_id) if TRIGGER in words else 0
            start = min(max(centre - capacity // 2, 0), len(ids) - capacity)
            ids, slots = ids[start : start + capacity], slots[start : start + capacity]
        ids = prefix + ids + suffix
        special_slot = [int(self._read == "text")]
        triggers = is_trigger if self._read == "words" else [False]
        return {
            "subword_ids": ids,
            "subword_mask": [True] * len(ids),
            "subword_slots": special_slot * len(prefix) + slots + special_slot * len(suffix),
            "mask": [True] * len(triggers),
            "triggers": triggers,
            "truncated": [truncated],
            "prompted": [prompted],
        }

    def concatenate_lists(self, key: str, lists: Sequence[list]) -> np.ndarray:
        return np.fromiter(chain.from_iterable(lists), np.int64 if key in _INTEGER_KEYS else bool)
