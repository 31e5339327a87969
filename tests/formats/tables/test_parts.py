import bz2
import gzip
import io
import lzma
import os
import sys
import tempfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from compression import zstd

from iest_plugin.common.errors import InputError
from iest_plugin.formats.paths import find_input_files
from iest_plugin.formats.tables import open_table, read_columns
from tests.formats.helpers import convert_table, create_zip, read_notes, read_records, read_texts

CSV = b"id,text\n1,a\n2,b\n"


def compress_with_long_window(content):
    """Compress as `zstd --long=31` does from a pipe: the frame declares a 2 GB window."""

    compressor = zstd.ZstdCompressor()
    frame = bytearray(compressor.compress(content) + compressor.flush())
    frame[5] = (31 - 10) << 3  # The window descriptor of RFC 8878.
    with pytest.raises(zstd.ZstdError, match="too much memory"):
        zstd.decompress(bytes(frame))
    return bytes(frame)


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": compress_with_long_window,
    "zip": lambda content: create_zip({"a": content, "__MACOSX/._a": b"\0\5"}),
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize(
    "content",
    [CSV, b'["a", "b"]', b"sad\ta\nfear\tb\n", pd.DataFrame({"text": ["a", "b"]}).to_parquet()],
    ids=["csv", "json", "iest", "parquet"],
)
def test_compressed_file_and_pipe(write_file, monkeypatch, suffix, content):
    compressed = COMPRESSORS[suffix](content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(compressed)))
    for path in (write_file(f"a.{suffix}", compressed), "-"):
        assert [text for _, text, _ in read_columns(path, None, None)] == ["a", "b"]


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("corrupt", [lambda b: b[:-9], lambda b: b[:34] + bytes(30) + b[64:]])
def test_corrupt_compression_is_reported(write_file, suffix, corrupt):
    content = corrupt(COMPRESSORS[suffix](CSV + b"".join(b"%d,c\n" % n for n in range(300))))
    with pytest.raises(InputError, match="incomplete|not a complete"):
        read_texts(write_file(f"a.{suffix}", content))


@pytest.mark.parametrize("pattern", ["parts", "parts/*.csv*", "parts.zip"])
def test_parts_are_read_in_numeric_order(write_file, tmp_path, pattern):
    members = {
        "p10.csv": b"text;id\nd;4\n",
        "p2.csv.gz": gzip.compress(b"id,text\n3,c\n"),
        "p1.csv": CSV,
        "p3.csv": b"",
        "README.txt": b"Notes",
        "_SUCCESS": b"",
    }
    for name, content in members.items():
        write_file(f"parts/{name}", content)
    write_file("parts.zip", create_zip(members))
    expected = [{"id": str(number), "text": text} for number, text in enumerate("abcd", 1)]
    assert read_records(tmp_path / pattern) == expected
    assert "Read 3 files" in read_notes(tmp_path / pattern)
    with open_table(tmp_path / pattern) as table:
        assert pa.Table.from_batches(table.iter_record_batches([0, 1])).to_pylist() == expected
        assert "p10.csv, line 2: x" in str(table.create_row_error(3, "x"))
        assert "line 2 of " in str(InputError.at("a", list(table.iter_rows())[3].line, "x"))


def test_json_parts_have_the_union_of_their_keys(write_file, tmp_path):
    write_file("a.jsonl", '{"text": "a"}')
    write_file("b.json", '[{"n": 1, "text": "b"}]')
    write_file("out.csv.unfinished/c.jsonl", '{"text": "checkpoint"}')
    assert read_records(tmp_path) == [{"text": "a", "n": None}, {"text": "b", "n": 1}]
    assert list(map(os.path.basename, find_input_files(tmp_path))) == ["a.jsonl", "b.json"]


def test_partitioned_parquet_keeps_its_keys_and_unifies_types(write_file, tmp_path):
    parts = {
        "city=Oslo": {"text": ["a"], "n": [None]},
        "city=New%20York": {"n": [1], "text": ["b"]},
    }
    for directory, columns in parts.items():
        write_file(f"{directory}/part-0.parquet", pd.DataFrame(columns).to_parquet())
    assert pq.read_table(io.BytesIO(convert_table(tmp_path, "parquet"))).to_pylist() == [
        {"n": 1, "text": "b", "city": "New York", "emotion": "joy"},
        {"n": None, "text": "a", "city": "Oslo", "emotion": "joy"},
    ]


@pytest.mark.parametrize(
    "members, message",
    [
        ({"a.csv": CSV, "b.csv": b"text,n\nc,3\n"}, "b.csv has the columns 'text', 'n'"),
        ({"a.csv": CSV, "b.json": b'["c"]'}, "a.csv is csv but .*b.json is jsonl"),
        ({"a.csv": CSV, "b.csv": b"id,text\n3,c,d\n"}, "a.zip: b.csv, line 2: found 3 cells"),
        ({}, "contains no data files"),
        ({"word/document.xml": b"<a/>", "_rels/.rels": b""}, "is a Word document"),
        ({"META-INF/manifest.xml": b"<a/>"}, "is an OpenDocument file"),
    ],
)
def test_unusable_zip_is_reported(write_file, members, message):
    with pytest.raises(InputError, match=message):
        read_texts(write_file("a.zip", create_zip(members)))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can reopen an unlinked file.")
def test_piped_input_has_no_name_in_the_temporary_directory(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CSV)))
    with open_table("-") as table:
        assert len(list(table.iter_rows())) == 2
        assert list(tmp_path.iterdir()) == []
