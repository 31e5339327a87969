import csv
import datetime
import decimal
import io
import json
import os
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from iest_plugin.common.errors import InputError
from iest_plugin.predictors.labelling import ModelOptions, label_file
from tests.fake_predictor import FakePredictor

RECORDS = [
    {"id": "1234567890123456789", "text": '"Hi",\tshe said\nthen 😀', "code": "007"},
    {"id": "2", "text": "NA", "code": "-1.5e3"},
    {"id": "3", "text": "=1+1", "code": "#N/A"},
    {"id": "4", "text": "@ann hi", "code": "-2+3"},
]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
AS_TEXT = {"dtype": str, "keep_default_na": False}
PANDAS_READERS = {
    "out.csv": lambda path: pd.read_csv(path, **AS_TEXT),
    "out.CSV.gz": lambda path: pd.read_csv(path, **AS_TEXT),
    "out.tsv": lambda path: pd.read_csv(path, sep="\t", **AS_TEXT),
    "out.jsonl": lambda path: pd.read_json(path, lines=True, dtype=False),
    "out.parquet": pd.read_parquet,
    "out.xlsx": lambda path: pd.read_excel(path, **AS_TEXT),
}


def read_csv_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("output", PANDAS_READERS)
def test_pandas_reads_the_input_rows_unchanged(label_content, output):
    label_content(JSON_LINES, output, exact=True)
    frame = PANDAS_READERS[output](output)
    assert frame[["id", "text", "code"]].to_dict("records") == RECORDS
    results = FakePredictor().predict([record["text"] for record in RECORDS])
    assert list(frame["emotion"]) == [result["label"] for result in results]
    assert sorted(os.listdir()) == ["in.csv", output]


@pytest.mark.parametrize("output", PANDAS_READERS)
def test_a_header_with_no_rows_gives_an_empty_table(label_content, output):
    assert label_content("id,text\n", output).rows == 0
    assert len(PANDAS_READERS[output](output)) == 0


def test_formulas_are_escaped_and_counted(label_content):
    summary = label_content("text,=sum\n=1+1,-5\n@ann hi,+1.5e3\n+ more,-2+3\na=b,-4%\n", "out.csv")
    assert [row[:2] for row in read_csv_rows("out.csv")] == [
        ["text", "'=sum"],
        ["'=1+1", "-5"],
        ["'@ann hi", "+1.5e3"],
        ["'+ more", "'-2+3"],
        ["a=b", "-4%"],
    ]
    assert summary.escaped_formulas == 5


def test_a_workbook_holds_no_formula_and_rounds_no_id(label_content):
    label_content('{"text": "=1+1", "id": 1234567890123456789, "likes": 3}', "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active[2][:3]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        ("=1+1", "s"),
        ("1234567890123456789", "s"),
        (3, "n"),
    ]


def test_a_text_too_long_for_a_workbook_is_rejected_and_not_truncated(label_content):
    with pytest.raises(InputError, match="line 2: an xlsx cell holds 32,767"):
        label_content("text\n" + "a" * 40_000, "out.xlsx")


@pytest.mark.parametrize("output", PANDAS_READERS)
def test_control_characters_are_preserved_in_every_format(label_content, capsys, output):
    text = "a\0b\rc\x85_x0041_ \ud83d"
    summary = label_content(json.dumps({"id": "1", "text": text}), output)
    label_file(output)
    (line,) = capsys.readouterr().out.splitlines()
    exact = output == "out.jsonl"
    assert json.loads(line)["text"] == (text if exact else text.replace("\ud83d", "\ufffd"))
    assert summary.replaced_surrogates == (not exact)


