"""Statistical tests for a share that departs from its baseline. docs/trends.md gives the method."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, rel_entr

# The probability of at least one false spike in a whole analysis.
FAMILY_WISE_ERROR_RATE = 0.05
# Cohen's h. From a baseline of 10%, it is a rise to 13.2%.
MIN_EFFECT_SIZE = 0.1
# The fewest posts with the emotion that make a rise.
MIN_RISE_COUNT = 5
WINDOW_LENGTHS = (1, 2, 3, 5, 8)
_MIN_PERIODS_FOR_DISPERSION = 6
_MIN_PERIODS_FOR_OWN_DISPERSION = 12
_MEDIAN_CHI_SQUARE = float(ndtri(0.75)) ** 2


class Departure(NamedTuple):
    """The cells in `range(first, stop)` differ from those where `is_baseline` is true."""

    first: int
    stop: int
    z_score: float
    is_baseline: np.ndarray


def compute_critical_z(comparison_count: int) -> float:
    """Return the two-sided threshold under Bonferroni's correction."""
    return -float(ndtri(FAMILY_WISE_ERROR_RATE / 2 / max(comparison_count, 1)))


def compute_adjusted_p_value(z_score: float, comparison_count: int) -> float:
    return min(2 * float(ndtr(-abs(z_score))) * comparison_count, 1)


def compute_g_test_z(
    counts: np.ndarray, totals: np.ndarray, other_counts: np.ndarray, other_totals: np.ndarray
) -> np.ndarray:
    """Return the signed root of the G statistic of two proportions, with Yates's correction."""
    pooled = (counts + other_counts) / np.maximum(totals + other_totals, 1)
    excess = counts - totals * pooled
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    statistic = np.zeros_like(excess)
    for expected, sign in (
        (totals * pooled, 1),
        (totals * (1 - pooled), -1),
        (other_totals * pooled, -1),
        (other_totals * (1 - pooled), 1),
    ):
        statistic += 2 * rel_entr(np.maximum(expected + sign * excess, 0), expected)
    return np.sign(excess) * np.sqrt(np.maximum(statistic, 0))


def count_windows(is_adjacent: np.ndarray) -> int:
    return len(_list_windows(is_adjacent)[0])


def find_group_departures(
    counts: np.ndarray, totals: np.ndarray, critical_z: float
) -> list[Departure]:
    """Compare each group with all the other groups."""
    z_scores = _compute_z_scores(counts, totals, counts.sum() - counts, totals.sum() - totals, 0)
    indices = np.arange(len(counts))
    return [
        Departure(index, index + 1, float(z_scores[index]), indices != index)
        for index in np.flatnonzero(np.abs(z_scores) >= critical_z).tolist()
    ]


def find_period_departures(
    counts: np.ndarray, totals: np.ndarray, is_adjacent: np.ndarray, critical_z: float
) -> list[list[Departure]]:
    """Return each emotion's departures. `counts` has shape (emotions, periods)."""
    return [
        _find_series_departures(row, totals, is_adjacent, extra_variance, critical_z)
        for row, extra_variance in zip(
            counts, estimate_extra_variances(counts, totals), strict=True
        )
    ]


def _find_series_departures(
    counts: np.ndarray,
    totals: np.ndarray,
    is_adjacent: np.ndarray,
    extra_variance: float,
    critical_z: float,
) -> list[Departure]:
    """Compare windows of periods with the periods that are in no departure.

    The most significant window leaves the baseline before the next is tested, so that one large
    rise does not make the ordinary periods look like falls. `is_adjacent[i]` is whether period
    `i + 1` starts where period `i` ends.
    """
    firsts, stops = _list_windows(is_adjacent)

    def sum_windows(values: np.ndarray) -> np.ndarray:
        cumulative = np.concatenate([[0], np.cumsum(values)])
        return cumulative[stops] - cumulative[firsts]

    window_counts, window_totals = sum_windows(counts), sum_windows(totals)
    # +1 for a period in a rise, -1 in a fall, 0 in the baseline.
    signs = np.zeros(len(counts), int)
    while len(firsts):
        is_baseline = signs == 0
        # The baseline keeps at least half of the periods.
        max_length = len(counts) // 2 - np.count_nonzero(signs)
        available = np.flatnonzero(
            (sum_windows(~is_baseline) == 0) & (stops - firsts <= max_length)
        )
        if not len(available):
            break
        z_scores = _compute_z_scores(
            window_counts[available],
            window_totals[available],
            counts[is_baseline].sum() - window_counts[available],
            totals[is_baseline].sum() - window_totals[available],
            extra_variance,
        )
        # Of two mirror images, as in a series of two periods, the rise is reported.
        best = np.abs(z_scores + 1e-6).argmax()
        if abs(z_scores[best]) < critical_z:
            break
        signs[firsts[available[best]] : stops[available[best]]] = np.sign(z_scores[best])

    is_baseline = signs == 0
    boundaries = [
        0,
        *(np.flatnonzero((np.diff(signs) != 0) | ~is_adjacent) + 1).tolist(),
        len(signs),
    ]
    departures = []
    for first, stop in zip(boundaries, boundaries[1:], strict=False):
        if signs[first]:
            z_score = float(
                _compute_z_scores(
                    counts[first:stop].sum(),
                    totals[first:stop].sum(),
                    counts[is_baseline].sum(),
                    totals[is_baseline].sum(),
                    extra_variance,
                )
            )
            if z_score * signs[first] >= critical_z:
                departures.append(Departure(first, stop, z_score, is_baseline))
    return departures


