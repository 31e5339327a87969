"""`iest_plugin.load`. Importing it does not import torch or AllenNLP."""

import threading
from collections.abc import Sequence
from functools import partial

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.modules.precision import resolve_precision
from iest_plugin.predictors.base import BasePredictor, check_batch_size
from iest_plugin.predictors.devices import Device, resolve_device_name
from iest_plugin.predictors.forking import make_fork_safe
from iest_plugin.predictors.int8_predictor import Int8Predictor
from iest_plugin.pretrained.sources import DEFAULT, DEFAULT_ARCHIVE, ZERO_SHOT, resolve_model_source

# The first imports of AllenNLP and of transformers' lazy modules are not thread-safe.
_construction_lock = threading.RLock()


def load(
    archive: PathLike | Sequence[PathLike] | None = None,
    device: Device = None,
    batch_size: int | None = None,
    labels: dict[str, list[str]] | None = None,
    precision: str | None = None,
) -> BasePredictor:
    """Return a predictor.

    # Parameters

    archive : `default`, `zero-shot`, an archive, a run directory, or a Hugging Face name or
        directory. A list gives the ensemble of its items. None means `default`, or `zero-shot` if
        `labels` is set.
    device : `cpu`, `cuda` or `cuda:N`. The default is the first GPU, or the CPU if there is none.
    batch_size : The maximum number of texts in a batch. The default depends on the device.
    labels : The labels of `zero-shot`, each with the words that complete "I feel ...".
    precision : `auto`, `fp32`, `bf16` or `int8`. The default is IEST_PRECISION, or `auto`.
    """
    check_batch_size(batch_size)
    if archive is None:
        archive = DEFAULT if labels is None else ZERO_SHOT
    if labels is not None and archive != ZERO_SHOT:
        raise InputError(f"only the model {ZERO_SHOT} takes labels; {archive} has its own")
    requires_cpu = precision is not None and resolve_precision(precision) == "int8"
    device_name = resolve_device_name("cpu" if requires_cpu and device is None else device)
    if requires_cpu and device_name != "cpu":
        raise InputError(f"precision int8 runs only on a CPU; the device is {device_name}")
    load_torch_predictor = partial(
        _load_torch_predictor, archive, device_name, batch_size, labels, precision
    )
    allows_int8 = resolve_precision(precision) in ("auto", "int8")
    if archive == DEFAULT and device_name == "cpu" and allows_int8:
        return Int8Predictor(DEFAULT_ARCHIVE, batch_size, load_torch_predictor)
    return load_torch_predictor()


@make_fork_safe
def _load_torch_predictor(
    source: PathLike | Sequence[PathLike],
    device_name: str,
    batch_size: int | None,
    labels: dict[str, list[str]] | None,
    precision: str | None,
) -> BasePredictor:
    with _construction_lock:
        # The first import activates the plugin, which must precede the import of its components.
        from allennlp.common.checks import ConfigurationError

        from iest_plugin.archives.restoring import load_archive
        from iest_plugin.models.ensemble import EmotionEnsemble
        from iest_plugin.predictors.emotion import EmotionPredictor
        from iest_plugin.predictors.ensemble import EnsemblePredictor
        from iest_plugin.pretrained.zero_shot import build_zero_shot_model

        if isinstance(source, Sequence) and not isinstance(source, str):
            return EnsemblePredictor.from_archives(source, device_name, batch_size, precision)
        if source == ZERO_SHOT:
            model, reader = build_zero_shot_model(labels)
        else:
            try:
                with resolve_model_source(source) as path:
                    archive = load_archive(path)
            except (FileNotFoundError, ConfigurationError) as error:
                raise InputError(f"cannot load {source}: {error}") from error
            model, reader = archive.model, archive.validation_dataset_reader
    predictor_class = EnsemblePredictor if isinstance(model, EmotionEnsemble) else EmotionPredictor
    return predictor_class(
        model.to(device_name), reader, batch_size=batch_size, precision=precision
    )
