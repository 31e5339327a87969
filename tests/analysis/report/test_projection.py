import numpy as np
import pytest

from iest_plugin.analysis.report.projection import project_vectors


def test_the_projection_agrees_with_a_singular_value_decomposition():
    vectors = np.random.default_rng(0).normal(3, [1, 5, 0.1, 3, 0.2], (50, 5))
    left, singular, _ = np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    expected = (left * singular)[:, :3]
    positions, variance_ratios = project_vectors(vectors)
    expected /= np.linalg.norm(expected, axis=1).max()
    np.testing.assert_allclose(np.abs(positions), np.abs(expected), atol=1e-6)
    np.testing.assert_allclose(variance_ratios, singular[:3] ** 2 / (singular**2).sum())


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "vectors, variance", [([[1, 2]], 0), ([[1, 2]] * 4, 0), ([[1], [2], [4]], 1), (np.eye(2, 9), 1)]
)
def test_data_with_fewer_than_three_components_is_projected(vectors, variance):
    positions, variance_ratios = project_vectors(np.array(vectors, dtype=np.float32))
    assert positions.shape == (len(vectors), 3) and np.isfinite(positions).all()
    assert variance_ratios.sum() == pytest.approx(variance)
