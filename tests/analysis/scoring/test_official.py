import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from iest_plugin.analysis import significance
from iest_plugin.analysis.scoring.official import ClassScorer, IntensityScorer, LabelSetScorer

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def make_classes(rng, row_count):
    gold = rng.choice(3, row_count, p=[0.6, 0.3, 0.1])
    systems = [np.where(rng.random(row_count) < 0.7, gold, (gold + 1) % 3) for _ in range(2)]
    return ClassScorer("abcd", gold), *systems


def make_label_sets(rng, row_count):
    gold = rng.random((row_count, 9)) < 0.3
    systems = [gold ^ (rng.random(gold.shape) < 0.2) for _ in range(2)]
    targets = np.where(rng.random(gold.shape) < 0.05, np.nan, gold)
    return LabelSetScorer("abcdefghi", targets), *systems


def make_intensities(rng, row_count):
    gold = rng.random(row_count).round(1)
    systems = [(gold + rng.normal(0, 0.2, row_count)).round(2) for _ in range(2)]
    return IntensityScorer(["joy", "fear"], gold, np.arange(row_count) % 2), *systems


each_task = pytest.mark.parametrize("make_data", [make_classes, make_label_sets, make_intensities])


@each_task
@given(st.integers(0, 2**32), st.integers(2, 30))
def test_weighting_rows_equals_repeating_them(make_data, seed, row_count):
    rng = np.random.default_rng(seed)
    scorer, predicted, _ = make_data(rng, row_count)
    weights = rng.integers(0, 4, row_count)
    weights[:2] += 1
    rows = np.repeat(np.arange(row_count), weights)
    found = scorer.build_statistic(predicted)(weights[None].astype(float))
    expected = scorer.take(rows).compute_metrics(predicted[rows])
    assert {name: value[0] for name, value in found.items()} == pytest.approx(expected, abs=1e-9)


@each_task
def test_the_interval_agrees_with_scipy(make_data):
    scorer, predicted, _ = make_data(np.random.default_rng(0), 200)

    def compute_metric(rows):
        return scorer.take(rows).compute_metrics(predicted[rows])[scorer.main_metric]

    expected = stats.bootstrap(
        (np.arange(200),), compute_metric, n_resamples=600, method="percentile", rng=1
    )
    found = scorer.score(predicted)["intervals"][scorer.main_metric]
    assert found == pytest.approx(expected.confidence_interval, abs=expected.standard_error / 2)


@pytest.mark.parametrize("make_data", [make_label_sets, make_intensities])
def test_sampled_strata_give_the_interval_and_p_value_of_all_rows(make_data, monkeypatch):
    scorer, *systems = make_data(np.random.default_rng(1), 2000)
    name = scorer.main_metric
    expected = scorer.score(*systems, resamples=500)
    monkeypatch.setattr(significance, "MAX_STRATUM_SIZE", 150)
    found = scorer.score(*systems, resamples=500)
    low, high = expected["intervals"][name]
    assert found["intervals"][name] != (low, high)
    assert found["intervals"][name] == pytest.approx((low, high), abs=(high - low) / 8)
    expected_p_value = expected["against"]["p_values"][name]
    assert found["against"]["p_values"][name] == pytest.approx(expected_p_value, abs=0.08)


def test_sampling_keeps_the_few_rows_where_two_systems_differ(monkeypatch):
    monkeypatch.setattr(significance, "MAX_STRATUM_SIZE", 20)
    scorer, _, _ = make_label_sets(np.random.default_rng(0), 3000)
    better = scorer.gold >= 0.5
    worse = better.copy()
    worse[:3] ^= True
    p_value = scorer.score(better, worse)["against"]["p_values"]["jaccard"]
    assert p_value == pytest.approx(stats.binomtest(3, 3).pvalue, abs=0.05)


def test_the_seed_determines_the_interval():
    scorer, predicted, _ = make_classes(np.random.default_rng(0), 50)
    first, repeated, other = (scorer.score(predicted, None, 30, seed) for seed in (1, 1, 2))
    assert first["intervals"] == repeated["intervals"] != other["intervals"]


@pytest.mark.parametrize("wins, losses", [(3, 0), (12, 4), (4, 12), (10, 10), (0, 0)])
def test_the_p_value_of_accuracy_equals_mcnemars(wins, losses):
    first = np.array([1] * wins + [0] * losses + [1] * 20)
    second = np.array([0] * wins + [1] * losses + [1] * 20)
    scores = ClassScorer("ab", np.ones_like(first)).score(first, second, 2000)
    expected = stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1
    assert scores["against"]["p_values"]["accuracy"] == pytest.approx(expected, abs=0.025)


def test_a_better_classifier_is_significantly_better():
    rng = np.random.default_rng(0)
    gold = rng.integers(0, 3, 300)
    better, worse = (np.where(rng.random(300) < rate, gold, (gold + 1) % 3) for rate in (0.9, 0.6))
    scores = ClassScorer("abc", gold).score(better, worse, resamples=200)
    against = scores["against"]
    assert against["accuracy"] == np.mean(worse == gold)
    assert against["differences"]["macro_f1"] == scores["macro_f1"] - against["macro_f1"]
    low, high = against["difference_intervals"]["macro_f1"]
    assert 0 < low < against["differences"]["macro_f1"] < high
    assert against["p_values"]["macro_f1"] == 1 / 201


@each_task
def test_a_system_does_not_differ_from_itself(make_data):
    scorer, predicted, _ = make_data(np.random.default_rng(0), 50)
    against = scorer.score(predicted, predicted, resamples=50)["against"]
    assert set(against["p_values"].values()) == {1}
    assert set(against["difference_intervals"].values()) == {(0, 0)}


def test_the_scale_of_intensities_does_not_affect_the_p_value():
    rng = np.random.default_rng(0)
    gold = rng.random(200)
    better, worse = gold + rng.normal(0, 0.1, 200), gold + rng.normal(0, 0.2, 200)
    scorer = IntensityScorer(["joy", "fear"], gold, np.arange(200) % 2)
    plain, scaled = (
        scorer.score(better, other, 60)["against"] for other in (worse, 100 * worse + 7)
    )
    assert plain["p_values"]["pearson"] < 0.05
    assert scaled["p_values"] == plain["p_values"]
    assert scaled["pearson"] == pytest.approx(plain["pearson"])
