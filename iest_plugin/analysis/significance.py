"""Bootstrap distributions and a paired permutation test, at a cost independent of the row count.

Identical rows are stored once with a count. A bootstrap resample is then a multinomial draw of
new counts, and a permutation is a binomial draw of how many copies of each row are swapped.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95
DEFAULT_RESAMPLES = 1000
# Above this, the distinct rows of a stratum are replaced by a random sample.
MAX_STRATUM_SIZE = 1000
_BATCH_ELEMENTS = 100_000
_TIE_TOLERANCE = 1e-12

# Maps row weights of shape (resamples, rows) to metrics of shape (resamples,).
type Statistic = Callable[[np.ndarray], dict[str, np.ndarray]]


class WeightedRows(NamedTuple):
    """Row `indices[i]` represents `counts[i]` rows. Unless `is_sample`, those are identical."""

    indices: np.ndarray
    counts: np.ndarray
    is_sample: bool


def compress_rows(
    columns: Iterable[np.ndarray], strata: np.ndarray, rng: np.random.Generator
) -> WeightedRows:
    """Count the distinct rows of `columns`. The counts in each stratum sum to its row count."""
    codes = strata.astype(np.int64)
    for column in columns:
        values, column_codes = np.unique(column, return_inverse=True)
        if codes.max() >= np.iinfo(np.int64).max // len(values):
            codes = np.unique(codes, return_inverse=True)[1]
        codes = codes * len(values) + column_codes
    _, indices, counts = np.unique(codes, return_index=True, return_counts=True)
    large_strata = np.flatnonzero(np.bincount(strata[indices]) > MAX_STRATUM_SIZE)
    is_exact = ~np.isin(strata[indices], large_strata)
    parts = [(indices[is_exact], counts[is_exact])]
    for stratum in large_strata:
        rows = np.flatnonzero(strata == stratum)
        quotient, remainder = divmod(len(rows), MAX_STRATUM_SIZE)
        sample_counts = quotient + (np.arange(MAX_STRATUM_SIZE) < remainder)
        parts.append((rng.choice(rows, MAX_STRATUM_SIZE, replace=False), sample_counts))
    indices, counts = map(np.concatenate, zip(*parts, strict=True))
    return WeightedRows(indices, counts, len(large_strata) > 0)


def draw_bootstrap_weights(
    counts: np.ndarray, groups: np.ndarray, resamples: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield batches of weights. Rows are drawn within their group, which keeps its size."""
    group_rows = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    for batch_size in _split_into_batches(resamples, len(counts)):
        weights = np.empty((batch_size, len(counts)))
        for rows in group_rows:
            total = counts[rows].sum()
            weights[:, rows] = rng.multinomial(total, counts[rows] / total, batch_size)
        yield weights


def concatenate_batches(batches: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def compute_intervals(distributions: dict[str, np.ndarray]) -> dict[str, tuple[float, float]]:
    """Return the percentile interval of each bootstrap distribution."""
    tail = (1 - CONFIDENCE) / 2
    bounds = np.quantile(list(distributions.values()), [tail, 1 - tail], axis=1)
    return dict(zip(distributions, map(tuple, bounds.T.tolist()), strict=True))


def subtract_metrics[T: (float, np.ndarray)](
    first: dict[str, T], second: dict[str, T]
) -> dict[str, T]:
    return {name: first[name] - second[name] for name in first}


def compute_paired_p_values(
    statistic: Statistic,
    counts: np.ndarray,
    observed_differences: dict[str, float],
    resamples: int,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Return two-sided p-values for the differences between two systems.

    `statistic` covers each row twice: first with one system's prediction, then with the other's.
    Each permutation swaps the two predictions of every row with probability 0.5.
    """
    # The observed assignment counts as one permutation, so no p-value is 0.
    extreme_counts = dict.fromkeys(observed_differences, 1)
    for batch_size in _split_into_batches(resamples, 2 * len(counts)):
        swapped = rng.binomial(counts, 0.5, (batch_size, len(counts))).astype(np.float64)
        kept = counts - swapped
        differences = subtract_metrics(
            statistic(np.hstack([kept, swapped])), statistic(np.hstack([swapped, kept]))
        )
        for name, observed in observed_differences.items():
            is_extreme = np.abs(differences[name]) >= abs(observed) - _TIE_TOLERANCE
            extreme_counts[name] += int(is_extreme.sum())
    return {name: count / (resamples + 1) for name, count in extreme_counts.items()}


def _split_into_batches(resamples: int, row_count: int) -> list[int]:
    batch_size = max(_BATCH_ELEMENTS // row_count, 1)
    return [min(batch_size, resamples - start) for start in range(0, resamples, batch_size)]
