"""Checks the CUDA code against the CPU, then times each GPU workload beside its baseline.

Without a GPU it runs the same steps on tiny models, which shows only that they run.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from benchmarks import workload
from benchmarks.gpu_jobs import HAS_GPU
from iest_plugin.common.errors import InputError
from tests import tiny

ROOT = Path(__file__).resolve().parent.parent


class Row(NamedTuple):
    title: str
    job: str
    baseline_job: str | None
    # The ratio to the baseline to reach or, without a baseline, the texts a second.
    target: float
    # How many times the baseline job must run to do the work of `job`.
    baseline_pass_count: int = 1


ROWS = {
    "train": Row("IIIDYT training, after the first epoch", "iiidyt_training", "stock_training", 15),
    "predict": Row("IIIDYT prediction", "iiidyt_prediction", "stock_prediction", 30),
    "ensemble": Row("six-model ensemble", "ensemble_prediction", "iiidyt_prediction", 2, 6),
    "label": Row("`label`, RoBERTa-base", "roberta_labelling", "transformers_labelling", 2),
    "label-default": Row("`label`, default model", "default_labelling", None, 100_000),
    "fine-tune": Row(
        "fine-tuning RoBERTa-base, batch 32", "fine_tuning", "transformers_fine_tuning", 2
    ),
}


class JobProcess:
    """A running job of `benchmarks.gpu_jobs`. A job that fails has its log printed."""

    def __init__(self, name: str, directory: Path) -> None:
        self._name, self._log_path = name, directory / f"{name}.log"
        with self._log_path.open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "benchmarks.gpu_jobs", name, directory],
                cwd=ROOT,
                env={**os.environ, "IEST_CACHE_DIR": str(directory / name)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def wait_until_ready(self) -> None:
        assert self._process.stdout
        self._process.stdout.readline()

    def measure_rate(self) -> float | None:
        output, _ = self._process.communicate("\n")
        if not self._process.returncode:
            return float(output)
        log = self._log_path.read_text(errors="replace")
        print(f"{log[-2500:]}\nThe job {self._name} failed.", file=sys.stderr, flush=True)
        return None


def write_workload(directory: Path, texts: Sequence[str]) -> None:
    (directory / "texts.json").write_text(json.dumps([" ".join(text.split()) for text in texts]))
    if HAS_GPU:
        workload.write_elmo(directory)
        workload.write_roberta(directory / "roberta", list(texts))
    else:
        (directory / "elmo.json").write_text(json.dumps(tiny.write_elmo(directory)))
        (directory / "roberta").mkdir()
        tiny.write_transformer(directory / "roberta")


def start_tests(worker_count: int) -> subprocess.Popen[bytes]:
    paths = [path for path in ROOT.glob("tests/**/test_*.py") if b"needs_gpu" in path.read_bytes()]
    selection = ["tests/gpu_commands.py", *map(str, paths), "-k", "cuda or gpu_commands"]
    workers = ("-n", str(worker_count)) if worker_count > 1 else ()
    options = ("-q", "--tb=short", "--show-capture=no", "--disable-warnings")
    return subprocess.Popen(
        [sys.executable, "-m", "pytest", *selection, *workers, *options], cwd=ROOT
    )


def format_row(row: Row, rates: dict[str, float | None]) -> str:
    rate, baseline = rates[row.job], rates[row.baseline_job] if row.baseline_job else 1.0
    if rate is None or baseline is None:
        return f"| {row.title} | failed | | | |"
    baseline /= row.baseline_pass_count
    status = ("met" if rate / baseline >= row.target else "missed") if HAS_GPU else "needs a GPU"
    if row.baseline_job is None:
        return f"| {row.title} | {rate:,.0f} | | | {row.target:,.0f}, {status} |"
    ratio = f"{rate / baseline:.1f}× | {row.target:g}×, {status}"
    return f"| {row.title} | {rate:,.0f} | {baseline:,.0f} | {ratio} |"


def format_table(rows: Sequence[Row], rates: dict[str, float | None]) -> str:
    device = torch.cuda.get_device_name() if HAS_GPU else "No GPU: tiny models on the CPU"
    lines = [
        f"{device}, {os.cpu_count()} CPU cores, torch {torch.__version__}\n",
        "| work | texts/s | baseline, texts/s | speed-up | target |",
        "| --- | --- | --- | --- | --- |",
        *(format_row(row, rates) for row in rows),
    ]
    return "\n".join(lines) + "\n"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--step", choices=["tests", *ROWS], action="append", help="run only this; may repeat"
    )
    parser.add_argument("--tweets", help="any file that `allennlp label` reads; else generated")
    parser.add_argument(
        "--output", type=Path, default=ROOT / "runs" / "gpu-check.md", help="the table's file"
    )
    parser.add_argument(
        "--workers",
        type=int,
        default=1,
        help="above 1, use this many test processes and prepare all jobs at once, which needs "
        "about 60 GB of GPU memory; timed sections never overlap",
    )
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    steps = args.step or ["tests", *ROWS]
    rows = [row for name, row in ROWS.items() if name in steps]
    names = dict.fromkeys(name for row in rows for name in (row.job, row.baseline_job) if name)
    try:
        texts = workload.read_tweets(args.tweets)
    except InputError as error:
        sys.exit(f"error: {error}")
    tests = start_tests(args.workers) if "tests" in steps else None
    rates: dict[str, float | None] = {}
    with tempfile.TemporaryDirectory() as directory:
        write_workload(Path(directory), texts)
        if tests and args.workers == 1:
            tests.wait()
        for group in [list(names)] if args.workers > 1 else [[name] for name in names]:
            jobs = {name: JobProcess(name, Path(directory)) for name in group}
            for job in jobs.values():
                job.wait_until_ready()
            if tests:
                tests.wait()
            for name, job in jobs.items():
                rates[name] = job.measure_rate()
                print(f"{name}: {rates[name] or 0:,.0f} texts/s", flush=True)
    if rows:
        print(table := format_table(rows, rates))
        args.output.parent.mkdir(parents=True, exist_ok=True)
        args.output.write_text(table, encoding="utf-8")
    return int(None in rates.values() or bool(tests and tests.wait()))


if __name__ == "__main__":
    sys.exit(main())
