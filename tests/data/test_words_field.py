import pickle

from allennlp.data import Token, Vocabulary
from allennlp.data.fields import TextField
from allennlp.data.token_indexers import ELMoTokenCharactersIndexer

from iest_plugin.data.elmo_indexer import FastElmoIndexer
from iest_plugin.data.words_field import WordsField

WORDS = ["so", "sad", "😭"]


def make_stock_field(words):
    return TextField([Token(word) for word in words])


def index_characters(field, indexer):
    field.token_indexers = {"elmo": indexer}
    field.index(Vocabulary())
    return field.as_tensor(field.get_padding_lengths())["elmo"]["elmo_tokens"].tolist()


def test_equals_a_text_field_of_the_same_words_and_no_other():
    assert WordsField(WORDS) == make_stock_field(WORDS)
    assert make_stock_field(WORDS) == WordsField(WORDS)
    assert WordsField(WORDS) != WordsField(WORDS[:2])
    assert WordsField(WORDS) != WORDS


def test_indexing_uses_edited_tokens():
    """AllenNLP's attackers edit a field's tokens in place."""
    field = WordsField(WORDS)
    field.tokens[1] = Token("glad")
    del field.tokens[0]
    assert len(field) == 2
    expected = index_characters(make_stock_field(["glad", "😭"]), ELMoTokenCharactersIndexer())
    assert index_characters(field, FastElmoIndexer()) == expected


def test_copies_keep_the_words_and_share_no_edits():
    field = WordsField(WORDS)
    for copy in (field.duplicate(), pickle.loads(pickle.dumps(field))):
        assert copy == make_stock_field(WORDS)
        copy.tokens[0] = Token("not")
        assert field == make_stock_field(WORDS)
