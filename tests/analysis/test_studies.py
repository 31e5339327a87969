import csv
import json
import math
import statistics

import pytest
from allennlp.common import Params
from sklearn.metrics import f1_score, jaccard_score
from sklearn.preprocessing import MultiLabelBinarizer

import iest_plugin
from iest_plugin.analysis.studies.study import run_study
from iest_plugin.analysis.studies.variants import build_variants
from iest_plugin.common.errors import InputError
from tests.paths import CONFIGS, FIXTURES
from tests.tiny import ON_FIXTURES

SMOKE = CONFIGS / "smoke.jsonnet"
TWO_EPOCHS = {"trainer.num_epochs": 2}


def load_config(name):
    return Params.from_file(CONFIGS / f"{name}.jsonnet").as_dict(quiet=True)


def test_ablations_are_the_papers_rows_and_scale_with_the_base():
    for base, sizes in (("iiidyt", [4096, 1024, 512]), ("iiidyt_roberta", [512, 128, 64])):
        configs = {
            v.name: v.config for v in build_variants("ablations", load_config(base), CONFIGS, ())
        }
        assert len({json.dumps(config) for config in configs.values()}) == 15
        hidden = [configs[f"hidden_{name}"]["model"] for name in ("double", "half", "quarter")]
        assert [model["seq2seq_encoder"]["hidden_size"] for model in hidden] == sizes


def test_the_dropout_grid_varies_two_dropouts_together():
    models = [
        v.config["model"] for v in build_variants("dropout", load_config("iiidyt"), CONFIGS, ())
    ]
    found = {
        (m["embedding_dropout"], m["feedforward"]["dropout"], m["pooled_dropout"]) for m in models
    }
    assert found == {(a, a, b) for a in (0.1, 0.3, 0.5) for b in (0.1, 0.3, 0.5)}


