import io
import json
import os
import sys
from pathlib import Path

import pytest

from iest_plugin.common.errors import InputError
from iest_plugin.predictors.labelling import ModelOptions, job, label_file, options
from tests.fake_predictor import MAX_LENGTH, FakePredictor, load_fake_predictor


@pytest.fixture
def get_output_rows(label_content, capsys):
    def get_output_rows(content, name="in.csv", **models):
        label_content(content, name=name, models=ModelOptions(**models))
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return get_output_rows


def test_every_row_is_written_once_in_order_with_its_own_result(get_output_rows, monkeypatch):
    monkeypatch.setattr(job, "CHUNK_ROWS", 4)
    texts = [f"text {number % 7}" for number in range(22)]
    rows = get_output_rows(
        "id,text\n" + "".join(f"{i:03},{text}\n" for i, text in enumerate(texts))
    )
    assert [row["id"] for row in rows] == [f"{number:03}" for number in range(22)]
    for row, result in zip(rows, FakePredictor().predict(texts), strict=True):
        assert row["emotion"] == result["label"]
        assert row["confidence"] == row[f"p_{result['label']}"]
        for name, probability in result["probs"].items():
            assert row[f"p_{name}"] == pytest.approx(probability, abs=1e-6)


def test_only_a_missing_text_gets_an_empty_result(get_output_rows):
    texts = ['""', '" "', "null", "NaN", '"NA"', '"null"', "5"]
    rows = get_output_rows("".join(f'{{"text": {text}}}\n' for text in texts) + "{}\n", "in.jsonl")
    assert [row["emotion"] is not None for row in rows] == [0, 0, 0, 0, 1, 1, 1, 0]
    assert set(rows[-1].values()) == {None}


def test_min_confidence_empties_only_the_label(get_output_rows):
    content = "text\n" + "\n".join("abcdefgh")
    is_confident = [row["confidence"] >= 0.5 for row in get_output_rows(content)]
    rows = get_output_rows(content, archives=["classes", "intensity"], min_confidence=0.5)
    assert set(is_confident) == {True, False}
    assert [row["emotion"] is not None for row in rows] == is_confident
    assert all(row["p_joy"] and row["confidence"] and row["intensity_joy"] for row in rows)


def test_no_column_is_overwritten(get_output_rows):
    (row,) = get_output_rows("text,Emotion,emotion_2\na,mine,too\n", archives=["one", "two"])
    assert (row["Emotion"], row["emotion_2"]) == ("mine", "too")
    assert row["emotion_3"] == row["emotion_4"] == FakePredictor().predict(["a"])[0]["label"]


def test_truncated_and_contributions_are_optional_columns(get_output_rows):
    content = f"text\nso glad\n{'a' * (MAX_LENGTH + 1)}\n"
    assert not {"truncated", "contributions"} & set(get_output_rows(content)[0])
    rows = get_output_rows(content, archives=["truncating"], explain=True)
    assert [row["truncated"] for row in rows] == [False, True]
    assert [part["token"] for part in rows[0]["contributions"]] == ["so", "glad"]


def test_the_model_receives_an_emoint_line_break_and_the_output_keeps_its_spelling(get_output_rows):
    (row,) = get_output_rows("1\ta\\nb\tjoy\t0.500\n", "in.txt")
    assert (row["text"], row["emotion"], row["score"]) == ("a\\nb", "joy", "0.500")
    assert row["p_sad"] == round(FakePredictor().predict(["a\nb"])[0]["probs"]["sad"], 6)


def test_an_error_in_the_last_row_is_found_before_the_model_loads(label_content, monkeypatch):
    monkeypatch.setattr(options, "load", None)
    with pytest.raises(InputError, match="line 3: .*100,001 characters"):
        label_content("text\na\n" + "b" * 100_001, "out.csv")
    assert os.listdir() == ["in.csv"]


