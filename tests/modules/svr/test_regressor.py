import numpy as np
import pytest
import torch
from scipy.stats import pearsonr
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVR

from iest_plugin.modules.svr.regressor import TensorSvr

RNG = np.random.default_rng(0)
INPUTS = RNG.normal(3, 1, (90, 4))
TARGETS = np.sin(INPUTS[:, 0]) + INPUTS[:, 1] + RNG.normal(0, 0.3, 90)
SCALE = np.array([0.5, 0.3, 0.1, 0.0])
TEST_INPUTS = torch.tensor(RNG.normal(3, 1, (20, 4)), dtype=torch.float32)
REFERENCE = SVR(gamma=1.0, C=2 * TARGETS.std(), epsilon=0.1 * TARGETS.std())


def fit_svr(targets=TARGETS):
    svr = TensorSvr(4, cost=2.0, epsilon=0.1)
    svr.fit(INPUTS, SCALE, targets)
    return svr


def test_predicts_as_scikit_learns_rbf_svr():
    expected = REFERENCE.fit(INPUTS * SCALE, TARGETS).predict(TEST_INPUTS.numpy() * SCALE)
    np.testing.assert_allclose(fit_svr()(TEST_INPUTS), expected, atol=0.02)


def test_cross_validates_as_scikit_learn():
    folds = np.arange(90) % 3
    predicted = cross_val_predict(REFERENCE, INPUTS * SCALE, TARGETS, cv=PredefinedSplit(folds))
    score = fit_svr().cross_validate(INPUTS, SCALE, TARGETS, folds)
    assert score == pytest.approx(pearsonr(TARGETS, predicted)[0], abs=0.002)


def test_predictions_scale_with_the_targets():
    np.testing.assert_allclose(
        fit_svr(TARGETS * 1000)(TEST_INPUTS) / 1000, fit_svr()(TEST_INPUTS), atol=0.02
    )


def test_constant_scores_are_predicted():
    np.testing.assert_allclose(fit_svr(np.full(90, 0.5))(TEST_INPUTS), 0.5)


def test_an_unfitted_module_loads_the_tensors_and_ignores_autocast():
    svr, unfitted = fit_svr(), TensorSvr(4, cost=2.0, epsilon=0.1)
    unfitted.load_state_dict(svr.state_dict())
    with torch.autocast("cpu", dtype=torch.bfloat16):
        reloaded = unfitted(TEST_INPUTS)
    assert torch.equal(reloaded, svr(TEST_INPUTS))
