"""Generated substitutes for the pretrained files, and settings that shrink a config onto them."""

import numpy as np

from benchmarks.random_elmo import write_random_elmo
from benchmarks.random_transformer import write_tokenizer, write_weights
from iest_plugin.text.emotion_words import EMOTION_WORDS
from tests.paths import FIXTURES

EMBEDDER = "model.text_field_embedder.token_embedders.tokens"
INDEXER = "dataset_reader.token_indexers.tokens"
ON_FIXTURES = {
    "train_data_path": str(FIXTURES / "iest" / "test.csv"),
    "validation_data_path": str(FIXTURES / "iest" / "trial.csv"),
    "trainer.num_epochs": 1,
}
NARROW = {"model.seq2seq_encoder.hidden_size": 8, "model.feedforward.hidden_dims": 8}


def read_fixture_tweets(name="train.csv"):
    lines = (FIXTURES / "iest" / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t")[1] for line in lines]


def get_elmo_overrides(files):
    return {EMBEDDER: {"type": "fast_elmo", **files}}


def get_transformer_overrides(directory):
    return {f"{EMBEDDER}.model_name": str(directory), f"{INDEXER}.model_name": str(directory)}


def write_elmo(directory):
    # The gain is high enough that both clipping limits are reached.
    return write_random_elmo(directory, ((1, 4), (2, 4), (5, 8)), cells=24, dim=6, gain=2.0)


def write_vectors(path, dim=8):
    words = sorted({word.lower() for tweet in read_fixture_tweets() for word in tweet.split()})
    rows = np.random.default_rng(0).normal(size=(len(words), dim)).round(4)
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, rows, strict=True)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_transformer(directory, family="roberta"):
    emotions = " ".join(["", *(word for words in EMOTION_WORDS.values() for word in words)])
    write_tokenizer(directory, read_fixture_tweets() + [emotions + " proud bored"] * 200, 900)
    write_weights(
        directory,
        family,
        vocab_size=900,
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=98,
        initializer_range=0.3,
    )
    return directory
