"""One training run of a study. A restarted study skips or recovers it."""

import copy
import gc
import hashlib
import io
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

from allennlp.commands import train
from allennlp.common import Params

from iest_plugin.analysis.studies.variants import Config
from iest_plugin.common.atomic import write_atomically
from iest_plugin.common.errors import InputError
from iest_plugin.compat.restore_logging_state import restore_logging_state
from iest_plugin.data.inspection import read_splits
from iest_plugin.formats.examples import Example
from iest_plugin.training.config_checks import prepare_config, uses_our_reader

# In the order of a table's columns. The first one that a model reports is plotted.
METRICS = ("accuracy", "jaccard", "micro_f1", "macro_f1", "pearson", "spearman")

_RESULT_FILE = "result.json"


def read_run_data(config: Config) -> dict[str, list[Example]]:
    """Return the rows of each split of a run of `config`; {} for another plugin's reader."""
    if not uses_our_reader(config):
        return {}
    prepared_config = copy.deepcopy(config)
    prepare_config(prepared_config)
    return read_splits(prepared_config)


def compute_data_checksum(splits: dict[str, list[Example]]) -> str:
    content = [[(r.text, r.label, r.score, r.targets) for r in rows] for rows in splits.values()]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def train_run(config: Config, seed: int, directory: Path, data_checksum: str) -> dict[str, float]:
    """Return the run's scores: on the config's test file if it has one, else on validation."""
    config = {**config, "random_seed": seed, "numpy_seed": seed, "pytorch_seed": seed}
    config["evaluate_on_test"] = bool(config.get("test_data_path"))
    identity = {"config": config, "data": data_checksum}
    if (directory / _RESULT_FILE).exists():
        result = json.loads((directory / _RESULT_FILE).read_bytes())
        for key, description in (
            ("config", "of another config"),
            ("data", "on other data or of an earlier release"),
        ):
            if result.get(key) != identity[key]:
                raise InputError(
                    f"{directory} holds a run {description}; choose a new directory with -s"
                )
        print(f"{directory}: already done", file=sys.stderr)
        return result["scores"]

    print(f"{directory}: training; its log is {directory / 'out.log'}", file=sys.stderr)
    recover = any(directory.glob("training_state_*.th"))
    with restore_logging_state(), redirect_stdout(io.StringIO()):
        train.train_model(Params(config).duplicate(), directory, recover=recover, force=not recover)
    gc.collect()  # the trainer's reference cycles would keep this model in memory during the next

    scores = _read_scores(directory, config["evaluate_on_test"])
    with write_atomically(directory / _RESULT_FILE) as temporary_path:
        temporary_path.write_text(json.dumps({"scores": scores, **identity}, indent=2))
    for weights_path in directory.glob("*.th"):  # the archive has the best weights
        weights_path.unlink()
    return scores


def _read_scores(directory: Path, on_test: bool) -> dict[str, float]:
    logged = json.loads((directory / "metrics.json").read_bytes())
    prefix = "test_" if on_test else "best_validation_"
    scores = {
        key.removeprefix(prefix): value
        for key, value in logged.items()
        if key.startswith(tuple(prefix + name for name in METRICS)) and "_high" not in key
    }
    if not scores:
        raise InputError(f"{directory} reports none of the metrics {', '.join(METRICS)}")
    # The validation value precedes the epoch's calibration, so it does not describe the archive.
    if "test_calibration_error" in logged:
        scores["calibration_error"] = logged["test_calibration_error"]
    return scores
