import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, jaccard_score

from iest_plugin.analysis.scoring import score_files
from iest_plugin.common.errors import InputError
from tests.paths import SHARED, needs_real_data

LABELS = np.array(["anger", "joy", "sad"])
GOLD = np.array([[1, 0, 1], [0, 1, 0], [0, 0, 0], [1, 0, 0], [0, 1, 1], [0, 0, 1]])
PREDICTED = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 0], [1, 1, 0], [0, 0, 0], [0, 0, 1]])
TEXTS = [f"text {index}" for index in range(len(GOLD))]


def compute_expected(gold, predicted):
    return {
        "jaccard": jaccard_score(gold, predicted, average="samples", zero_division=1),
        "micro_f1": f1_score(gold, predicted, average="micro"),
        "macro_f1": f1_score(gold, predicted, average="macro", zero_division=0),
    }


def assert_metrics_equal(scores, gold, predicted):
    expected = compute_expected(gold, predicted)
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def list_labels(matrix):
    return [LABELS[row > 0].tolist() for row in matrix]


def join_labels(matrix, separator, empty=""):
    return [separator.join(labels) or empty for labels in list_labels(matrix)]


def get_top_labels(matrix):
    return [labels[0] if labels else "neutral" for labels in list_labels(matrix)]


def build_label_output(matrix, label_lists):
    probs = {f"p_{label}": 0.5 for label in [*LABELS, "neutral"]}
    return {"emotion": get_top_labels(matrix), "emotions": label_lists, "confidence": 0.5, **probs}


# Each form gives a file suffix and the columns that represent a label matrix.
TABLE_FORMS = {
    "0/1 columns": lambda matrix: (".tsv", dict(zip(LABELS, matrix.T, strict=True))),
    "boolean columns": lambda matrix: (".parquet", dict(zip(LABELS, matrix.T > 0, strict=True))),
    "JSON lists": lambda matrix: (".jsonl", {"labels": list_labels(matrix)}),
    "JSON objects": lambda matrix: (
        ".jsonl",
        {"labels": pd.DataFrame(matrix * 0.8, columns=LABELS).to_dict("records")},
    ),
    "Parquet lists": lambda matrix: (".parquet", {"labels": list_labels(matrix)}),
    "Python lists": lambda matrix: (".csv", {"label": list_labels(matrix)}),
    "commas": lambda matrix: (".csv", {"emotions": join_labels(matrix, ", ")}),
    "bars and neutral": lambda matrix: (".csv", {"label": join_labels(matrix, "|", "Neutral")}),
}
MODEL_FORMS = {
    "label to CSV": lambda matrix: (".csv", build_label_output(matrix, join_labels(matrix, ","))),
    "label to Parquet": lambda matrix: (
        ".parquet",
        build_label_output(matrix, list_labels(matrix)),
    ),
    "predict": lambda matrix: (
        ".jsonl",
        {
            "label": get_top_labels(matrix),
            "labels": list_labels(matrix),
            "probs": [dict.fromkeys(LABELS.tolist(), 0.5)] * len(matrix),
        },
    ),
}
FORMS = TABLE_FORMS | MODEL_FORMS


@pytest.fixture
def write_table(tmp_path):
    def write(stem, suffix, columns):
        frame, path = pd.DataFrame({"text": TEXTS, **columns}), tmp_path / (stem + suffix)
        if suffix == ".jsonl":
            frame.to_json(path, orient="records", lines=True)
        elif suffix == ".parquet":
            frame.to_parquet(path)
        else:
            frame.to_csv(path, index=False, sep="\t" if suffix == ".tsv" else ",")
        return path

    return write


@pytest.mark.parametrize(
    "gold_form, predicted_form",
    [(form, "label to CSV") for form in TABLE_FORMS] + [("commas", form) for form in FORMS],
)
def test_every_form_agrees_with_scikit_learn(write_table, gold_form, predicted_form):
    gold = write_table("gold", *FORMS[gold_form](GOLD))
    scores = score_files(gold, write_table("out", *FORMS[predicted_form](PREDICTED)), resamples=5)
    assert (scores["task"], scores["rows"], scores["coverage"]) == ("multi_label", 6, 1)
    assert_metrics_equal(scores, GOLD, PREDICTED)
    json.dumps(scores, allow_nan=False)


