import numpy as np
import pytest

from iest_plugin.analysis.report.emoji_effect import measure_emoji_effects, remove_emoji


@pytest.mark.parametrize(
    "text, symbol, expected",
    [
        ("so 😂😂 good", "😂", "so good"),
        ("so😂good 😂", "😂", "so good"),
        ("so 😭😂 good 🙂", "😂", "so 😭 good 🙂"),
        ("a ❤ b ❤\ufe0f c", "❤", "a b c"),
        ("❤\ufe0f\u200d🔥 ❤", "❤", "❤\ufe0f\u200d🔥"),
        ("ok 👍🏽 👍", "👍", "ok 👍🏽"),
    ],
)
def test_only_the_given_emoji_is_removed(text, symbol, expected):
    assert remove_emoji(text, symbol) == expected


def test_variation_selectors_are_ignored_and_rare_or_lone_emoji_are_omitted():
    texts = ["a ❤"] * 3 + ["a ❤\ufe0f"] * 3 + ["❤"] + ["a 😂"] * 2
    row_scores = np.ones(len(texts), dtype=int)
    [effect] = measure_emoji_effects(texts, row_scores, lambda _, rows: np.zeros(len(rows)))
    assert (effect["emoji"], effect["name"], effect["tweets"]) == ("❤\ufe0f", "heart", 6)
    assert effect["change"] == -1
