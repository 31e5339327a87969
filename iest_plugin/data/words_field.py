"""Text fields of plain strings: constructing a `Token` per word is slower than tokenizing."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.data.fields import TextField
from allennlp.data.token_indexers.token_indexer import IndexedTokenList


class StringIndexer(TokenIndexer):
    """An indexer that reads only a token's text, and can pad a whole batch in one step."""

    def words_to_indices(self, words: list[str], vocabulary: Vocabulary) -> IndexedTokenList:
        raise NotImplementedError

    def concatenate_lists(self, key: str, lists: Sequence[list]) -> np.ndarray:
        """Return the concatenated items of `lists`."""
        return np.fromiter(chain.from_iterable(lists), np.int64)

    def pad_lists(self, key: str, lists: Sequence[list], width: int = 0) -> torch.Tensor:
        lengths = np.fromiter(map(len, lists), np.int64)
        mask = np.arange(lengths.max(initial=width)) < lengths[:, None]
        items = self.concatenate_lists(key, lists)
        padded = np.zeros(mask.shape + items.shape[1:], bool if items.dtype == bool else np.int64)
        padded[mask] = items
        return torch.from_numpy(padded)

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> IndexedTokenList:
        return self.words_to_indices([token.text for token in tokens], vocabulary)

    def as_padded_tensor_dict(
        self, tokens: IndexedTokenList, padding_lengths: dict[str, int]
    ) -> dict[str, torch.Tensor]:
        return {
            key: self.pad_lists(key, [items[: padding_lengths[key]]], padding_lengths[key])[0]
            for key, items in tokens.items()
        }


class WordsField(TextField):
    """A `TextField` that constructs its tokens on first access."""

    def __init__(self, words: list[str]) -> None:
        self._words = words
        self._tokens: list[Token] | None = None
        self._token_indexers = None
        self._indexed_tokens: dict[str, IndexedTokenList] | None = None

    @property
    def tokens(self) -> list[Token]:
        if self._tokens is None:
            self._tokens = list(map(Token, self._words))
        return self._tokens

    @tokens.setter
    def tokens(self, tokens: list[Token]) -> None:
        self._tokens = tokens

    def __len__(self) -> int:
        return len(self._words if self._tokens is None else self._tokens)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TextField) and all(
            getattr(self, name) == getattr(other, name) for name in TextField.__slots__
        )

    def index(self, vocab: Vocabulary) -> None:
        self._indexed_tokens = {
            name: indexer.words_to_indices(self._words, vocab)
            if self._tokens is None and isinstance(indexer, StringIndexer)
            else indexer.tokens_to_indices(self.tokens, vocab)
            for name, indexer in self.token_indexers.items()
        }
