import json
import zlib

import numpy as np
import torch
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder

from iest_plugin.common.assets import get_or_create_asset, is_restoring
from iest_plugin.data.vector_files import read_vectors
from iest_plugin.modules.pretrained_weights import PretrainedWeights
from iest_plugin.text.emojis import is_emoji
from iest_plugin.text.markers import NEWLINE, TRIGGER, URL, USERNAME


class _EmbeddingTable(PretrainedWeights):
    def __init__(self, weight: torch.Tensor, trainable: bool) -> None:
        super().__init__(not trainable, {})
        self.weight = torch.nn.Parameter(weight, trainable)


@TokenEmbedder.register("word_vectors")
class WordVectors(TokenEmbedder):
    """Pretrained vectors, also for words absent from training. Registered as `word_vectors`.

    It takes the input of the indexer `word_ids`. Markers and emoji that the source lacks get
    fixed random vectors, so that a model can distinguish them; other unknown words get zeros.
    Shape: (batch, tokens) -> (batch, tokens, dim)

    # Parameters

    source : A GloVe text file, which may be gzipped, or a spaCy pipeline's name or directory.
    commonest : How many of the source's first words to add to the vocabulary.
    trainable : Fine-tune the vectors.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        source: str,
        commonest: int = 100_000,
        trainable: bool = False,
        namespace: str = "tokens",
        serialization_dir: str | None = None,
    ) -> None:
        super().__init__()
        weight = torch.empty(0)
        if not is_restoring():
            weight = torch.from_numpy(
                _extend_vocabulary_and_read_vectors(vocab, namespace, source, commonest)
            )
        with get_or_create_asset(
            serialization_dir,
            "vectors",
            namespace,
            lambda directory: (directory / "shape.json").write_text(json.dumps(weight.shape)),
        ) as directory:
            shape = json.loads((directory / "shape.json").read_text())
        self.table = _EmbeddingTable(torch.empty(shape) if is_restoring() else weight, trainable)

    def get_output_dim(self) -> int:
        return self.table.weight.size(1)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.embedding(tokens, self.table.weight, padding_idx=0)


def _extend_vocabulary_and_read_vectors(
    vocab: Vocabulary, namespace: str, source: str, commonest: int
) -> np.ndarray:
    known_words: dict[str, int] = vocab.get_token_to_index_vocabulary(namespace)
    vectors = read_vectors(source, commonest, {*known_words, *map(str.lower, known_words)})
    # The vocabulary file cannot store a word that contains whitespace.
    added_words = [word for word in list(vectors)[:commonest] if word.split() == [word]]
    vocab.add_tokens_to_namespace(added_words, namespace)
    dim = len(next(iter(vectors.values())))
    deviation = np.std(list(vectors.values())[:1000])
    weight = np.zeros((vocab.get_vocab_size(namespace), dim), dtype=np.float32)
    for word, index in vocab.get_token_to_index_vocabulary(namespace).items():
        vector = vectors.get(word, vectors.get(word.lower()))
        if vector is not None:
            weight[index] = vector
        elif word in (TRIGGER, USERNAME, NEWLINE, URL) or is_emoji(word):
            weight[index] = np.random.default_rng(zlib.crc32(word.encode())).normal(
                0, deviation, dim
            )
    return weight
