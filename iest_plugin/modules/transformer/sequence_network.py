"""A Hugging Face encoder with its family's standard sequence classification head."""

from typing import Any

import torch

from iest_plugin.modules.transfers import copy_to_device
from iest_plugin.modules.transformer.network import TransformerNetwork
from iest_plugin.text.subword_tokenizer import SubwordBatch


class SequenceNetwork(TransformerNetwork):
    """`model` is an `AutoModelForSequenceClassification`, so it can be saved as a checkpoint.

    `config_overrides` replaces values of the pretrained config, such as `num_labels`. The other
    parameters are those of `TransformerNetwork`.
    """

    auto_class = "AutoModelForSequenceClassification"

    def classify(self, subwords: SubwordBatch) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the logits and a vector for each text, on the model's device."""
        device = self.model.device
        # Shapes: (batch, positions)
        ids, mask = (copy_to_device(array, device) for array in subwords.pad())
        first_position = torch.zeros_like(mask)
        first_position[:, 0] = True
        vectors = self(ids, mask, first_position)
        # Shape: (batch, hidden dim), or the logits where the model runs its own forward pass
        return self._apply_head(vectors[:, None]) if self.is_packed else vectors, vectors

    def _apply_head(self, states: torch.Tensor) -> torch.Tensor:
        """Shape: (batch, 1, hidden dim) -> (batch, labels)"""
        model: Any = self.model
        if model.config.model_type == "bert":
            return model.classifier(model.dropout(model.bert.pooler(states)))
        if model.config.model_type == "distilbert":
            return model.classifier(model.dropout(model.pre_classifier(states[:, 0]).relu()))
        return model.classifier(states)

    def _encode(
        self, ids: torch.Tensor, mask: torch.Tensor, output_mask: torch.Tensor
    ) -> torch.Tensor:
        if self.is_packed:
            return super()._encode(ids, mask, output_mask)
        return self._run_model(ids, mask)
