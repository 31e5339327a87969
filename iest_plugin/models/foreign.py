"""Adapts another plugin's classifier to `EmotionModel`."""

from typing import Any

import torch
from allennlp.models import Model

from iest_plugin.common.errors import InputError
from iest_plugin.models.base import EmotionModel
from iest_plugin.tasks import PROBS


def adapt_model(model: Model) -> EmotionModel:
    return model if isinstance(model, EmotionModel) else _ForeignClassifier(model)


class _ForeignClassifier(EmotionModel):
    def __init__(self, model: Model) -> None:
        super().__init__(model.vocab)
        self.model = model

    def forward(self, **fields: Any) -> dict[str, torch.Tensor]:
        outputs = self.model(**fields)
        if "logits" not in outputs or outputs["logits"].shape[1:] != (len(self.labels),):
            raise InputError(f"{type(self.model).__name__} is not a text classifier")
        return {PROBS: outputs["logits"].softmax(1), "vector": outputs["logits"]}
