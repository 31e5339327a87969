import json
import shutil

import pandas as pd
import pytest

import iest_plugin
from iest_plugin.analysis.report import writing
from iest_plugin.analysis.scoring import score_files
from tests.paths import FIXTURES, ROOT
from tests.tiny_iitp import TEST_FILES, get_tiny_iitp_overrides

TRIAL = FIXTURES / "iest" / "trial.csv"
POSTS = FIXTURES / "posts.csv"


@pytest.fixture
def run_report(allennlp, tmp_path):
    def run(*arguments):
        allennlp("report", *arguments, "-o", tmp_path / "new" / "page.html")
        report = json.loads((tmp_path / "new" / "page.json").read_text())
        return (tmp_path / "new" / "page.html").read_text("utf-8"), report

    return run


@pytest.fixture
def run_evaluate(allennlp, tmp_path):
    def run(archive, data):
        allennlp("evaluate", archive, data, "--output-file", tmp_path / "evaluated.json")
        return json.loads((tmp_path / "evaluated.json").read_text())

    return run


def test_the_metrics_equal_those_of_evaluate(run_evaluate, run_report, smoke_archive):
    page, report = run_report(smoke_archive, TRIAL)
    macro_f1 = run_evaluate(smoke_archive, TRIAL)["macro_f1"]
    assert report["scores"]["macro_f1"] == pytest.approx(macro_f1)
    assert f"<dd>{macro_f1:.3f}" in page
    assert len(report["projection"]["points"]) == report["scores"]["rows"]
    assert any(token["weight"] for token in report["errors"][0]["contributions"])
    assert str(FIXTURES) not in page


def test_an_ensemble_of_copies_gives_the_same_report(allennlp, run_report, smoke_archive, tmp_path):
    copy = shutil.copy(smoke_archive, tmp_path / "copy.tar.gz")
    allennlp("ensemble", smoke_archive, copy, "-o", tmp_path / "both.tar.gz")
    _, single = run_report(smoke_archive, TRIAL)
    _, ensemble = run_report(tmp_path / "both.tar.gz", TRIAL)
    assert ensemble["model"].endswith("both.tar.gz")
    assert ensemble["confusion"] == single["confusion"]
    _, listed = run_report(smoke_archive, copy, TRIAL, "--against", copy, "--by", "label")
    assert listed["scores"]["against"]["differences"]["macro_f1"] == 0
    assert [item["tweets"] for item in listed["by"][0]["slices"]] == list(
        map(sum, single["confusion"])
    )


def test_an_intensity_report_agrees_with_score(allennlp, run_report, train, tiny_vectors, tmp_path):
    archive = train("iitp_free", get_tiny_iitp_overrides(tiny_vectors))
    page, report = run_report(archive, TEST_FILES)
    assert report["selected_features"]["joy"][0] in page
    for name in ("submission.zip", "table.csv"):
        allennlp("label", TEST_FILES, "-m", archive, "-o", tmp_path / name)
        scores = score_files(TEST_FILES, tmp_path / name, resamples=1)
        assert scores["pearson"] == pytest.approx(report["scores"]["pearson"], abs=1e-3)


def test_an_archive_supplies_its_column_names_and_holdout(
    train, run_report, run_evaluate, tmp_path
):
    data = tmp_path / "own.csv"
    pd.read_csv(POSTS).set_axis(["id", "body", "mood"], axis=1).assign(text="x").to_csv(data)
    reader = {"type": "table", "text_column": "body", "label_column": "mood", "holdout": 0.25}
    archive = train(
        "smoke",
        {"dataset_reader": reader, "train_data_path": str(data), "validation_data_path": None},
    )
    _, report = run_report(archive, f"holdout:{data}")
    assert report["scores"]["rows"] == 30
    expected = run_evaluate(archive, f"holdout:{data}")["macro_f1"]
    assert report["scores"]["macro_f1"] == pytest.approx(expected)
    assert run_report(archive, POSTS)[1]["scores"]["rows"] == 120


@pytest.mark.parametrize(
    "name, data, metric",
    [("own_data_regressor", "score", "pearson"), ("bcn", "label", "macro_f1")],
)
def test_regressors_and_other_plugins_models_are_reported(run_report, tmp_path, name, data, metric):
    posts = pd.read_csv(POSTS).assign(score=lambda frame: frame.text.str.len() / 7)
    posts[["text", data]].to_csv(tmp_path / "posts.csv")
    _, report = run_report(ROOT / "tests" / "released" / f"{name}.tar.gz", tmp_path / "posts.csv")
    assert metric in report["scores"] and report["scores"]["rows"] == 120


@pytest.mark.parametrize("data, expected", [(TRIAL, "zero-shot"), (POSTS, "default")])
def test_the_layout_selects_the_built_in_model(
    data, expected, smoke_archive, tmp_path, monkeypatch
):
    predictors = {expected: iest_plugin.load(smoke_archive)}
    monkeypatch.setattr(writing, "load", lambda source, *_, **__: predictors[source])
    report = writing.write_report(None, data, tmp_path / "a.html")
    assert (report["model"], report["scores"]["rows"]) == (expected, 120)


def test_the_output_of_label_is_never_gold(allennlp, run_failing_command, smoke_archive, tmp_path):
    pd.read_csv(POSTS)[["text"]].to_csv(tmp_path / "plain.csv", index=False)
    allennlp("label", tmp_path / "plain.csv", "-m", smoke_archive, "-o", tmp_path / "l.csv")
    error = run_failing_command("report", tmp_path / "l.csv", "-o", tmp_path / "report.html")
    assert "no gold column" in error and "--gold-column" in error and "allennlp trends" in error


def test_a_failed_run_leaves_no_file(run_failing_command, smoke_archive, tmp_path):
    unlabelled = shutil.copy(TRIAL, tmp_path)
    assert "dummy" in run_failing_command(
        "report", smoke_archive, unlabelled, "-o", tmp_path / "report.html"
    )
    assert [path.name for path in tmp_path.iterdir()] == ["trial.csv"]


@pytest.mark.parametrize(
    "output, message",
    [
        ("out.json", "ends in .html"),
        ("data.html", "data.html would replace"),
        ("metrics.html", "did not write"),
    ],
)
def test_other_files_are_never_replaced(run_failing_command, tmp_path, output, message):
    for name in ("data.json", "metrics.json"):
        (tmp_path / name).write_text('{"text": "mine"}')
    error = run_failing_command(
        "report", "model.tar.gz", tmp_path / "data.json", "-o", tmp_path / output
    )
    assert message in error


def test_comma_separated_slice_columns_get_a_hint(run_failing_command, tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("text,label,city,brand\nhello,joy,a,b\nbye,sad,a,b\n")
    error = run_failing_command("report", data, "--by", "city,brand", "-o", tmp_path / "page.html")
    assert "--by is 'city,brand'" in error
    assert "Repeat --by for each column" in error
