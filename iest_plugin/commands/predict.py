"""`allennlp predict`, extended to every model that `iest_plugin.load` accepts."""

import argparse
import json
from typing import Any

from allennlp.commands import Subcommand, predict
from allennlp.predictors import Predictor

from iest_plugin.archives.format import is_our_config
from iest_plugin.archives.reading import read_archive_config
from iest_plugin.archives.restoring import load_archive
from iest_plugin.commands.label import add_inference_arguments
from iest_plugin.common.atomic import check_not_input
from iest_plugin.common.errors import InputError
from iest_plugin.models.ensemble import EmotionEnsemble
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.devices import get_cuda_device_index
from iest_plugin.predictors.json_lines import predict_file
from iest_plugin.predictors.loading import load
from iest_plugin.pretrained.sources import DEFAULT, ZERO_SHOT, is_checkpoint, resolve_model_source

_PLUGIN_PREDICTORS = (None, "emotion", "emotion_ensemble")
_PREDICTOR_ARGUMENTS = {"batch_size", "explain", "precision"}


@Subcommand.register("predict", exist_ok=True)
class Predict(predict.Predict):
    """For this plugin's models, it selects the device and batch size, and writes JSON Lines."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        add_inference_arguments(subparser)
        subparser.set_defaults(func=_run_command, batch_size=None, cuda_device=None)
        return subparser


def _run_command(args: argparse.Namespace) -> None:
    if args.output_file:
        check_not_input(args.output_file, args.input_file, args.archive_file)
    if args.predictor not in _PLUGIN_PREDICTORS or not _is_plugin_model(args.archive_file):
        args.batch_size = args.batch_size or 1
        args.cuda_device = -1 if args.cuda_device is None else args.cuda_device
        with resolve_model_source(args.archive_file) as args.archive_file:
            return predict._predict(args)
    if args.silent and not args.output_file:
        raise InputError("--silent without --output-file would give no output")
    options = {"batch_size": args.batch_size, "precision": args.precision}
    options |= _parse_predictor_args(args.predictor_args)
    explain = options.pop("explain", False)
    predict_file(
        _load_predictor(args, options),
        args.input_file,
        args.output_file,
        args.use_dataset_reader,
        args.silent,
        explain,
        args.language_check,
    )


def _is_plugin_model(source: str) -> bool:
    if source in (DEFAULT, ZERO_SHOT) or is_checkpoint(source):
        return True
    with resolve_model_source(source) as path:
        return is_our_config(read_archive_config(path))


def _parse_predictor_args(text: str) -> dict[str, Any]:
    try:
        arguments = {**json.loads(text.strip() or "{}")}
    except (ValueError, TypeError):
        raise InputError("--predictor-args must be JSON, such as '{\"explain\": true}'") from None
    if unknown_keys := arguments.keys() - _PREDICTOR_ARGUMENTS:
        raise InputError(
            f"--predictor-args has {', '.join(sorted(unknown_keys))}; expected any of "
            f"{', '.join(sorted(_PREDICTOR_ARGUMENTS))}"
        )
    return arguments


def _load_predictor(args: argparse.Namespace, options: dict[str, Any]) -> BasePredictor:
    allennlp_options = [args.overrides, args.weights_file, args.predictor, args.use_dataset_reader]
    if not any(allennlp_options) and args.dataset_reader_choice == "validation":
        return load(args.archive_file, args.cuda_device, **options)
    with resolve_model_source(args.archive_file) as path:
        device_index = get_cuda_device_index(args.cuda_device)
        archive = load_archive(path, device_index, args.overrides, args.weights_file)
    is_ensemble = isinstance(archive.model, EmotionEnsemble)
    name = args.predictor or ("emotion_ensemble" if is_ensemble else "emotion")
    return Predictor.from_archive(archive, name, args.dataset_reader_choice, True, options)
