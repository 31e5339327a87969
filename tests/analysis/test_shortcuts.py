import re

import numpy as np
import pytest

from iest_plugin.analysis.shortcuts import find_shortcuts
from iest_plugin.formats.iest import LABELS, read_iest
from iest_plugin.text.tweet_tokenizer import TweetTokenizer
from tests.paths import SHARED, needs_real_data


def find_class_shortcuts(token_lists, classes, **options):
    return find_shortcuts(token_lists, classes[:, None] == np.arange(6), **options)


def make_noise(seed=0, class_rates=(0.25,) * 4, row_count=800):
    """Return token lists that are independent of their labels."""
    rng = np.random.default_rng(seed)
    token_lists = [[f"w{word}" for word in rng.integers(0, 60, 8)] for _ in range(row_count)]
    return token_lists, rng.choice(len(class_rates), row_count, p=class_rates)


def insert_tokens(token_lists, rows, *words):
    for row in rows:
        token_lists[row][4:4] = words


@pytest.mark.parametrize("class_rates", [(0.25,) * 4, (0.5, 0.5), (0.96, 0.04), (1.0,)])
def test_noise_has_no_shortcut(class_rates):
    assert find_class_shortcuts(*make_noise(class_rates=class_rates)) == []


def test_a_bigram_of_uninformative_tokens_is_found_with_its_counts():
    token_lists, gold = make_noise()
    rows = [*np.flatnonzero(gold == 2)[:40], np.flatnonzero(gold == 0)[0]]
    insert_tokens(token_lists, rows[:30], "So", "very")
    insert_tokens(token_lists, rows[30:], "so", "VERY", "so", "very")
    insert_tokens(token_lists, range(500, 600), "so")
    insert_tokens(token_lists, range(600, 700), "very")
    [found] = find_class_shortcuts(token_lists, gold)
    assert (found.pattern, found.label, found.label_count) == ("So very", 2, 40)
    assert found.rows.tolist() == sorted(rows)


def test_overlapping_patterns_are_listed_once_and_the_strongest_first():
    token_lists, gold = make_noise()
    insert_tokens(token_lists, np.flatnonzero(gold == 0)[:20], "rare")
    insert_tokens(token_lists, np.flatnonzero(gold == 1)[:60], "one", "two", "three")
    assert [found.pattern for found in find_class_shortcuts(token_lists, gold)] == [
        "one two three",
        "rare",
    ]
    assert len(find_class_shortcuts(token_lists, gold, limit=1)) == 1


def test_a_token_below_the_label_fraction_is_not_a_shortcut():
    token_lists, gold = make_noise()
    insert_tokens(
        token_lists, [*np.flatnonzero(gold == 0)[:40], *np.flatnonzero(gold == 1)[:15]], "leaning"
    )
    assert find_class_shortcuts(token_lists, gold) == []


def test_a_pattern_does_not_span_two_rows_and_a_row_can_have_several_labels():
    token_lists = [["b", "a"]] * 30 + [["a", "b"]] * 30 + [[]]
    gold = np.array([[True, True]] * 30 + [[False, True]] * 31)
    [found] = find_shortcuts(token_lists, gold)
    assert (found.pattern, found.label, found.rows.tolist()) == ("b a", 0, list(range(30)))


@needs_real_data
def test_the_artefact_in_the_iest_test_set_comes_first():
    rows = list(read_iest(SHARED / "data/iest/test-text-labels.csv", require_labels=True))
    token_lists = list(map(TweetTokenizer().split, (row.text for row in rows)))
    first = find_class_shortcuts(token_lists, np.array([LABELS.index(row.label) for row in rows]))[
        0
    ]
    assert (first.pattern, LABELS[first.label]) == ("un __TRIGGERWORD__", "joy")
    matches = [re.search(r"(?<![\w#'’-])un\s*\[#TRIGGERWORD", row.text, re.I) for row in rows]
    assert len(first.rows) == pytest.approx(sum(map(bool, matches)), abs=3)
    assert first.label_count == len(first.rows) - 1
