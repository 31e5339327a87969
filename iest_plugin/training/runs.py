"""The wrappers of AllenNLP's `train_model_from_file`, `train_model` and training worker."""

import inspect
import logging
import os
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import torch.distributed as dist
from allennlp.commands import train
from allennlp.common import Params
from allennlp.training import util as training_util

from iest_plugin.common.errors import PathLike
from iest_plugin.compat.patching import patch_attribute
from iest_plugin.data.inspection import inspect_training_data
from iest_plugin.training import run_directory
from iest_plugin.training.config_checks import prepare_config, uses_default_trainer, uses_our_reader
from iest_plugin.training.trainer import select_recoverable_trainer

_stock_train_model_from_file = train.train_model_from_file.__wrapped__
_stock_train_model = train.train_model.__wrapped__
_stock_worker = train._train_worker


def train_model_from_file(*args: Any, **kwargs: Any) -> Any:
    """Protect the config file from `force`: `train_model` does not receive its path."""
    arguments = inspect.signature(_stock_train_model_from_file).bind(*args, **kwargs).arguments
    if arguments.get("force"):
        config_paths = run_directory.find_input_paths(arguments["parameter_filename"])
        run_directory.check_replaceable(arguments["serialization_dir"], config_paths)
    return _stock_train_model_from_file(*args, **kwargs)


def train_model(
    params: Params,
    serialization_dir: PathLike,
    recover: bool = False,
    force: bool = False,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """Guard `force` for any config. With one of our readers, also check the config and data."""
    config, directory = params.params, Path(serialization_dir)
    if force:
        run_directory.check_replaceable(directory, run_directory.find_input_paths(config))
    worker = _stock_worker
    if uses_our_reader(config):
        prepare_config(config)
        if summary := inspect_training_data(config):
            print(summary, file=sys.stderr)
        worker = _run_worker
    with ExitStack() as stack:
        if not directory.exists() or not any(directory.iterdir()):
            stack.enter_context(run_directory.discard_failed_run(directory))
        elif force and not recover:
            stack.enter_context(run_directory.replace_run(directory))
        if force and not recover:  # the stock function would delete the directory
            create = partial(_create_directory, directory)
            stack.enter_context(patch_attribute(training_util, "create_serialization_dir", create))
        stack.enter_context(patch_attribute(train, "_train_worker", worker))
        model = _stock_train_model(params, serialization_dir, recover, force, *args, **kwargs)
    if recover and run_directory.has_weights(directory):
        run_directory.remove_backups(directory)
    return model


def _create_directory(directory: Path, *stock_arguments: Any) -> None:
    directory.mkdir(parents=True, exist_ok=True)


def _run_worker(process_rank: int, params: Params, *args: Any, **kwargs: Any) -> Any:
    """Run AllenNLP's worker with the recoverable trainer, which the saved config does not name."""
    bound = inspect.signature(_stock_worker).bind(process_rank, params, *args, **kwargs)
    distributed_params = bound.arguments.get("distributed_params")
    # An accelerator may shard the weights, and only AllenNLP's trainer saves shards.
    has_accelerator = distributed_params is not None and "ddp_accelerator" in distributed_params
    if uses_default_trainer(params.params.get("trainer")) and not has_accelerator:
        select_recoverable_trainer(params.params["trainer"])
    model = _stock_worker(process_rank, params, *args, **kwargs)
    if distributed_params is not None:
        _exit_worker_process()
    return model


def _exit_worker_process() -> None:
    """Skip the interpreter's shutdown, in which gloo's threads can abort a finished run."""
    if dist.is_initialized():
        dist.barrier()
        dist.destroy_process_group()
    logging.shutdown()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
