import csv
import gzip
import io
import json
import sys

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables import ReadOptions, open_table, read_columns

HEADER = ["id", "Text", "code"]
ROWS = [
    ["1234567890123456789", '"Never again", she said; café', "007"],
    ["2", "two\nlines\twith a tab", "1.10"],
    ["3", "NA", "null"],
    ["4", "", "x"],
]


def format_delimited(separator=",", line_end="\n", rows=(HEADER, *ROWS), **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator=line_end, **dialect).writerows(rows)
    return buffer.getvalue()


def create_workbook(**sheets):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


JSON_LINES = "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS)
PARQUET = pd.DataFrame(ROWS, columns=HEADER).to_parquet(index=False)
VARIANTS = {
    "clean.csv": format_delimited(),
    "bom.csv": "\ufeff" + format_delimited(),
    "crlf.csv": format_delimited(line_end="\r\n"),
    "mac.csv": format_delimited(line_end="\r\n").replace("\r\n", "\r"),
    "semicolons.csv": format_delimited(";"),
    "bars.csv": format_delimited("|"),
    "all quoted.csv": format_delimited(quoting=csv.QUOTE_ALL),
    "excel.csv": format_delimited(";", "\r\n").encode("cp1252"),
    "excel unicode.txt": format_delimited("\t", "\r\n").encode("utf-16"),
    "separator hint.csv": "sep=;\n" + format_delimited(";"),
    "title.csv": '"Posts" of May,,\nExported by:,me,\n\n' + format_delimited(),
    "blank rows.csv": format_delimited(
        rows=[[], HEADER, ROWS[0], [], ["", " ", ""], *ROWS[1:], []]
    ),
    "padded.csv": format_delimited(rows=[["", *row, "", ""] for row in [HEADER, *ROWS]]),
    "quoted.tsv": format_delimited("\t"),
    "misnamed.tsv": format_delimited(),
    "no suffix": format_delimited(),
    "compressed.csv.gz": gzip.compress(format_delimited().encode()),
    "clean.jsonl": JSON_LINES,
    "windows.json": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "clean.parquet": PARQUET,
    "compressed.parquet.gz": gzip.compress(PARQUET),
    "clean.xlsx": create_workbook(posts=[HEADER, *ROWS]),
    "title_like_a_name.csv": "Tweet\n\n" + format_delimited(),
    "metadata_like_names.csv": "Content,Customer tweets\n" + format_delimited(),
    "title_like_a_name.xlsx": create_workbook(posts=[["Tweet"], [], HEADER, *ROWS]),
    "title.xlsx": create_workbook(about=[["Read me"]], posts=[["May"], [], HEADER, [], *ROWS]),
}


def encode_content(content):
    return content if isinstance(content, bytes) else content.encode(errors="surrogatepass")


def read_path(path, **options):
    with open_table(path, ReadOptions(**options)) as table:
        rows = [["" if cell is None else cell for cell in row.cells] for row in table.iter_rows()]
        return [table.columns, *rows]


@pytest.fixture
def read_content(tmp_path):
    def read_content(name, content, **options):
        (tmp_path / name).write_bytes(encode_content(content))
        return read_path(tmp_path / name, **options)

    return read_content


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_gives_the_reference_table(read_content, name):
    assert read_content(name, VARIANTS[name]) == [HEADER, *ROWS]


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_is_read_from_standard_input(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(encode_content(VARIANTS[name]))))
    assert read_path("-") == [HEADER, *ROWS]


@pytest.mark.parametrize(
    "tweets",
    [
        ['"opens', "middle", 'closes"'],
        ['"never closed', "next"],
        ['"Quoted" and more', '"a, b"'],
        ['"all of it"', "next"],
    ],
)
def test_quotes_in_unquoted_tsv_are_literal(read_content, tweets):
    rows = [["id", "tweet"], *([str(number), tweet] for number, tweet in enumerate(tweets))]
    assert read_content("a.tsv", "".join("\t".join(row) + "\n" for row in rows)) == rows


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt", "a.jsonl"])
@pytest.mark.parametrize("text", ["a\0b é", "cut \ud83d é", "a\x85b\u2028c"])
def test_control_characters_and_surrogates_are_preserved(read_content, name, text):
    content = json.dumps({"text": text}) if name == "a.jsonl" else f"text\n{text}\n"
    assert read_content(name, content) == [["text"], [text]]


def test_single_column_is_not_split(read_content):
    assert read_content("a.csv", 'text\nwell, well\n""\n\nlast\n')[1:] == [
        ["well, well"],
        [""],
        ["last"],
    ]


def test_spaces_after_the_separator(read_content):
    assert read_content("a.csv", 'id, text\n1, "a, b"\n') == [["id", "text"], ["1", "a, b"]]


def test_plain_lines_are_preserved(read_content):
    lines = ['{"lol"}, she said', "", '"text', "text", "so, text", "last"]
    assert read_content("a.txt", "\n".join(lines) + "\n\n \n") == [
        ["text"],
        *([line] for line in lines),
    ]


