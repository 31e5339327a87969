import io
import json

import pandas as pd
import pytest

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables.records import find_record_text
from iest_plugin.formats.tables.writing import ENCODERS
from tests.formats.helpers import (
    CASES_DIRECTORY,
    convert_table,
    read_notes,
    read_records,
    read_texts,
)

EXPORTS, FILES = CASES_DIRECTORY / "exports", CASES_DIRECTORY / "files"
EXPECTED_POSTS = json.loads((EXPORTS / "expected.json").read_text())
EXPECTED_TEXTS = {
    "array.json": ["happy", "sad"],
    "array_of_strings.json": ["I am happy", "so sad"],
    "first_line_is_a_column_name.txt": ["I got the job", "so sad"],
    "hidden_sheet.xlsx": ["happy", "sad"],
    "nested.jsonl": ["happy"],
    "posts.zip": ["happy"],
    "range_index.parquet": ["happy", "sad", "wow"],
}
EXPECTED_ERRORS = {
    "cp1251.csv": "line 2: .*--encoding",
    "html_table.xls": "is HTML",
    "no_header.csv": "line 1: .*--no-header",
    "one_bad_byte.csv": "line 4: .*--encoding",
    "stray_quote.csv": "line 4: a cell opens with a quote",
}


def test_every_case_has_an_expected_result():
    assert {path.name for path in FILES.iterdir()} == {*EXPECTED_TEXTS, *EXPECTED_ERRORS}
    assert {path.name for path in EXPORTS.iterdir()} == {*EXPECTED_POSTS, "expected.json"}


@pytest.mark.parametrize("name", EXPECTED_POSTS)
def test_export_gives_full_texts(name):
    assert list(filter(None, read_texts(EXPORTS / name))) == EXPECTED_POSTS[name]


@pytest.mark.parametrize("name", EXPECTED_POSTS)
@pytest.mark.parametrize("format", ENCODERS)
def test_labelled_export_can_be_read_again(write_file, name, format):
    path = write_file(f"labelled.{format}", convert_table(EXPORTS / name, format))
    texts = [text.removeprefix("'") for text in read_texts(path) if text]
    assert texts == EXPECTED_POSTS[name]
    assert list(read_records(path)[0])[:5] == ["id", "time", "author", "language", "full_text"]


@pytest.mark.parametrize("name", [n for n in EXPECTED_POSTS if n.endswith(("jsonl", "ndjson"))])
def test_single_record_lookup_matches_the_table(name):
    records = list(map(json.loads, (EXPORTS / name).read_text().splitlines()))
    if "pages" in name:
        with pytest.raises(InputError, match="page of several posts under 'data'"):
            find_record_text(records[0])
    else:
        assert list(map(find_record_text, records)) == read_texts(EXPORTS / name)


@pytest.mark.parametrize("name", EXPECTED_TEXTS)
def test_file_gives_texts(name):
    assert read_texts(FILES / name) == EXPECTED_TEXTS[name]


@pytest.mark.parametrize("name", EXPECTED_ERRORS)
def test_file_gives_error(name):
    with pytest.raises(InputError, match=EXPECTED_ERRORS[name]):
        read_texts(FILES / name)


def test_suggested_options_resolve_the_errors():
    assert read_records(FILES / "cp1251.csv", encoding="cp1251")[0]["name"] == "Иван"
    texts = read_texts(FILES / "no_header.csv", header=False, text_column="column_3")
    assert texts == ["so happy today", "so sad", "I am furious"]


def test_header_of_a_text_file_is_reported():
    notes = read_notes(FILES / "first_line_is_a_column_name.txt")
    assert "Line 1 ('Content') was read as a header" in notes


@pytest.mark.parametrize(
    "format, read_frame",
    [
        ("csv", pd.read_csv),
        ("tsv", pd.read_table),
        ("jsonl", lambda stream: pd.read_json(stream, lines=True)),
        ("parquet", pd.read_parquet),
        ("xlsx", pd.read_excel),
    ],
)
def test_range_index_is_written(format, read_frame):
    frame = read_frame(io.BytesIO(convert_table(FILES / "range_index.parquet", format)))
    assert list(frame["post_id"]) == [101, 102, 103]
