"""Rows per second of `label_file`, from file to file, without the time to load the model.

With --stand-in, the model's tokenizer and task are real and its network is a stub. That
measures the host stages: reading, screening, tokenizing, checkpointing and writing.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np

import iest_plugin
from benchmarks.label_inputs import DEFAULT_TEXTS, read_texts, write_posts
from iest_plugin.common.cores import get_core_count
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.labelling import ModelOptions, label_file
from iest_plugin.predictors.outputs import Outputs
from iest_plugin.text.subword_tokenizer import SubwordBatch


class StubPredictor:
    """Returns random scores. It reports a GPU as its device, so that `label_file` plans for one."""

    device = "cuda:0"
    can_truncate = True

    def __init__(self, predictor: BasePredictor) -> None:
        self.task, self.language = predictor.task, predictor.language
        self.tokenizer = predictor.tokenizer

    def run_subwords(self, subwords: SubwordBatch) -> Outputs:
        shape = (len(subwords.lengths), len(self.task.labels))
        scores = np.random.default_rng(0).random(shape, np.float32) ** 4
        return Outputs(scores, None, subwords.truncated, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model", default="default")
    parser.add_argument("--stand-in", action="store_true")
    parser.add_argument("--device")
    parser.add_argument("--texts", type=Path, default=DEFAULT_TEXTS, help="a table of real posts")
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--formats", nargs="+", default=["csv", "jsonl", "parquet"])
    args = parser.parse_args()
    loaded = iest_plugin.load(args.model, "cpu" if args.stand_in else args.device)
    predictors = [StubPredictor(loaded) if args.stand_in else loaded]

    class PreloadedOptions(ModelOptions):
        def load_predictors(self, device: object) -> list:
            return predictors

    texts = read_texts(args.texts)
    print(f"{args.rows:,} rows; {get_core_count()} cores; device {predictors[0].device}\n")
    print("| format | rows/s | rows per CPU second | main process, CPU µs for each row |")
    print("| --- | ---: | ---: | ---: |")
    for format in args.formats:
        with tempfile.TemporaryDirectory() as directory:
            source, output = Path(directory, f"in.{format}"), Path(directory, f"out.{format}")
            for row_count in (min(2000, args.rows), args.rows):  # The first run is a warm-up.
                write_posts(source, texts, row_count)
                start_times, start = np.array(os.times()[:4]), time.perf_counter()
                label_file(source, output, PreloadedOptions())
                seconds, cpu_times = time.perf_counter() - start, os.times()[:4] - start_times
        print(
            f"| {format} | {args.rows / seconds:,.0f} | {args.rows / cpu_times.sum():,.0f} "
            f"| {cpu_times[:2].sum() / args.rows * 1e6:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
