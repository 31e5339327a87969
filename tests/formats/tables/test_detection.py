import io
import pickle
import random
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables import MissingTextColumnError, ReadOptions, open_table
from tests.formats.helpers import read_notes, read_records, read_texts


def create_tar():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return stream.getvalue()


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.csv", "<!DOCTYPE html>\n<title>Sign in</title>", "is HTML"),
        ("a.xls", '<?xml version="1.0"?>\n<Workbook/>', "is XML"),
        ("a.txt", "{\\rtf1\\ansi so happy}", "is RTF"),
        ("a.txt", "<posts>\n <post>so happy</post>\n</posts>\n", "source code or markup"),
        ("a", "function f(a) {\n  // add one\n  return a + 1;\n}\n", "source code"),
        ("a", "#!/bin/sh\necho hello\n", "source code"),
        (
            "a.txt",
            Path(io.__file__).with_name("this.py").read_text().split('"""')[2],
            "source code",
        ),
        ("a.py", "pass\n", "source code"),
        ("a.csv", "```csv\ntext\na\n```\n", "line 1: found a Markdown code fence"),
        ("a.txt", random.Random(0).randbytes(2000), "binary content"),
        ("a.csv", pickle.dumps({"text": ["a"]}), "pickle"),
        ("a.txt", create_tar(), "tar archive"),
        ("a.txt", b"\x89PNG\r\n\x1a\n", "an image"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_code_markup_and_binary_content_are_rejected(write_file, name, content, message):
    with pytest.raises(InputError, match=message):
        read_texts(write_file(name, content))


@pytest.mark.parametrize(
    "texts",
    [
        ["<3 this", "<3 <3", ">:("],
        ["[sighs] again", '["sic"] he wrote'],
        ["so tired ;)", "ugh (again);", "me &amp;"],
        ["PAR1 on the last hole", "import tax is awful"],
        ["<user> thanks <url>", "<user> no"],
        ["me = happy", "monday = sad", "coffee = life"],
    ],
)
def test_texts_that_resemble_code_are_read(write_file, texts):
    assert read_texts(write_file("a.txt", "\n".join(texts))) == texts


def test_explicit_format_overrides_the_code_check(write_file):
    assert read_texts(write_file("a.py", "pass\n"), format="lines") == ["pass"]


@pytest.mark.parametrize(
    "content",
    [
        "tweet,ok then\nretweet,so sad\ntweet,I am furious\n",
        "2024-01-01,text,so happy\n2024-01-02,photo,so sad\n",
        "ann,tweet,so happy today\nbo,reply,so sad\n",
    ],
)
def test_data_row_is_not_used_as_the_header(write_file, content):
    with pytest.raises(InputError, match="line 1: .*--no-header"):
        read_texts(write_file("a.csv", content))


def test_header_with_numeric_names_is_accepted(write_file):
    assert read_texts(write_file("a.csv", "text,2019,Any other comment\nso sad,5,no idea\n")) == [
        "so sad"
    ]


def test_repeated_header_is_skipped_and_reported(write_file):
    path = write_file("a.csv", "id,text\n1,a\nid,text\n2,b\n")
    assert read_texts(path) == ["a", "b"]
    assert "Line 3 is the first repetition of the header" in read_notes(path)


@pytest.mark.parametrize(
    "name, content",
    [("a.csv", "Run 1\n\nid;label\n1;joy\n"), ("a.jsonl", '{"id": "1", "label": "joy"}')],
)
def test_table_without_a_text_column(write_file, name, content):
    path = write_file(name, content)
    with pytest.raises(MissingTextColumnError):
        read_texts(path)
    options = {"require_text": False, "header_names": ("label",)}
    assert read_records(path, **options) == [{"id": "1", "label": "joy"}]
    assert read_texts(path, **options) == [None]


def test_list_of_labels_in_a_csv_file_is_lines(write_file):
    with open_table(write_file("a.csv", "joy\nsad\n"), ReadOptions(require_text=False)) as table:
        assert (table.format, len(list(table.iter_rows()))) == ("lines", 2)


def test_csv_to_json_lines_imports_no_large_library(write_file):
    program = (
        "import sys; from tests.formats.helpers import convert_table;"
        "[convert_table(sys.argv[1], format) for format in ('csv', 'jsonl')];"
        "print({'pyarrow', 'pandas', 'openpyxl', 'torch'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, write_file("a.csv", "text\na\n")]
    assert subprocess.check_output(command, text=True, cwd=Path(__file__).parents[3]) == "set()\n"
