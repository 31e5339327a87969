"""The official metrics of IEST, EmoInt and SemEval-2018 E-c, as pure functions on arrays.

Classes are non-negative integers. An undefined metric, such as the correlation of a constant or
the F1 of a label that never occurs, is 0, so every result is valid JSON.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# EmoInt also scores the rows whose gold intensity is at least this.
HIGH_INTENSITY = 0.5
# A multi-label target is positive from this value.
POSITIVE_TARGET = 0.5
CALIBRATION_BINS = 10


class ClassScores(NamedTuple):
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray


class LabelCounts(NamedTuple):
    """Row counts by label. Shape: (..., labels); leading axes, such as resamples, are kept."""

    true_positives: np.ndarray
    gold: np.ndarray
    predicted: np.ndarray

    def compute_scores(self) -> ClassScores:
        return ClassScores(
            _divide_or_zero(self.true_positives, self.predicted),
            _divide_or_zero(self.true_positives, self.gold),
            _divide_or_zero(2 * self.true_positives, self.gold + self.predicted),
        )

    def compute_class_metrics(self, labels: Sequence[str]) -> dict[str, np.ndarray]:
        """IEST's macro F1 is the mean over the labels that occur in gold or prediction."""
        f1 = self.compute_scores().f1
        return {
            "accuracy": _divide_or_zero(self.true_positives.sum(-1), self.gold.sum(-1)),
            "macro_f1": _divide_or_zero(
                f1.sum(-1), np.count_nonzero(self.gold + self.predicted, axis=-1)
            ),
            **_name_f1_scores(f1, labels),
        }

    def compute_label_set_metrics(self, labels: Sequence[str]) -> dict[str, np.ndarray]:
        """E-c's macro F1 is the mean over every label."""
        f1 = self.compute_scores().f1
        return {
            "micro_f1": LabelCounts(*(counts.sum(-1) for counts in self)).compute_scores().f1,
            "macro_f1": f1.mean(-1),
            **_name_f1_scores(f1, labels),
        }


class CalibrationBins(NamedTuple):
    """For each bin of equal width: its row count, mean confidence and accuracy."""

    rows: np.ndarray
    confidence: np.ndarray
    accuracy: np.ndarray

    def compute_error(self) -> float:
        """Return the mean gap between confidence and accuracy, weighted by row count."""
        return float(
            _divide_or_zero(self.rows @ np.abs(self.confidence - self.accuracy), self.rows.sum())
        )


def confusion_matrix(gold: ArrayLike, predicted: ArrayLike, size: int = 0) -> np.ndarray:
    """Return counts with gold classes in rows and predicted ones in columns, `size` or more."""
    gold, predicted = _convert_pair(gold, predicted, np.intp)
    size = max(size, gold.max(initial=-1) + 1, predicted.max(initial=-1) + 1)
    return np.bincount(gold * size + predicted, minlength=size * size).reshape(size, size)


def count_classes(confusion: np.ndarray) -> LabelCounts:
    return LabelCounts(confusion.diagonal(), confusion.sum(1), confusion.sum(0))


def class_scores(confusion: np.ndarray) -> ClassScores:
    return count_classes(confusion).compute_scores()


def accuracy(gold: ArrayLike, predicted: ArrayLike) -> float:
    return classification_metrics(gold, predicted, ())["accuracy"]


def macro_f1(gold: ArrayLike, predicted: ArrayLike) -> float:
    return classification_metrics(gold, predicted, ())["macro_f1"]


def classification_metrics(
    gold: ArrayLike, predicted: ArrayLike, labels: Sequence[str]
) -> dict[str, float]:
    """Return `accuracy`, `macro_f1` and `f1_<label>`, where class `i` is named `labels[i]`."""
    counts = count_classes(confusion_matrix(gold, predicted, len(labels)))
    return {name: float(value) for name, value in counts.compute_class_metrics(labels).items()}


