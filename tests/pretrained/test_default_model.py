"""The quality of the shipped model, in the precision that users get."""

import csv
import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import iest_plugin
from iest_plugin.pretrained.sources import DEFAULT_ARCHIVE
from recipes.default_model import identity_check, sources
from tests.paths import FIXTURES, SHARED, needs_real_data

POSTS = Path(__file__).with_name("posts")


@pytest.fixture(scope="module")
def predictor():
    return iest_plugin.load(device="cpu", precision="auto")


def read_csv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_cases():
    return [
        (row["text"], acceptable_labels)
        for name, expected in json.loads((POSTS / "expected.json").read_bytes()).items()
        for row, acceptable_labels in zip(read_csv(POSTS / name), expected, strict=True)
    ]


def test_the_archive_is_at_most_30_mb():
    assert DEFAULT_ARCHIVE.stat().st_size <= 30_000_000


def test_nine_in_ten_difficult_posts_get_an_acceptable_label(predictor):
    texts, expected = zip(*read_cases(), strict=True)
    results = zip(texts, predictor.predict(texts), expected, strict=True)
    errors = [
        (text, result["label"]) for text, result, labels in results if result["label"] not in labels
    ]
    assert len(errors) <= 0.1 * len(texts), errors


def test_no_test_post_is_a_training_post():
    paths = sources.RECIPE_DIRECTORY.glob("*/*.tsv")
    lines = [line for path in paths for line in path.read_text("utf-8").split("\n")]
    training_texts = {line.partition("\t")[2].casefold() for line in lines if line}
    assert len(training_texts) > 10_000
    assert not training_texts & {text.casefold() for text, _ in read_cases()}


def test_most_fixture_posts_get_their_label(predictor):
    rows = read_csv(FIXTURES / "posts.csv")
    results = predictor.predict([row["text"] for row in rows])
    hits = [row["label"] == result["label"] for row, result in zip(rows, results, strict=True)]
    assert np.mean(hits) >= 0.7


def test_a_mixed_post_gets_both_emotions(predictor):
    (result,) = predictor.predict("So excited for the new job, but I'm terrified I'll mess it up")
    assert {"joy", "fear"} <= set(result["labels"])


@pytest.mark.parametrize(
    "emotion, texts",
    [
        (
            "anger",
            [
                "The parcel is due today.",
                "Slightly annoyed by the delay.",
                "I am FURIOUS, how dare they!!",
            ],
        ),
        (
            "fear",
            [
                "The scan is on Monday.",
                "A bit nervous about the scan.",
                "I am utterly terrified, shaking",
            ],
        ),
        (
            "joy",
            [
                "The cafe opens at 9.",
                "The coffee was quite nice.",
                "Best day of my life, I'm ecstatic!!",
            ],
        ),
        (
            "sad",
            [
                "The shop opens in June.",
                "A little sad that she moved.",
                "I am heartbroken and can't stop crying",
            ],
        ),
    ],
)
def test_intensity_rises_with_the_wording(predictor, emotion, texts):
    absent, mild, strong = (result["intensity"][emotion] for result in predictor.predict(texts))
    assert 0 <= absent < 0.25 < mild < strong <= 1


def test_capitals_and_styled_letters_give_the_plain_result(predictor):
    texts = [
        "so sad &amp; tired http://t.co/a",
        "SO SAD &AMP; TIRED HTTP://T.CO/A",
        "ｓｏ 𝐬𝐚𝐝 & 𝓉𝒾𝓇ℯ𝒹 www.x.org",
    ]
    scores = predictor.run(texts).scores
    assert np.ptp(scores, axis=0).max() < 1e-5


def test_the_trigger_is_accepted_and_run_skips_nothing(predictor):
    assert predictor.predict("so [#TRIGGERWORD#] that we won the cup!")[0]["label"] == "joy"
    scores = predictor.run(["@sam https://t.co/a", "estoy muy triste porque no puedo ir"]).scores
    assert scores.shape == (2, 7) and np.isfinite(scores).all() and "neutral" in predictor.labels


def test_identity_terms_shift_the_probabilities_no_more_than_the_card_states(predictor):
    limits = {"name": 0.065, "gender": 0.03, "nationality": 0.045}
    for attribute, shifts in identity_check.measure_shifts(predictor).items():
        assert shifts.mean() < limits[attribute]


@needs_real_data
def test_real_tweets_are_ranked_well(predictor):
    with gzip.open(SHARED / "data/semeval-ec/E-c-En-dev.txt.gz", "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    scores = predictor.run([row["Tweet"] for row in rows]).scores
    gold = [[int(row[name.replace("sad", "sadness")]) for name in sources.EMOTIONS] for row in rows]
    columns = [predictor.labels.index(name) for name in sources.EMOTIONS]
    assert roc_auc_score(gold, scores[:, columns]) >= 0.85