def test_a_study_gives_mean_and_spread_and_skips_finished_runs(allennlp, tmp_path, capsys):
    command = ["study", "data-size", SMOKE, "-s", tmp_path, "-o", json.dumps(TWO_EPOCHS)]
    allennlp(*command, "--values", 0.5, 1)
    first = tmp_path / "share_1" / "seed_1" / "model.tar.gz"
    modified_time = first.stat().st_mtime_ns
    capsys.readouterr()
    allennlp(*command, "--values", 0.5, 1, "--seeds", 2)
    assert first.stat().st_mtime_ns == modified_time
    assert capsys.readouterr().out == (tmp_path / "data-size.md").read_text(encoding="utf-8")

    metrics_by_run = [
        json.loads(path.read_text()) for path in tmp_path.glob("share_1/*/metrics.json")
    ]
    scores = [metrics["best_validation_macro_f1"] for metrics in metrics_by_run]
    _, row = csv.DictReader((tmp_path / "data-size.csv").read_text().splitlines())
    assert float(row["macro_f1"]) == pytest.approx(statistics.mean(scores))
    assert float(row["macro_f1_std"]) == pytest.approx(statistics.stdev(scores)) != 0
    assert (tmp_path / "data-size.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="a run of another config"):
        run_study("data-size", SMOKE, tmp_path, 1, {**ON_FIXTURES, "trainer.num_epochs": 2}, [1])


def test_the_seeds_study_searches_subsets_on_the_holdout(tmp_path):
    held_out = {**ON_FIXTURES, "validation_data_path": None, "dataset_reader.holdout": 0.3}
    rows = run_study("seeds", SMOKE, tmp_path, 3, held_out)
    assert [row["subsets"] for row in rows] == [3, 3, 1]
    metrics_by_run = [json.loads(path.read_text()) for path in tmp_path.glob("base/*/metrics.json")]
    best_single = max(metrics["best_validation_macro_f1"] for metrics in metrics_by_run)
    assert rows[0]["best_validation_macro_f1"] == pytest.approx(best_single)
    assert (tmp_path / "ensemble.tar.gz").exists()


def test_a_run_is_scored_on_the_test_file(tmp_path):
    overrides = {**ON_FIXTURES, "test_data_path": ON_FIXTURES["train_data_path"]}
    (row,) = run_study("dropout", SMOKE, tmp_path, 1, overrides, [0.2])
    (metrics_path,) = tmp_path.glob("*/*/metrics.json")
    assert row["accuracy"] == json.loads(metrics_path.read_text())["test_accuracy"]


def test_a_study_rejects_an_incompatible_config(tmp_path):
    with pytest.raises(InputError, match="shaped like iitp_dev.jsonnet"):
        run_study("ladder", SMOKE, tmp_path)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_keyword_table(path):
    """Each class has its own keyword. Lines 2 and 3 have the wrong label."""
    words = {"joy": "wonderful", "anger": "outrageous"}
    labels = ["joy", "anger", "joy"] * 20
    rows = [[f"{words[label]} day {index}", label] for index, label in enumerate(labels)]
    rows[0][1], rows[1][1] = "anger", "joy"
    rows += [["RT @a: " + rows[5][0], rows[5][1]], ["=wonderful day", "joy"]]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text", "label"], *rows])
    return {
        "dataset_reader.type": "table",
        "dataset_reader.holdout": 0.1,
        "train_data_path": str(path),
        "validation_data_path": None,
        "data_loader.batch_size": 4,
        "trainer.callbacks": [{"type": "keep_last_epoch"}],
    }


def test_folds_predicts_every_row_out_of_fold_and_finds_the_wrong_labels(allennlp, tmp_path):
    overrides, directory = write_keyword_table(tmp_path / "rows.csv"), tmp_path / "study"
    allennlp("study", "folds", SMOKE, "-s", directory, "--folds", 3, "-o", json.dumps(overrides))
    predictions = read_csv(directory / "predictions.csv")
    assert [int(row["line"]) for row in predictions] == list(range(2, 64))
    assert predictions[5]["fold"] == predictions[-2]["fold"]
    assert predictions[-1]["text"] == "'=wonderful day"
    suspects = read_csv(directory / "suspects.csv")
    assert {row["line"] for row in suspects[:2]} == {"2", "3"}
    assert len(suspects) == sum(row["label"] != row["emotion"] for row in predictions)

    *fold_rows, mean_row = read_csv(directory / "folds.csv")
    for fold_row in fold_rows:
        rows = [row for row in predictions if row["fold"] == fold_row["fold"]]
        gold, predicted = ([row[key] for row in rows] for key in ("label", "emotion"))
        assert float(fold_row["macro_f1"]) == pytest.approx(
            f1_score(gold, predicted, average="macro")
        )
        predictor = iest_plugin.load(directory / f"fold_{fold_row['fold']}/seed_1/model.tar.gz")
        seen_lines = {
            example.line
            for prefix in ("train:", "holdout:")
            for example in predictor.reader.read_examples(prefix + overrides["train_data_path"])
        }
        assert seen_lines == set(range(2, 64)) - {int(row["line"]) for row in rows}
    scores = [float(row["macro_f1"]) for row in fold_rows]
    assert float(mean_row["macro_f1"]) == pytest.approx(statistics.mean(scores))
    assert float(mean_row["macro_f1_std"]) == pytest.approx(statistics.stdev(scores))
    row = predictions[0]
    assert float(row["loss"]) == pytest.approx(-math.log(float(row["p_anger"])), abs=0.01)

    path = tmp_path / "rows.csv"
    path.write_text(path.read_text().replace("day 0,anger", "day 0,joy"))
    with pytest.raises(InputError, match="a run on other data"):
        run_study("folds", SMOKE, directory, 1, overrides, fold_count=3)


@pytest.fixture
def multi_label_overrides(tiny_transformer, tmp_path):
    rows = read_csv(FIXTURES / "posts.csv")[:40]
    records = [
        {"text": row["text"], "labels": [["joy"], ["sad", "joy"], [], ["fear"]][index % 4]}
        for index, row in enumerate(rows)
    ]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return {
        "train_data_path": str(tmp_path / "rows.jsonl"),
        "model.model_name": str(tiny_transformer),
        "data_loader.batch_sampler.max_passes": 1,
        "trainer.num_epochs": 1,
    }


def test_folds_scores_multi_label_data_by_jaccard(multi_label_overrides, tmp_path):
    config = CONFIGS / "own_data.jsonnet"
    rows = run_study("folds", config, tmp_path, 1, multi_label_overrides, fold_count=2)
    predictions = [row for row in read_csv(tmp_path / "predictions.csv") if row["fold"] == "1"]
    binarizer = MultiLabelBinarizer(classes=["fear", "joy", "sad"])
    gold, predicted = (
        binarizer.fit_transform(json.loads(row[key]) for row in predictions)
        for key in ("label", "emotions")
    )
    expected = jaccard_score(gold, predicted, average="samples", zero_division=1)
    assert rows[0]["jaccard"] == pytest.approx(expected)


def test_dropout_varies_a_sequence_classifiers_encoder(multi_label_overrides, tmp_path):
    config = CONFIGS / "own_data.jsonnet"
    rows = run_study("dropout", config, tmp_path, 1, multi_label_overrides, [0.0, 0.3])
    assert [row["dropout"] for row in rows] == [0, 0.3] and "jaccard" in rows[0]
    model = iest_plugin.load(tmp_path / "dropout_0.3/seed_1/model.tar.gz").model
    assert {module.p for module in model.modules() if hasattr(module, "p")} == {0.3}


def test_folds_averages_the_seeds_of_a_regressor(multi_label_overrides, tmp_path):
    rows = read_csv(FIXTURES / "posts.csv")[:30]
    records = [{"text": row["text"], "label": len(row["text"]) / 8} for row in rows]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    run_study("folds", CONFIGS / "own_data.jsonnet", tmp_path, 2, multi_label_overrides, (), 2)
    suspects = read_csv(tmp_path / "suspects.csv")
    errors = [(float(row["score"]) - float(row["intensity_label"])) ** 2 for row in suspects]
    assert [float(row["loss"]) for row in suspects] == pytest.approx(errors, abs=1e-3)
    assert len(errors) == 20 and errors == sorted(errors, reverse=True)


@pytest.mark.parametrize(
    "name, fold_count, message",
    [
        ("rows.csv", 1, "--folds is 1"),
        ("rows.csv", 100, "fewer distinct texts"),
        ("predictions.csv", 2, "is an input of this command"),
        ("folds.csv", 2, "is an input of this command"),
    ],
)
def test_folds_rejects_before_any_training(name, fold_count, message, tmp_path):
    overrides = write_keyword_table(tmp_path / name)
    with pytest.raises(InputError, match=message):
        run_study("folds", SMOKE, tmp_path, 1, overrides, fold_count=fold_count)
    assert [path.name for path in tmp_path.iterdir()] == [name]
