"""The plugin's side of each benchmark, through the functions of `train`, `predict` and `label`."""

import csv
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import iest_plugin
from benchmarks.timing import (
    WARM_UP_TEXT_COUNT,
    measure_last_epoch_rate,
    measure_rate,
    read_texts,
    run_job,
)
from iest_plugin.common.starter import get_starter_directory
from iest_plugin.formats.iest import LABELS
from iest_plugin.predictors.json_lines import predict_file
from iest_plugin.predictors.labelling import ModelOptions, label_file


def build_iiidyt_config(directory: Path, texts: Sequence[str], epochs: int) -> dict[str, Any]:
    from allennlp.common import Params

    rows = [f"{LABELS[i % 6]}\t{' '.join(text.split())}\n" for i, text in enumerate(texts)]
    (directory / "ours.csv").write_text("".join(rows), encoding="utf-8")
    elmo = {"type": "fast_elmo", **json.loads((directory / "elmo.json").read_text())}
    overrides = {
        "train_data_path": str(directory / "ours.csv"),
        "validation_data_path": None,
        "dataset_reader.holdout": 0,
        "model.text_field_embedder.token_embedders.tokens": elmo,
        "trainer.num_epochs": epochs,
        "trainer.checkpointer": None,
    }
    config_path = get_starter_directory("training_configs") / "iiidyt.jsonnet"
    return Params.from_file(config_path, overrides).params


def measure_training(directory: Path) -> float:
    config = build_iiidyt_config(directory, read_texts(directory, "train"), epochs=2)
    return measure_last_epoch_rate(config, directory / "ours_timed_run")


def write_archive(directory: Path) -> None:
    from allennlp.commands import train
    from allennlp.common import Params

    config = build_iiidyt_config(directory, ["one"] * 6, epochs=1)
    train.train_model(Params(config), directory / "ours")


def measure_prediction(directory: Path, member_count: str = "1") -> float:
    # Equal members run no faster than different ones: only the frozen embedder is shared.
    archives = [directory / "ours"] * int(member_count)
    predictor = iest_plugin.load(archives if len(archives) > 1 else archives[0])
    return _measure_file_rate(
        lambda path: predict_file(predictor, str(path), str(directory / "out"), silent=True),
        read_texts(directory, "predict"),
        directory / "input.jsonl",
    )


def export_default_model(directory: Path) -> None:
    from iest_plugin.pretrained.checkpoint_export import export_checkpoint

    export_checkpoint("default", directory / "default")


def measure_labelling(directory: Path, model_name: str) -> float:
    """CSV file to CSV file in int8. Loading the model is not timed."""
    source = model_name if model_name == "default" else str(directory / model_name)
    predictors = [iest_plugin.load(source, precision="int8")]
    with mock.patch.object(ModelOptions, "load_predictors", return_value=predictors):
        return _measure_file_rate(
            lambda path: label_file(path, directory / "labelled.csv", ModelOptions([source])),
            read_texts(directory, model_name),
            directory / "input.csv",
        )


def _measure_file_rate(process: Callable[[Path], object], texts: list[str], path: Path) -> float:
    """Writing the input files is not timed."""
    paths = {count: path.with_stem(str(count)) for count in (WARM_UP_TEXT_COUNT, len(texts))}
    for count, input_path in paths.items():
        with input_path.open("w", encoding="utf-8", newline="") as file:
            if path.suffix == ".csv":
                csv.writer(file).writerows([("id", "text"), *enumerate(texts[:count])])
            else:
                file.writelines(json.dumps({"text": text}) + "\n" for text in texts[:count])
    return measure_rate(lambda batch: process(paths[len(batch)]), texts)


if __name__ == "__main__":
    run_job(
        measure_training, write_archive, measure_prediction, export_default_model, measure_labelling
    )
