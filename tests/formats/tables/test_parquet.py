import datetime
import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from iest_plugin.formats.tables import MissingTextColumnError, open_table
from iest_plugin.formats.tables.writing import create_encoder
from tests.formats.helpers import convert_table, read_records, read_texts


@pytest.fixture
def write_parquet(tmp_path):
    def write_parquet(columns, **options):
        pq.write_table(pa.table(columns), tmp_path / "a.parquet", **options)
        return tmp_path / "a.parquet"

    return write_parquet


def test_int96_timestamp_outside_the_nanosecond_range(write_parquet):
    columns = {"text": ["a"], "end": [datetime.datetime(9999, 12, 31)]}
    path = write_parquet(columns, use_deprecated_int96_timestamps=True, store_schema=False)
    assert b"9999-12-31T00:00:00" in convert_table(path, "csv")
    output = pq.read_table(io.BytesIO(convert_table(path, "parquet")))
    assert output["end"].to_pylist() == columns["end"]


@pytest.mark.parametrize(
    "index, expected",
    [
        (pd.RangeIndex(3), {}),
        (pd.RangeIndex(0, 6, 2), {"index": 4}),
        (pd.RangeIndex(3, name="row"), {"row": 2}),
        (pd.Index(["x", "y", "z"], name="key"), {"key": "z"}),
    ],
)
def test_pandas_index_is_a_column(write_file, index, expected):
    path = write_file("a.parquet", pd.DataFrame({"text": list("abc")}, index).to_parquet())
    assert read_records(path)[2] == {"text": "c"} | expected


def test_binary_text_is_decoded_and_other_binary_is_base64(write_parquet):
    path = write_parquet({"text": ["é".encode()], "name": [b"ann"], "hash": [b"\xff\0"]})
    assert convert_table(path, "csv").decode().splitlines()[1] == "é,ann,/wA=,joy"
    assert pq.read_table(io.BytesIO(convert_table(path, "parquet")))["text"].type == pa.binary()


def test_dotted_path_into_a_struct(write_parquet):
    path = write_parquet({"item": [{"body": "a"}, None]})
    assert read_texts(path, text_column="item.body") == ["a", None]
    with pytest.raises(MissingTextColumnError):
        read_texts(path, text_column="item.other")


@pytest.mark.parametrize("small_row_count", [0, 100])
def test_large_cells_give_small_chunks_and_row_groups(write_parquet, small_row_count):
    cells = [""] * small_row_count + [f"{index:050000}" for index in range(800)]
    stream = io.BytesIO()
    with open_table(write_parquet({"text": ["a"] * len(cells), "raw": cells})) as table:
        encoder = create_encoder("parquet", table, {})
        with encoder.open_writer(stream) as write:
            for chunk in table.iter_chunks():
                assert chunk.batch.nbytes < 4_000_000
                write(encoder.encode(chunk, []))
    metadata = pq.read_metadata(stream)
    assert metadata.num_rows == len(cells) and metadata.num_row_groups > 1


def test_parquet_output_from_json_with_nested_and_empty_columns(write_file):
    path = write_file("a.jsonl", '{"text": "a", "tags": ["x"], "none": null, "x": 1.10}')
    (row,) = pq.read_table(io.BytesIO(convert_table(path, "parquet"))).to_pylist()
    assert row == {"text": "a", "tags": '["x"]', "none": None, "x": 1.1, "emotion": "joy"}
