"""The label checks and the summary that precede training."""

import json

import pytest

import iest_plugin
from iest_plugin.common.errors import InputError
from iest_plugin.data.inspection import inspect_training_data
from iest_plugin.training.config_checks import prepare_config
from tests.paths import CONFIGS, SHARED, needs_real_data

BASE_LABELS = ["joy", "anger"] * 10


def write_labels(path, labels):
    rows = [f"{path.stem} {index}\t{label}\n" for index, label in enumerate(labels)]
    path.write_text("text\tlabel\n" + "".join(rows), encoding="utf-8")
    return str(path)


def inspect_files(train_path, validation_path=None, **settings):
    config = {
        "dataset_reader": {"type": "table", "holdout": 0.1, **settings},
        "train_data_path": str(train_path),
        "validation_data_path": validation_path and str(validation_path),
    }
    prepare_config(config)
    return inspect_training_data(config)


@pytest.mark.parametrize(
    "typo, label",
    [("jyo", "joy"), ("jo", "joy"), ("joyy", "joy"), ("happy", "joy"), ("Angre", "anger")]
    + [("anfer", "anger"), ("anger!!", "anger")],
)
def test_a_misspelling_names_its_line_and_the_likely_label(typo, label, tmp_path):
    path = write_labels(tmp_path / "a.tsv", [*BASE_LABELS, typo])
    message = (
        rf"a.tsv, line 22: the label '{typo}' \(1 row\) is probably a misspelling of '{label}'"
    )
    with pytest.raises(InputError, match=f"{message}.*accept_labels"):
        inspect_files(path)
    assert f"{typo} 1" in inspect_files(path, accept_labels=[typo])


def test_every_misspelling_is_reported_at_once(tmp_path):
    path = write_labels(tmp_path / "a.tsv", ["jyo", *BASE_LABELS, "angre"])
    with pytest.raises(InputError, match=r"line 2: .*line 23: .*to \['jyo', 'angre'\]"):
        inspect_files(path)


def test_a_misspelling_is_found_in_a_list(tmp_path):
    path = write_labels(tmp_path / "a.tsv", ["['joy', 'sad']"] * 9 + ["['sad', 'jyo']"])
    with pytest.raises(InputError, match="line 11: the label 'jyo'"):
        inspect_files(path)


@pytest.mark.parametrize(
    "labels",
    [
        [*BASE_LABELS, "fear"],
        ["sad"] * 20 + ["mad"] * 3,
        ["happy"] * 20 + ["unhappy"],
        ["class_1"] * 20 + ["class_2"],
        ["1"] * 20 + ["-1", "2"],
    ],
)
def test_a_rare_but_distinct_label_is_accepted(labels, tmp_path):
    assert labels[-1] in inspect_files(write_labels(tmp_path / "a.tsv", labels))


@pytest.mark.parametrize("label, detail", [("jyo", ", and is probably .* 'joy'"), ("fear", r"\. ")])
def test_a_label_that_only_validation_has_is_rejected(label, detail, tmp_path):
    train_path = write_labels(tmp_path / "a.tsv", BASE_LABELS)
    validation_path = write_labels(tmp_path / "b.tsv", ["joy", label])
    with pytest.raises(InputError, match=f"b.tsv, line 3: .*not in the training data{detail}"):
        inspect_files(train_path, validation_path)


def test_the_validation_files_spelling_adds_no_class(train, tmp_path):
    overrides = {
        "dataset_reader.type": "table",
        "train_data_path": write_labels(tmp_path / "a.tsv", BASE_LABELS),
        "validation_data_path": write_labels(tmp_path / "b.tsv", ["JOY", "Anger."] * 20),
        "trainer.num_epochs": 1,
    }
    assert iest_plugin.load(train("smoke", overrides)).labels == ["anger", "joy"]


def test_the_summary_counts_classes_duplicates_conflicts_and_overlap(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nyes,joy\nRT @a: Yes!,joy\nno,sad\nNO,joy\nx,sad\n")
    (tmp_path / "b.csv").write_text("text,label\nyes,joy\nnew,sad\n")
    assert inspect_files(tmp_path / "a.csv", tmp_path / "b.csv").splitlines() == [
        "train: rows 5, duplicates 2, texts with conflicting labels 1",
        "  joy 3, sad 2",
        "validation: rows 2, duplicates 0, texts with conflicting labels 0, also in train 1",
        "  joy 1, sad 1",
    ]


def test_a_run_prints_the_summary_and_records_its_split(allennlp, tmp_path, capsys):
    rows = [f"text {index // 3},{'ab'[index // 3 % 2]}\n" for index in range(60)]
    (tmp_path / "a.csv").write_text("text,label\n" + "".join(rows))
    overrides = {
        "dataset_reader.type": "table",
        "dataset_reader.holdout": 0.1,
        "train_data_path": str(tmp_path / "a.csv"),
        "validation_data_path": None,
        "trainer.num_epochs": 1,
    }
    allennlp(
        "train", CONFIGS / "smoke.jsonnet", "-s", tmp_path / "run", "-o", json.dumps(overrides)
    )
    assert (
        "validation: rows 6, duplicates 4, texts with conflicting labels 0, also in train 0"
        in capsys.readouterr().err
    )
    reader = iest_plugin.load(tmp_path / "run" / "model.tar.gz").reader
    held_out, training = (
        {row.text for row in reader.read_examples(f"{prefix}:{tmp_path / 'a.csv'}")}
        for prefix in ("holdout", "train")
    )
    assert len(held_out) == 2 and not held_out & training


@needs_real_data
def test_the_shared_cases_give_their_expected_results():
    directory = SHARED / "cases" / "training"
    with pytest.raises(InputError, match="'jyo'.*'joy'.*'angre'.*'anger'"):
        inspect_files(directory / "train_label_typos.csv")
    assert "also in train 0" in inspect_files(directory / "train_duplicates.csv")
