"""Regression: the model scores every label, and a row has the gold score of one of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from iest_plugin import metrics
from iest_plugin.common.errors import InputError
from iest_plugin.formats.examples import Example, get_label_index
from iest_plugin.tasks.base import (
    INTENSITY,
    Calibration,
    Column,
    Result,
    Targets,
    Task,
    TensorTargets,
)

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class RegressionTask(Task):
    name = "regression"
    problem_type = "regression"
    table_settings = {"numeric": True}
    score_key = INTENSITY
    target_fields = ("emotion", "score")
    main_metric, main_metric_title = "pearson", "Pearson"
    has_confidence = False

    def activate(self, logits: np.ndarray) -> np.ndarray:
        return logits

    def activate_tensor(self, logits: "Tensor") -> "Tensor":
        return logits

    def invert_activation(self, scores: "Tensor") -> "Tensor":
        return scores

    def compute_loss(self, logits: "Tensor", targets: TensorTargets) -> "Tensor":
        predicted = logits.gather(1, targets["emotion"][:, None])[:, 0]
        return (predicted - targets["score"]).square().mean()

    def compute_uncalibrated_loss(
        self, logits: "Tensor", targets: TensorTargets, scale: "Tensor", offset: "Tensor"
    ) -> "Tensor":
        """The logits are standardised scores, so the gold scores are standardised too."""
        emotions = targets["emotion"]
        standardized = (targets["score"] - offset[emotions]) / scale[emotions]
        return self.compute_loss(logits, {"emotion": emotions, "score": standardized})

    def encode_targets(self, examples: Sequence[Example]) -> dict[str, np.ndarray]:
        indices = self.get_label_indices()
        return {
            "emotion": np.array([get_label_index(example, indices) for example in examples]),
            "score": np.array([example.score for example in examples]),
        }

    def compute_metrics(self, scores: np.ndarray, targets: Targets) -> dict[str, float]:
        emotions = targets["emotion"]
        predicted = scores[np.arange(len(scores)), emotions]
        names = np.array(self.labels)[emotions]
        return metrics.intensity_metrics(names, targets["score"], predicted)

    def fit_calibration(self, logits: np.ndarray, targets: Targets) -> Calibration:
        raise InputError("the callback calibrate needs a classifier; use standardize_scores")

    def decode(self, scores: np.ndarray, min_confidence: float = 0.0) -> list[Result]:
        return [{INTENSITY: intensity} for intensity in self._name_scores(scores)]

    def get_empty_result(self) -> Result:
        return {INTENSITY: None}

    def build_columns(self, scores: np.ndarray, min_confidence: float = 0.0) -> dict[Column, Any]:
        return self._build_score_columns(INTENSITY, scores)

    def describe_votes(self, result: Result, member_scores: np.ndarray) -> Result:
        return {"votes": self._name_scores(member_scores)}
