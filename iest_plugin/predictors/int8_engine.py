"""Runs a BERT `sequence_classifier` from its 8-bit archive, without torch or AllenNLP."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path

import numpy as np

from iest_plugin.archives.reading import read_config
from iest_plugin.archives.weights import INT8_WEIGHTS_FILE, dequantize_weight, read_int8_weights
from iest_plugin.common.assets import ASSETS_DIRECTORY
from iest_plugin.modules.int8.encoder import Int8Encoder
from iest_plugin.modules.int8.numpy_layers import NumpyLayer, TiledLinear
from iest_plugin.modules.int8.weights import collect_encoder_weights, get_affine
from iest_plugin.predictors.outputs import Outputs, concatenate_outputs
from iest_plugin.tasks import IntensityCurve, MultiLabelTask, Task
from iest_plugin.text.subword_tokenizer import SubwordBatch, SubwordTokenizer

_ENCODER_PREFIX = "network.model.bert."
# Texts are tokenized in windows of this size, which bounds the tokenizer's memory.
_WINDOW_SIZE = 16384


class Int8Engine:
    """The `ScoringEngine` of the default model on a CPU.

    `directory` holds the extracted archive of a multi-label BERT model with 8-bit weights.
    """

    device = "cpu"
    can_truncate = True

    def __init__(self, directory: Path, batch_size: int | None = None) -> None:
        settings = read_config(directory)["model"]
        (tokenizer_directory,) = directory.glob(f"{ASSETS_DIRECTORY}/tokenizer-*")
        (encoder_config_path,) = directory.glob(f"{ASSETS_DIRECTORY}/encoder-*/config.json")
        labels = (directory / "vocabulary" / "labels.txt").read_text("utf-8").splitlines()
        weights = read_int8_weights(directory / INT8_WEIGHTS_FILE)
        encoder = collect_encoder_weights(
            json.loads(encoder_config_path.read_bytes()),
            {name.removeprefix(_ENCODER_PREFIX): weight for name, weight in weights.items()},
        )
        self._encoder = Int8Encoder(encoder)
        self._last_layer = NumpyLayer(encoder.layers[-1], encoder.head_count, encoder.norm_epsilon)
        self._pooler = TiledLinear(get_affine(weights, f"{_ENCODER_PREFIX}pooler.dense"))
        self._classifier = TiledLinear(get_affine(weights, "network.model.classifier"))
        self._scale, self._offset, thresholds = (
            dequantize_weight(weights[name]) for name in ("scale", "offset", "thresholds")
        )
        self._batch_size = batch_size
        self._tokenizer = SubwordTokenizer(tokenizer_directory)

        task = MultiLabelTask(tuple(labels), tuple(thresholds.tolist()))
        if curve := settings.get("intensity_curve"):
            task = replace(task, intensity_curve=IntensityCurve(*curve))
        self.task: Task = task.sort_labels()
        self._columns = [labels.index(label) for label in self.task.labels]
        self.language: str | None = settings.get("language")
        self.tokenizer: SubwordTokenizer | None = self._tokenizer

    def run(self, texts: Sequence[str], vectors: bool = False) -> Outputs:
        windows = map(self._tokenizer.encode, batched(texts, _WINDOW_SIZE))
        return concatenate_outputs([self.run_subwords(window, vectors) for window in windows])

    def run_subwords(self, subwords: SubwordBatch, vectors: bool = False) -> Outputs:
        def classify_batch(states: np.ndarray) -> Outputs:
            # Shape: (texts, dim)
            first = self._last_layer.run_feedforward(self._last_layer.run_attention(states, 1))
            logits = self._classifier(np.tanh(self._pooler(first))) * self._scale + self._offset
            scores = self.task.activate(logits[:, self._columns])
            return Outputs(scores, first if vectors else None, None, None)

        batches = self._encoder.map_states(classify_batch, subwords, self._batch_size)
        indices, parts = zip(*batches, strict=True)
        outputs = concatenate_outputs(parts).select(np.argsort(np.concatenate(indices)))
        return outputs._replace(truncated=subwords.truncated)
