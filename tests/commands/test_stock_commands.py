import json

import pytest
from sklearn.metrics import accuracy_score, f1_score

import iest_plugin
from tests.paths import CONFIGS, FIXTURES
from tests.tiny import ON_FIXTURES, get_transformer_overrides, read_fixture_tweets

TRIAL = FIXTURES / "iest" / "trial.csv"


def test_predict_writes_one_json_line_for_each_input(allennlp, smoke_archive, tmp_path, capsys):
    lines = ['{"text": "so tired"}', "null", "", '{"text": ""}', '{"sentence": "so tired"}']
    lines += ['{"text": null}', '{"Text": "cut \\ud83d"}']
    (tmp_path / "in.jsonl").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    capsys.readouterr()
    allennlp("predict", smoke_archive, tmp_path / "in.jsonl", "--output-file", tmp_path / "out")
    stdout = capsys.readouterr().out
    tired, cut = iest_plugin.load(smoke_archive).predict(["so tired", "cut \ud83d"])
    empty = {"label": None, "probs": None}
    assert list(map(json.loads, stdout.splitlines())) == [tired, empty, empty, tired, empty, cut]
    assert (tmp_path / "out").read_text() == stdout


@pytest.mark.parametrize(
    "line, cause",
    [
        ("plain words", "not JSON"),
        ('{"body": "x"}', "keys are 'body'"),
        ('{"text": ["x"]}', "found a list"),
    ],
)
def test_invalid_line_is_reported_and_the_output_is_unchanged(
    line, cause, run_failing_command, smoke_archive, tmp_path
):
    (tmp_path / "in.jsonl").write_text(f'{{"text": "fine"}}\n{line}\n')
    (tmp_path / "out").write_text("earlier")
    error = run_failing_command(
        "predict", smoke_archive, tmp_path / "in.jsonl", "--output-file", tmp_path / "out"
    )
    assert "in.jsonl, line 2" in error and cause in error
    assert (tmp_path / "out").read_text() == "earlier"


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_the_input_is_never_overwritten(command, run_failing_command, smoke_archive, tmp_path):
    (tmp_path / "in").write_text('{"text": "fine"}')
    (tmp_path / "link").symlink_to(tmp_path / "in")
    assert "is an input" in run_failing_command(
        command, smoke_archive, tmp_path / "in", "--output-file", tmp_path / "link"
    )
    assert (tmp_path / "in").read_text() == '{"text": "fine"}'


@pytest.mark.parametrize("flags", [[], ["--batch-size", 7]])
def test_evaluate_metrics_match_the_output_of_predict(flags, allennlp, smoke_archive, capsys):
    capsys.readouterr()
    allennlp("predict", smoke_archive, TRIAL, "--use-dataset-reader", *flags)
    predicted = [json.loads(line)["label"] for line in capsys.readouterr().out.splitlines()]
    allennlp("evaluate", smoke_archive, TRIAL, *flags)
    scores = json.loads(capsys.readouterr().out)
    gold = TRIAL.with_suffix(".labels").read_text().split()
    assert scores["accuracy"] == pytest.approx(accuracy_score(gold, predicted))
    assert scores["macro_f1"] == pytest.approx(f1_score(gold, predicted, average="macro"))


def test_evaluate_writes_predictions_in_file_order(allennlp, smoke_archive, tmp_path):
    allennlp("evaluate", smoke_archive, TRIAL, "--predictions-output-file", tmp_path / "out")
    batches = map(json.loads, (tmp_path / "out").read_text().splitlines())
    expected = iest_plugin.load(smoke_archive).predict(read_fixture_tweets("trial.csv"))
    written = [label for batch in batches for label in batch["label"]]
    assert written == [result["label"] for result in expected]


def test_evaluate_does_not_pad_other_rows_to_a_long_text(allennlp, smoke_archive, tmp_path):
    rows = ["joy\tso happy"] * 5 + ["sad\t" + "so very sad " * 8000] + ["anger\tso angry"] * 5
    (tmp_path / "long.csv").write_text("\n".join(rows))
    output = tmp_path / "out"
    options = ["--batch-size", 16, "--predictions-output-file", output]
    allennlp("evaluate", smoke_archive, tmp_path / "long.csv", *options)
    batches = map(json.loads, output.read_text().splitlines())
    assert [len(batch["label"]) for batch in batches] == [5, 1, 5]


