import codecs
import csv
import io
import json
import pickle
import tempfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables import open_table
from iest_plugin.formats.tables.writing import ENCODERS, create_encoder, write_csv
from tests.formats.helpers import CASES_DIRECTORY, convert_table, format_json_lines, read_texts

ADDED_TYPES = {"emotions": list[str], "p": float, "truncated": bool, "contributions": list}
ADDED_COLUMNS = [
    [["joy", "sad"], [], None],
    np.array([0.1 + 0.2, 1e-6, np.nan]),
    [True, False, None],
    [[{"token": "a"}], [], None],
]


def encode_with_pickling(path, format):
    """Encode as a worker process does, which receives and returns pickles."""
    stream = io.BytesIO()
    with open_table(path) as table:
        encoder = create_encoder(format, table, ADDED_TYPES)
        with encoder.open_writer(stream) as write:
            for chunk in table.iter_chunks():
                worker_encoder, chunk = pickle.loads(pickle.dumps((encoder, chunk)))
                write(pickle.loads(pickle.dumps(worker_encoder.encode(chunk, ADDED_COLUMNS))))
    return stream.getvalue()


@pytest.mark.parametrize(
    "name", ["exports/tweets.js", "exports/twarc2_pages.jsonl", "files/range_index.parquet"]
)
def test_added_columns_in_every_format(name):
    outputs = {format: encode_with_pickling(CASES_DIRECTORY / name, format) for format in ENCODERS}
    for format, separator in (("csv", ","), ("tsv", "\t")):
        rows = csv.reader(io.StringIO(outputs[format].decode()), delimiter=separator)
        assert [row[-4:] for row in rows] == [
            list(ADDED_TYPES),
            ["joy,sad", "0.30000000000000004", "true", '[{"token": "a"}]'],
            ["", "1e-6", "false", "[]"],
            ["", "", "", ""],
        ]
    assert [list(json.loads(line).values())[-4:] for line in outputs["jsonl"].splitlines()] == [
        [["joy", "sad"], 0.1 + 0.2, True, [{"token": "a"}]],
        [[], 1e-6, False, []],
        [None] * 4,
    ]
    rows = pq.read_table(io.BytesIO(outputs["parquet"])).to_pylist()
    assert [list(row.values())[-4:] for row in rows] == [
        [["joy", "sad"], 0.1 + 0.2, True, '[{"token": "a"}]'],
        [[], 1e-6, False, "[]"],
        [None] * 4,
    ]
    rows = list(openpyxl.load_workbook(io.BytesIO(outputs["xlsx"])).active.values)
    assert rows[1][-4:] == ("joy,sad", 0.1 + 0.2, True, '[{"token": "a"}]')
    assert rows[3][-4:] == (None,) * 4


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.lists(st.text('a,"\r\n\t\0 😀', max_size=4), min_size=2, max_size=2), max_size=4)
)
def test_csv_equals_the_csv_module(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_csv(path, ["a", "b"], rows)
    expected = []
    for row in [["a", "b"], *rows]:
        csv.writer(buffer := io.StringIO()).writerow(row)
        expected.append(buffer.getvalue().removesuffix("\r\n") + "\n")
    assert path.read_bytes().decode() == "".join(expected)


def test_empty_cell_of_a_single_column_is_not_a_blank_line(tmp_path):
    write_csv(tmp_path / "a.csv", ["text"], [["a"], [""], ["=b"]])
    assert read_texts(tmp_path / "a.csv") == ["a", "", "'=b"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from([*"<&\r\n\0 😀_", "_x0041", "_x0041_"]), max_size=4).map("".join),
        min_size=1,
        max_size=4,
    )
)
def test_xlsx_round_trip(tmp_path_factory, texts):
    directory = tmp_path_factory.getbasetemp()
    (directory / "a.jsonl").write_text(format_json_lines(*({"n": 1, "text": t} for t in texts)))
    (directory / "a.xlsx").write_bytes(convert_table(directory / "a.jsonl", "xlsx"))
    assert read_texts(directory / "a.xlsx") == texts


@pytest.mark.parametrize(
    "content, has_bom",
    [
        ("text\ncafé\n".encode(), False),
        ("text\ncafé\n".encode("utf-8-sig"), True),
        ("text\ncafé\n".encode("utf-16"), True),
        ("text\ncafé\n".encode("cp1252"), True),
        ((CASES_DIRECTORY / "files" / "hidden_sheet.xlsx").read_bytes(), True),
    ],
    ids=["utf-8", "bom", "utf-16", "cp1252", "xlsx"],
)
def test_csv_has_a_bom_for_spreadsheet_input(write_file, content, has_bom):
    path = write_file("a", content)
    assert convert_table(path, "csv").startswith(codecs.BOM_UTF8) == has_bom
    assert convert_table(path, "jsonl").startswith(b"{")


def test_xlsx_output_uses_no_temporary_file(write_file, monkeypatch):
    path = write_file("a.csv", "text\na\n")
    monkeypatch.setattr(tempfile, "tempdir", str(path.parent / "absent"))
    assert list(pd.read_excel(io.BytesIO(convert_table(path, "xlsx")))["text"]) == ["a"]


def test_xlsx_cell_limit_counts_utf16_code_units(write_file):
    with (
        open_table(write_file("a.csv", "text\n" + "😀" * 16_384)) as table,
        pytest.raises(InputError, match="line 2: an xlsx cell holds 32,767"),
    ):
        create_encoder("xlsx", table, {})
