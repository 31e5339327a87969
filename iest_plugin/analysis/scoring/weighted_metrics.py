"""The metrics of `iest_plugin.metrics` for many resamples at once, each given as row weights."""

from collections.abc import Sequence

import numpy as np

from iest_plugin import metrics
from iest_plugin.analysis.significance import Statistic

# A variance below this fraction of the mean square is the rounding error of a constant.
_MIN_RELATIVE_VARIANCE = 1e-12


class _Grouping:
    """Sums weights by the value of each row."""

    def __init__(self, values: np.ndarray) -> None:
        self._order = np.argsort(values, kind="stable")
        self.values, self._starts = np.unique(values[self._order], return_index=True)
        self.group_indices = np.searchsorted(self.values, values)

    def sum_weights(self, weights: np.ndarray) -> np.ndarray:
        """Shape: (resamples, rows) to (resamples, distinct values)"""
        ordered = weights.take(self._order, axis=1)
        has_ties = len(self.values) < len(self._order)
        return np.add.reduceat(ordered, self._starts, axis=1) if has_ties else ordered

    def compute_centred_ranks(self, weights: np.ndarray) -> np.ndarray:
        """Return each row's mean rank in each resample, minus that resample's mean rank."""
        totals = self.sum_weights(weights)
        cumulative = totals.cumsum(1)
        return (cumulative - (totals + cumulative[:, -1:]) / 2).take(self.group_indices, axis=1)


def build_class_statistic(
    gold: np.ndarray, predicted: np.ndarray, labels: Sequence[str]
) -> Statistic:
    # Errors go to an extra class, which is then dropped.
    true_positives = np.where(gold == predicted, gold, len(labels))
    groupings = [_Grouping(classes) for classes in (true_positives, gold, predicted)]

    def compute_metrics(weights: np.ndarray) -> dict[str, np.ndarray]:
        counts = np.zeros((len(groupings), len(weights), len(labels) + 1))
        for class_counts, grouping in zip(counts, groupings, strict=True):
            class_counts[:, grouping.values] = grouping.sum_weights(weights)
        return metrics.LabelCounts(*counts[..., :-1]).compute_class_metrics(labels)

    return compute_metrics


def build_label_set_statistic(
    gold: np.ndarray, predicted: np.ndarray, labels: Sequence[str]
) -> Statistic:
    row_jaccard = metrics.compute_row_jaccard(gold, predicted)
    gold, predicted = metrics.binarize_label_sets(gold, predicted)
    # Shape: (3, rows, labels)
    indicators = np.array([gold & predicted, gold, predicted], np.float64)

    def compute_metrics(weights: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "jaccard": weights @ row_jaccard / weights.sum(1),
            **metrics.LabelCounts(*(weights @ indicators)).compute_label_set_metrics(labels),
        }

    return compute_metrics


def build_intensity_statistic(
    emotions: np.ndarray, gold: np.ndarray, predicted: np.ndarray
) -> Statistic:
    subsets = {
        key: (rows, _WeightedCorrelations(gold[rows], predicted[rows]))
        for key, rows in metrics.split_intensity_rows(emotions, gold).items()
    }

    def compute_metrics(weights: np.ndarray) -> dict[str, np.ndarray]:
        return metrics.average_over_emotions(
            {
                key: correlations.compute_pair(weights.take(rows, axis=1))
                for key, (rows, correlations) in subsets.items()
            }
        )

    return compute_metrics


class _WeightedCorrelations:
    def __init__(self, gold: np.ndarray, predicted: np.ndarray) -> None:
        self._groupings = _Grouping(gold), _Grouping(predicted)
        x, y = metrics.normalize_vector(gold), metrics.normalize_vector(predicted)
        self._monomials = np.stack([x, y, x * x, y * y, x * y], 1)

    def compute_pair(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return Pearson's and Spearman's correlation in each resample."""
        totals = np.maximum(weights.sum(1, keepdims=True), 1)
        x, y, xx, yy, xy = (weights @ self._monomials / totals).T
        variances = [
            np.where(square - mean**2 > _MIN_RELATIVE_VARIANCE * square, square - mean**2, 0)
            for mean, square in ((x, xx), (y, yy))
        ]
        x_ranks, y_ranks = (grouping.compute_centred_ranks(weights) for grouping in self._groupings)
        weighted_x_ranks = weights * x_ranks
        return _compute_correlation(xy - x * y, *variances), _compute_correlation(
            _sum_products(weighted_x_ranks, y_ranks),
            _sum_products(weighted_x_ranks, x_ranks),
            _sum_products(weights * y_ranks, y_ranks),
        )


def _sum_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)


def _compute_correlation(
    covariance: np.ndarray, x_variance: np.ndarray, y_variance: np.ndarray
) -> np.ndarray:
    scale = np.sqrt(x_variance * y_variance)
    return np.divide(covariance, scale, np.zeros_like(scale), where=scale > 0).clip(-1, 1)
