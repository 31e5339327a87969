"""Writes a `sequence_classifier` as a standard transformers checkpoint."""

import json
import shutil
import tempfile
from pathlib import Path

import torch

from iest_plugin.archives.restoring import load_archive
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.common.hub import lock_transformers
from iest_plugin.models.ensemble import EmotionEnsemble
from iest_plugin.models.sequence_classifier import SequenceClassifier
from iest_plugin.modules.transformer.loading import get_output_layer
from iest_plugin.pretrained.model_card import render_model_card
from iest_plugin.pretrained.sources import DEFAULT, ZERO_SHOT, resolve_model_source
from iest_plugin.text.subword_tokenizer import CONFIG_FILE, TOKENIZER_FILE

_WORD_LEVEL_CAUSE = (
    "its input comes from a word-level tokenizer written in Python, and its head is not a standard "
    "one. The default model, and models trained with the current own_data.jsonnet, can be exported"
)


def export_checkpoint(source: PathLike, output_directory: PathLike) -> None:
    """Write the model `source` to `output_directory`, which must be absent or empty."""
    output = Path(output_directory).expanduser().resolve()
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"{output_directory} exists and is not an empty directory; name a new one")
    model = _load_exportable_model(source)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".export-") as temporary_directory:
        checkpoint = Path(temporary_directory, "checkpoint")
        _save_network(model, checkpoint)
        _save_tokenizer(model, checkpoint)
        card = render_model_card(model.task, model.language, is_default=source == DEFAULT)
        (checkpoint / "README.md").write_text(card, encoding="utf-8")
        # safetensors creates its file with mode 0600, which a server's own user cannot read.
        for weights_file in checkpoint.glob("*.safetensors"):
            shutil.copymode(checkpoint / "README.md", weights_file)
        output.mkdir(exist_ok=True)
        for file in checkpoint.iterdir():
            file.rename(output / file.name)


def _load_exportable_model(source: PathLike) -> SequenceClassifier:
    if source == ZERO_SHOT:
        raise InputError(f"cannot export {source} exactly: {_WORD_LEVEL_CAUSE}")
    with resolve_model_source(source) as archive:
        model = load_archive(archive).model
    if isinstance(model, EmotionEnsemble):
        raise InputError(
            f"cannot export {source} exactly: it is an ensemble, and a checkpoint holds one "
            "network. Export each member's archive"
        )
    if not isinstance(model, SequenceClassifier):
        raise InputError(f"cannot export {source} exactly: {_WORD_LEVEL_CAUSE}")
    return model


@torch.no_grad()
def _save_network(model: SequenceClassifier, directory: Path) -> None:
    network = model.network.model
    layer = get_output_layer(network)
    if layer.bias is None and model.offset.any():
        raise InputError("cannot export exactly: the head has no bias for the calibration's offset")
    layer.weight.mul_(model.scale[:, None])
    if layer.bias is not None:
        layer.bias.mul_(model.scale).add_(model.offset)
    network.config.id2label = dict(enumerate(model.labels))
    network.config.label2id = model.task.get_label_indices()
    network.config.problem_type = model.task.problem_type
    with lock_transformers():
        network.save_pretrained(directory)


def _save_tokenizer(model: SequenceClassifier, directory: Path) -> None:
    model.tokenizer.backend.save(str(directory / TOKENIZER_FILE))
    (directory / CONFIG_FILE).write_text(json.dumps(model.tokenizer.config, indent=2), "utf-8")
