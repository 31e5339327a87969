import json

import pytest

from iest_plugin.analysis.scoring import score_files
from tests.paths import FIXTURES

TRIAL = FIXTURES / "iest" / "trial.csv"


def test_score_agrees_with_evaluate_on_the_output_of_predict(
    allennlp, smoke_archive, tmp_path, capsys
):
    predicted, evaluated = tmp_path / "predicted.jsonl", tmp_path / "evaluated.json"
    allennlp("predict", smoke_archive, TRIAL, "--use-dataset-reader", "--output-file", predicted)
    allennlp("evaluate", smoke_archive, TRIAL, "--output-file", evaluated)
    capsys.readouterr()
    gold_labels = TRIAL.with_suffix(".labels")
    allennlp("score", TRIAL, predicted, "--against", gold_labels, "--resamples", 20, "--seed", 3)
    scores = json.loads(capsys.readouterr().out)
    assert scores["macro_f1"] == pytest.approx(json.loads(evaluated.read_text())["macro_f1"])
    assert scores["against"]["macro_f1"] == 1
    assert scores["bootstrap"] == {"confidence": 0.95, "resamples": 20, "seed": 3}


def test_another_split_is_rejected_in_one_line(run_failing_command):
    assert "60 predictions" in run_failing_command("score", TRIAL, FIXTURES / "iest" / "test.csv")


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl", "out.parquet"])
def test_a_table_from_label_scores_like_its_submission(allennlp, smoke_archive, tmp_path, output):
    table, submission = tmp_path / output, tmp_path / "predictions.txt"
    allennlp("label", TRIAL, "-m", smoke_archive, "-o", table)
    allennlp("label", TRIAL, "-m", smoke_archive, "-o", submission, "--format", "iest")
    scores = score_files(TRIAL, table, submission, resamples=1)
    assert scores["macro_f1"] == scores["against"]["macro_f1"] < 1
