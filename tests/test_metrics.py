import json

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

from iest_plugin import metrics

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
hypothesis_settings = settings(max_examples=40, deadline=None, derandomize=True)

LABELS = ["a", "b", "c", "d", "e"]
class_pairs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=40)
# A coarse grid, so that ties are common.
intensities = st.integers(0, 20).map(lambda step: step / 20)


@hypothesis_settings
@given(class_pairs)
def test_classification_agrees_with_scikit_learn(rows):
    gold, predicted = np.array(rows).T
    found = metrics.classification_metrics(gold, predicted, LABELS)
    expected_macro_f1 = reference.f1_score(gold, predicted, average="macro", zero_division=0)
    assert (
        found["macro_f1"] == metrics.macro_f1(gold, predicted) == pytest.approx(expected_macro_f1)
    )
    assert found["accuracy"] == pytest.approx(reference.accuracy_score(gold, predicted))

    expected = reference.precision_recall_fscore_support(
        gold, predicted, labels=range(5), zero_division=0
    )
    confusion = metrics.confusion_matrix(gold, predicted, 5)
    assert (confusion == reference.confusion_matrix(gold, predicted, labels=range(5))).all()
    np.testing.assert_allclose(metrics.class_scores(confusion), expected[:3])
    np.testing.assert_allclose([found[f"f1_{label}"] for label in LABELS], expected[2])


@hypothesis_settings
@given(arrays(bool, st.tuples(st.just(2), st.integers(1, 20), st.just(len(LABELS)))))
def test_multi_label_metrics_agree_with_scikit_learn(label_sets):
    gold, predicted = label_sets
    precision, recall, f1, _ = reference.precision_recall_fscore_support(
        gold, predicted, zero_division=0
    )
    expected = {
        "jaccard": reference.jaccard_score(gold, predicted, average="samples", zero_division=1),
        "micro_f1": reference.f1_score(gold, predicted, average="micro", zero_division=0),
        "macro_f1": reference.f1_score(gold, predicted, average="macro", zero_division=0),
        **{f"f1_{label}": value for label, value in zip(LABELS, f1, strict=True)},
    }
    assert metrics.compute_multi_label_metrics(gold, predicted, LABELS) == pytest.approx(expected)
    np.testing.assert_allclose(
        metrics.compute_label_scores(gold, predicted), [precision, recall, f1]
    )


@hypothesis_settings
@given(
    arrays(float, (12, 3), elements=st.sampled_from([0, 0.3, 0.5, 1, np.nan]), fill=st.nothing()),
    arrays(bool, (12, 3), fill=st.nothing()),
)
def test_soft_targets_are_rounded_and_missing_targets_are_not_scored(targets, predicted):
    is_known = np.isfinite(targets)
    assume(is_known.any())
    expected = reference.f1_score(targets[is_known] >= 0.5, predicted[is_known], zero_division=0)
    found = metrics.compute_multi_label_metrics(targets, predicted, "abc")
    assert found["micro_f1"] == pytest.approx(expected)
    assert found == metrics.compute_multi_label_metrics(targets, predicted ^ ~is_known, "abc")


@hypothesis_settings
@given(st.integers(0, 2**32))
def test_binary_calibration_error_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    probs, gold = rng.random((30, 3)), rng.integers(0, 2, (30, 3))
    frequency, mean_probability = calibration_curve(gold.ravel(), probs.ravel(), n_bins=10)
    counts = np.histogram(probs, 10, (0, 1))[0]
    expected = np.average(np.abs(frequency - mean_probability), weights=counts[counts > 0])
    assert metrics.compute_binary_calibration_error(probs, gold) == pytest.approx(expected)


@hypothesis_settings
@given(st.lists(st.tuples(intensities, intensities), min_size=2, max_size=40))
def test_correlations_agree_with_scipy(rows):
    gold, predicted = np.array(rows).T
    assume(len(set(gold)) > 1 and len(set(predicted)) > 1)
    assert metrics.pearson(gold, predicted) == pytest.approx(stats.pearsonr(gold, predicted)[0])
    assert metrics.spearman(gold, predicted) == pytest.approx(stats.spearmanr(gold, predicted)[0])


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_pearson_ignores_scale(scale):
    assert metrics.pearson([1, 2, 4], np.array([1, 2, 4]) * scale) == pytest.approx(1)


@pytest.mark.parametrize(
    "gold, predicted",
    [([], []), ([0.3], [0.4]), ([0.1] * 3, [1, 2, 3]), ([1, 2], [0, 0]), ([1, 2], [0, np.nan])],
)
def test_undefined_correlations_are_zero(gold, predicted):
    found = metrics.intensity_metrics(["joy"] * len(gold), gold, predicted)
    assert set(found.values()) == {0.0}
    json.dumps(found, allow_nan=False)


def test_no_rows_score_zero():
    assert set(metrics.classification_metrics([], [], LABELS).values()) == {0.0}


def test_intensity_is_the_mean_over_emotions():
    rng = np.random.default_rng(0)
    emotions = np.array(["joy"] * 60 + ["fear"] * 30)
    gold = rng.integers(0, 11, 90) / 10
    predicted = gold + rng.normal(0, 0.3, 90)
    found = metrics.intensity_metrics(list(emotions), gold, predicted)
    assert len(found) == 12
    for name, correlation in [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)]:
        for suffix, minimum in [("", 0), ("_high", 0.5)]:
            values = []
            for emotion in ("joy", "fear"):
                rows = (emotions == emotion) & (gold >= minimum)
                values.append(correlation(gold[rows], predicted[rows])[0])
                assert found[f"{name}{suffix}_{emotion}"] == pytest.approx(values[-1])
            assert found[name + suffix] == pytest.approx(np.mean(values))


def test_calibration_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    probs, gold = rng.dirichlet([0.5] * 4, 300), rng.integers(0, 4, 300)
    accuracy, confidence = calibration_curve(probs.argmax(1) == gold, probs.max(1), n_bins=10)
    bins = metrics.calibration_bins(probs, gold)
    np.testing.assert_allclose(bins.accuracy[bins.rows > 0], accuracy)
    np.testing.assert_allclose(bins.confidence[bins.rows > 0], confidence)


def test_calibration_error_weights_bins_by_rows():
    probs = [[1.0, 0.0], [0.0, 1.0], [1.0, 0.0], [0.35, 0.65]]
    expected = 3 / 4 * (1 - 2 / 3) + 1 / 4 * (1 - 0.65)
    assert metrics.expected_calibration_error(probs, [0, 1, 1, 1]) == pytest.approx(expected)


def test_arrays_of_different_lengths_are_rejected():
    with pytest.raises(ValueError, match="one length"):
        metrics.macro_f1([0, 1], [0])
