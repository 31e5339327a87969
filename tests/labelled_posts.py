"""Synthetic tables with the columns that `allennlp label` writes."""

import numpy as np
import pandas as pd

EMOTIONS = ["anger", "joy", "sad"]
FIRST_DAY = pd.Timestamp("2026-03-02")


def add_label_columns(posts, label_lists, seed=0):
    """Append a multi-label model's columns. A label list of None is a skipped row."""
    rng = np.random.default_rng(seed)
    label_lists = list(label_lists)
    has_result = np.array([labels is not None for labels in label_lists])

    def generate_scores(label):
        is_predicted = np.array([label in (labels or ()) for labels in label_lists])
        return np.where(has_result, (is_predicted + rng.random(len(posts))) / 2, np.nan).round(6)

    return posts.assign(
        emotion=[None if labels is None else [*labels, "neutral"][0] for labels in label_lists],
        emotions=[None if labels is None else ",".join(labels) for labels in label_lists],
        confidence=np.where(has_result, 0.9, np.nan),
        **{f"p_{label}": generate_scores(label) for label in [*EMOTIONS, "neutral"]},
        **{f"intensity_{label}": generate_scores(label) for label in EMOTIONS},
        skipped=[None if labels is not None else "no_words" for labels in label_lists],
    )


def generate_posts(anger_rates, posts_per_day=300, seed=0, keyword="outage"):
    """Return one day of posts for each rate. The angry posts above a rate of 10% have `keyword`."""
    rng = np.random.default_rng(seed)
    days = np.repeat(np.arange(len(anger_rates)), posts_per_day)
    draws = rng.random((len(days), len(EMOTIONS)))
    has_emotion = draws < np.array([[anger_rates[day], 0.3, 0.15] for day in days])
    is_injected = has_emotion[:, 0] & (draws[:, 0] >= 0.1)
    texts = [
        " ".join(
            [*(f"word{index}" for index in indices), *[keyword] * has_keyword, *["hate"] * angry]
        )
        for indices, has_keyword, angry in zip(
            rng.integers(500, size=(len(days), 8)).tolist(),
            is_injected.tolist(),
            has_emotion[:, 0].tolist(),
            strict=True,
        )
    ]
    posts = pd.DataFrame(
        {
            "created_at": FIRST_DAY + pd.to_timedelta(days * 86_400 + 3600, "s"),
            "brand": rng.choice(["north", "south"], len(days)),
            "text": texts,
        }
    )
    label_lists = (
        [label for label, has in zip(EMOTIONS, row, strict=True) if has] for row in has_emotion
    )
    return add_label_columns(posts, label_lists, seed)
