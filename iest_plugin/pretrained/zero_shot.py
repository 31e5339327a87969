"""The `zero-shot` model: RoBERTa-base, prompted for the missing emotion word."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Params
from allennlp.data import DatasetReader, Vocabulary
from allennlp.models import Model

from iest_plugin.common.errors import InputError
from iest_plugin.common.hub import DEFAULT_ENCODER
from iest_plugin.common.starter import get_starter_directory
from iest_plugin.data.batches import make_batch, make_instances
from iest_plugin.data.iest_reader import IestReader
from iest_plugin.formats.tables import read_columns
from iest_plugin.models.archive_directory import save_archive_directory
from iest_plugin.models.classifier import EmotionClassifier
from iest_plugin.text.emotion_words import AFFIRMING_PROMPT, EMOTION_WORDS, TEMPERATURE

# The number of fixture texts on which the offsets of custom labels are fitted, for each prompt.
_REFERENCE_TEXT_COUNT = 60


def build_zero_shot_model(
    labels: dict[str, list[str]] | None = None,
    model_name: str = DEFAULT_ENCODER,
    prompt: str = AFFIRMING_PROMPT,
    serialization_dir: str | None = None,
) -> tuple[EmotionClassifier, IestReader]:
    if labels is not None and (not isinstance(labels, dict) or len(labels) < 2):
        raise InputError(
            "labels must give words for two labels or more, such as "
            '{"pride": ["proud"], "shame": ["ashamed"]}'
        )
    vocab = Vocabulary()
    vocab.add_tokens_to_namespace(sorted(labels or EMOTION_WORDS), "labels")
    reader_config, model_config = _build_configs(labels, model_name, prompt)
    for label, words in (labels or {}).items():
        if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
            raise InputError(f"the words for {label!r} must be a list of strings, not {words!r}")
    extras = {"vocab": vocab, "serialization_dir": serialization_dir}
    reader = DatasetReader.from_params(Params(reader_config).duplicate(), **extras)
    model = Model.from_params(Params(model_config).duplicate(), **extras).eval()
    model.temperature.fill_(TEMPERATURE)
    if not model.head.offsets.any():
        _fit_offsets(model, reader)
    return model, reader


def write_zero_shot_archive(directory: Path) -> None:
    model, _ = build_zero_shot_model(serialization_dir=str(directory))
    configs = _build_configs(None, DEFAULT_ENCODER, AFFIRMING_PROMPT)
    save_archive_directory(model, *configs, directory)


@torch.no_grad()
def compute_label_logits(
    model: EmotionClassifier, reader: IestReader, texts: Sequence[str]
) -> torch.Tensor:
    batch = make_batch(make_instances(reader, texts), model.vocab, torch.device("cpu"))
    return model(**batch)["logits"]


def _build_configs(
    labels: dict[str, list[str]] | None, model_name: str, prompt: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the reader's config and the model's."""
    shared = {"model_name": model_name, "prompt": prompt}
    indexer = {"type": "transformer_pieces", "read": "trigger", **shared}
    embedder = {"type": "transformer_encoder", "model_name": model_name}
    return {"type": "iest", "token_indexers": {"tokens": indexer}}, {
        "type": "emotion_classifier",
        "text_field_embedder": {"token_embedders": {"tokens": embedder}},
        "head": {"type": "cloze", "words": labels, **shared},
    }


def _fit_offsets(model: EmotionClassifier, reader: IestReader) -> None:
    """Give every label a mean logit of 0 on the fixtures, with a real trigger and with a prompt."""
    fixtures = get_starter_directory("fixtures")
    tweets = [row.text for row in reader.read_examples(fixtures / "iest" / "test.csv")]
    posts = [text or "" for _, text, _ in read_columns(fixtures / "posts.csv", None, None)]
    for is_prompted, texts in enumerate([tweets, posts]):
        logits = compute_label_logits(model, reader, texts[:_REFERENCE_TEXT_COUNT])
        model.head.offsets.data[is_prompted] = -logits.mean(0)
