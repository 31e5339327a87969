"""CPU microseconds per row to read and write each table format.

python -m benchmarks.table_speed [--rows 100000]
"""

import argparse
import io
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from iest_plugin.formats.tables import Table, open_table
from iest_plugin.formats.tables.writing import ENCODERS, create_encoder

POSTS_PATH = Path(__file__).parents[1] / "fixtures" / "posts.csv"
FLOAT_COLUMN_COUNT = 14
ADDED_TYPES = {
    "emotion": str,
    "emotions": list[str],
    **{f"score_{index}": float for index in range(FLOAT_COLUMN_COUNT)},
    "skipped": str,
    "truncated": bool,
}


def create_inputs(directory: Path, row_count: int) -> dict[str, Path]:
    """Write the same table of id, time, author and text in each format."""
    texts = pd.read_csv(POSTS_PATH)["text"].tolist()
    frame = pd.DataFrame(
        {
            "id": [str(10**18 + index) for index in range(row_count)],
            "time": "2024-02-01T12:00:00Z",
            "author": [f"user_{index % 5000}" for index in range(row_count)],
            "text": [f"{texts[index % len(texts)]} {index}" for index in range(row_count)],
        }
    )
    paths = {name: directory / f"posts.{name}" for name in ("csv", "jsonl", "json", "parquet")}
    frame.to_csv(paths["csv"], index=False)
    frame.to_json(paths["jsonl"], orient="records", lines=True)
    frame.to_json(paths["json"], orient="records")
    frame.to_parquet(paths["parquet"])
    paths["X API v1.1"] = directory / "tweets.jsonl"
    with paths["X API v1.1"].open("w") as file:
        for row in frame.itertuples():
            user = {"screen_name": row.author}
            tweet = {"id_str": row.id, "created_at": row.time, "text": row.text, "user": user}
            file.write(json.dumps(tweet) + "\n")
    paths["xlsx"] = directory / "posts.xlsx"
    with open_table(paths["csv"]) as table, paths["xlsx"].open("wb") as file:
        encoder = create_encoder("xlsx", table, {})
        with encoder.open_writer(file) as write:
            for chunk in table.iter_chunks():
                write(encoder.encode(chunk, []))
    return paths


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.process_time()
    function()
    return time.process_time() - start


def measure_writing(table: Table, format: str) -> float:
    """Return the seconds to encode and write `table`, without reading it."""
    rng, seconds = np.random.default_rng(0), 0.0
    encoder = create_encoder(format, table, ADDED_TYPES)
    with encoder.open_writer(io.BytesIO()) as write:
        for chunk in table.iter_chunks():
            size = len(chunk)
            scores = rng.random((FLOAT_COLUMN_COUNT, size)).round(6)
            added = [
                ["joy"] * size,
                [["joy", "sad"]] * size,
                *scores,
                [None] * size,
                [False] * size,
            ]
            start = time.process_time()
            write(encoder.encode(chunk, added))
            seconds += time.process_time() - start
        start = time.process_time()
    return seconds + time.process_time() - start


def measure_format(path: Path, output_format: str) -> list[float]:
    start = time.process_time()
    with open_table(path) as table:
        return [
            time.process_time() - start,
            measure_seconds(lambda: sum(map(len, table.iter_chunks()))),
            measure_seconds(lambda: sum(map(len, table.iter_record_batches([1, 2, 3])))),
            measure_writing(table, output_format),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    row_count = parser.parse_args().rows
    print(f"| format | open | read texts | read as Arrow | write with {len(ADDED_TYPES)} columns |")
    print("| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as directory:
        for name, path in create_inputs(Path(directory), row_count).items():
            seconds = measure_format(path, name if name in ENCODERS else "jsonl")
            print(f"| {name} |", *(f"{1e6 * value / row_count:.1f} |" for value in seconds))


if __name__ == "__main__":
    main()
