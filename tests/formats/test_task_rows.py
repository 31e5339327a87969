import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iest_plugin.common.errors import InputError
from iest_plugin.formats.emoint import read_emoint
from iest_plugin.formats.iest import LABELS, read_iest
from iest_plugin.formats.tables import open_table

tweets = st.lists(st.text('ab ,;"😭', max_size=8).map("@{}".format), min_size=3, max_size=6)
save_options = st.fixed_dictionaries(
    {
        "separator": st.sampled_from("\t,;"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "title": st.sampled_from([[], [["March sample"], []]]),
        "padding": st.integers(0, 2),
    }
)


def save_rows(path, rows, separator, quoting, title, padding):
    width, text = len(rows[0]) + padding, io.StringIO()
    padded = [row + [""] * (width - len(row)) for row in title + rows]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(padded)
    path.write_bytes(text.getvalue().encode())
    return path


def read_table_summary(path):
    with open_table(path) as table:
        return table.format, [row.cells for row in table.iter_rows()], bool(table.notes)


@given(tweets, save_options)
def test_iest_saved_by_a_spreadsheet(tmp_path_factory, texts, options):
    rows = [[label, text] for label, text in zip(LABELS, texts, strict=False)]
    path = save_rows(tmp_path_factory.mktemp("iest") / "a.csv", rows, **options)
    assert [[row.label, row.text] for row in read_iest(path, True)] == rows
    assert read_table_summary(path) == ("iest", rows, bool(options["title"]))


@given(tweets, save_options)
def test_emoint_saved_by_a_spreadsheet(tmp_path_factory, texts, options):
    rows = [[f"00{number}", text, "fear", "0,25"] for number, text in enumerate(texts)]
    path = save_rows(tmp_path_factory.mktemp("emoint") / "a.txt", rows, **options)
    assert [row[2:] for row in read_emoint(path, True)] == [(*row[:3], 0.25) for row in rows]
    assert read_table_summary(path) == ("emoint", rows, bool(options["title"]))


@pytest.mark.parametrize(
    "content, format",
    [
        ("sad, but true\njoy, at last\n", "lines"),
        ("joy,finally\n", "lines"),
        ("we won\nwe lost\njoy\tonce\n", "lines"),
        ("label,text\njoy,one\nsad,two\n", "csv"),
        (",text\njoy,one\nsad,two\n", "csv"),
    ],
)
def test_other_files_are_not_detected_as_a_task_layout(tmp_path, content, format):
    (tmp_path / "a.txt").write_text(content)
    assert read_table_summary(tmp_path / "a.txt")[0] == format


def test_padded_label_column_is_not_detected_as_iest(tmp_path):
    (tmp_path / "a.csv").write_text("prediction,\njoy,\nsad,\n")
    with pytest.raises(InputError, match="its columns are 'prediction'"):
        read_table_summary(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "first", ["joy one", "so [#TRIGGERWORD#]", "7 so glad joy 0.5", "7\tone\ttwo\tjoy\t0.5"]
)
def test_malformed_first_row_is_not_a_title(tmp_path, first):
    is_emoint, path = first.startswith("7"), tmp_path / "a.txt"
    path.write_text(f"{first}\n" + 3 * ("8\tx\tfear\t0.5\n" if is_emoint else "sad\tx\n"))
    for read_file in (
        read_table_summary,
        lambda p: list((read_emoint if is_emoint else read_iest)(p, True)),
    ):
        with pytest.raises(InputError, match="a.txt, line 1: "):
            read_file(path)


def test_first_row_with_an_invalid_label_is_data(tmp_path):
    (tmp_path / "a.txt").write_text("jyo\tso [#TRIGGERWORD#]\nsad\tx\nsad\ty\n")
    assert [label for label, _ in read_table_summary(tmp_path / "a.txt")[1]] == [
        "jyo",
        "sad",
        "sad",
    ]


@pytest.mark.parametrize("third", ["", "\tnotes"])
def test_header_with_custom_names_is_not_data(tmp_path, third):
    (tmp_path / "a.txt").write_text(f"mood\tbody{third}\nsad\tx\nsad\ty\n")
    with pytest.raises(InputError, match="its columns are 'mood', 'body'"):
        read_table_summary(tmp_path / "a.txt")


def test_title_is_logged(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("March sample\n\nsad\tone\nfear\ttwo\n")
    assert [row.line for row in read_iest(tmp_path / "a.csv", True)] == [3, 4]
    assert "a.csv: The first tweet is on line 3" in caplog.text


@pytest.mark.parametrize(
    "read_file", [read_table_summary, lambda path: list(read_iest(path, True))]
)
def test_unquoted_separator_is_reported(tmp_path, read_file):
    (tmp_path / "a.csv").write_text("sad,one\nfear,two\njoy,three, four\n")
    with pytest.raises(InputError, match="a.csv, line 3: .*3 cells.*needs quotes"):
        read_file(tmp_path / "a.csv")
