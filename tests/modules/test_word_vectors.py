import numpy as np
import pytest
import spacy
import torch
from allennlp.data import Token, Vocabulary

from iest_plugin.common.errors import InputError
from iest_plugin.data.word_indexer import WordIndexer
from iest_plugin.modules.word_vectors import WordVectors

ROWS = {"the": [1, 2], "rain": [3, 4], "unused": [5, 6], "drizzle": [7, 8]}


@pytest.fixture(params=["glove", "word2vec", "spacy"])
def source(request, tmp_path):
    path = tmp_path / "vectors"
    if request.param == "spacy":
        pipeline = spacy.blank("en")
        pipeline.vocab.vectors = spacy.vectors.Vectors(strings=pipeline.vocab.strings, shape=(4, 2))
        for word, row in ROWS.items():
            pipeline.vocab.vectors.add(pipeline.vocab.strings.add(word), vector=np.array(row, "f"))
        pipeline.to_disk(path)
    else:
        lines = [f"{word} {x} {y}" for word, (x, y) in ROWS.items()] + [". . . 9 9"]
        path.write_text("4 2\n" * (request.param == "word2vec") + "\n".join(lines))
    return str(path)


def test_adds_the_most_frequent_words_to_the_training_vocabulary(source):
    vocab = Vocabulary()
    vocab.add_tokens_to_namespace(["Drizzle", "qwxz", "__TRIGGERWORD__", "__URL__"])
    embedder = WordVectors(vocab, source, commonest=2)
    words = ["RAIN", "Drizzle", "unused", "qwxz", "__TRIGGERWORD__", "__URL__"]
    ids = WordIndexer().tokens_to_indices(list(map(Token, words)), vocab)["tokens"]
    *word_vectors, trigger, url = embedder(torch.tensor(ids)).tolist()
    assert word_vectors == [[3, 4], [7, 8], [0, 0], [0, 0]]
    assert len({tuple(trigger), tuple(url), (0, 0)}) == 3


@pytest.mark.parametrize("row", ["rain 3", "rain 3 x", "rain 3 nan"])
def test_an_invalid_row_error_names_its_line(row, tmp_path):
    (tmp_path / "glove.txt").write_text(f"the 1 2\n{row}\n")
    with pytest.raises(InputError, match=r"glove.txt, line 2: expected a word and 2 numbers"):
        WordVectors(Vocabulary(), str(tmp_path / "glove.txt"))


def test_an_installed_package_is_not_loaded_as_a_pipeline():
    with pytest.raises(InputError, match="spacy download numpy"):
        WordVectors(Vocabulary(), "numpy")
