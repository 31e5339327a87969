import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables import ReadOptions, delimited_arrow, open_table
from iest_plugin.formats.tables.grid import Grid


def read_batches(table, indices):
    batches = list(table.iter_record_batches(indices))
    columns = [
        [cell for batch in batches for cell in batch[i].to_pylist()] for i in range(len(indices))
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def read_rows(table, indices):
    return [[row.cells[index] for index in indices] for row in table.iter_rows()]


def get_outcome(read, path, indices):
    try:
        with open_table(path) as table:
            return read(table, indices), table.notes
    except InputError as error:
        return str(error)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    rows=st.lists(
        st.one_of(
            st.lists(
                st.sampled_from(["a", "", "é", '"x\n""y"","', '""', " "]), min_size=3, max_size=3
            ),
            st.lists(st.text('a" \r\n\0\x85\x1c\ufeff', max_size=3), max_size=4),
            st.just(["id", "text", "n"]),
        ),
        max_size=8,
    ),
    separator=st.sampled_from(",\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    read_bytes=st.sampled_from([24, 1000]),
    indices=st.sampled_from([[2], [2, 1], [0, 1, 2]]),
)
def test_csv_batches_equal_rows_for_valid_and_malformed_input(
    tmp_path_factory, rows, separator, line_end, read_bytes, indices
):
    path = tmp_path_factory.getbasetemp() / "batches.csv"
    path.write_bytes(line_end.join(map(separator.join, [["id", "text", "n"], *rows])).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited_arrow, "_READ_BYTES", read_bytes)
        assert get_outcome(read_batches, path, indices) == get_outcome(read_rows, path, indices)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("prefix", ["", "\ufeff", "Title\n\n"])
def test_regular_csv_does_not_use_the_row_reader(tmp_path, monkeypatch, separator, prefix):
    rows = [[str(index), f'say "hi",\n{index} 😀', ""] for index in range(50)]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([["id", "text", "emotion"], *rows])
    (tmp_path / "a.csv").write_bytes((prefix + buffer.getvalue()).encode())
    monkeypatch.setattr(delimited_arrow, "_READ_BYTES", 200)
    with open_table(tmp_path / "a.csv") as table:
        monkeypatch.delattr(Grid, "iter_rows")
        assert read_batches(table, [0, 1, 2]) == rows


def test_invalid_byte_in_an_unselected_column_is_reported(tmp_path):
    (tmp_path / "a.csv").write_bytes("id,text\n1,😀\n".encode() + b"2,a\n" * 40_000 + b"3,\xe9\n")
    assert "line 40003: this is not utf-8" in get_outcome(read_batches, tmp_path / "a.csv", [0])


def test_parquet_batches_keep_types_and_order(tmp_path):
    data = pa.table({"n": [1, 2], "a.b": [0.5, None], "text": [b"x", None], "tags": [["a"], []]})
    pq.write_table(data, tmp_path / "a.parquet")
    with open_table(tmp_path / "a.parquet") as table:
        assert read_batches(table, [3, 2, 1, 0]) == [[["a"], "x", 0.5, 1], [[], None, None, 2]]


def test_json_batches_are_strings_and_include_requested_paths(tmp_path):
    records = [{"p": 0.5, "user": {"city": "Oslo"}, "tags": ["a"]}, {"p": None, "user": None}]
    (tmp_path / "a.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    options = ReadOptions(require_text=False, header_names=("user.city",))
    with open_table(tmp_path / "a.jsonl", options) as table:
        indices = list(map(table.columns.index, ["user.city", "p", "tags"]))
        assert read_batches(table, indices) == [["Oslo", "0.5", '["a"]'], [None, None, None]]
        assert str(table.create_row_error(1, "cause")).endswith("a.jsonl, line 3: cause")
