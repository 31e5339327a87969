"""Classification with exactly one label for each text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from iest_plugin import metrics
from iest_plugin.formats.examples import Example, get_label_index
from iest_plugin.tasks.base import PROBS, Calibration, Column, Result, Targets, Task, TensorTargets

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class SingleLabelTask(Task):
    # By label, what the loss adds to each logit. Only a training run sets it.
    loss_offsets: Mapping[str, float] = field(default_factory=dict, compare=False)

    name = "single_label"
    problem_type = "single_label_classification"
    score_key = PROBS
    target_fields = ("label",)
    main_metric, main_metric_title = "macro_f1", "Macro F1"

    def activate(self, logits: np.ndarray) -> np.ndarray:
        exponentials = np.exp(logits - logits.max(1, keepdims=True))
        return exponentials / exponentials.sum(1, keepdims=True)

    def activate_tensor(self, logits: "Tensor") -> "Tensor":
        return logits.softmax(1)

    def invert_activation(self, scores: "Tensor") -> "Tensor":
        return scores.clamp(min=1e-12).log()

    def compute_loss(self, logits: "Tensor", targets: TensorTargets) -> "Tensor":
        from torch.nn.functional import cross_entropy

        if self.loss_offsets:
            logits = logits + logits.new_tensor([self.loss_offsets[name] for name in self.labels])
        return cross_entropy(logits, targets["label"])

    def adjust_for_imbalance(self, class_counts: Mapping[str, int], strength: float) -> Self:
        """Return this task with `strength * log(class frequency)` as its loss offsets."""
        counts = np.array([class_counts.get(label, 0) for label in self.labels])
        # A class with no rows gets no offset, so the loss still pushes its logit down.
        offsets = strength * np.log(np.where(counts, counts / counts.max(), 1))
        return replace(self, loss_offsets=dict(zip(self.labels, offsets.tolist(), strict=True)))

    def encode_targets(self, examples: Sequence[Example]) -> dict[str, np.ndarray]:
        indices = self.get_label_indices()
        return {"label": np.array([get_label_index(example, indices) for example in examples])}

    def compute_metrics(self, scores: np.ndarray, targets: Targets) -> dict[str, float]:
        gold = targets["label"]
        return {
            **metrics.classification_metrics(gold, scores.argmax(1), self.labels),
            "calibration_error": metrics.expected_calibration_error(scores, gold),
        }

    def fit_calibration(self, logits: np.ndarray, targets: Targets) -> Calibration:
        scale = np.full(len(self.labels), 1 / fit_temperature(logits, targets["label"]))
        return Calibration(scale, np.zeros_like(scale))

    def decode(self, scores: np.ndarray, min_confidence: float = 0.0) -> list[Result]:
        rows = zip(
            self._choose_labels(scores, min_confidence), self._name_scores(scores), strict=True
        )
        return [{"label": label, PROBS: probs} for label, probs in rows]

    def get_empty_result(self) -> Result:
        return {"label": None, PROBS: None}

    def build_columns(self, scores: np.ndarray, min_confidence: float = 0.0) -> dict[Column, Any]:
        return {
            Column("emotion", str): self._choose_labels(scores, min_confidence),
            Column("confidence", float): scores.max(1),
            **self._build_score_columns("p", scores),
        }

    def describe_votes(self, result: Result, member_scores: np.ndarray) -> Result:
        votes = self._choose_labels(member_scores)
        best_label = max(result[PROBS], key=result[PROBS].get)
        return {"votes": votes, "agreement": votes.count(best_label) / len(votes)}

    def _choose_labels(self, scores: np.ndarray, min_confidence: float = 0.0) -> list[str | None]:
        labels = np.array(self.labels, object)[scores.argmax(1)]
        labels[scores.max(1).astype(np.float64) < min_confidence] = None
        return labels.tolist()


def fit_temperature(logits: np.ndarray, gold: np.ndarray) -> float:
    """Return the divisor of `logits` that maximises the likelihood of `gold`."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    # Label smoothing of 1 / (n + 1) keeps the temperature positive at an accuracy of 1.
    smoothing = 1 / (len(gold) + 1)

    def compute_loss(log_temperature: float) -> float:
        log_probs = log_softmax(logits.astype(np.float64) / np.exp(log_temperature), axis=1)
        gold_log_probs = log_probs[np.arange(len(gold)), gold]
        return -float((1 - smoothing) * gold_log_probs.mean() + smoothing * log_probs.mean())

    return float(np.exp(minimize_scalar(compute_loss, bounds=(-3, 3), method="bounded").x))
