"""The timing code of a benchmark job. It imports neither the plugin nor a baseline."""

import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

# The environment variable that selects a key of CLOCKS.
CLOCK_VARIABLE = "BENCH_CLOCK"
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
WARM_UP_TEXT_COUNT = 2


def measure_seconds(function: Callable[[], object]) -> float:
    clock = CLOCKS[os.environ.get(CLOCK_VARIABLE, "wall")]
    start = clock()
    function()
    return clock() - start


def measure_rate(predict: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    """Return texts per second, after a warm-up call that triggers any lazy initialization."""
    predict(texts[:WARM_UP_TEXT_COUNT])
    return len(texts) / measure_seconds(lambda: predict(texts))


def measure_last_epoch_rate(config: dict[str, Any], run_directory: Path) -> float:
    """Return texts per second in the last epoch of a training run, excluding its checkpoint."""
    from allennlp.commands.train import TrainModel
    from allennlp.common import Params

    run_directory.mkdir()
    trainer = TrainModel.from_params(
        Params(config), serialization_dir=run_directory, local_rank=0
    ).trainer
    epoch_seconds: list[float] = []
    train_epoch = trainer._train_epoch

    def train_timed_epoch(epoch: int) -> dict[str, float]:
        metrics: dict[str, float] = {}
        epoch_seconds.append(measure_seconds(lambda: metrics.update(train_epoch(epoch))))
        return metrics

    with mock.patch.object(trainer, "_train_epoch", train_timed_epoch):
        trainer.train()
    return sum(1 for _ in trainer.data_loader.iter_instances()) / epoch_seconds[-1]


def read_texts(directory: Path, name: str) -> list[str]:
    return json.loads((directory / f"{name}.json").read_bytes())


def run_job(*jobs: Callable[..., Any]) -> None:
    """Run `JOB DIRECTORY [ARGUMENT...]` from the command line, and write `result.json`."""
    name, directory, *arguments = sys.argv[1:]
    result = {job.__name__: job for job in jobs}[name](Path(directory), *arguments)
    Path(directory, "result.json").write_text(json.dumps(result))
