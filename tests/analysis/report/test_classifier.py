from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import classification_report, confusion_matrix, f1_score

from iest_plugin.analysis.report import classifier, evaluation, report_figures, selections
from iest_plugin.common.errors import InputError

KEYWORDS = {"joy": "yay", "sad": "😭"}
# The row count, text, gold label and predicted label of each group.
GROUPS = [
    (20, "yay #tbt", "joy", "joy"),
    (8, "oh 😭", "sad", "sad"),
    (2, "lol 😭😭", "joy", "sad"),
    (1, "😭😭😭 ha", "joy", "sad"),
    (19, "oh #", "sad", "joy"),
    (10, "oh #", "joy", "joy"),
]
TEXTS, GOLD, PREDICTED = zip(*(g[1:] for g in GROUPS for _ in range(g[0])), strict=True)
TEXTS = [f"{text} n{number}" for number, text in enumerate(TEXTS)]
IDS = [f"post-{number}" for number in range(len(TEXTS))]
TOPICS = ["news", "sport", "news"] * 20
IS_CORRECT = np.equal(GOLD, PREDICTED)


@pytest.fixture
def predictor(make_predictor):
    return make_predictor(KEYWORDS)


@pytest.fixture
def data(write_data):
    rows = list(zip(IDS, TOPICS, TEXTS, GOLD, strict=True))
    return write_data(rows, ("tweet_id", "topic", "text", "label"), "posts.csv")


@pytest.fixture
def report(predictor, data, monkeypatch):
    monkeypatch.setattr(evaluation, "MAX_PROJECTED_ROWS", 25)
    return report_figures(predictor, data, by="topic")


def get_selected_ids(report, key):
    return [report["rows"][index]["id"] for index in report["selections"][key]["rows"]]


def test_scores_cover_every_row_and_agree_with_scikit_learn(report):
    expected = classification_report(GOLD, PREDICTED, output_dict=True)
    assert report["scores"]["macro_f1"] == pytest.approx(expected["macro avg"]["f1-score"])
    assert report["confusion"] == confusion_matrix(GOLD, PREDICTED).tolist()
    for row in report["classes"]:
        found = [row[name] for name in ("precision", "recall", "f1", "tweets")]
        assert found == pytest.approx(list(expected[row["label"]].values()))


def test_emoji_and_hashtag_subsets_are_scored(report):
    emoji, hashtags = report["presence"]["emoji"], report["presence"]["hashtags"]
    assert (emoji["with"]["tweets"], emoji["with"]["accuracy"]) == (11, 8 / 11)
    assert (hashtags["with"]["tweets"], hashtags["without"]["accuracy"]) == (20, 18 / 40)
    [effect] = report["emoji"]
    assert (effect["name"], effect["right_with"], effect["right_without"]) == ("sob", 8, 3)
    assert effect["change"] == -5 / 11


def test_a_shortcut_reports_the_complement_score_and_projection_points(report):
    shortcut = report["shortcuts"][0]
    assert (shortcut["pattern"], shortcut["label"], shortcut["tweets"]) == ("yay #tbt", "joy", 20)
    expected = f1_score(GOLD[20:], PREDICTED[20:], average="macro")
    assert shortcut["without"]["macro_f1"] == pytest.approx(expected)
    points = report["projection"]["points"]
    assert len(points) == 25
    matching_points = [index for index, point in enumerate(points) if "yay" in point["text"]]
    assert report["projection"]["points_of_shortcuts"][0] == matching_points
    assert all(point["gold"] == GOLD[TEXTS.index(point["text"])] for point in points)


def test_the_most_confident_errors_are_sorted_first(report):
    assert [error["confidence"] for error in report["errors"]] == [0.8, 0.75, 0.75] + [0.5] * 7
    first = report["errors"][0]
    assert (first["id"], first["line"]) == ("post-30", 32)
    assert "".join(item["token"] for item in first["contributions"]) == TEXTS[30].replace(" ", "")


def test_every_error_and_confusion_cell_lists_its_rows(report):
    assert sorted(get_selected_ids(report, "errors")) == sorted(np.array(IDS)[~IS_CORRECT])
    assert get_selected_ids(report, "confusion-0-1") == ["post-30", "post-28", "post-29"]
    assert get_selected_ids(report, "confusion-1-1") == IDS[20:28]


def test_the_row_limit_cuts_the_longest_selections_first(predictor, data, monkeypatch):
    monkeypatch.setattr(selections, "MAX_STORED_ROWS", 20)
    report = report_figures(predictor, data)
    assert len(report["rows"]) == 20
    assert len(get_selected_ids(report, "confusion-0-1")) == 3
    listed = get_selected_ids(report, "confusion-0-0")
    assert (listed, report["selections"]["confusion-0-0"]["total"]) == (IDS[: len(listed)], 30)


