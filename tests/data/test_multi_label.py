"""Multi-label tables: detection, every notation, and training."""

import csv
import json
import math

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import iest_plugin
from iest_plugin.common.errors import InputError
from iest_plugin.data.inspection import make_row_reader
from iest_plugin.data.table_reader import TableReader
from iest_plugin.formats.examples import get_target_vector
from iest_plugin.formats.label_sets import parse_label_list
from tests.paths import FIXTURES, SHARED, needs_real_data
from tests.tiny import read_fixture_tweets

LABELS = ["anger", "joy", "sad"]


def write_rows(path, rows, delimiter=","):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def write_cells(directory, cells):
    rows = [[f"text {index}", cell] for index, cell in enumerate(cells)]
    return write_rows(directory / "rows.csv", [["text", "label"], *rows])


def read_examples(path, **settings):
    config = {"dataset_reader": {"type": "table", **settings}, "train_data_path": str(path)}
    TableReader.prepare_training(config)
    return list(make_row_reader(config["dataset_reader"]).read_examples(path))


def read_targets(path, **settings):
    return [example.targets for example in read_examples(path, **settings)]


def test_the_three_notations_give_the_same_model(train, tiny_transformer, tmp_path):
    texts = read_fixture_tweets()[:40]
    label_lists = [[["sad", "joy"], [], ["anger"], ["joy"], ["joy"]][i % 5] for i in range(40)]
    pairs = list(zip(texts, label_lists, strict=True))
    columns = [[text, *(int(label in labels) for label in LABELS[::-1])] for text, labels in pairs]
    tables = [
        ([["text", *LABELS[::-1]], *columns], {}),
        ([["text", "labels"], *([text, json.dumps(labels)] for text, labels in pairs)], {}),
        (
            [["text", "emotions"], *([text, "; ".join(labels)] for text, labels in pairs)],
            {"dataset_reader.label_separator": ";"},
        ),
    ]
    states = []
    for rows, overrides in tables:
        settings = {
            "train_data_path": str(write_rows(tmp_path / "rows.csv", rows)),
            "model.model_name": str(tiny_transformer),
            "data_loader.batch_sampler.max_passes": 1,
            "trainer.num_epochs": 1,
        }
        predictor = iest_plugin.load(train("own_data", {**settings, **overrides}))
        assert predictor.task.name == "multi_label" and predictor.model.labels == LABELS
        states.append(predictor.model.state_dict())
    assert not torch.equal(states[0]["thresholds"], torch.full((3,), 0.5))
    for state in states[1:]:
        torch.testing.assert_close(state, states[0], atol=0, rtol=0)


def test_training_fits_soft_targets_and_ignores_missing_ones(train, tiny_transformer, tmp_path):
    rows = [[text, 0.3, "" if i % 4 else 1] for i, text in enumerate(read_fixture_tweets()[:32])]
    settings = {
        "train_data_path": str(write_rows(tmp_path / "rows.csv", [["text", "a", "b"], *rows])),
        "dataset_reader.label_columns": ["a", "b"],
        "dataset_reader.holdout": 0,
        "model.model_name": str(tiny_transformer),
        "model.dropout": 0,
        "trainer.optimizer.parameter_groups": None,
        "trainer.optimizer.lr": 0.02,
    }
    scores = iest_plugin.load(train("own_data", settings)).run([row[0] for row in rows]).scores
    assert scores[:, 0].mean() == pytest.approx(0.3, abs=0.05) and scores[:, 1].mean() > 0.8


@given(st.lists(st.text("abc'é😀 ,", min_size=1).map(str.strip).filter(bool), max_size=4))
def test_a_list_is_parsed_from_every_serialization(labels):
    for cell in (
        labels,
        json.dumps(labels),
        str(labels),
        str(tuple(labels)),
        str(np.array(labels)),
    ):
        assert parse_label_list(cell) == labels


@pytest.mark.parametrize(
    "cell", ["[joy, sad]", "{'joy', 'sad'}", 'c("joy", "sad")', '{"joy": 1, "sad": true}']
)
def test_other_list_notations_are_not_classes(cell, tmp_path):
    targets = read_targets(write_cells(tmp_path, [cell, "Joy", "[]"]))
    assert targets == [{"joy": 1, "sad": 1}, {"joy": 1, "sad": 0}, {"joy": 0, "sad": 0}]


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "csv", "xlsx"])
def test_a_data_frames_lists_are_read_from_any_format(suffix, tmp_path):
    frame = pd.DataFrame({"text": ["a", "b", "c"], "labels": [["joy", "sad"], [], None]})
    path = tmp_path / f"rows.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, "to_excel" if suffix == "xlsx" else f"to_{suffix}")(path)
    both, none, missing = read_targets(path)
    assert both == {"joy": 1, "sad": 1} and none == {"joy": 0, "sad": 0}
    assert len(missing) == 2 and all(map(math.isnan, missing.values()))


def test_an_object_has_soft_and_missing_targets(tmp_path):
    first, second = read_targets(write_cells(tmp_path, ['{"a": 0.25, "b": null}', '{"b": 1}']))
    assert first["a"] == 0.25 and math.isnan(first["b"]) and second == {"a": 0, "b": 1}


