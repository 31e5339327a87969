"""Times every command for every model family, on one tweet and on a large file.

The networks are tiny, so this measures the host's work, which a GPU does not shorten. Each command
runs in a fork of a process that has imported AllenNLP and the plugin.
"""

import argparse
import csv
import json
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import iest_plugin
from benchmarks.workload import read_tweets
from iest_plugin.formats.emoint import EMOTIONS
from iest_plugin.formats.iest import LABELS
from tests import tiny
from tests.paths import CONFIGS
from tests.tiny_configs import Sources, get_tiny_overrides
from tests.tiny_iitp import TINY_LEXICONS

FAMILIES = ("own_data", "iiidyt", "iiidyt_vectors", "cloze", "intensity", "iitp")
# Some commands read what earlier ones wrote. `python` is `load` and `predict`.
COMMANDS = (
    *("train", "evaluate", "predict", "label", "python"),
    *("ensemble", "report", "score", "study", "export"),
)
# Training, ensemble selection and scoring need a few rows of each label.
MIN_LABELLED_ROW_COUNT = 48
# An SVR's training time is quadratic in its row count, so it gets about as many rows as EmoInt.
MAX_SVR_ROW_COUNT = 4000


def measure_in_fork(function: Callable[[], object], log_path: Path) -> float:
    """Return the CPU seconds of `function` in a forked child, with its output in `log_path`."""

    def run_with_log() -> None:
        with log_path.open("w") as log:
            for descriptor in (1, 2):
                os.dup2(log.fileno(), descriptor)
        function()

    process, start = multiprocessing.get_context("fork").Process(target=run_with_log), os.times()
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(log_path.read_text()[-3000:])
    end = os.times()
    return end.children_user + end.children_system - start.children_user - start.children_system


def run_allennlp(*arguments: Any) -> None:
    from allennlp import commands

    sys.argv = ["allennlp", *map(str, arguments)]
    commands.main("allennlp")


def write_sources(sources: Sources) -> None:
    tiny.write_transformer(sources.transformer)
    tiny.write_vectors(sources.vectors)


def write_gold_file(directory: Path, texts: Sequence[str], family: str) -> Path:
    if family == "own_data":
        with (path := directory / "gold.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *zip(texts, cycle(LABELS))])
        return path
    if family in ("intensity", "iitp"):
        rows = [f"{i}\t{t}\t{EMOTIONS[i % 4]}\t{len(t) % 97 / 100}" for i, t in enumerate(texts)]
    else:
        rows = [f"{label}\t{text}" for text, label in zip(texts, cycle(LABELS))]
    (path := directory / "gold.txt").write_text("\n".join(rows), encoding="utf-8")
    return path


def build_jobs(
    family: str, sources: Sources, directory: Path, texts: list[str], row_count: int
) -> dict[str, Callable[[], object]]:
    gold_texts = texts[: max(row_count, MIN_LABELLED_ROW_COUNT)]
    gold = write_gold_file(directory, gold_texts, family)
    posts, archive = directory / "posts.jsonl", directory / "run" / "model.tar.gz"
    posts.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts[:row_count]))
    data_paths = {"train_data_path": str(gold), "validation_data_path": None}
    overrides = json.dumps({**get_tiny_overrides(family, sources), **data_paths}, default=str)
    config, output = CONFIGS / f"{family}.jsonnet", directory / "output"
    is_regressor = family in ("intensity", "iitp")
    result = {"intensity": dict.fromkeys(EMOTIONS, 0.5)} if is_regressor else {"label": "joy"}
    predictions = directory / "predictions.jsonl"
    predictions.write_text((json.dumps(result) + "\n") * len(gold_texts))
    arguments = {
        "train": [config, "-s", directory / "run", "-o", overrides],
        "evaluate": [archive, gold],
        "predict": [archive, posts, "--output-file", output, "--silent"],
        "label": [posts, "-m", archive, "-o", f"{output}.csv"],
        "ensemble": [archive, archive, "--select", gold, "-o", f"{output}.tar.gz"],
        "report": [archive, gold, "-o", f"{output}.html"],
        "score": [gold, predictions],
        "study": ["data-size", config, "-s", directory / "study", "-o", overrides, "--values", 1],
    }
    if family == "own_data":
        arguments["export"] = [archive, "-o", directory / "checkpoint"]
    return {
        "python": lambda: iest_plugin.load(archive).predict(texts[:row_count]),
        **{name: partial(run_allennlp, name, *values) for name, values in arguments.items()},
    }


def main() -> None:
    from allennlp.common.plugins import import_plugins

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--family", choices=FAMILIES, action="append", help="may repeat")
    parser.add_argument("--command", choices=COMMANDS, action="append", help="may repeat")
    parser.add_argument("--tweets", help="a file that `allennlp label` reads (default: generated)")
    parser.add_argument("--rows", type=int, default=10_000, help="the large file's row count")
    args = parser.parse_args()
    texts = [" ".join(text.split()) for text in read_tweets(args.tweets)[: args.rows]]
    commands = [name for name in COMMANDS if name in ["train", *(args.command or COMMANDS)]]

    import_plugins()
    print(f"CPU seconds for 1 tweet ({MIN_LABELLED_ROW_COUNT} if labelled) / for {len(texts):,}:\n")
    print(f"| config | {' | '.join(commands)} |\n|{' --- |' * (len(commands) + 1)}", flush=True)
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory)
        (root / "roberta").mkdir()
        elmo, log_path = tiny.write_elmo(root), root / "log"
        sources = Sources(root, elmo, root / "roberta", root / "vectors.txt", TINY_LEXICONS)
        measure_in_fork(partial(write_sources, sources), log_path)
        for family in args.family or FAMILIES:
            large_count = min(len(texts), MAX_SVR_ROW_COUNT) if family == "iitp" else len(texts)
            cells: dict[str, list[str]] = {name: [] for name in commands}
            for row_count in (1, large_count):
                (directory := root / f"{family}-{row_count}").mkdir()
                os.environ["IEST_CACHE_DIR"] = str(directory)
                jobs = build_jobs(family, sources, directory, texts, row_count)
                for name in filter(jobs.__contains__, commands):
                    cells[name].append(f"{measure_in_fork(jobs[name], log_path):.1f}")
            title = f"`{family}`" + f", {large_count:,} rows" * (large_count < len(texts))
            print(f"| {title} | {' | '.join(map(' / '.join, cells.values()))} |", flush=True)


if __name__ == "__main__":
    main()