def test_a_json_row_is_written_verbatim(label_content):
    verbatim = '{"text":"caf\\u00e9","n":1.10,"big":12345678901234567890123,"user":{"a":[1e2]}'
    label_content(verbatim + '}\n{"text": "b", "n": NaN, "late": true}\n', "out.jsonl")
    first, second = Path("out.jsonl").read_text().splitlines()
    assert first.startswith(verbatim + ', "emotion": ')
    assert second.startswith('{"text": "b", "n": null, "late": true, "emotion": ')
    label_file("in.csv", "out.csv")
    header, row, _ = read_csv_rows("out.csv")
    assert header[:5] == ["text", "n", "big", "user", "late"]
    assert row[:5] == ["café", "1.10", "12345678901234567890123", '{"a": [100.0]}', ""]


def test_json_columns_take_a_lossless_parquet_type(label_content):
    label_content(
        '{"text": "a", "id": 1234567890123456789, "x": 1, "mixed": 1234567890123456789}\n'
        '{"text": "b", "id": null, "x": 0.5, "mixed": 0.5}\n',
        "out.parquet",
    )
    assert pq.read_table("out.parquet", columns=["id", "x", "mixed"]).to_pydict() == {
        "id": [1234567890123456789, None],
        "x": [1.0, 0.5],
        "mixed": ["1234567890123456789", "0.5"],
    }


def test_parquet_keeps_its_types(label_content):
    table = pa.table(
        {
            "text": pa.array(["a", None, "c"]).dictionary_encode(),
            "at": pa.array([1, 2, None], pa.timestamp("ns", "UTC")),
            "day": [datetime.date(2020, 1, 2)] * 3,
            "price": [decimal.Decimal("1.10")] * 3,
            "tags": [["x"], [], None],
            "raw": [b"\xff"] * 3,
            "fraction": [0.5, float("inf"), None],
        }
    )
    buffer = io.BytesIO()
    pq.write_table(table, buffer, row_group_size=2)
    label_content(buffer.getvalue(), "out.parquet", name="in.parquet")
    written, original = pq.read_table("out.parquet"), pq.read_table("in.parquet")
    assert written.select(table.column_names).schema == original.schema
    assert written.select(table.column_names).to_pylist() == original.to_pylist()
    assert written["emotion"].is_null().to_pylist() == [False, True, False]
    for output in PANDAS_READERS:
        label_file("in.parquet", output)
        assert len(PANDAS_READERS[output](output)) == 3


def test_a_repeated_column_name_loses_no_cell(label_content, capsys):
    label_content("text,a,a\nx,1,2\n")
    row = json.loads(capsys.readouterr().out)
    assert (row["a"], row["a_2"]) == ("1", "2")


def test_a_terminal_gets_a_table_without_control_sequences(label_content, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "dumb")
    text = "[bold]so\x1b[2Jglad"
    label_content(f"text\n{text}\n")
    header, row = capsys.readouterr().out.splitlines()
    (result,) = FakePredictor().predict([text])
    assert header.split() == ["emotion", "confidence", "text"]
    confidence = f"{max(result['probs'].values()):.2f}"
    assert row.split() == [result["label"], confidence, "[bold]so", "[2Jglad"]


def test_an_iest_submission_has_one_label_on_each_line(label_content):
    label_content("joy\tone\njoy\ttwo\n", "submission.labels")
    expected = [result["label"] for result in FakePredictor().predict(["one", "two"])]
    assert Path("submission.labels").read_text().splitlines() == expected


def test_an_emoint_submission_from_several_files(label_content):
    Path("a.txt").write_text('1\t"one\tjoy\tNONE\n')
    Path("b.txt").write_text("ID\tTweet\tAffect Dimension\tIntensity Score\n2\ttwo\tfear\tNONE\n")
    label_file("*.txt", "submission.zip", ModelOptions(["intensity"]))
    one, two = (r["intensity"] for r in FakePredictor("intensity").predict(['"one', "two"]))
    with zipfile.ZipFile("submission.zip") as archive:
        assert {name: archive.read(name).decode() for name in archive.namelist()} == {
            "joy-pred.txt": f'1\t"one\tjoy\t{one["joy"]:.6f}\n',
            "fear-pred.txt": f"2\ttwo\tfear\t{two['fear']:.6f}\n",
        }