def test_data_row_with_the_value_text_is_not_the_header(read_content):
    with pytest.raises(InputError, match="its columns are 'kind', 'body'"):
        read_content("a.csv", "kind,body\nphoto,look\ntext,hello\nphoto,again\n")


def test_options(read_content):
    assert read_content("a.csv", "4,a\n0,b\n", header=False, text_column="column_2")[1] == [
        "4",
        "a",
    ]
    assert read_content("a.csv", "text\nb\n", format="lines")[1:] == [["text"], ["b"]]
    assert read_content("a.csv", "text\nда\n".encode("cp1251"), encoding="cp1251")[1] == ["да"]
    two_sheets = create_workbook(a=[["text"], ["1"]], b=[["text"], ["2"]])
    assert read_content("a.xlsx", two_sheets, sheet="b")[1] == ["2"]
    with pytest.raises(InputError, match="--sheet does not apply"):
        read_content("a.csv", "text\nb\n", sheet="b")


def test_formula_without_a_result_is_read_as_text(read_content):
    assert read_content("a.xlsx", create_workbook(a=[["text"], ["=) yay"], ["a_x000D_b"]]))[1:] == [
        ["=) yay"],
        ["a\rb"],
    ]


def test_unnamed_column_with_values_is_kept(read_content):
    assert read_content("a.csv", ",text,\n0,a,note\n") == [["", "text", ""], ["0", "a", "note"]]
    assert read_content("a.xlsx", create_workbook(a=[["text"], ["a", "note"]])) == [
        ["text", ""],
        ["a", "note"],
    ]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.csv", "id;body\n1;a\n", "its columns are 'id', 'body'.*--text-column"),
        ("a.txt", "id,body\n1,a\n", "its columns are 'id', 'body'.*--input-format lines"),
        ("a.txt", "May\n1\ta\n2\tb\n", "has no text column.*--no-header"),
        ("a.csv", "mood\nglad\ncontent\nlow\n", "its columns are 'mood'"),
        ("a.jsonl", '{"body": "a"}\n', "its columns are 'body'"),
        ("a.csv", 'id,text\n1,a\n2,"open\n3,b\n', "line 3: a cell opens with a quote"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,well, well\n', "line 4: found 3 cells under a header of 2"),
        ("a.csv", "id,text\n1,a\rb\n", "line 2: a carriage return"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b\n', "line 2: this is not JSON"),
        ("a.jsonl", '{"text": "a"}\nnull\n', "line 2: found null"),
        ("a.jsonl", '{"text": ' + "[" * 10_000, "line 1: this is not JSON"),
        ("a.csv", "\n", "is empty"),
        ("a.csv", "text" + ",a" * 20_000, "limit of 16,384 columns"),
        ("a.parquet", PARQUET[:-20], "not a complete Parquet file"),
        ("a.xlsx", VARIANTS["clean.xlsx"][:-50], "not a complete xlsx workbook"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as xlsx"),
        ("a.txt", "sad\ta\nfear\tb\nc\n", "line 3: expected label, text; found 1 cells"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_error_names_the_cause(read_content, name, content, message):
    with pytest.raises(InputError, match=message):
        read_content(name, content)


def test_skipped_title_and_short_row_are_logged(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("May\nid,text\n1,broken\nline\n")
    assert list(read_columns(tmp_path / "a.csv", None, None)) == [
        (3, "broken", None),
        (4, None, None),
    ]
    assert "header is on line 2" in caplog.text
    assert "Line 4 is the first with fewer cells" in caplog.text


def test_read_columns(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"Full Text": "a", "Label": 1.50}\n{"Full Text": null, "mood": "ok"}\n')
    assert list(read_columns(path, None, None)) == [(1, "a", "1.50"), (2, None, None)]
    assert list(read_columns(path, "mood", "mood"))[1] == (2, "ok", "ok")
    with pytest.raises(InputError, match="no label column 'tag'; its columns are 'Full Text'"):
        list(read_columns(path, None, "tag"))


def test_iest_dummy_column_is_not_read_as_labels(read_content, tmp_path):
    assert read_content("trial.csv", "joy\ta\njoy\tb\n")[0] == ["dummy_label", "text"]
    assert [row[2] for row in read_columns(tmp_path / "trial.csv", None, None)] == [None, None]
    (tmp_path / "trial.labels").write_text("sad\nfear\n")
    assert [row[2] for row in read_columns(tmp_path / "trial.csv", None, None)] == ["sad", "fear"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    texts=st.lists(st.text('ab ",;\t\n|é😀', max_size=6), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
)
def test_csv_module_output_round_trips(tmp_path_factory, texts, separator):
    rows = [["id", "text", "n"], *([str(number), text, "n"] for number, text in enumerate(texts))]
    path = tmp_path_factory.getbasetemp() / "generated.csv"
    path.write_bytes(format_delimited(separator, rows=rows).encode())
    assert read_path(path) == rows


def test_workbook_with_a_text_format_is_rejected(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(create_workbook(posts=[["joy", "one"]]))
    with pytest.raises(InputError, match="a.xlsx is a workbook"):
        open_table(tmp_path / "a.xlsx", ReadOptions(format="iest")).__enter__()
