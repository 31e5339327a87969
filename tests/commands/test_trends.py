"""`allennlp trends` on labelled and unlabelled files."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from iest_plugin.predictors.labelling import options
from tests.fake_predictor import load_fake_predictor
from tests.labelled_posts import generate_posts
from tests.paths import ROOT

EXPORT = ROOT / "fixtures" / "bike_share.csv"


@pytest.fixture
def loaded_models(monkeypatch):
    """The source of each model that was loaded."""
    sources = []

    def load_model(source, *args, **kwargs):
        sources.append(source)
        return load_fake_predictor(source, *args, **kwargs)

    monkeypatch.setattr(options, "load", load_model)
    return sources


@pytest.fixture
def run_trends(allennlp, tmp_path):
    def run_command(*args):
        allennlp("trends", *args, "-o", tmp_path / "trends.html")
        return json.loads((tmp_path / "trends.json").read_text())

    return run_command


@pytest.mark.parametrize("model", ["multi_label", "probs", "intensity"])
def test_an_unlabelled_file_gives_the_result_of_its_labelled_copy(
    allennlp, run_trends, loaded_models, tmp_path, model
):
    direct = run_trends(EXPORT, "-m", model, "--by", "city")
    allennlp("label", EXPORT, "-m", model, "-o", tmp_path / "labelled.csv")
    loaded_models.clear()
    indirect = run_trends(tmp_path / "labelled.csv", "--by", "city")
    assert loaded_models == []
    for key in ("counts", "overall", "over_time", "by_group", "most_repeated"):
        pd.testing.assert_frame_equal(
            *(pd.json_normalize(d[key]) for d in (direct, indirect)), atol=2e-6
        )
    assert (direct["counts"]["row_count"], direct["time"]["interval"]) == (705, "day")


def test_labels_are_reused_until_a_text_or_the_model_changes(run_trends, loaded_models, tmp_path):
    path = tmp_path / "posts.csv"
    path.write_text("text,emotion,shop\ngood day,joy,a\nbad day,sad,b\n")
    first = run_trends(path, "-m", "probs")
    assert run_trends(path, "-m", "probs", "--by", "shop")["overall"] == first["overall"]
    assert len(loaded_models) == 1
    run_trends(path, "-m", "intensity")
    path.write_text("text,emotion,shop\nGOOD day,joy,a\nbad day,sad,b\n")
    run_trends(path, "-m", "probs")
    assert len(loaded_models) == 3


def test_an_invalid_date_is_reported_before_a_model_loads(
    run_failing_command, loaded_models, tmp_path
):
    (tmp_path / "posts.csv").write_text("text,date\na,2026-03-04\nb,yesterday\n")
    error = run_failing_command("trends", tmp_path / "posts.csv", "-o", tmp_path / "trends.html")
    assert "posts.csv, line 3: 'yesterday' is not a time" in error
    assert (loaded_models, [path.name for path in tmp_path.iterdir()]) == ([], ["posts.csv"])


def test_nested_fields_are_time_and_group_columns(run_trends, loaded_models, tmp_path):
    record = {"text": "good day", "meta": {"when": 1772582400, "shop": "north"}}
    (tmp_path / "posts.jsonl").write_text(json.dumps(record))
    arguments = ["-m", "probs", "--time", "meta.when", "--by", "meta.shop"]
    row = run_trends(tmp_path / "posts.jsonl", *arguments)["by_group_over_time"][0]
    assert (row["start"], row["group"]) == ("2026-03-04T00:00:00", "north")


def test_an_unrelated_json_file_is_not_replaced(run_failing_command, tmp_path):
    (tmp_path / "trends.json").write_text("[]")
    assert "did not write" in run_failing_command("trends", EXPORT, "-o", tmp_path / "trends.html")


def test_labelled_standard_input_needs_neither_torch_nor_allennlp(tmp_path):
    code = (
        "import sys; from iest_plugin.commands.main import main; main();"
        "assert not {'torch', 'allennlp', 'transformers'} & sys.modules.keys()"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, "trends", "-", "-o", tmp_path / "trends.html"],
        input=generate_posts([0.1, 0.1, 0.9, 0.1], 50).to_csv(index=False),
        capture_output=True,
        encoding="utf-8",
        cwd=ROOT,
    )
    assert result.returncode == 0, result.stderr
    assert "Anger rose" in result.stdout and "outage" in result.stdout