@pytest.mark.parametrize(
    "cells, message",
    [
        (["joy", "joy,sad"], "line 3: 'joy,sad' looks like several labels.*separator to ','"),
        (["a|b", "b|c"], "line 2: .*label_separator to '|'"),
        (["joy", "sad", "joy sad"], "line 4: .*label_separator to ' '"),
        (["3", "12", "3,12", "7"], "line 4: '3,12' looks like several labels.*numeric to true"),
        (['["joy"]', '["joy", '], "line 3: .*expected a JSON list"),
        (['[["joy"]]'], "line 2: .*expected a JSON list"),
        (["[0, 1, 0]"], "line 2: .*is a vector of targets"),
        (['{"joy": 3}'], "line 2: the target of 'joy' is '3'"),
        ([], "has no rows"),
        ([f'["{number}"]' for number in range(1001)], "1,001 distinct labels.*limit is 1,000"),
    ],
)
def test_an_ambiguous_or_invalid_label_column_is_rejected(cells, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_examples(write_cells(tmp_path, cells))


@pytest.mark.parametrize(
    "cells, settings",
    [
        (["very happy", "happy", "arts, culture", "n/a", "(none)"], {}),
        (["[a]", "a/b", "a/c"], {"multi_label": False}),
    ],
)
def test_class_names_may_have_punctuation(cells, settings, tmp_path):
    assert [row.label for row in read_examples(write_cells(tmp_path, cells), **settings)] == cells


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"label_column": ["a", "b"]}, "label_column is .*set dataset_reader.label_columns"),
        ({"label_columns": "a,b"}, "label_columns is 'a,b'; expected a list"),
        ({"label_columns": ["a", "c"]}, "has no label column 'c'"),
        ({"label_columns": ["a", "A"]}, "name a column twice"),
        (
            {"label_columns": ["a"], "label_column": "b"},
            "conflicts with dataset_reader.label_column",
        ),
        ({"label_separator": ",", "numeric": True}, "conflicts with dataset_reader.numeric"),
    ],
)
def test_an_invalid_setting_is_named(settings, message, tmp_path):
    path = write_rows(tmp_path / "rows.csv", [["text", "a", "b"], ["words", 0, 1]])
    with pytest.raises(InputError, match=message):
        read_examples(path, **settings)


def test_detected_columns_exclude_flags_and_report_an_invalid_cell(tmp_path):
    header = ["id", "text", "retweeted", "like_count", "joy", "sad"]
    rows = [[index, f"text {index}", "false", 0, index % 2, "TRUE"] for index in range(4)]
    assert read_targets(write_rows(tmp_path / "a.csv", [header, *rows]))[0] == {"joy": 0, "sad": 1}
    rows[2][4] = "l"
    with pytest.raises(InputError, match="line 4: the target of 'joy' is 'l'"):
        read_examples(write_rows(tmp_path / "a.csv", [header, *rows]))


def test_a_reader_of_label_columns_also_reads_one_label_column(tmp_path):
    examples = TableReader(label_columns=LABELS).read_examples(
        write_cells(tmp_path, ["joy", "sad"])
    )
    assert [get_target_vector(row, {"anger": 0, "joy": 1, "sad": 2}) for row in examples] == [
        [0, 1, 0],
        [0, 0, 1],
    ]


def test_a_multi_label_reader_ignores_the_dummy_column_of_an_iest_file():
    examples = TableReader(label_columns=LABELS).read_examples(FIXTURES / "iest" / "trial.csv")
    expected = (FIXTURES / "iest" / "trial.labels").read_text().split()
    assert [example.targets for example in examples] == [{label: 1} for label in expected]


def test_training_rejects_absent_label_columns_beside_a_label_column(tmp_path):
    with pytest.raises(InputError, match="has no label column 'anger'"):
        read_examples(write_cells(tmp_path, ["joy", "sad"]), label_columns=LABELS)


def test_semeval_layout_needs_no_setting(tmp_path):
    rows = [["ID", "Tweet", "anger", "joy"], ["2017-En-1", "so good", 0, 1]]
    (example,) = read_examples(write_rows(tmp_path / "E-c-En-train.txt", rows, "\t"))
    assert example.text == "so good" and example.targets == {"anger": 0, "joy": 1}


@needs_real_data
def test_the_real_semeval_file_needs_no_setting():
    targets = read_targets(SHARED / "data" / "semeval-ec" / "E-c-En-train.txt.gz")
    assert len(targets) == 6838 and len(targets[0]) == 11
    assert sum(row["anger"] for row in targets) == 2544


@pytest.mark.parametrize("settings", [{}, {"label_separator": ","}])
def test_output_columns_are_gold_only_when_named(settings, tmp_path):
    header = ["text", "emotion", "emotions", "confidence", "p_joy", "p_sad", "truncated"]
    path = write_rows(tmp_path / "a.csv", [header, ["words", "joy", "joy", 1, 1, 0, 0]])
    with pytest.raises(
        InputError, match="no label column .* but the predictions of allennlp label"
    ):
        read_examples(path, **settings)
    with pytest.raises(InputError, match="but the predictions"):
        TableReader().read_examples(path)
    assert read_examples(path, label_column="emotion")[0].label == "joy"


def test_a_gold_column_is_found_beside_suffixed_output(tmp_path):
    header = ["text", "emotion", "emotion_2", "confidence", "p_joy", "p_sad"]
    path = write_rows(tmp_path / "a.csv", [header, ["words", "sad", "joy", 0.9, 0.9, 0.1]])
    assert read_examples(path)[0].label == "sad"