def test_gold_columns_beside_the_output_of_label_are_used(write_table):
    columns = {**FORMS["0/1 columns"](GOLD)[1], **FORMS["label to CSV"](PREDICTED)[1]}
    path = write_table("both", ".csv", {**columns, "truncated": False})
    scores = score_files(path, path, resamples=5)
    assert_metrics_equal(scores, GOLD, PREDICTED)
    assert "all_gold_labels" not in scores


def test_labels_that_one_side_lacks_are_excluded_and_named(write_table):
    love = np.array([[0], [1], [1], [0], [0], [0]])
    gold = write_table(
        "gold", ".csv", {"joy": GOLD[:, 1], "sadness": GOLD[:, 2], "love": love[:, 0]}
    )
    predicted = write_table("out", *FORMS["label to CSV"](PREDICTED))
    scores = score_files(gold, predicted, resamples=5)
    assert_metrics_equal(scores, GOLD[:, 1:], PREDICTED[:, 1:])
    assert_metrics_equal(
        scores["all_gold_labels"],
        np.hstack([GOLD[:, 1:], love]),
        np.hstack([PREDICTED[:, 1:], 0 * love]),
    )
    assert all(name in " ".join(scores["notes"][2:]) for name in ("'love'", "'anger'", "'sadness'"))
    merged = score_files(gold, predicted, resamples=5, label_map={"love": "joy"})
    assert_metrics_equal(merged, GOLD[:, 1:] | love * [1, 0], PREDICTED[:, 1:])


def test_an_abstention_differs_from_the_empty_set(write_table):
    suffix, columns = FORMS["label to CSV"](PREDICTED)
    columns["emotion"][0] = columns["emotions"][0] = None
    gold = write_table("gold", *FORMS["JSON lists"](GOLD))
    lists = write_table("lists", ".jsonl", {"labels": [None, *list_labels(PREDICTED)[1:]]})
    for predicted in (write_table("out", suffix, columns), lists):
        scores = score_files(gold, predicted, resamples=5)
        assert (scores["rows"], scores["abstentions"]) == (5, 1)
        assert_metrics_equal(scores, GOLD[1:], PREDICTED[1:])


def test_single_label_gold_is_compared_with_the_most_probable_label(write_table):
    labels = ["anger", "joy", "others", "joy", "sadness", "sadness"]
    gold = write_table("gold", ".csv", {"emotion": labels})
    scores = score_files(gold, write_table("out", *FORMS["predict"](PREDICTED)), resamples=5)
    assert (scores["task"], scores["accuracy"]) == ("classification", 4 / 6)
    assert scores["f1_others"] == pytest.approx(2 / 3)


def test_splitting_is_noted_and_can_be_disabled(write_table):
    path = write_table("gold", ".csv", {"label": ["a/b", "a", "b"] * 2})
    assert any("split at '/'" in note for note in score_files(path, path)["notes"])
    assert score_files(path, path, label_separator="")["f1_a/b"] == 1


@pytest.mark.parametrize(
    "columns, message",
    [
        ({"anger": 0, "joy": 1, "sad": [0, 0, "x", 1, 1, 1]}, "line 4: column 'sad' has 'x'"),
        ({"labels": ["[]", '["joy"', *["[]"] * 4]}, "line 3: .*expected a JSON list"),
        ({"labels": "[0, 1, 0]"}, "line 2: .*a vector of targets"),
        ({"labels": '["spam"]'}, "at least one in common"),
    ],
)
def test_invalid_gold_is_rejected(write_table, columns, message):
    predicted = write_table("out", *FORMS["predict"](PREDICTED))
    with pytest.raises(InputError, match=message):
        score_files(write_table("gold", ".csv", columns), predicted)


@needs_real_data
def test_a_shuffled_e_c_submission_agrees_with_scikit_learn(tmp_path):
    path = SHARED / "data" / "semeval-ec" / "E-c-En-dev.txt.gz"
    gold = pd.read_csv(path, sep="\t", quoting=3)
    predicted = gold.copy()
    predicted.iloc[:, 2:] ^= np.random.default_rng(0).binomial(1, 0.1, (len(gold), 11))
    predicted.sample(frac=1, random_state=0).to_csv(
        tmp_path / "E-C_en_pred.txt", sep="\t", index=False
    )
    scores = score_files(path, tmp_path / "E-C_en_pred.txt", resamples=5)
    assert_metrics_equal(scores, gold.iloc[:, 2:], predicted.iloc[:, 2:])
