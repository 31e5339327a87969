"""Runs the lower layers of a torch BERT-family model through the int8 encoder."""

import threading
from typing import Any

import numpy as np
import torch

from iest_plugin.modules.int8.encoder import Int8Encoder
from iest_plugin.modules.int8.weights import collect_encoder_weights
from iest_plugin.text.subword_tokenizer import SubwordBatch


class Int8Layers:
    """Quantizes the model on first use. Its owner calls `clear_cache` when the weights change."""

    def __init__(self) -> None:
        self._encoder: Int8Encoder | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Int8Layers, ()  # the model is pickled too, so a worker quantizes its own copy

    def clear_cache(self) -> None:
        self._encoder = None

    def encode(self, base_model: Any, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Return the last layer's input. Shapes: (batch, positions) twice -> (subwords, dim)"""
        with self._lock:
            if (encoder := self._encoder) is None:
                arrays = {name: tensor.numpy() for name, tensor in base_model.state_dict().items()}
                weights = collect_encoder_weights(base_model.config.to_dict(), arrays)
                encoder = self._encoder = Int8Encoder(weights)
        subwords = SubwordBatch(ids[mask].numpy(), mask.sum(1).numpy(), np.zeros(len(ids), bool))
        offsets = subwords.offsets
        packed = np.empty((len(subwords.ids), base_model.config.hidden_size), np.float32)
        for indices, states in encoder.map_states(lambda states: states, subwords):
            packed[offsets[indices, None] + np.arange(states.shape[1])] = states
        return torch.from_numpy(packed)
