"""Each task's official metrics with their intervals, alone or against a second system."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from iest_plugin import metrics
from iest_plugin.analysis import significance
from iest_plugin.analysis.scoring import weighted_metrics
from iest_plugin.analysis.significance import DEFAULT_RESAMPLES, Statistic, subtract_metrics


@dataclass(frozen=True)
class Scorer(ABC):
    """Scores predictions against `gold`. Both have one item for each row on their first axis."""

    labels: Sequence[str]
    gold: np.ndarray

    # The value of `task` in the output.
    task: ClassVar[str]
    # The titles of the metrics that summarise all labels, by key. The official one is first.
    metric_titles: ClassVar[dict[str, str]]

    @property
    def main_metric(self) -> str:
        return next(iter(self.metric_titles))

    @abstractmethod
    def compute_metrics(self, predicted: np.ndarray) -> dict[str, float]: ...

    @abstractmethod
    def compute_row_scores(self, predicted: np.ndarray) -> np.ndarray:
        """Return a score for each row; a higher one is better."""

    @abstractmethod
    def build_statistic(self, predicted: np.ndarray) -> Statistic:
        """Return `compute_metrics` as a function of row weights."""

    @abstractmethod
    def get_strata(self, predicted: np.ndarray) -> np.ndarray:
        """Return a small integer for each row. A sample of the rows includes every stratum."""

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, gold=self.gold[rows])

    def get_groups(self) -> np.ndarray:
        """Return the group of each row. The bootstrap preserves the size of each group."""
        return np.zeros(len(self.gold), np.intp)

    def get_row_keys(self, values: np.ndarray) -> list[np.ndarray]:
        """Return flat arrays that are all equal for two rows only if their `values` are equal."""
        return [values]

    def make_exchangeable(self, predicted: np.ndarray) -> np.ndarray:
        """Remove differences between systems that the metrics ignore but a permutation does not."""
        return predicted

    def score(
        self,
        predicted: np.ndarray,
        against: np.ndarray | None = None,
        resamples: int = DEFAULT_RESAMPLES,
        seed: int = 0,
    ) -> dict[str, Any]:
        rng = np.random.default_rng(seed)
        systems = [predicted] if against is None else [predicted, against]
        estimates = [self.compute_metrics(system) for system in systems]
        # Only rows where the systems differ affect a comparison, so they are separate strata.
        differs = (predicted != systems[-1]).reshape(len(predicted), -1).any(1)
        rows = significance.compress_rows(
            (key for values in (self.gold, *systems) for key in self.get_row_keys(values)),
            2 * self.get_strata(predicted) + differs,
            rng,
        )
        distributions = self._bootstrap_metrics(systems, estimates, rows, resamples, rng)
        scores = {
            "rows": len(self.gold),
            **estimates[0],
            "intervals": significance.compute_intervals(distributions[0]),
            "bootstrap": {
                "confidence": significance.CONFIDENCE,
                "resamples": resamples,
                "seed": seed,
            },
        }
        if against is None:
            return scores
        differences = subtract_metrics(*estimates)
        paired_statistic = self.take(np.tile(rows.indices, 2)).build_statistic(
            np.concatenate([self.make_exchangeable(system)[rows.indices] for system in systems])
        )
        scores["against"] = {
            **estimates[1],
            "intervals": significance.compute_intervals(distributions[1]),
            "differences": differences,
            "difference_intervals": significance.compute_intervals(
                subtract_metrics(*distributions)
            ),
            "p_values": significance.compute_paired_p_values(
                paired_statistic, rows.counts, differences, resamples, rng
            ),
        }
        return scores

    def _bootstrap_metrics(
        self,
        systems: list[np.ndarray],
        estimates: list[dict[str, float]],
        rows: significance.WeightedRows,
        resamples: int,
        rng: np.random.Generator,
    ) -> list[dict[str, np.ndarray]]:
        """Return each system's bootstrap distributions, all from the same resamples."""
        scorer = self.take(rows.indices)
        statistics = [scorer.build_statistic(system[rows.indices]) for system in systems]
        draws = significance.draw_bootstrap_weights(
            rows.counts, scorer.get_groups(), resamples, rng
        )
        batches = [[statistic(weights) for statistic in statistics] for weights in draws]
        distributions = [
            significance.concatenate_batches(list(system_batches))
            for system_batches in zip(*batches, strict=True)
        ]
        if rows.is_sample:
            # The sample gives each distribution's spread. Its location comes from all the rows.
            for statistic, values, estimate in zip(
                statistics, distributions, estimates, strict=True
            ):
                for name, sample_estimate in statistic(rows.counts[None].astype(float)).items():
                    values[name] += estimate[name] - sample_estimate
        return distributions


