import csv
import io
import json
import sys
from unittest import mock

import pytest

import iest_plugin
from iest_plugin.predictors.labelling import options
from tests.fake_predictor import load_fake_predictor
from tests.tiny_checkpoints import write_checkpoint

TEXTS = ["@ann so [#TRIGGERWORD#] that it rained 😀", "", "NA", "a\0b \ud83d", "long " * 50]


@pytest.fixture
def posts(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    return path


def test_a_pipe_gets_json_lines_with_each_texts_own_result(allennlp, smoke_archive, posts, capsys):
    predictor = iest_plugin.load(smoke_archive)
    capsys.readouterr()
    allennlp("label", posts, "-m", smoke_archive, "--batch-size", 3, "--device", "cpu")
    out, err = capsys.readouterr()
    for line, text in zip(out.splitlines(), TEXTS, strict=True):
        row, (alone,) = json.loads(line), predictor.predict(text)
        assert (row["text"], row["emotion"]) == (text, alone["label"])
        for label, probability in (alone["probs"] or {}).items():
            assert row[f"p_{label}"] == pytest.approx(probability, abs=1e-5)
    assert "Rows: 5; empty texts: 1." in err


def test_a_text_too_long_to_explain_is_rejected_before_the_model_loads(
    run_failing_command, tmp_path
):
    (tmp_path / "posts.txt").write_text("short\n" * 2000 + "word " * 513)
    error = run_failing_command(
        "label", tmp_path / "posts.txt", "-m", tmp_path / "absent.tar.gz", "--explain"
    )
    assert "line 2001" in error.replace(",", "") and "513 tokens" in error


def test_contributions_are_json_and_the_summary_counts_changed_cells(
    allennlp, smoke_archive, posts, tmp_path, capsys
):
    allennlp("label", posts, "-m", smoke_archive, "--explain", "-o", tmp_path / "out.csv")
    err = capsys.readouterr().err
    assert "in front: 1. --exact" in err
    assert "U+FFFD: 1." in err
    with open(tmp_path / "out.csv", newline="", encoding="utf-8") as file:
        contributions = json.loads(next(csv.DictReader(file))["contributions"])
    assert "rained" in [part["token"] for part in contributions]


def test_options_reach_the_model_and_the_reader(allennlp, monkeypatch, capsys):
    load = mock.Mock(side_effect=load_fake_predictor)
    monkeypatch.setattr(options, "load", load)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("1;@да\n".encode("cp1251"))))
    reading = "--no-header --text-column column_2 --encoding cp1251"
    model = "--device cpu --batch-size 7 --precision int8 --labels pride=proud shame=ashamed,guilty"
    allennlp(*f"label - {reading} --format tsv --exact {model}".split())
    labels = {"pride": ["proud"], "shame": ["ashamed", "guilty"]}
    load.assert_called_once_with(
        "zero-shot", device="cpu", batch_size=7, labels=labels, precision="int8"
    )
    header, row = (line.split("\t") for line in capsys.readouterr().out.splitlines())
    assert header == ["column_1", "column_2", "emotion", "confidence", "p_pride", "p_shame"]
    assert row[:2] == ["1", "@да"]


def test_an_input_error_is_one_line(run_failing_command, posts):
    assert "its columns are 'text'" in run_failing_command("label", posts, "--text-column", "body")
    assert "--labels has 'pride'" in run_failing_command("label", posts, "--labels", "pride")
    assert "no file matches" in run_failing_command("label", posts.with_name("absent.csv"))


def test_only_results_reach_standard_output(allennlp, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(
        options, "load", lambda name, **_: print("loading") or load_fake_predictor(name)
    )
    (tmp_path / "posts.txt").write_text("Ich habe solche Angst\n")
    for flags, expected in [([], "not_english"), (["--no-language-check"], None)]:
        allennlp("label", tmp_path / "posts.txt", "-m", "multi_label", *flags)
        assert json.loads(capsys.readouterr().out)["skipped"] == expected


def test_label_and_predict_accept_a_hugging_face_directory(allennlp, posts, tmp_path, capsys):
    directory = tmp_path / "checkpoint"
    write_checkpoint(directory, "bert", id2label={0: "calm", 1: "upset"})
    expected = [(r["probs"] or {}).get("calm") for r in iest_plugin.load(directory).predict(TEXTS)]
    capsys.readouterr()
    for flags in [[], ["--predictor", "emotion"]]:
        allennlp("predict", directory, posts, *flags)
        results = map(json.loads, capsys.readouterr().out.splitlines())
        assert [(r["probs"] or {}).get("calm") for r in results] == pytest.approx(expected)
    allennlp("label", posts, "-m", directory)
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    assert [row["p_calm"] for row in rows] == pytest.approx(expected, abs=1e-5)
