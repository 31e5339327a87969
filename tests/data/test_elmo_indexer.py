import pickle

import torch
from allennlp.data import Token, Vocabulary
from allennlp.data.token_indexers import ELMoTokenCharactersIndexer
from hypothesis import example, given
from hypothesis import strategies as st

from iest_plugin.data.elmo_indexer import FastElmoIndexer

FAST_INDEXER = pickle.loads(pickle.dumps(FastElmoIndexer()))


@given(st.lists(st.text(max_size=60), max_size=6), st.integers(1, 8))
@example(["<S>", "😭" * 20, "\ud83d", "😭" * 20], 5)
def test_tensors_equal_those_of_the_stock_indexer(words, length):
    actual, expected = (
        indexer.as_padded_tensor_dict(
            indexer.tokens_to_indices(list(map(Token, words)), Vocabulary()),
            {"elmo_tokens": length},
        )
        for indexer in (FAST_INDEXER, ELMoTokenCharactersIndexer())
    )
    torch.testing.assert_close(actual, expected)