def test_input_errors_are_one_line(run_failing_command, smoke_archive, tmp_path):
    (tmp_path / "trial.csv").write_bytes(TRIAL.read_bytes())
    assert "dummy" in run_failing_command("evaluate", smoke_archive, tmp_path / "trial.csv")
    assert "missing.tar.gz" in run_failing_command("predict", "missing.tar.gz", TRIAL)
    assert "GPU 99" in run_failing_command("predict", smoke_archive, TRIAL, "--cuda-device", 99)
    run = ("train", CONFIGS / "smoke.jsonnet", "-f", "-s", tmp_path / "run", "-o")
    assert "nowhere.csv" in run_failing_command(*run, '{"train_data_path": "nowhere.csv"}')
    assert "overrides" in run_failing_command(*run, "{unclosed")


@pytest.mark.parametrize(
    "override, cause",
    [
        ({"trainer.epochs": 1}, "no setting 'epochs'"),
        ({"trainer.num_epochs": 0}, "1 or more"),
        ({"trainer.cuda_device": 99}, ""),
        ({"distributed": {"cuda_devices": [-1, -1]}, "evaluate_on_test": True}, "evaluate_on_test"),
        ({"model.dropout": 0.3}, "'dropout'"),
        ({"dataset_reader.text_column": "x"}, "'text_column'"),
    ],
)
def test_invalid_setting_is_reported_and_leaves_no_directory(
    override, cause, run_failing_command, tmp_path
):
    run = tmp_path / "run"
    assert cause in run_failing_command(
        "train", CONFIGS / "smoke.jsonnet", "-s", run, "-o", json.dumps(override)
    )
    assert not run.exists()


def test_data_loader_batch_size_sets_the_sampler(train):
    run = train("smoke", {"data_loader.batch_size": 500, "trainer.num_epochs": 1}).parent
    sampler = json.loads((run / "config.json").read_text())["data_loader"]["batch_sampler"]
    assert sampler["batch_size"] == 500


def test_score_rejects_swapped_files(
    allennlp, run_failing_command, smoke_archive, tmp_path, capsys
):
    gold, labelled = FIXTURES / "posts.csv", tmp_path / "labelled.csv"
    allennlp("label", gold, "-m", smoke_archive, "-o", labelled, "--exact")
    assert "give the gold file first" in run_failing_command("score", labelled, gold)
    allennlp("score", labelled, labelled, "--resamples", 10)
    assert json.loads(capsys.readouterr().out)["macro_f1"] < 1


def test_label_predict_and_python_agree_at_any_batch_size(
    allennlp, train, tiny_transformer, capsys
):
    encoder = {
        "model.head.model_name": str(tiny_transformer),
        **get_transformer_overrides(tiny_transformer),
    }
    archive = train("cloze", {**ON_FIXTURES, **encoder})
    predictor = iest_plugin.load(archive)
    unbatched = [
        predictor.predict(text)[0]["probs"]["joy"] for text in read_fixture_tweets("trial.csv")
    ]
    capsys.readouterr()
    allennlp("predict", archive, TRIAL, "--use-dataset-reader", "--batch-size", 7)
    predicted = [json.loads(line)["probs"]["joy"] for line in capsys.readouterr().out.splitlines()]
    allennlp("label", TRIAL, "-m", archive)
    labelled = [json.loads(line)["p_joy"] for line in capsys.readouterr().out.splitlines()]
    assert predicted == pytest.approx(unbatched, abs=1e-5)
    assert labelled == pytest.approx(unbatched, abs=1e-5)


def test_init_copies_the_starter_files_and_keeps_edits(allennlp, tmp_path):
    (tmp_path / ".allennlp_plugins").write_text("other")
    allennlp("init", tmp_path)
    (tmp_path / "training_configs" / "smoke.jsonnet").write_text("edited")
    allennlp("init", tmp_path)
    assert (tmp_path / "training_configs" / "smoke.jsonnet").read_text() == "edited"
    assert (tmp_path / "fixtures" / "iest" / "trial.csv").read_bytes() == TRIAL.read_bytes()
    assert (tmp_path / ".allennlp_plugins").read_text() == "other\niest_plugin\n"