def test_slices_agree_with_scikit_learn(report):
    [column] = report["by"]
    assert [item["value"] for item in column["slices"]] == ["news", "sport"]
    for item in column["slices"]:
        mask = np.equal(TOPICS, item["value"])
        expected = f1_score(np.array(GOLD)[mask], np.array(PREDICTED)[mask], average="macro")
        assert (item["tweets"], item["macro_f1"]) == (mask.sum(), pytest.approx(expected))
        assert set(get_selected_ids(report, item["selection"])) == set(
            np.array(IDS)[mask & ~IS_CORRECT]
        )


def test_the_coverage_curve_equals_predict_with_min_confidence(report, predictor):
    assert report["coverage_curve"][-1]["min_confidence"] == 0.8
    for point in report["coverage_curve"][::5]:
        results = predictor.predict(TEXTS, min_confidence=point["min_confidence"])
        is_labelled = np.array([result["label"] is not None for result in results])
        assert point["coverage"] == is_labelled.mean()
        assert point["accuracy"] == IS_CORRECT[is_labelled].mean()


def test_a_second_model_is_compared_on_the_same_rows(predictor, make_predictor, data):
    other = make_predictor({"sadness": "oh", "happiness": "yay yay"})
    report = report_figures(predictor, data, against=other, by=["topic"])
    assert report["scores"]["against"]["accuracy"] == np.mean(np.equal(GOLD, "sad"))
    assert get_selected_ids(report, "worse") == IDS[31:50]
    assert get_selected_ids(report, "better") == IDS[:20] + IDS[50:]
    assert report["by"][0]["slices"][1]["against"]["accuracy"] == GOLD[1::3].count("sad") / 20


def test_gold_labels_are_matched_by_synonym_and_label_map(predictor, write_data):
    rows = [("yay", "love"), ("😭", "Sadness"), ("yay", "others"), ("😭 x", "")]
    data = write_data(rows, ("text", "truth"))
    report = report_figures(predictor, data, gold_column="truth", label_map={"love": "joy"})
    assert report["labels"] == ["joy", "sad", "others"]
    assert report["confusion"] == [[1, 0, 0], [0, 1, 0], [1, 0, 0]]
    assert "Matched as synonyms: 'Sadness' = 'sad'." in report["notes"]


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"emotion": "joy", "confidence": 0.9, "p_joy": 0.9, "p_sad": 0.1},
        {"confidence": 1, "emotion": "joy", "confidence_2": 0.9, "p_joy": 0.9, "truncated": False},
        {"label": "joy", "probs": {"joy": 1}},
        {"favorited": False, "retweeted": True},
        {"label": ""},
    ],
)
def test_a_file_without_gold_is_rejected_with_the_name_of_trends(predictor, write_data, columns):
    data = write_data([("yay", *columns.values())], ("text", *columns))
    with pytest.raises(InputError, match="gold.*allennlp trends"):
        report_figures(predictor, data)
    assert predictor.keyword_engine.scored_texts == []


def test_disjoint_labels_are_rejected_before_the_model_runs(predictor, write_data):
    with pytest.raises(InputError, match="'spam'.*'joy', 'sad'.*--label-map"):
        report_figures(predictor, write_data([("yay", "spam")]))
    assert predictor.keyword_engine.scored_texts == []


def test_a_text_runs_again_only_for_its_emoji(predictor, data, monkeypatch):
    monkeypatch.setattr(classifier, "MAX_EXPLAINED_ERRORS", 0)
    report_figures(predictor, data)
    scored_texts = predictor.keyword_engine.scored_texts
    assert all(Counter(scored_texts)[text] == 1 for text in TEXTS)
    assert len(scored_texts) == len(TEXTS) + 11


def test_a_model_that_returns_nan_is_named_as_the_cause(predictor, data):
    predictor.keyword_engine.compute_scores = lambda counts: counts * np.nan
    with pytest.raises(InputError, match="not numbers"):
        report_figures(predictor, data)


def test_a_long_text_is_truncated_and_not_explained(predictor, write_data):
    [error] = report_figures(predictor, write_data([("yay " * 5000, "sad")]))["errors"]
    assert (len(error["text"]), error["contributions"]) == (401, [])


def test_a_classifier_is_scored_on_the_emotions_of_rated_rows(predictor, write_data):
    rows = [("yay", "joy", 0.3), ("yay", "sadness", 0.1)]
    report = report_figures(predictor, write_data(rows, ("text", "emotion", "score")))
    assert report["confusion"] == [[1, 0], [1, 0]]
