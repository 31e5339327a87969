"""Fits the calibration and thresholds of independent sigmoid outputs. NaN targets are ignored."""

import numpy as np

from iest_plugin import metrics

_THRESHOLD_GRID = np.linspace(0.05, 0.95, 37)
# Scores are averaged over this many neighbouring thresholds, so that a spurious peak is not chosen.
_SMOOTHING_WINDOW = 5


def compute_sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def fit_platt_scaling(logits: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """Return one label's scale and offset. Both inputs have shape (rows,).

    A Gaussian prior centred on the identity keeps the fit finite for a label with few positives,
    and the lower bound on the scale preserves the model's ranking.
    """
    from scipy.optimize import minimize

    known = np.isfinite(targets)
    features = np.stack([logits[known], np.ones(known.sum())], 1).astype(np.float64)
    targets, identity = targets[known], np.array([1.0, 0.0])
    prior_precision = np.array([10.0, 1.0])

    def compute_loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        calibrated, shift = features @ parameters, parameters - identity
        loss = (np.logaddexp(0, calibrated) - targets * calibrated).sum()
        gradient = features.T @ (compute_sigmoid(calibrated) - targets)
        return loss + prior_precision @ shift**2 / 2, gradient + prior_precision * shift

    bounds = [(0.05, None), (None, None)]
    scale, offset = minimize(compute_loss_and_gradient, identity, jac=True, bounds=bounds).x
    return float(scale), float(offset)


def fit_thresholds(probs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return each label's threshold. Both inputs have shape (rows, labels).

    One shared threshold maximises the Jaccard accuracy. A label that is never predicted at that
    threshold's level would have an F1 of 0, so each label's threshold moves a quarter of the way
    to its F1-optimal one, which for calibrated probabilities is half of its best F1.
    """
    jaccards, f1_scores = [], []
    for threshold in _THRESHOLD_GRID:
        jaccards.append(metrics.compute_jaccard_accuracy(targets, probs >= threshold))
        f1_scores.append(metrics.compute_label_scores(targets, probs >= threshold).f1)
    padded = np.pad(jaccards, _SMOOTHING_WINDOW // 2, "edge")
    smoothed = np.convolve(padded, np.ones(_SMOOTHING_WINDOW), "valid")
    # The median of the ties is the middle of the margin on separable data.
    shared = np.median(_THRESHOLD_GRID[np.isclose(smoothed, smoothed.max())])
    return 0.75 * shared + 0.25 * np.max(f1_scores, 0) / 2