@dataclass(frozen=True)
class ClassScorer(Scorer):
    """IEST's metrics. Gold and predictions are indices into `labels`."""

    task = "classification"
    metric_titles = {"macro_f1": "Macro F1", "accuracy": "Accuracy"}

    def compute_metrics(self, predicted: np.ndarray) -> dict[str, float]:
        return metrics.classification_metrics(self.gold, predicted, self.labels)

    def compute_row_scores(self, predicted: np.ndarray) -> np.ndarray:
        return (self.gold == predicted).astype(np.intp)

    def build_statistic(self, predicted: np.ndarray) -> Statistic:
        return weighted_metrics.build_class_statistic(self.gold, predicted, self.labels)

    def get_strata(self, predicted: np.ndarray) -> np.ndarray:
        return self.gold


@dataclass(frozen=True)
class LabelSetScorer(Scorer):
    """E-c's metrics. Gold targets and boolean predictions have shape (rows, labels)."""

    task = "multi_label"
    metric_titles = {"jaccard": "Jaccard accuracy", "micro_f1": "Micro F1", "macro_f1": "Macro F1"}

    def compute_metrics(self, predicted: np.ndarray) -> dict[str, float]:
        return metrics.compute_multi_label_metrics(self.gold, predicted, self.labels)

    def compute_row_scores(self, predicted: np.ndarray) -> np.ndarray:
        return metrics.compute_row_jaccard(self.gold, predicted)

    def build_statistic(self, predicted: np.ndarray) -> Statistic:
        return weighted_metrics.build_label_set_statistic(self.gold, predicted, self.labels)

    def get_strata(self, predicted: np.ndarray) -> np.ndarray:
        """A row's stratum is its rarest gold or predicted label."""
        is_present = (self.gold >= metrics.POSITIVE_TARGET) | predicted
        return is_present[:, np.argsort(is_present.sum(0))].argmax(1)

    def get_row_keys(self, values: np.ndarray) -> list[np.ndarray]:
        bits = np.hstack([values >= metrics.POSITIVE_TARGET, np.isnan(values)])
        packed = np.packbits(bits, axis=1)
        padded = np.pad(packed, [(0, 0), (0, -packed.shape[1] % 8)])
        return list(np.ascontiguousarray(padded).view(np.int64).T)


@dataclass(frozen=True)
class IntensityScorer(Scorer):
    """EmoInt's metrics. Row `i` rates the emotion `labels[emotions[i]]`."""

    emotions: np.ndarray

    task = "intensity"
    metric_titles = {"pearson": "Pearson", "spearman": "Spearman"}

    def compute_metrics(self, predicted: np.ndarray) -> dict[str, float]:
        return metrics.intensity_metrics(self._get_emotion_names(), self.gold, predicted)

    def compute_row_scores(self, predicted: np.ndarray) -> np.ndarray:
        return -np.abs(predicted - self.gold)

    def build_statistic(self, predicted: np.ndarray) -> Statistic:
        return weighted_metrics.build_intensity_statistic(
            self._get_emotion_names(), self.gold, predicted
        )

    def get_strata(self, predicted: np.ndarray) -> np.ndarray:
        return 2 * self.emotions + (self.gold >= metrics.HIGH_INTENSITY)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, gold=self.gold[rows], emotions=self.emotions[rows])

    def get_groups(self) -> np.ndarray:
        return self.emotions

    def make_exchangeable(self, predicted: np.ndarray) -> np.ndarray:
        """A correlation ignores offset and scale, so each emotion's values are standardised."""
        standardized = np.empty(len(predicted))
        for emotion in np.unique(self.emotions):
            rows = self.emotions == emotion
            standardized[rows] = metrics.normalize_vector(predicted[rows])
        return standardized

    def _get_emotion_names(self) -> np.ndarray:
        return np.array(self.labels)[self.emotions]
