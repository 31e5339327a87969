"""`allennlp evaluate`, for any model source."""

import argparse
import json
from typing import Any

from allennlp.commands import Subcommand, evaluate
from allennlp.common.params import parse_overrides
from allennlp.data import DatasetReader

from iest_plugin.archives.format import is_our_archive, is_our_component
from iest_plugin.archives.reading import open_archive_directory, read_config
from iest_plugin.common.archive_context import ArchiveContext, collect_strings, set_archive_context
from iest_plugin.common.atomic import check_not_input
from iest_plugin.predictors.base import check_batch_size
from iest_plugin.predictors.devices import choose_device, get_cuda_device_index
from iest_plugin.predictors.engine import get_default_batch_size
from iest_plugin.pretrained.sources import resolve_model_source

# Unlike the predictor, a data loader cannot split a batch after an out-of-memory error.
_MAX_DEFAULT_BATCH_SIZE = 1024


@Subcommand.register("evaluate", exist_ok=True)
class Evaluate(evaluate.Evaluate):
    """Prints the metrics as JSON, and selects the device and batches for this plugin's models."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        subparser.set_defaults(func=run_command, cuda_device=None)
        return subparser


def run_command(args: argparse.Namespace) -> None:
    overrides = parse_overrides(args.overrides)
    input_paths = args.input_file.split(",")
    for output_paths in filter(None, (args.output_file, args.predictions_output_file)):
        for output_path in output_paths.split(","):
            check_not_input(output_path, args.archive_file, *input_paths)
    with (
        resolve_model_source(args.archive_file) as archive,
        open_archive_directory(archive) as directory,
    ):
        config = read_config(directory)
        if is_our_component(DatasetReader, config["dataset_reader"]):
            if not any(key.startswith("validation_data_loader") for key in overrides):
                args.overrides = {**overrides, "validation_data_loader": _get_loader_config(args)}
                args.batch_size = None
            args.cuda_device = get_cuda_device_index(args.cuda_device)
        elif args.cuda_device is None:
            args.cuda_device = -1
        # AllenNLP constructs the data loader and the evaluator from the config after loading.
        context = ArchiveContext(
            args.archive_file,
            is_restricted=is_our_archive(directory, config),
            override_strings=collect_strings([overrides, input_paths]),
        )
        args.archive_file = directory
        with set_archive_context(context):
            metrics = evaluate.evaluate_from_args(args)
    print(json.dumps(metrics, indent=2))


def _get_loader_config(args: argparse.Namespace) -> dict[str, Any]:
    check_batch_size(args.batch_size)
    default_batch_size = get_default_batch_size(choose_device(args.cuda_device))
    sampler = {
        "type": "tweet_batches",
        "batch_size": args.batch_size or min(default_batch_size, _MAX_DEFAULT_BATCH_SIZE),
        # Predictions must be written in file order; otherwise batches are grouped by length.
        "shuffle": not args.predictions_output_file,
    }
    return {"batch_sampler": sampler, "collate_fn": "tweet_collator"}
