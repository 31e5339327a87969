"""Classification with any number of labels for each text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from iest_plugin import metrics
from iest_plugin.formats.examples import NEUTRAL, Example, get_target_vector, normalize_label
from iest_plugin.tasks.base import (
    INTENSITY,
    PROBS,
    Calibration,
    Column,
    Result,
    Targets,
    Task,
    TensorTargets,
)
from iest_plugin.tasks.sigmoid_calibration import compute_sigmoid, fit_platt_scaling, fit_thresholds

if TYPE_CHECKING:
    from torch import Tensor

DEFAULT_THRESHOLD = 0.5
# float32 cannot represent a probability closer to 1.
_EPSILON = 1e-7


class IntensityCurve(NamedTuple):
    """Maps a probability to an intensity: `sigmoid(slope * logit(probability) + intercept)`."""

    slope: float
    intercept: float

    def compute_intensity(self, probs: np.ndarray) -> np.ndarray:
        probs = np.clip(probs.astype(np.float64), _EPSILON, 1 - _EPSILON)
        return compute_sigmoid(self.slope * np.log(probs / (1 - probs)) + self.intercept)


@dataclass(frozen=True)
class MultiLabelTask(Task):
    """A label is predicted when its probability reaches its threshold.

    `neutral` means that no label is predicted. If the model has an output of that name, the output
    gives the confidence of that result and is never thresholded itself.
    """

    # One for each label. Empty means DEFAULT_THRESHOLD for all.
    thresholds: tuple[float, ...] = ()
    # If set, results also have an intensity for each label but `neutral`.
    intensity_curve: IntensityCurve | None = None

    name = "multi_label"
    problem_type = "multi_label_classification"
    table_settings = {"multi_label": True}
    score_key = PROBS
    target_fields = ("targets",)
    main_metric, main_metric_title = "jaccard", "Jaccard accuracy"

    def activate(self, logits: np.ndarray) -> np.ndarray:
        return compute_sigmoid(logits)

    def activate_tensor(self, logits: "Tensor") -> "Tensor":
        return logits.sigmoid()

    def invert_activation(self, scores: "Tensor") -> "Tensor":
        return scores.logit(_EPSILON)

    def compute_loss(self, logits: "Tensor", targets: TensorTargets) -> "Tensor":
        from torch.nn.functional import binary_cross_entropy_with_logits

        gold = targets["targets"]
        weights = gold.isfinite().to(logits.dtype)
        return binary_cross_entropy_with_logits(logits, gold.nan_to_num(), weights)

    def encode_targets(self, examples: Sequence[Example]) -> dict[str, np.ndarray]:
        indices = self.get_label_indices()
        return {"targets": np.array([get_target_vector(example, indices) for example in examples])}

    def compute_metrics(self, scores: np.ndarray, targets: Targets) -> dict[str, float]:
        columns = self.get_emotion_mask()
        gold, names = targets["targets"][:, columns], list(compress(self.labels, columns))
        return {
            **metrics.compute_multi_label_metrics(
                gold, self.apply_thresholds(scores)[:, columns], names
            ),
            "calibration_error": metrics.compute_binary_calibration_error(scores[:, columns], gold),
        }

    def fit_calibration(self, logits: np.ndarray, targets: Targets) -> Calibration:
        gold, columns = targets["targets"], self.get_emotion_mask()
        scale, offset = np.array(list(map(fit_platt_scaling, logits.T, gold.T))).T
        probs = self.activate(logits * scale + offset)
        thresholds = np.full(len(self.labels), DEFAULT_THRESHOLD)
        thresholds[columns] = fit_thresholds(probs[:, columns], gold[:, columns])
        return Calibration(scale, offset, thresholds)

    def decode(self, scores: np.ndarray, min_confidence: float = 0.0) -> list[Result]:
        best_labels, label_lists, _ = self._choose_labels(scores, min_confidence)
        rows = zip(best_labels, label_lists, self._name_scores(scores), strict=True)
        results = [{"label": best, "labels": labels, PROBS: probs} for best, labels, probs in rows]
        if intensities := self._compute_intensities(scores):
            values = np.stack(list(intensities.values()), 1).tolist()
            for result, row in zip(results, values, strict=True):
                result[INTENSITY] = dict(zip(intensities, row, strict=True))
        return results

    def get_empty_result(self) -> Result:
        return {"label": None, PROBS: None}

    def build_columns(self, scores: np.ndarray, min_confidence: float = 0.0) -> dict[Column, Any]:
        best_labels, label_lists, confidence = self._choose_labels(scores, min_confidence)
        intensities = self._compute_intensities(scores)
        return {
            Column("emotion", str): best_labels,
            Column("emotions", list): label_lists,
            Column("confidence", float): confidence,
            **self._build_score_columns("p", scores),
            **{Column(INTENSITY, float, label): values for label, values in intensities.items()},
        }

    def describe_votes(self, result: Result, member_scores: np.ndarray) -> Result:
        votes = self._choose_labels(member_scores)[0]
        best_label = self._choose_labels(np.array([list(result[PROBS].values())]))[0][0]
        return {"votes": votes, "agreement": votes.count(best_label) / len(votes)}

    def describe_decoding(self) -> str:
        pairs = zip(self.labels, self.get_thresholds(), strict=True)
        lines = [
            "Each score is an independent probability. A text has the labels that reach their "
            "thresholds, and is neutral if none does. The checkpoint does not apply them.",
            "",
            "| label | threshold |",
            "| --- | --- |",
            *(
                f"| {label} | {value:.4f} |"
                for label, value in compress(pairs, self.get_emotion_mask())
            ),
        ]
        for label in compress(self.labels, ~self.get_emotion_mask()):
            lines += ["", f"`{label}` has no threshold: it is the confidence of a neutral result."]
        if curve := self.intensity_curve:
            sign = "-" if curve.intercept < 0 else "+"
            formula = f"sigmoid({curve.slope:g} * logit(p) {sign} {abs(curve.intercept):g})"
            lines += ["", f"The intensity of an emotion with probability p is `{formula}`."]
        return "\n".join(lines)

    def sort_labels(self) -> Self:
        pairs = sorted(zip(self.labels, self.get_thresholds().tolist(), strict=True))
        labels, thresholds = zip(*pairs, strict=True)
        return replace(self, labels=labels, thresholds=thresholds)

    def merge(self, members: Sequence[Self]) -> Self:
        thresholds = np.mean([member.sort_labels().thresholds for member in members], 0)
        curves = {member.intensity_curve for member in members}
        return replace(
            self.sort_labels(),
            thresholds=tuple(thresholds.tolist()),
            intensity_curve=self.intensity_curve if len(curves) == 1 else None,
        )

    def get_thresholds(self) -> np.ndarray:
        return np.array(self.thresholds or [DEFAULT_THRESHOLD] * len(self.labels))

    def get_emotion_mask(self) -> np.ndarray:
        """Return True for each label but `neutral`. Shape: (labels,)"""
        return np.array([normalize_label(label) != NEUTRAL for label in self.labels])

    def apply_thresholds(self, scores: np.ndarray) -> np.ndarray:
        """Return whether each label is predicted. Shape: (rows, labels)"""
        return (scores >= self.get_thresholds()) & self.get_emotion_mask()

    def _compute_intensities(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        if self.intensity_curve is None:
            return {}
        intensities = self.intensity_curve.compute_intensity(scores).T
        return dict(compress(zip(self.labels, intensities, strict=True), self.get_emotion_mask()))

    def _choose_labels(
        self, scores: np.ndarray, min_confidence: float = 0.0
    ) -> tuple[list[str | None], list[list[str] | None], np.ndarray]:
        """Return each row's label, its labels from most to least probable, and its confidence."""
        predicted, neutral_columns = self.apply_thresholds(scores), ~self.get_emotion_mask()
        order = np.argsort(np.where(predicted, -scores, 1), axis=1, kind="stable")
        counts = predicted.sum(1)
        if neutral_columns.any():
            neutral_index = int(neutral_columns.argmax())
            neutral_label, neutral_probs = self.labels[neutral_index], scores[:, neutral_index]
        else:
            neutral_label, neutral_probs = NEUTRAL, (1 - scores).prod(1)
        confidence = np.where(counts, scores[np.arange(len(scores)), order[:, 0]], neutral_probs)
        names = np.array(self.labels, object)[order]
        best_labels = np.where(counts, names[:, 0], neutral_label)
        label_lists: list[list[str] | None] = [
            row[:count] for row, count in zip(names.tolist(), counts.tolist(), strict=True)
        ]
        for row_index in np.flatnonzero(confidence.astype(np.float64) < min_confidence):
            best_labels[row_index] = label_lists[row_index] = None
        return best_labels.tolist(), label_lists, confidence
