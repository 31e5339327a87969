"""Measures the training time and the prediction rate of the whole IITP system."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import iest_plugin
from iest_plugin.common.errors import PathLike
from iest_plugin.common.starter import get_starter_directory
from iest_plugin.formats.emoint import read_emoint
from iest_plugin.metrics import intensity_metrics


def measure_iitp(
    emoint_directory: PathLike, lexicon_directory: PathLike, vectors: PathLike
) -> dict[str, float]:
    """Train iitp.jsonnet with the command, start-up included, then predict the test tweets."""
    with tempfile.TemporaryDirectory() as run_directory:
        training = _measure_training(
            Path(emoint_directory), lexicon_directory, vectors, run_directory
        )
        return {
            **training,
            **_measure_prediction(Path(run_directory) / "model.tar.gz", Path(emoint_directory)),
        }


def _measure_training(
    emoint: Path, lexicons: PathLike, vectors: PathLike, run_directory: str
) -> dict[str, float]:
    overrides = {
        "train_data_path": f"{emoint}/*.train.txt,{emoint}/*.dev.gold.txt",
        "model.svr.lexicons.folder": str(lexicons),
        "model.text_field_embedder.token_embedders.tokens.source": str(vectors),
    }
    config = get_starter_directory("training_configs") / "iitp.jsonnet"
    command = ["allennlp", "train", str(config), "-s", run_directory, "-o", json.dumps(overrides)]
    start, cpu_start = time.perf_counter(), _get_child_cpu_seconds()
    subprocess.run([sys.executable, "-m", *command], check=True, stdout=sys.stderr)
    return {
        "training_seconds": time.perf_counter() - start,
        "training_cpu_seconds": _get_child_cpu_seconds() - cpu_start,
    }


def _measure_prediction(archive: Path, emoint: Path) -> dict[str, float]:
    predictor = iest_plugin.load(archive, device="cpu")
    predictor.predict("#warmup loads the word statistics")
    rows = list(read_emoint(emoint / "*.test.gold.txt", require_scores=True))
    texts = list(dict.fromkeys(row.text for row in rows))  # a repeated text is scored once
    start, cpu_start = time.perf_counter(), time.process_time()
    results = dict(zip(texts, predictor.predict(texts), strict=True))
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    predicted = [results[row.text]["intensity"][row.emotion] for row in rows]
    gold = [row.score for row in rows]
    return {
        "tweets_per_second": len(texts) / seconds,
        "tweets_per_cpu_second": len(texts) / cpu_seconds,
        "pearson": intensity_metrics([row.emotion for row in rows], gold, predicted)["pearson"],
    }


def _get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("emoint", help="the directory of EmoInt's files")
    parser.add_argument("lexicons", help="the directory of lexicons")
    parser.add_argument("--vectors", default="en_core_web_lg")
    args = parser.parse_args()
    print(json.dumps(measure_iitp(args.emoint, args.lexicons, args.vectors), indent=2))


if __name__ == "__main__":
    main()
