"""Projects sentence vectors to three dimensions (IIIDYT's Figure 6)."""

import numpy as np

DIMENSIONS = 3


def project_vectors(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's first three principal components, and their explained variance ratios.

    The farthest row has a norm of 1. A component that the data does not have is zero.
    """
    from scipy.sparse.linalg import svds

    if not len(vectors) or not np.ptp(vectors, axis=0).any():
        return np.zeros((len(vectors), DIMENSIONS)), np.zeros(DIMENSIONS)
    centred = vectors - vectors.mean(0, np.float64)
    # `svds` needs more rows and more columns than components.
    padded = np.pad(centred, [(0, max(DIMENSIONS + 1 - size, 0)) for size in centred.shape])
    left_vectors, singular_values, _ = svds(padded, DIMENSIONS, rng=0)
    order = np.argsort(-singular_values)
    positions = (left_vectors * singular_values)[: len(vectors), order]
    variance_ratios = singular_values[order] ** 2 / np.square(centred).sum()
    return positions / np.linalg.norm(positions, axis=1).max(), variance_ratios
