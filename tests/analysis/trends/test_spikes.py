"""Spike detection: its statistic, its error rates in simulation, and its evidence."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from iest_plugin.analysis.trends import compute_trends, detection
from iest_plugin.analysis.trends.keywords import TermExtractor, select_typical_texts
from tests.labelled_posts import FIRST_DAY, add_label_columns, generate_posts

BASE_RATES = [0.1, 0.03, 0.05, 0.3, 0.12, 0.06, 0.4]
PLANTED_RATES = [0.1] * 6 + [0.25] + [0.1] * 7


def find_departures(counts, totals):
    """Return the (first, stop, is_rise) of each departure, by emotion."""
    is_adjacent = np.ones(len(totals) - 1, bool)
    critical_z = detection.compute_critical_z(len(counts) * detection.count_windows(is_adjacent))
    found = detection.find_period_departures(
        np.array(counts, float), totals, is_adjacent, critical_z
    )
    return [[(item.first, item.stop, item.z_score > 0) for item in row] for row in found]


def get_spikes(posts, *args, **options):
    return compute_trends(posts, *args, **options).attrs["spikes"]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 5000), min_size=4, max_size=4))
def test_the_statistic_agrees_with_scipy(cells):
    a, b, c, d = np.array(cells, float)
    expected = stats.chi2_contingency([[a, b], [c, d]], lambda_="log-likelihood").statistic
    z_score = detection.compute_g_test_z(a, a + b, c, c + d)
    assert z_score**2 == pytest.approx(expected, abs=1e-6)
    assert z_score * (a * d - b * c) >= 0


@pytest.mark.parametrize("period_count", [7, 30, 90])
def test_a_rise_from_10_to_25_percent_is_found(period_count):
    rng = np.random.default_rng(period_count)
    rates = np.repeat([BASE_RATES], period_count, 0).T
    rates[0, 3] = 0.25
    found = [
        any(
            first <= 3 < stop
            for first, stop, _ in find_departures(counts, np.full(period_count, 300.0))[0]
        )
        for counts in rng.binomial(300, rates, (200, *rates.shape))
    ]
    assert np.mean(found) >= 0.95


@pytest.mark.parametrize(
    ("mean_size", "noise"), [(3, 0), (30, 0), (300, 0), (100_000, 0), (100_000, 0.15)]
)
def test_flat_series_rarely_show_a_spike(mean_size, noise):
    """`noise` is the standard deviation of the day-to-day variation in log-odds."""
    rng = np.random.default_rng(mean_size)
    has_spike = []
    for _ in range(200):
        totals = 1 + rng.poisson(mean_size * rng.lognormal(0, 0.5, 30))
        log_odds = stats.logistic.ppf(BASE_RATES)[:, None] + rng.normal(0, noise, (7, 30))
        counts = rng.binomial(totals, stats.logistic.cdf(log_odds))
        has_spike.append(any(find_departures(counts, totals.astype(float))))
    assert np.mean(has_spike) < 0.05


def test_a_large_rise_does_not_make_the_other_periods_falls():
    totals = np.array([300.0] * 5 + [50_000] + [300] * 6)
    assert find_departures([totals * np.where(totals > 300, 0.8, 0.1)], totals) == [[(5, 6, True)]]


def test_a_level_shift_is_one_departure():
    assert find_departures([[30] * 20 + [90] * 10], np.full(30, 300.0)) == [[(20, 30, True)]]


def test_a_spike_has_its_keyword_and_posts():
    (spike, *_) = get_spikes(generate_posts(PLANTED_RATES))
    assert (spike["emotion"], spike["direction"], spike["period"]) == (
        "anger",
        "rise",
        "8 Mar 2026",
    )
    assert (spike["value"], spike["baseline"]) == pytest.approx((0.25, 0.1), abs=0.05)
    # Every angry post has `hate`, so it does not distinguish this period.
    assert [keyword["term"] for keyword in spike["keywords"]][:1] == ["outage"]
    assert "hate" not in [keyword["term"] for keyword in spike["keywords"]]
    assert [post["text"].endswith("outage hate") for post in spike["examples"]] == [True] * 4


def test_an_intensity_model_has_spikes():
    posts = generate_posts([0.1] * 6 + [0.5] + [0.1] * 7).filter(regex="^(created|text|intensity)")
    (spike,) = get_spikes(posts)
    assert (spike["emotion"], spike["measure"], spike["period"]) == (
        "anger",
        "intensity",
        "8 Mar 2026",
    )
    assert (spike["value"], spike["baseline"]) == pytest.approx((0.5, 0.3), abs=0.04)
    assert spike["keywords"][0]["term"] == "outage"


def test_a_viral_post_counts_in_the_share_but_is_no_spike():
    posts = generate_posts([0.1] * 14, 100)
    retweets = pd.DataFrame(
        {"text": [f"RT @user{n}: so angry https://t.co/{n}" for n in range(400)]}
    )
    retweets = add_label_columns(
        retweets.assign(created_at=FIRST_DAY, brand="north"), [["anger"]] * 400
    )
    result = compute_trends(
        pd.concat([posts, retweets], ignore_index=True), "brand", interval="day"
    )
    assert result[result["start"] == FIRST_DAY]["share"].iloc[0] > 0.8
    assert result.attrs["spikes"] == []
    assert "One post appears 400 times" in result.attrs["findings"][-1]["text"]


def test_a_group_that_differs_is_one_event():
    posts = pd.concat(
        [
            generate_posts([0.1]).assign(brand="calm"),
            generate_posts([0.4], seed=1).assign(brand="angry"),
        ]
    )
    (spike,) = [spike for spike in get_spikes(posts, "brand") if spike["emotion"] == "anger"]
    assert (spike["event"], spike["group"], spike["start"]) == (1, "angry", None)
    assert spike["keywords"][0]["term"] == "outage"


def test_a_spike_in_one_small_group_is_found():
    small = generate_posts([0.1] * 4 + [0.7] + [0.1] * 5, 40, seed=1).assign(brand="small")
    posts = pd.concat([generate_posts([0.1] * 10, 1000), small])
    spike = get_spikes(posts, "brand")[0]
    assert (spike["emotion"], spike["group"], spike["period"]) == ("anger", "small", "6 Mar 2026")


def test_terms_are_words_hashtags_and_emoji():
    text = "RT @user: The OUTAGE &amp; 42 #AppDown 👩🏽‍💻 https://t.co/x a@example.com"
    assert TermExtractor().extract_terms(text) == {"outage", "#appdown", "👩🏽‍💻"}


def test_near_duplicates_do_not_fill_the_examples():
    texts = [frozenset(text.split()) for text in ("a b c d e f", "a b c d e g", "a x y z")]
    assert select_typical_texts(texts, [0.9, 0.8, 0.1], [{"term": "a", "share": 1}], 3) == [0, 2]