@pytest.mark.parametrize(
    "output, models, message",
    [
        ("./in.csv", {}, "is an input"),
        ("link.csv", {}, "is an input"),
        ("in.labels", {}, "where the gold labels"),
        ("out.doc", {}, "cannot tell what to write"),
        ("in.csv/out.csv", {}, "cannot write in.csv/out.csv"),
        ("out.csv", {"min_confidence": 60}, "expected 0 to 1"),
        ("out.csv", {"min_confidence": 0.5, "archives": ["intensity"]}, "needs a classifier"),
        ("out.csv", {"labels": {"a": ["b"]}, "archives": ["a"]}, "for the built-in model"),
    ],
)
def test_an_invalid_request_creates_no_file(label_content, tmp_path, output, models, message):
    os.symlink("in.csv", "link.csv")
    with pytest.raises(InputError, match=message):
        label_content("text\na\n", output, models=ModelOptions(**models))
    assert sorted(os.listdir()) == ["in.csv", "link.csv"]
    assert (tmp_path / "in.csv").read_text() == "text\na\n"


def test_multi_label_columns_equal_the_results_of_predict(get_output_rows, monkeypatch):
    monkeypatch.setattr(job, "CHUNK_ROWS", 3)
    texts = ["so glad", None, "@pip", "Ich habe solche Angst", "[removed]", " ", "so glad", "😭"]
    texts += [f"day {index}" for index in range(12)]
    content = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    rows = get_output_rows(content, "in.jsonl", archives=["multi_label"], min_confidence=0.6)
    results = FakePredictor("multi_label").predict(texts, min_confidence=0.6)
    for row, result in zip(rows, results, strict=True):
        expected = {
            "emotion": result["label"],
            "skipped": result.get("skipped"),
            **{f"p_{name}": value for name, value in (result["probs"] or {}).items()},
            **{f"intensity_{name}": value for name, value in result.get("intensity", {}).items()},
        }
        assert {key: row[key] for key in expected} == pytest.approx(expected, abs=1e-6)
        assert row["emotions"] == result.get("labels")
        assert (row["confidence"] is None) == (row["p_joy"] is None) == (result["probs"] is None)


def test_the_summary_counts_skipped_rows_and_names_the_option(label_content):
    content = 'text\nso glad\n""\n@pip\n[deleted]\nIch habe solche Angst\n'
    summary = label_content(content, "out.csv", models=ModelOptions(["multi_label"]))
    *_, counts, hint, _ = summary.format_lines()
    assert counts == "Rows: 5; empty texts: 1; skipped, no words: 2; skipped, not English: 1."
    assert "--no-language-check" in hint and "-m" in hint
    assert summary.without_result == 4
    models = ModelOptions(["multi_label"], language_check=False, min_confidence=1)
    summary = label_content(content, "out.csv", models=models)
    assert (summary.no_words, summary.not_english, summary.below_min_confidence) == (2, 0, 2)


@pytest.mark.parametrize(
    "content, output, models, expected",
    [
        ("text\nso [#TRIGGERWORD#]\n", "out.csv", {}, "default"),
        ("joy\tso [#TRIGGERWORD#]\nsad\tno trigger\n", "out.csv", {}, "zero-shot"),
        ("text\na\n", "out.labels", {}, "zero-shot"),
        ("text\na\n", "out.csv", {"labels": {"a": ["a"], "b": ["b"]}}, "zero-shot"),
        ("joy\tso [#TRIGGERWORD#]\n", "out.csv", {"archives": "default"}, "default"),
    ],
)
def test_the_built_in_model_is_selected_once(
    label_content, monkeypatch, content, output, models, expected
):
    loaded = []
    monkeypatch.setattr(
        options, "load", lambda name, **_: loaded.append(name) or load_fake_predictor()
    )
    label_content(content, output, models=ModelOptions(**models))
    assert loaded == [expected]


def test_standard_output_is_not_redirected_while_the_model_loads(label_content, monkeypatch):
    streams, original = [], sys.stdout
    monkeypatch.setattr(
        options, "load", lambda *_, **__: streams.append(sys.stdout) or load_fake_predictor()
    )
    label_content("text\na\n", "out.csv")
    assert streams == [original]


def test_the_output_may_be_a_binary_stream(label_content):
    label_content("text\na\n", "out.csv")
    stream = io.BytesIO()
    label_file("in.csv", stream, format="csv")
    assert stream.getvalue() == Path("out.csv").read_bytes()


@pytest.mark.parametrize(
    "source, models, message",
    [
        ("in.csv", FakePredictor(), "expected ModelOptions"),
        ("in.csv", "default", "expected ModelOptions"),
        (["a text"], None, "expected a path"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(source, models, message):
    with pytest.raises(TypeError, match=message):
        label_file(source, io.BytesIO(), models)
