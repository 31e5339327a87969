"""Checks and completes the config of a run that uses one of the plugin's readers."""

import inspect
from typing import Any

from allennlp.data import DatasetReader
from allennlp.training import GradientDescentTrainer, Trainer

from iest_plugin.archives.format import is_our_component
from iest_plugin.common.errors import InputError


def prepare_config(config: dict[str, Any]) -> None:
    """Complete `config` in place, and raise `InputError` for a setting that AllenNLP ignores."""
    DatasetReader.by_name(config["dataset_reader"]["type"]).prepare_training(config)
    _check_trainer(config.get("trainer") or {})
    for name in ("data_loader", "validation_data_loader"):
        _move_batch_size_to_sampler(config.get(name) or {})
    if config.get("distributed") and config.get("evaluate_on_test"):
        # AllenNLP would score only one worker's shard.
        raise InputError("evaluate_on_test does not work with distributed; use allennlp evaluate")


def uses_our_reader(config: dict[str, Any]) -> bool:
    reader = config.get("dataset_reader")
    return isinstance(reader, dict) and is_our_component(DatasetReader, reader)


def uses_default_trainer(settings: Any) -> bool:
    name = Trainer.default_implementation
    return isinstance(settings, dict) and settings.get("type", name) == name


def _check_trainer(settings: dict[str, Any]) -> None:
    """AllenNLP's trainer accepts any key, and ignores an unknown one."""
    if not uses_default_trainer(settings):
        return
    constructors = (GradientDescentTrainer.from_partial_objects, GradientDescentTrainer.__init__)
    known_keys = {key for method in constructors for key in inspect.signature(method).parameters}
    if unknown_keys := sorted(settings.keys() - known_keys - {"type"}):
        raise InputError(
            f"the trainer has no setting {unknown_keys[0]!r}; common settings are "
            "trainer.num_epochs, trainer.optimizer.lr and data_loader.batch_size"
        )
    epoch_count = settings.get("num_epochs")
    if isinstance(epoch_count, int) and epoch_count < 1:
        raise InputError(f"trainer.num_epochs is {epoch_count}; it must be 1 or more")


def _move_batch_size_to_sampler(loader: dict[str, Any]) -> None:
    """AllenNLP rejects `data_loader.batch_size` together with a `batch_sampler`."""
    if loader.get("batch_size") and isinstance(loader.get("batch_sampler"), dict):
        loader["batch_sampler"]["batch_size"] = loader.pop("batch_size")
