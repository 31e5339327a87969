"""Times `allennlp score` on generated files: `python -m benchmarks.score_scaling [ROW_COUNT]`."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

LABELS = np.array(["anger", "disgust", "fear", "joy", "sad", "surprise"])
SYSTEM_NAMES = ("first", "second")


def generate_classes(rng, row_count):
    gold = rng.integers(0, len(LABELS), row_count)
    yield {"label": LABELS[gold]}
    for _ in SYSTEM_NAMES:
        predicted = np.where(rng.random(row_count) < 0.6, gold, rng.permutation(gold))
        yield {"emotion": LABELS[predicted], "confidence": gold / 7, "p_joy": gold / 7}


def generate_label_sets(rng, row_count):
    gold = rng.random((len(LABELS), row_count)) < 0.25
    for error_rate in (0, 0.1, 0.1):
        indicators = gold ^ (rng.random(gold.shape) < error_rate)
        yield dict(zip(LABELS.tolist(), indicators.astype(np.int8), strict=True))


def generate_intensities(rng, row_count):
    gold = rng.random(row_count).round(3)
    yield {"emotion": rng.choice(["anger", "fear", "joy", "sadness"], row_count), "score": gold}
    for _ in SYSTEM_NAMES:
        yield {"score": (gold + rng.normal(0, 0.2, row_count)).round(6)}


def write_files(generate_columns, directory, row_count):
    """Write the gold and each system's predictions as CSV, with an id and a 100-character text."""
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv

    ids = pa.array(np.arange(row_count)).cast(pa.string())
    texts = pc.utf8_rpad(pc.binary_join_element_wise("a post, number", ids, " "), 100, "x")
    tables = generate_columns(np.random.default_rng(0), row_count)
    for name, columns in zip(("gold", *SYSTEM_NAMES), tables, strict=True):
        csv.write_csv(pa.table({"id": ids, "text": texts, **columns}), directory / f"{name}.csv")


def measure_score(directory, *options):
    command = [sys.executable, "-m", "iest_plugin.commands.main", "score", "gold.csv", "first.csv"]
    start = time.perf_counter()
    process = subprocess.Popen([*command, *options], cwd=directory, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("allennlp score failed")
    wall_seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{wall_seconds:5.1f} s, {cpu_seconds:5.1f} CPU s, {usage.ru_maxrss / 1e3:5.0f} MB"


def main():
    row_count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    for generate_columns in (generate_classes, generate_label_sets, generate_intensities):
        # A child inherits this process's peak memory, so another process writes the files.
        with tempfile.TemporaryDirectory() as directory, ProcessPoolExecutor(1) as executor:
            executor.submit(write_files, generate_columns, Path(directory), row_count).result()
            name = generate_columns.__name__.removeprefix("generate_")
            print(f"{name:<12} {measure_score(directory)}", end="   --against: ")
            print(measure_score(directory, "--against", "second.csv"), flush=True)


if __name__ == "__main__":
    main()
