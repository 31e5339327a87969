import numpy as np
import pytest
from sklearn.metrics import f1_score, jaccard_score

from iest_plugin.analysis.report import report_figures
from iest_plugin.tasks import IntensityCurve

KEYWORDS = {"fear": "eek", "joy": "yay", "neutral": "meh", "sad": "sob"}
COLUMNS = ("ID", "Tweet", "joy", "love", "sadness")
ROWS = [
    ("a", "yay and sob", 1, 0, 1),
    ("b", "yay yay and eek", 1, 1, 1),
    ("c", "I sob", 1, 0, 0),
    ("d", "meh", 0, 1, 0),
    ("e", "yay", 0, 0, 0),
]
GOLD = [[1, 1], [1, 1], [1, 0], [0, 0], [0, 0]]
PREDICTED = [[1, 1], [1, 0], [0, 1], [0, 0], [1, 0]]


@pytest.fixture
def predictor(make_predictor):
    return make_predictor(KEYWORDS, "multi_label", "en", intensity_curve=IntensityCurve(1, 0))


def test_only_shared_labels_are_scored(predictor, write_data):
    report = report_figures(predictor, write_data(ROWS, COLUMNS, "e-c.csv"))
    assert (report["task"], report["labels"]) == ("multi_label", ["joy", "sad"])
    expected = jaccard_score(GOLD, PREDICTED, average="samples", zero_division=1)
    assert report["scores"]["jaccard"] == pytest.approx(expected)
    assert [row["f1"] for row in report["classes"]] == pytest.approx(
        f1_score(GOLD, PREDICTED, average=None)
    )
    assert report["coverage_curve"][0]["accuracy"] == pytest.approx(expected)
    notes = " ".join(report["notes"])
    assert "2 of the 3 gold labels, since 'love'" in notes and "rate them: 'fear'" in notes


def test_the_confusion_matrix_pairs_missed_and_wrong_labels(predictor, write_data):
    report = report_figures(predictor, write_data(ROWS, COLUMNS, "e-c.csv"))
    assert report["confusion_labels"] == ["joy", "sad", "(none)"]
    assert report["confusion"] == [[2, 1, 0], [0, 1, 1], [1, 0, 1]]
    [index] = report["selections"]["confusion-1-2"]["rows"]
    row = report["rows"][index]
    assert (row["id"], row["gold"], row["predicted"]) == ("b", ["joy", "sad"], ["joy"])
    assert [error["id"] for error in report["errors"]] == ["c", "e", "b"]


def test_single_label_gold_scores_the_most_probable_label(predictor, write_data):
    rows = [("yay yay sob", "joy"), ("sob", "sadness"), ("a table", "others"), ("eek", "others")]
    report = report_figures(predictor, write_data(rows))
    assert (report["task"], report["scores"]["accuracy"]) == ("classification", 0.75)
    assert report["labels"] == list(KEYWORDS)
    assert any("most probable label" in note for note in report["notes"])


def test_gold_without_neutral_also_gets_a_forced_choice_score(make_predictor, write_data):
    predictor = make_predictor({"joy": "yay", "sad": "sob"}, "multi_label", thresholds=(0.7, 0.7))
    report = report_figures(predictor, write_data([("yay yay", "joy"), ("sob", "sad")]))
    assert (report["scores"]["accuracy"], report["forced_choice"]["accuracy"]) == (0.5, 1)


def test_skipped_rows_are_abstentions(predictor, write_data):
    spanish = "Estoy muy feliz porque mañana vamos a la playa con toda la familia"
    rows = [("https://t.co/a", ["sad"]), (spanish, ["joy"]), ("yay", ["joy"]), ("sob", ["sad"])]
    data = write_data(rows)
    report = report_figures(predictor, data)
    scores = report["scores"]
    assert (scores["rows"], scores["coverage"], scores["jaccard"]) == (2, 0.5, 1)
    assert report["skipped"] == {"no_words": 1, "not_english": 1}
    assert report["coverage_curve"][0]["coverage"] == 0.5
    assert [point["text"] for point in report["projection"]["points"]] == ["yay", "sob"]
    assert report_figures(predictor, data, language_check=False)["scores"]["rows"] == 3


def test_a_single_label_model_is_scored_as_sets_of_one(make_predictor, write_data):
    predictor = make_predictor({"joy": "yay", "sad": "sob"})
    data = write_data([("yay", "joy|sad"), ("sob", "sad")])
    assert report_figures(predictor, data)["scores"]["jaccard"] == 0.75


def test_intensities_are_scored_against_emoint_gold(predictor, write_data):
    rows = [("sob " * count + "today", "sadness", count / 10) for count in (1, 2, 5)]
    report = report_figures(predictor, write_data(rows, ("text", "emotion", "score")))
    expected = np.corrcoef([1, 2, 5], [3 / 5, 5 / 7, 11 / 13])[0, 1]
    assert (report["task"], report["scores"]["pearson_sad"]) == (
        "intensity",
        pytest.approx(expected),
    )
