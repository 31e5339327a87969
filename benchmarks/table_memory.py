"""Peak memory of `label` on large exports, and resumption after SIGKILL.

python -m benchmarks.table_memory [--megabytes 1000]

Records are padded to 10 KB and the predictor is a stub, so the measurements are those of the reader
and the writer.
"""

import argparse
import hashlib
import json
import multiprocessing
import os
import resource
import signal
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compression import zstd

from iest_plugin.predictors.labelling import label_file
from tests.fake_predictor import FakeModelOptions

RECORD_BYTES = 10_000
# The log2 of the zstd window: the library's default at level 3, and that of Reddit dumps.
INPUTS = {"JSON array": None, "zst": 21, "zst, 2 GB window": 31}


class InterruptedModelOptions(FakeModelOptions):
    """Kills the process when the model receives the text in the variable `KILL_AT_TEXT`."""

    def load_predictors(self, device: Any) -> Any:
        (predictor,) = super().load_predictors(device)
        run = predictor.run

        def run_or_kill(texts: list[str], **options: Any) -> Any:
            if os.environ.get("KILL_AT_TEXT") in texts:
                os.kill(os.getpid(), signal.SIGKILL)
            return run(texts, **options)

        predictor.run = run_or_kill
        return [predictor]


def format_text(index: int) -> str:
    return f"This is comment number {index} and I like it"


def iter_records(row_count: int) -> Iterator[bytes]:
    for index in range(row_count):
        record = {"id": str(index), "body": format_text(index), "subreddit": "example"}
        yield json.dumps(record | {"padding": f"{index:10}" * (RECORD_BYTES // 10)}).encode()


def write_input(path: Path, row_count: int, window_log: int | None) -> None:
    if window_log is None:
        with path.open("wb") as file:
            for index, record in enumerate(iter_records(row_count)):
                file.write((b"," if index else b"[") + record)
            file.write(b"]")
    else:
        options = {zstd.CompressionParameter.window_log: window_log}
        with zstd.open(path, "wb", options=options) as file:
            file.writelines(record + b"\n" for record in iter_records(row_count))


def run_label(path: Path, kill_at_text: str = "") -> None:
    os.environ["KILL_AT_TEXT"] = kill_at_text
    output = path.with_name("output.jsonl")
    summary = label_file(path, output, InterruptedModelOptions(["probs"]))
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    peak_megabytes = max(usage.ru_maxrss for usage in usages) // 1024
    with output.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    output.unlink()
    result = {"peak": peak_megabytes, "digest": digest, "resumed": summary.resumed}
    path.with_name("result.json").write_text(json.dumps(result))


def run_process(function: Any, *arguments: Any) -> int | None:
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    process.join()
    return process.exitcode


def measure_label(path: Path) -> dict[str, Any]:
    if exit_code := run_process(run_label, path):
        raise SystemExit(f"label exited with code {exit_code}")
    return json.loads(path.with_name("result.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    row_count = parser.parse_args().megabytes * 1_000_000 // RECORD_BYTES
    print("| input | peak MB, a tenth | peak MB, all | rows resumed | same output |")
    print("| --- | ---: | ---: | ---: | --- |")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "input")
        for name, window_log in INPUTS.items():
            results = []
            for size in (row_count // 10, row_count):
                # A child inherits this process's peak memory, so compression runs in its own.
                run_process(write_input, path, size, window_log)
                results.append(measure_label(path))
            run_process(run_label, path, format_text(row_count // 2))
            tenth, full, resumed = *results, measure_label(path)
            is_same = resumed["digest"] == full["digest"]
            cells = name, tenth["peak"], full["peak"], f"{resumed['resumed']:,}", is_same
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
