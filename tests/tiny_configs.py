"""Overrides that shrink any shipped config onto generated substitutes for its pretrained files."""

import json
import random
from typing import NamedTuple

from tests.paths import FIXTURES
from tests.tiny import (
    EMBEDDER,
    NARROW,
    ON_FIXTURES,
    get_elmo_overrides,
    get_transformer_overrides,
    read_fixture_tweets,
)
from tests.tiny_iitp import TEST_FILES, TRAIN_FILES, get_tiny_iitp_overrides


class Sources(NamedTuple):
    directory: object
    elmo: dict
    transformer: object
    vectors: object
    lexicons: object


def write_emotion_columns(path):
    """Write 60 fixture tweets with a soft target for each label of the default model."""
    labels = ("anger", "disgust", "fear", "joy", "neutral", "sad", "surprise")
    rng = random.Random(0)
    records = [
        {"text": text, **{label: round(rng.random(), 2) for label in labels}}
        for text in read_fixture_tweets()[:60]
    ]
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def get_tiny_overrides(name, sources, tagger=None):
    transformer = get_transformer_overrides(sources.transformer)
    vectors = {f"{EMBEDDER}.source": sources.vectors}
    if name.startswith("iitp"):
        lexicons = {"model.svr.lexicons.folder": str(sources.lexicons)}
        return {
            **get_tiny_iitp_overrides(sources.vectors),
            **({} if name == "iitp_free" else lexicons),
        }
    if name.startswith("intensity"):
        paths = {"train_data_path": TRAIN_FILES, "validation_data_path": TEST_FILES}
        return {**transformer, **paths, "trainer.num_epochs": 1}
    if name == "own_data":
        return {
            "model.model_name": str(sources.transformer),
            "train_data_path": str(FIXTURES / "posts.csv"),
            "data_loader.batch_sampler.max_passes": 1,
            "trainer.num_epochs": 1,
        }
    if name in ("teacher", "student", "student_refinement"):
        table_path = str(write_emotion_columns(sources.directory / "columns.jsonl"))
        return {
            "model.model_name": str(sources.transformer),
            "model.weight_storage": "fp32",  # reloaded scores must equal the trained ones
            "train_data_path": table_path,
            "validation_data_path": table_path,
            "trainer.num_epochs": 1,
        }
    if "cloze" in name:
        return {**ON_FIXTURES, **transformer, "model.head.model_name": str(sources.transformer)}
    if name == "bcn":
        return {**ON_FIXTURES, **vectors, "model.pre_encode_feedforward.input_dim": 8}
    if name == "smoke":
        return ON_FIXTURES
    if name in ("iiidyt_roberta", "demo"):
        return {**ON_FIXTURES, **NARROW, **transformer}
    if name in ("iiidyt_vectors", "ablations/no_elmo"):
        return {**ON_FIXTURES, **NARROW, **vectors}
    tags = {"dataset_reader.pos_tagger": tagger} if "pos_" in name else {}
    return {**ON_FIXTURES, **NARROW, **get_elmo_overrides(sources.elmo), **tags}
