import numpy as np
import pytest
import torch

from iest_plugin.common.errors import InputError
from iest_plugin.metrics import pearson
from iest_plugin.modules.svr.stage import SvrStage, assign_folds
from iest_plugin.modules.svr.swarm import BinarySwarm
from iest_plugin.text.lexicons.features import LexiconFeatures

LABELS = ["anger", "joy"]


@pytest.fixture(scope="module")
def lexicons():
    return LexiconFeatures(without=["vader"])


def generate_rows(seed, size=120):
    """The anger score is linear in a text's negation count, and joy in its emoticon count."""
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 5, (size, 4))
    texts = ["not " * a + ":) " * b + "good " * c + "bad " * d for a, b, c, d in counts]
    emotions = np.arange(size) % 2
    return emotions, texts, counts[np.arange(size), emotions] / 5 + rng.normal(0, 0.05, size)


def test_each_emotion_selects_its_own_features_though_the_vectors_leak(lexicons):
    stage = SvrStage(LABELS, 1, lexicons, BinarySwarm(particles=6, steps=6))
    assert stage.selected_features == {}
    emotions, texts, scores = generate_rows(seed=0)
    stage.fit(emotions, scores[:, None], texts, scores)
    selected = stage.selected_features
    assert "negations:count" in set(selected["anger"]) - set(selected["joy"])
    assert "emoticons:positive" in selected["joy"]

    emotions, texts, scores = generate_rows(seed=1)
    predicted = stage(torch.full((len(texts), 2, 1), 0.4), texts)[np.arange(len(texts)), emotions]
    assert pearson(scores, predicted) > 0.9


def test_without_lexicons_the_stage_predicts_from_each_emotions_vector():
    stage = SvrStage(LABELS, 1)
    emotions, texts, scores = generate_rows(seed=0)
    stage.fit(emotions, scores[:, None], texts, scores)
    predicted = stage(torch.tensor([[[0.2], [0.6]]]), ["anything"])
    assert predicted[0].tolist() == pytest.approx([0.2, 0.6], abs=0.08)


def test_a_tweet_and_its_copy_without_hashtags_share_a_fold():
    tweets = [f"the bus is {minutes} minutes late" for minutes in range(7)]
    folds = assign_folds(tweets + [f"@driver {tweet.title()} #fuming" for tweet in tweets], 3)
    assert (folds[:7] == folds[7:]).all() and set(folds) == {0, 1, 2}


def test_identical_texts_still_fill_every_fold():
    assert set(assign_folds(["same"] * 4, 3)) == {0, 1, 2}


@pytest.mark.parametrize("joy_rows", [2, 10_001])
def test_rejects_too_few_or_too_many_rows(lexicons, joy_rows):
    stage = SvrStage(LABELS, 1, lexicons, BinarySwarm())
    with pytest.raises(InputError, match=f"joy has {joy_rows:,} training rows.* 3 to 10,000"):
        stage.check_sizes({"anger": 50, "joy": joy_rows})


@pytest.mark.parametrize("settings", [{"swarm": BinarySwarm()}, {"folds": 1}, {"gamma": 0}])
def test_rejects_invalid_settings(settings):
    with pytest.raises(InputError):
        SvrStage(LABELS, 1, **settings)
