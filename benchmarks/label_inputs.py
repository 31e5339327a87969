"""Input files for the benchmarks of `allennlp label`."""

import csv
import json
from collections.abc import Iterator
from itertools import batched, cycle
from pathlib import Path

from iest_plugin.formats.tables import open_table

DEFAULT_TEXTS = Path(__file__).resolve().parent.parent / "fixtures" / "posts.csv"


def read_texts(path: Path) -> list[str]:
    with open_table(path) as table:
        return [text for chunk in table.iter_chunks(1024) for text in chunk.texts if text]


def generate_records(texts: list[str], row_count: int) -> Iterator[dict[str, str]]:
    """Each text ends in its row index, so that deduplication saves no work."""
    for index, text in zip(range(row_count), cycle(texts)):
        yield {
            "id": str(10**18 + index),
            "created_at": "2024-05-01T12:00:00Z",
            "text": f"{text} {index}",
        }


def write_posts(path: Path, texts: list[str], row_count: int) -> None:
    """Write `row_count` distinct posts in the format of the suffix: csv, jsonl or parquet."""
    records, names = generate_records(texts, row_count), ["id", "created_at", "text"]
    if path.suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        schema = pa.schema([(name, pa.string()) for name in names])
        with pq.ParquetWriter(path, schema) as parquet_writer:
            for batch in batched(records, 65_536):
                parquet_writer.write_table(pa.Table.from_pylist(list(batch), schema))
        return
    with path.open("w", newline="", encoding="utf-8") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        else:
            csv_writer = csv.DictWriter(file, names)
            csv_writer.writeheader()
            csv_writer.writerows(records)
