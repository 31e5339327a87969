"""Peak memory of `allennlp label` for growing inputs. By default the model is `smoke`."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.label_inputs import DEFAULT_TEXTS, read_texts, write_posts

ROOT = Path(__file__).resolve().parent.parent


def measure_peak_megabytes(*arguments: object) -> float:
    """Run `allennlp` with `arguments` in a subprocess."""
    command = [str(Path(sys.executable).with_name("allennlp")), *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, cwd=ROOT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_maxrss * bytes_per_unit / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("-m", "--model", help="`default`, or an absolute path")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        source, output, run_directory = (Path(name, file) for file in ("in.csv", "out.csv", "run"))
        if args.model is None:
            measure_peak_megabytes("train", "training_configs/smoke.jsonnet", "-s", run_directory)
        model = args.model or run_directory / "model.tar.gz"
        print("| rows | peak MB |\n| ---: | ---: |")
        for row_count in args.rows:
            write_posts(source, read_texts(DEFAULT_TEXTS), row_count)
            peak = measure_peak_megabytes("label", source, "-m", model, "-o", output)
            print(f"| {row_count:,} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