@pytest.mark.parametrize(
    "content, output, models, message",
    [
        ("id,text\n1,\n", "a.labels", {}, "line 2: the text is empty"),
        ("text\na\n", "a.labels", {"labels": {"pride": ["proud"]}}, "needs a classifier of anger"),
        ("text\na\n", "a.labels", {"min_confidence": 0.5}, "leave out --min-confidence"),
        ("text\na\n", "a.labels", {"archives": ["multi_label"]}, "exactly one label"),
        ("text\na\n", "a.zip", {"archives": ["intensity"]}, "needs rows of id, tweet"),
        ("1\ta\tjoy\tNONE\n", "a.zip", {}, "needs an intensity model"),
    ],
)
def test_a_submission_that_cannot_be_scored_is_rejected(
    label_content, content, output, models, message
):
    with pytest.raises(InputError, match=message):
        label_content(content, output, models=ModelOptions(**models))
    assert not Path(output).exists()


def test_an_emoint_submission_matches_synonyms_and_skips_no_row(label_content):
    texts = ["@pip", "Мне так грустно без тебя"]
    content = "".join(f"{index}\t{text}\tsadness\tNONE\n" for index, text in enumerate(texts))
    label_content(content, "out.zip", name="in.txt", models=ModelOptions(["multi_label"]))
    predictor = FakePredictor("multi_label")
    expected = [r["intensity"]["sad"] for r in predictor.task.decode(predictor.run(texts).scores)]
    lines = zipfile.Path("out.zip", "sadness-pred.txt").read_text("utf-8").splitlines()
    assert [float(line.split("\t")[3]) for line in lines] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("output", PANDAS_READERS)
def test_several_emotions_are_a_list_or_comma_separated(label_content, output):
    texts = [f"day {index}" for index in range(60)]
    content = "text\n" + "\n".join([*texts, "[deleted]"])
    label_content(content, output, models=ModelOptions(["multi_label"]))
    frame = PANDAS_READERS[output](output)
    expected = [result["labels"] for result in FakePredictor("multi_label").predict(texts)]
    assert {0, 1, 2} <= set(map(len, expected))
    if output.endswith((".jsonl", ".parquet")):
        assert list(map(list, frame["emotions"][:-1])) == expected
    else:
        assert list(frame["emotions"][:-1]) == list(map(",".join, expected))
    assert frame["skipped"].iloc[-1] == "no_words"


@pytest.mark.parametrize(
    "suffix, module", [("bz2", "bz2"), ("xz", "lzma"), ("zst", "compression.zstd")]
)
def test_a_compression_suffix_compresses_the_output(label_content, suffix, module):
    decompress = pytest.importorskip(module).decompress
    label_content("text\na\n", f"out.csv.{suffix}")
    label_file("in.csv", "out.csv")
    assert decompress(Path(f"out.csv.{suffix}").read_bytes()) == Path("out.csv").read_bytes()


def test_the_terminal_table_shows_further_emotions_intensity_and_skip_reasons(
    label_content, capsys
):
    texts = [f"day {index}" for index in range(20)]
    content = "text\n" + "\n".join(["[deleted]", ":smile: Мне так грустно без тебя", *texts])
    label_content(content, format="table", models=ModelOptions(["multi_label"]))
    header, *lines = capsys.readouterr().out.splitlines()
    assert header.split() == ["emotion", "confidence", "intensity", "also", "text"]
    words = " ".join(" ".join(lines).split())
    assert "[deleted] (skipped: no words) :smile: Мне" in words
    assert "(skipped: not English)" in words
    results = FakePredictor("multi_label").predict(texts)
    text, result = next(
        pair for pair in zip(texts, results, strict=True) if len(pair[1]["labels"]) == 2
    )
    first, second = result["labels"]
    scores = f"{result['probs'][first]:.2f} {result['intensity'][first]:.2f}"
    assert f"{first} {scores} {second} {text}" in words
