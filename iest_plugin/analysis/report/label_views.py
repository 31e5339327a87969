"""Presents single-label and multi-label predictions in one form, as boolean label matrices."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np

from iest_plugin import metrics
from iest_plugin.analysis.report.evaluation import Evaluation
from iest_plugin.analysis.scoring.encoding import (
    get_class_indices,
    get_target_matrix,
    merge_label_columns,
)
from iest_plugin.analysis.scoring.records import Records

# Stands for the empty label set in the confusion matrix and in lists of rows.
NO_LABEL = "(none)"


class LabelView(ABC):
    """`gold` and each of `predictions` have shape (rows, labels)."""

    def __init__(self, evaluation: Evaluation) -> None:
        assert evaluation.confidence is not None
        self.evaluation = evaluation
        self.confidence = evaluation.confidence
        self.scorer = evaluation.comparison.scorer
        self.labels = list(self.scorer.labels)
        self.label_indices = evaluation.comparison.label_indices[0]
        pairs = list(map(self.binarize, evaluation.comparison.predictions))
        self.gold, self.predictions = pairs[0][0], [predicted for _, predicted in pairs]

    @abstractmethod
    def binarize(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gold and the predicted label matrix."""

    @abstractmethod
    def encode_records(self, records: Records) -> np.ndarray:
        """Convert the first model's records to the scorer's predictions."""

    @abstractmethod
    def format_labels(self, row: np.ndarray) -> str | list[str]: ...

    @abstractmethod
    def compute_calibration_bins(self) -> metrics.CalibrationBins: ...

    def get_confusion_labels(self) -> list[str]:
        return self.labels

    def merge_probs(self) -> np.ndarray:
        """Return the first model's probabilities. Shape: (rows, labels)"""
        return merge_label_columns(self.evaluation.probs, self.label_indices, len(self.labels))

    def describe_labels(self, row: int) -> dict[str, Any]:
        matrices = zip(
            ("gold", "predicted", "against"), (self.gold, *self.predictions), strict=False
        )
        return {
            **{key: self.format_labels(matrix[row]) for key, matrix in matrices},
            "confidence": round(float(self.confidence[row]), 4),
        }

    def iter_confusion_cells(self) -> Iterator[tuple[int, int, np.ndarray]]:
        """Yield (gold index, predicted index, rows) for each non-empty cell.

        A true positive is on the diagonal. Each false negative of a row is paired with each of its
        false positives; if it has only one of the two kinds, with the index after the last label.
        """
        order = np.argsort(-self.confidence, kind="stable")
        gold, predicted = self.gold[order], self.predictions[0][order]
        true_positives = np.column_stack([gold & predicted, ~(gold | predicted).any(1)])
        is_error = (gold != predicted).any(1)
        false_negatives, false_positives = (
            np.column_stack([errors, is_error & ~errors.any(1)])
            for errors in (gold & ~predicted, predicted & ~gold)
        )
        for gold_index in range(len(self.get_confusion_labels())):
            if true_positives[:, gold_index].any():
                yield gold_index, gold_index, order[true_positives[:, gold_index]]
            rows = np.flatnonzero(false_negatives[:, gold_index])
            for predicted_index in np.flatnonzero(false_positives[rows].any(0)).tolist():
                yield (
                    gold_index,
                    predicted_index,
                    order[rows[false_positives[rows, predicted_index]]],
                )


class SingleLabelView(LabelView):
    def binarize(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        identity = np.eye(len(self.labels), dtype=bool)
        return identity[self.scorer.gold], identity[predicted]

    def encode_records(self, records: Records) -> np.ndarray:
        return get_class_indices(records, self.label_indices)

    def format_labels(self, row: np.ndarray) -> str:
        return self.labels[row.argmax()]

    def compute_calibration_bins(self) -> metrics.CalibrationBins:
        return metrics.bin_by_confidence(self.confidence, self.evaluation.row_scores[0])


class MultiLabelView(LabelView):
    def binarize(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return metrics.binarize_label_sets(self.scorer.gold, predicted)

    def encode_records(self, records: Records) -> np.ndarray:
        targets = get_target_matrix(records, self.label_indices, len(self.labels))
        return targets >= metrics.POSITIVE_TARGET

    def format_labels(self, row: np.ndarray) -> list[str]:
        return list(compress(self.labels, row)) or [NO_LABEL]

    def compute_calibration_bins(self) -> metrics.CalibrationBins:
        return metrics.bin_by_confidence(self.merge_probs(), self.scorer.gold)

    def get_confusion_labels(self) -> list[str]:
        return [*self.labels, NO_LABEL]