def estimate_extra_variances(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return each emotion's variance between periods beyond sampling error, on the arcsine scale.

    With many posts, ordinary day-to-day variation is statistically significant. It is estimated
    from the median of successive differences, which spikes and level shifts barely change. The
    result is the larger of the emotion's own estimate and a more precise one that assumes the
    same variation in log-odds for all emotions. `counts` has shape (emotions, periods).
    """
    if len(totals) < _MIN_PERIODS_FOR_DISPERSION:
        return np.zeros(len(counts))
    # Shape: (emotions, periods - 1)
    observed = np.diff(_transform_arcsine(counts, totals)) ** 2 / _MEDIAN_CHI_SQUARE
    sampling = _get_arcsine_variance(totals[1:]) + _get_arcsine_variance(totals[:-1])
    ratios, excesses = np.sqrt(observed / sampling), (observed - sampling) / 2

    # An estimate is used only if the series varies clearly more than a binomial one.
    is_overdispersed = np.median(ratios, 1) > 1 + 4 / np.sqrt(len(sampling))
    is_overdispersed &= len(totals) >= _MIN_PERIODS_FOR_OWN_DISPERSION
    variances = np.where(is_overdispersed, np.median(excesses, 1), 0)
    if np.median(ratios) > 1 + 3 / np.sqrt(ratios.size):
        proportions = (counts.sum(1) + 0.5) / (totals.sum() + 1)
        scales = proportions * (1 - proportions)
        variances = np.maximum(variances, scales * np.median(excesses / scales[:, None]))
    return variances


def _list_windows(is_adjacent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and stop indices of each window of adjacent periods."""
    run_ids = np.concatenate([[0], np.cumsum(~is_adjacent)])
    firsts, stops = [np.zeros(0, int)], [np.zeros(0, int)]
    for length in WINDOW_LENGTHS:
        if length <= len(run_ids) // 2:
            firsts.append(
                np.flatnonzero(run_ids[: len(run_ids) - length + 1] == run_ids[length - 1 :])
            )
            stops.append(firsts[-1] + length)
    return np.concatenate(firsts), np.concatenate(stops)


def _compute_z_scores(
    counts: np.ndarray,
    totals: np.ndarray,
    other_counts: np.ndarray,
    other_totals: np.ndarray,
    extra_variance: float,
) -> np.ndarray:
    """Return each comparison's z-score, or 0 if the difference is too small to report."""
    z_scores = compute_g_test_z(counts, totals, other_counts, other_totals)
    sampling_variances = _get_arcsine_variance(totals) + _get_arcsine_variance(other_totals)
    z_scores = z_scores * np.sqrt(sampling_variances / (sampling_variances + extra_variance))
    differences = _transform_arcsine(counts, totals) - _transform_arcsine(
        other_counts, other_totals
    )
    is_reportable = (2 * np.abs(differences) >= MIN_EFFECT_SIZE) & (
        (z_scores < 0) | (counts >= MIN_RISE_COUNT)
    )
    return np.where(is_reportable, z_scores, 0)


def _transform_arcsine(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Apply Anscombe's transform, whose variance does not depend on the proportion."""
    return np.arcsin(np.sqrt((counts + 3 / 8) / (totals + 3 / 4)))


def _get_arcsine_variance(totals: np.ndarray) -> np.ndarray:
    return 1 / (4 * totals + 2)
