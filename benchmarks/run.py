"""Times each CPU workload beside its baseline, and prints the table of docs/speed.md.

Both sides get the same tweets, and each job runs in its own process.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import workload
from benchmarks.peers import PEERS
from benchmarks.timing import CLOCK_VARIABLE, CLOCKS
from iest_plugin.common.cores import get_core_count
from iest_plugin.common.error_reporting import report_errors

ROOT = Path(__file__).resolve().parent.parent
ROWS = ("default", "peers", "roberta", "startup", "train", "predict", "ensemble", "tokenizer")
_PEER_MODULES = ("onnx", "onnxruntime", "openvino")
_STARTUP_REPEAT_COUNT = 3


class Measurement(NamedTuple):
    value: float
    peak_megabytes: float | None = None


class Result(NamedTuple):
    workload: str
    baseline_name: str
    ours: Measurement
    baseline: Measurement
    target_ratio: float | None
    unit: str = "tweets/s"

    def format_row(self) -> str:
        ratio = self.ours.value / self.baseline.value
        ratio = 1 / ratio if self.unit == "s" else ratio
        target = ""
        if self.target_ratio:
            target = f"{self.target_ratio:g}×, {'met' if ratio >= self.target_ratio else 'missed'}"
        sides = (self.ours, self.baseline)
        values = [f"{side.value:,.1f} {self.unit}" for side in sides]
        memory = " / ".join(f"{side.peak_megabytes:,.0f}" for side in sides if side.peak_megabytes)
        cells = [self.workload, self.baseline_name, *values, f"{ratio:.2f}×", target, memory]
        return f"| {' | '.join(cells)} |"


class Benchmark:
    """Each `compare_ROW` yields the results of one item of ROWS. Shared jobs run once."""

    def __init__(self, directory: Path, texts: list[str], clock: str) -> None:
        self._directory, self._texts, self._clock = directory, texts, clock
        self._measurements: dict[tuple[str, ...], Measurement] = {}
        cpu_info = Path("/proc/cpuinfo")
        flags = set(cpu_info.read_text().split()) if cpu_info.exists() else set()
        self.has_vnni, self.has_bf16 = "avx512_vnni" in flags, "avx512_bf16" in flags

    def compare_default(self) -> Iterator[Result]:
        target = 40 if self.has_vnni else 18
        ours, baseline = self._measure_labelling("default"), self._measure_pipeline()
        yield Result("`label`, default model", "pipeline", ours, baseline, target)

    def compare_peers(self) -> Iterator[Result]:
        if not all(map(find_spec, _PEER_MODULES)):
            print(f"Skipping the peers, which need {', '.join(_PEER_MODULES)}.", file=sys.stderr)
            return
        self._run_job("ours", "export_default_model")
        self._run_job("stock", "write_roberta_classifier")
        ours = self._measure_labelling("default")
        for model_name, title, target in (
            ("default", "the default model", 1),
            ("roberta", "RoBERTa-base", 5 if self.has_vnni else 6),
        ):
            self._run_job("peers", "convert_checkpoint", model_name)
            peers = {
                peer: self._run_job("peers", "measure_peer", model_name, peer) for peer in PEERS
            }
            for peer, baseline in peers.items():
                peer_target = target if baseline == max(peers.values()) else None
                name = f"{title} in {peer}"
                yield Result("`label`, default model", name, ours, baseline, peer_target)

    def compare_roberta(self) -> Iterator[Result]:
        baseline, ours = self._measure_pipeline(), self._measure_labelling("roberta")
        target = 7 if self.has_vnni else 2.7
        yield Result("`label`, RoBERTa-base in int8", "pipeline", ours, baseline, target)

    def compare_startup(self) -> Iterator[Result]:
        self._run_job("stock", "write_roberta_classifier")
        (path := self._directory / "one.txt").write_text("I got the job!\n")
        commands = (
            ("iest_plugin.commands.main", "label", path),
            ("benchmarks.stock", "classify_one_text", self._directory),
        )
        ours, baseline = (
            min(self._run_module(*command) for _ in range(_STARTUP_REPEAT_COUNT))
            for command in commands
        )
        yield Result("command start to the first label", "pipeline", ours, baseline, 3, "s")

    def compare_train(self) -> Iterator[Result]:
        ours, baseline = (self._run_iiidyt_job(s, "measure_training") for s in ("ours", "stock"))
        target = 10 if self.has_bf16 else 3.7
        yield Result("IIIDYT training, after the first epoch", "stock", ours, baseline, target)

    def compare_predict(self) -> Iterator[Result]:
        ours, baseline = map(self._measure_prediction, ("ours", "stock"))
        yield Result("IIIDYT prediction", "stock", ours, baseline, 6 if self.has_bf16 else 2.1)

    def compare_ensemble(self) -> Iterator[Result]:
        single = self._measure_prediction("ours")
        ours, baseline = self._measure_prediction("ours", "6"), Measurement(single.value / 6)
        yield Result("six-model IIIDYT ensemble", "six separate passes", ours, baseline, None)

    def compare_tokenizer(self) -> Iterator[Result]:
        from benchmarks.tokenizer import measure_tokenizers

        ours, baseline = map(Measurement, measure_tokenizers(self._texts[:10_000]))
        yield Result("`tweet` tokenizer, one core", "NLTK", ours, baseline, 2)

    def _measure_labelling(self, model_name: str) -> Measurement:
        return self._run_job("ours", "measure_labelling", model_name)

    def _measure_pipeline(self) -> Measurement:
        self._run_job("stock", "write_roberta_classifier")
        return self._run_job("stock", "measure_pipeline")

    def _measure_prediction(self, side: str, *arguments: str) -> Measurement:
        self._run_iiidyt_job(side, "write_archive")
        return self._run_job(side, "measure_prediction", *arguments)

    def _run_iiidyt_job(self, side: str, job: str) -> Measurement:
        if not (self._directory / "elmo.json").exists():
            workload.write_elmo(self._directory)
        return self._run_job(side, job)

    def _run_job(self, side: str, job: str, *arguments: str) -> Measurement:
        """Return the job's result, from the cache if it has run."""
        if (key := (side, job, *arguments)) not in self._measurements:
            process = self._run_module(f"benchmarks.{side}", job, self._directory, *arguments)
            value = json.loads((self._directory / "result.json").read_bytes())
            self._measurements[key] = process._replace(value=value)
        return self._measurements[key]

    def _run_module(self, *arguments: Any) -> Measurement:
        """Return the seconds and peak memory of `python -m ARGUMENTS`."""
        command = [sys.executable, "-m", *map(str, arguments)]
        log_path, start = self._directory / "log", time.perf_counter()
        with log_path.open("w") as log:
            process = subprocess.Popen(
                command, cwd=ROOT, env=self._environment, stdout=log, stderr=log
            )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{log_path.read_text(errors='replace')[-3000:]}\n{' '.join(command)} failed")
        seconds = seconds if self._clock == "wall" else usage.ru_utime + usage.ru_stime
        return Measurement(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))

    @cached_property
    def _environment(self) -> dict[str, str]:
        return os.environ | {
            "CUDA_VISIBLE_DEVICES": "",
            "IEST_CACHE_DIR": str(self._directory),
            CLOCK_VARIABLE: self._clock,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--row", choices=ROWS, action="append", help="may repeat (default: all)")
    parser.add_argument("--tweets", help="a file that `allennlp label` reads (default: generated)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each job's text count")
    parser.add_argument(
        "--clock", choices=CLOCKS, default="wall", help="cpu suits a machine with other load"
    )
    args = parser.parse_args()
    with report_errors(), tempfile.TemporaryDirectory() as directory:
        texts = workload.read_tweets(args.tweets)
        workload.write_job_texts(Path(directory), texts, args.scale)
        benchmark = Benchmark(Path(directory), texts, args.clock)
        print(
            f"Cores: {get_core_count()}; AVX-512 VNNI: {benchmark.has_vnni}; "
            f"bf16: {benchmark.has_bf16}; clock: {args.clock}\n\n"
            "| workload | baseline | ours | baseline's | speed-up | target | peak MB |\n"
            f"|{' --- |' * 7}",
            flush=True,
        )
        for row in args.row or ROWS:
            for result in getattr(benchmark, f"compare_{row}")():
                print(result.format_row(), flush=True)


if __name__ == "__main__":
    main()