def binarize_label_sets(gold: ArrayLike, predicted: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return two boolean (rows, labels) arrays. Both are False where the gold target is NaN."""
    gold, predicted = np.asarray(gold), np.asarray(predicted, bool)
    if gold.ndim != 2 or gold.shape != predicted.shape:
        raise ValueError(
            f"expected two (rows, labels) arrays, got shapes {gold.shape} and {predicted.shape}"
        )
    return gold >= POSITIVE_TARGET, predicted & np.isfinite(gold)


def count_labels(gold: ArrayLike, predicted: ArrayLike) -> LabelCounts:
    gold, predicted = binarize_label_sets(gold, predicted)
    return LabelCounts((gold & predicted).sum(0), gold.sum(0), predicted.sum(0))


def compute_label_scores(gold: ArrayLike, predicted: ArrayLike) -> ClassScores:
    return count_labels(gold, predicted).compute_scores()


def compute_row_jaccard(gold: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    """Return each row's intersection over union. As in E-c, two empty sets score 1."""
    gold, predicted = binarize_label_sets(gold, predicted)
    union_sizes = (gold | predicted).sum(1)
    return np.where(union_sizes, _divide_or_zero((gold & predicted).sum(1), union_sizes), 1)


def compute_jaccard_accuracy(gold: ArrayLike, predicted: ArrayLike) -> float:
    by_row = compute_row_jaccard(gold, predicted)
    return float(by_row.sum() / max(len(by_row), 1))


def compute_multi_label_metrics(
    gold: ArrayLike, predicted: ArrayLike, labels: Sequence[str]
) -> dict[str, float]:
    """Return E-c's `jaccard`, `micro_f1` and `macro_f1`, and `f1_<label>`."""
    f1_scores = count_labels(gold, predicted).compute_label_set_metrics(labels)
    return {
        "jaccard": compute_jaccard_accuracy(gold, predicted),
        **{name: float(value) for name, value in f1_scores.items()},
    }


def pearson(gold: ArrayLike, predicted: ArrayLike) -> float:
    gold, predicted = _convert_pair(gold, predicted, np.float64)
    return float(np.clip(normalize_vector(gold) @ normalize_vector(predicted), -1.0, 1.0))


def spearman(gold: ArrayLike, predicted: ArrayLike) -> float:
    gold, predicted = _convert_pair(gold, predicted, np.float64)
    if not (_has_variance(gold) and _has_variance(predicted)):
        return 0.0
    return pearson(_compute_ranks(gold), _compute_ranks(predicted))


def normalize_vector(values: np.ndarray) -> np.ndarray:
    """Centre `values` and scale them to unit length. Constant or non-finite values give zeros."""
    if not _has_variance(values):
        return np.zeros(len(values))
    # Scaling first keeps the squares within the range of a float.
    scaled = values / np.abs(values).max()
    centred = scaled - scaled.mean()
    return centred / np.linalg.norm(centred)


def intensity_metrics(
    emotions: Sequence[str] | np.ndarray, gold: ArrayLike, predicted: ArrayLike
) -> dict[str, float]:
    """Return EmoInt's four correlations, as means over the emotions and as `<name>_<emotion>`.

    Row `i` rates `emotions[i]`. The `_high` metrics use the rows with gold of 0.5 or more.
    """
    gold, predicted = _convert_pair(gold, predicted, np.float64)
    return average_over_emotions(
        {
            key: (pearson(gold[rows], predicted[rows]), spearman(gold[rows], predicted[rows]))
            for key, rows in split_intensity_rows(np.asarray(emotions), gold).items()
        }
    )


def split_intensity_rows(
    emotions: np.ndarray, gold: np.ndarray
) -> dict[tuple[str, str], np.ndarray]:
    """Return the row indices of each correlation, by metric suffix (`` or `_high`) and emotion."""
    subsets = {}
    for emotion in np.unique(emotions).tolist():
        rows = np.flatnonzero(emotions == emotion)
        subsets["", emotion] = rows
        subsets["_high", emotion] = rows[gold[rows] >= HIGH_INTENSITY]
    return subsets


def average_over_emotions[T: (float, np.ndarray)](
    correlations: dict[tuple[str, str], tuple[T, T]],
) -> dict[str, T]:
    """Name the (Pearson, Spearman) pair of each subset of `split_intensity_rows`, and add means."""
    values: dict[str, list] = {
        name: [] for name in ("pearson", "spearman", "pearson_high", "spearman_high")
    }
    by_emotion = {}
    for (suffix, emotion), pair in correlations.items():
        for name, value in zip(("pearson", "spearman"), pair, strict=True):
            values[name + suffix].append(value)
            by_emotion[f"{name}{suffix}_{emotion}"] = value
    means: dict = {name: sum(terms) / max(len(terms), 1) for name, terms in values.items()}
    return {**means, **by_emotion}


def bin_by_confidence(confidence: ArrayLike, outcomes: ArrayLike) -> CalibrationBins:
    """Bin `outcomes` from 0 to 1 by their predicted probability. A NaN outcome is ignored."""
    outcomes, confidence = _convert_pair(np.ravel(outcomes), np.ravel(confidence), np.float64)
    is_known = np.isfinite(outcomes)
    outcomes, confidence = outcomes[is_known], confidence[is_known]
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(np.intp), CALIBRATION_BINS - 1)
    row_counts = np.bincount(bins, minlength=CALIBRATION_BINS)
    return CalibrationBins(
        row_counts,
        _divide_or_zero(np.bincount(bins, confidence, CALIBRATION_BINS), row_counts),
        _divide_or_zero(np.bincount(bins, outcomes, CALIBRATION_BINS), row_counts),
    )


def calibration_bins(probs: ArrayLike, gold: ArrayLike) -> CalibrationBins:
    """Bin the rows of `probs`, of shape (rows, labels), by their highest probability."""
    probs = np.asarray(probs, dtype=np.float64)
    gold, predicted = _convert_pair(gold, probs.argmax(1), np.intp)
    return bin_by_confidence(probs.max(1), gold == predicted)


def expected_calibration_error(probs: ArrayLike, gold: ArrayLike) -> float:
    return calibration_bins(probs, gold).compute_error()


def compute_binary_calibration_error(probs: ArrayLike, gold: ArrayLike) -> float:
    """Return the expected calibration error over the (row, label) pairs whose target is not NaN."""
    return bin_by_confidence(probs, gold).compute_error()


def _convert_pair(
    gold: ArrayLike, predicted: ArrayLike, dtype: type
) -> tuple[np.ndarray, np.ndarray]:
    first: np.ndarray = np.asarray(gold, dtype=dtype)
    second: np.ndarray = np.asarray(predicted, dtype=dtype)
    if first.ndim != 1 or first.shape != second.shape:
        raise ValueError(
            f"expected two flat arrays of one length, got shapes {first.shape} and {second.shape}"
        )
    return first, second


def _divide_or_zero(numerator: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Where a count is 0 the numerator is 0 too, and so is the result."""
    return numerator / np.maximum(counts, 1)


def _name_f1_scores(f1: np.ndarray, labels: Sequence[str]) -> dict[str, np.ndarray]:
    return {f"f1_{label}": f1[..., index] for index, label in enumerate(labels)}


def _has_variance(values: np.ndarray) -> bool:
    return len(values) > 1 and bool(np.isfinite(values).all() and values.min() < values.max())


def _compute_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks start at 1, and ties get their mean rank."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[inverse]
