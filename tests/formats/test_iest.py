from collections import Counter

import pytest

from iest_plugin.common.errors import InputError
from iest_plugin.formats.iest import read_iest
from tests.paths import SHARED, needs_real_data

DUMMY = "joy\tfirst\njoy\tsecond\n"


@pytest.fixture
def read_content(tmp_path):
    def read_content(content, labels=None, require_labels=True):
        (tmp_path / "trial-v3.csv").write_bytes(content.encode())
        if labels is not None:
            (tmp_path / "trial-v3.labels").write_text(labels)
        return list(read_iest(tmp_path / "trial-v3.csv", require_labels))

    return read_content


@pytest.mark.parametrize("tweets", [['"open quote\x85on', '"a, b"'], ['"a"', "b"]])
def test_quotes_that_are_not_csv_quoting_are_literal(read_content, tweets):
    rows = read_content("".join(f"sad\t{tweet}\n" for tweet in tweets))
    assert [row.text for row in rows] == tweets


def test_label_case_blank_rows_title_and_header_are_accepted(read_content):
    content = "\ufeffMy tweets\t\r\nLabel\tTweet\r\nSAD \tone\r\n\t\r\n\r\nJoy\ttwo\t\r\n"
    assert read_content(content) == [(3, "one", "sad"), (6, "two", "joy")]


@pytest.mark.parametrize("content", [DUMMY, "first\nsecond\n"])
def test_labels_are_read_from_the_labels_file(read_content, content):
    assert read_content(content, "Fear\nsad\n\n") == [(1, "first", "fear"), (2, "second", "sad")]


def test_dummy_column_is_not_read_as_labels(read_content):
    assert [row.label for row in read_content(DUMMY, require_labels=False)] == [None, None]
    with pytest.raises(InputError, match="dummy.*trial-v3.labels.*test-text-labels.csv"):
        read_content(DUMMY)


def test_row_with_only_a_text_has_no_label(read_content):
    assert read_content("just a text\n", require_labels=False) == [(1, "just a text", None)]


@pytest.mark.parametrize(
    "content, labels, message",
    [
        ("sad\tone\nhappy\ttwo\n", None, "csv, line 2: found the label 'happy'; expected one of"),
        ("sad\tone\ntwo\n", None, "csv, line 2: found no label"),
        ("sad\tone\nfear\t\n", None, "csv, line 2: .*no tweet"),
        ("sad\tone\tchecked\n", None, "csv, line 1: found 3 cells"),
        ("\n", None, "contains no tweets"),
        (DUMMY, "sad\n", "has 1 labels but .* has 2 tweets"),
        (DUMMY, "sad\nglad\n", "labels, line 2: found the label 'glad'"),
        ("sad\tone\nfear\ttwo\n", "sad\njoy\n", "line 2: the label is 'fear' here but 'joy' in"),
    ],
)
def test_error_names_file_line_and_cause(read_content, content, labels, message):
    with pytest.raises(InputError, match=message):
        read_content(content, labels)


@needs_real_data
def test_official_files():
    directory = SHARED / "data" / "iest"
    trial = Counter(row.label for row in read_iest(directory / "trial-v3.csv", True))
    assert trial == Counter((directory / "trial-v3.labels").read_text().split())
    assert len(list(read_iest(directory / "test-text-labels.csv", True))) == 28_757
