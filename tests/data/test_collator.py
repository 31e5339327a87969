import pytest
import torch
from allennlp.data import Batch, Vocabulary
from allennlp.data.token_indexers import ELMoTokenCharactersIndexer, SingleIdTokenIndexer
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.data.collator import TweetCollator
from iest_plugin.data.elmo_indexer import FastElmoIndexer
from iest_plugin.data.iest_reader import IestReader
from iest_plugin.data.transformer_indexer import TransformerPiecesIndexer
from iest_plugin.data.word_indexer import WordIndexer

WORDS = st.sampled_from(["so", "sad", "😭", "[#TRIGGERWORD#]", "@you", "!", '"', "x" * 60])
TEXTS = st.lists(st.lists(WORDS, max_size=7).map(" ".join), min_size=1, max_size=5)


def make_batch(texts, indexers, label):
    reader = IestReader(token_indexers=indexers)
    batch = Batch([reader.text_to_instance(text, label) for text in texts])
    for instance in batch:
        reader.apply_token_indexers(instance)
    batch.index_instances(Vocabulary.from_instances(batch))
    return batch


@settings(max_examples=30)
@given(TEXTS, st.sampled_from(["joy", None]))
def test_batches_equal_those_of_allennlps_indexers(texts, label):
    actual = make_batch(texts, {"a": FastElmoIndexer(), "b": WordIndexer()}, label)
    stock = make_batch(
        texts, {"a": ELMoTokenCharactersIndexer(), "b": SingleIdTokenIndexer()}, label
    )
    for batch in (actual, stock):
        torch.testing.assert_close(TweetCollator()(batch.instances), stock.as_tensor_dict())


@pytest.mark.parametrize("read", ["words", "text", "trigger"])
def test_pads_subwords_as_allennlps_collator_does(read, tiny_transformer):
    indexers = {"tokens": TransformerPiecesIndexer(str(tiny_transformer), read)}
    batch = make_batch(["so sad", "I am [#TRIGGERWORD#] that it rains 😭", ""], indexers, "sad")
    torch.testing.assert_close(TweetCollator()(batch.instances), batch.as_tensor_dict())
