import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit

from iest_plugin.tasks import TASKS, IntensityCurve, MultiLabelTask

TASK = MultiLabelTask(("sad", "neutral", "joy"), (0.6, 0.5, 0.3), IntensityCurve(0.5, 0.0))
LOGITS = arrays(np.float32, (6, 3), elements=st.floats(-8, 8, width=32))


def test_labels_pass_their_own_thresholds_and_the_most_probable_comes_first():
    scores = np.array([[0.7, 0.9, 0.8], [0.55, 0.1, 0.35], [0.5, 0.4, 0.2]])
    mixed, single, neutral = TASK.decode(scores)
    assert (mixed["label"], mixed["labels"]) == ("joy", ["joy", "sad"])
    assert (single["label"], single["labels"]) == ("joy", ["joy"])
    assert (neutral["label"], neutral["labels"]) == ("neutral", [])
    assert mixed["intensity"] == pytest.approx({"sad": 0.604356, "joy": 2 / 3})


def test_neutral_requires_no_separate_output():
    columns = MultiLabelTask(("joy", "sad")).build_columns(np.array([[0.2, 0.25]]))
    cells = {column.name: values[0] for column, values in columns.items()}
    assert cells["emotion"] == "neutral" and cells["confidence"] == pytest.approx(0.6)


def test_min_confidence_keeps_the_probabilities():
    (result,) = TASK.decode(np.array([[0.1, 0.2, 0.4]]), min_confidence=0.5)
    assert result["label"] is None and result["labels"] is None and result["probs"]["joy"] == 0.4


@given(LOGITS)
def test_decoding_does_not_depend_on_the_label_order(logits):
    scores = expit(logits + [0, 1e-3, 2e-3])
    for first, second in zip(
        TASK.decode(scores), TASK.sort_labels().decode(scores[:, ::-1]), strict=True
    ):
        assert {**first, "label": None, "labels": set(first["labels"])} == {
            **second,
            "label": None,
            "labels": set(second["labels"]),
        }


@pytest.mark.parametrize("name", TASKS)
@given(logits=LOGITS)
def test_the_activation_agrees_in_numpy_and_torch_and_inverts(name, logits):
    task = TASKS[name](TASK.labels)
    scores = task.activate_tensor(torch.from_numpy(logits))
    assert task.activate(logits) == pytest.approx(scores.numpy(), abs=1e-6)
    assert torch.allclose(task.activate_tensor(task.invert_activation(scores)), scores, atol=1e-6)


def test_a_missing_target_has_no_gradient_and_a_soft_one_is_the_optimum():
    logits = torch.tensor([[0.3, -1.0, 2.0]], requires_grad=True)
    targets = torch.tensor([[torch.nan, torch.sigmoid(logits[0, 1]).item(), 0.0]])
    TASK.compute_loss(logits, {"targets": targets}).backward()
    assert logits.grad[0, :2].tolist() == pytest.approx([0, 0], abs=1e-7) and logits.grad[0, 2] > 0


def test_calibration_recovers_each_labels_scale_and_offset():
    rng = np.random.default_rng(0)
    logits, scale, offset = rng.normal(0, 2, (20_000, 3)), [0.5, 1, 2], [1, 0, -2]
    targets = (rng.random(logits.shape) < expit(logits * scale + offset)).astype(float)
    targets[::3, 0] = np.nan
    calibration = TASK.fit_calibration(logits, {"targets": targets})
    assert calibration.scale == pytest.approx(scale, abs=0.1)
    assert calibration.offset == pytest.approx(offset, abs=0.1)
    assert ((calibration.thresholds > 0.3) & (calibration.thresholds < 0.6)).all()


def test_a_label_with_no_positive_row_keeps_a_finite_increasing_calibration():
    logits = np.random.default_rng(0).normal(size=(8, 3))
    calibration = TASK.fit_calibration(logits, {"targets": np.zeros((8, 3))})
    assert np.isfinite(np.array(calibration)).all() and (calibration.scale > 0).all()


def test_an_ensemble_averages_thresholds_by_label_name():
    other = MultiLabelTask(("joy", "neutral", "sad"), (0.5, 0.5, 0.2))
    merged = TASK.merge([TASK, other])
    assert merged.thresholds == pytest.approx((0.4, 0.5, 0.4)) and merged.intensity_curve is None
