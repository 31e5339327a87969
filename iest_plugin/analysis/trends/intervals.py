"""Confidence intervals of shares and means, for arrays of cells."""

import numpy as np
from scipy.special import ndtri, stdtrit

CONFIDENCE_LEVEL = 0.95
# A period or group with fewer distinct posts is marked as uncertain.
MIN_RELIABLE_POST_COUNT = 30
_UPPER_QUANTILE = (1 + CONFIDENCE_LEVEL) / 2


def compute_wilson_interval(
    counts: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    z = ndtri(_UPPER_QUANTILE)
    centres = (counts + z**2 / 2) / (totals + z**2)
    margins = z * np.sqrt(counts * (totals - counts) / totals + z**2 / 4) / (totals + z**2)
    return (
        np.where(counts == 0, 0, centres - margins),
        np.where(counts == totals, 1, centres + margins),
    )


def compute_t_interval(
    means: np.ndarray, variances: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return Student's interval of each mean, or NaN where `counts` is under 2."""
    counts = np.where(counts > 1, counts, np.nan)
    margins = stdtrit(counts - 1, _UPPER_QUANTILE) * np.sqrt(variances / counts)
    return means - margins, means + margins
