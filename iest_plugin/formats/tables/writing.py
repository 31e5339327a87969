"""The entry points that write a table."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

from iest_plugin.common.atomic import write_atomically
from iest_plugin.common.errors import PathLike
from iest_plugin.formats.tables.chunks import group_rows
from iest_plugin.formats.tables.encoders.base import AddedTypes, EncodedChunk, Encoder
from iest_plugin.formats.tables.sources import ReadOptions, Source
from iest_plugin.formats.tables.table import Table

__all__ = ["ENCODERS", "EncodedChunk", "Encoder", "create_encoder", "write_csv"]

# The module and class for each output format. pyarrow is imported only if it is needed.
ENCODERS = {
    "csv": ("delimited", "CsvEncoder"),
    "tsv": ("delimited", "TsvEncoder"),
    "jsonl": ("json_lines", "JsonLinesEncoder"),
    "parquet": ("parquet", "ParquetEncoder"),
    "xlsx": ("xlsx", "XlsxEncoder"),
}


def create_encoder(
    format: str, table: Table, added_types: AddedTypes, escape_formulas: bool = True
) -> Encoder:
    """Return the encoder of `table` in `format`. See `Encoder` for the parameters."""
    module_name, class_name = ENCODERS[format]
    module = import_module(f"iest_plugin.formats.tables.encoders.{module_name}")
    return getattr(module, class_name)(table, added_types, escape_formulas)


def write_csv(
    path: PathLike, columns: list[str], rows: Iterable[Sequence[Any]], escape_formulas: bool = True
) -> None:
    """Write `rows` to a new CSV file atomically."""
    source = Source(str(path), str(path), ReadOptions())
    numbered_rows = enumerate(map(list, rows), start=2)
    table = Table(source, "csv", columns, None, lambda size: group_rows("", numbered_rows, size))
    encoder = create_encoder("csv", table, {}, escape_formulas)
    with (
        write_atomically(path) as temporary_path,
        open(temporary_path, "wb") as stream,
        encoder.open_writer(stream) as write,
    ):
        for chunk in table.iter_chunks():
            write(encoder.encode(chunk, []))
