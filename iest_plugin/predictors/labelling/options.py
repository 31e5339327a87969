"""The model settings of `label_file`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.modules.precision import resolve_precision
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.devices import Device
from iest_plugin.predictors.loading import load
from iest_plugin.pretrained.sources import DEFAULT, DEFAULT_ARCHIVE, ZERO_SHOT


@dataclass(frozen=True)
class ModelOptions:
    """Selects and configures the models.

    # Parameters

    archives : The models, each as `iest_plugin.load` accepts it. Each adds its own columns. If
        empty, `label_file` selects a built-in model.
    labels : The labels of `zero-shot`, each with the words that complete "I feel ...".
    device : As for `load`; also `all`, or a comma-separated list, for one process on each device.
    batch_size, precision : As for `load`.
    min_confidence : A label with a lower probability is left empty.
    explain : Add the `contributions` column.
    language_check : Skip non-English texts, if the model is English-only.
    """

    archives: Sequence[PathLike] = ()
    labels: dict[str, list[str]] | None = None
    device: Device = None
    batch_size: int | None = None
    min_confidence: float = 0.0
    explain: bool = False
    precision: str | None = None
    language_check: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.archives, (str, os.PathLike)):
            object.__setattr__(self, "archives", [self.archives])

    def validate(self) -> None:
        check_min_confidence(self.min_confidence)
        if self.labels and self.archives and ZERO_SHOT not in self.archives:
            raise InputError(
                f"--labels is for the built-in model {ZERO_SHOT}; {self.archives[0]} has its own "
                "labels"
            )

    def select_built_in_model(self, is_iest: bool = False) -> Self:
        """Return these options with a model in `archives`, if they name none."""
        if self.archives:
            return self
        return replace(self, archives=[ZERO_SHOT if is_iest or self.labels else DEFAULT])

    def load_predictors(self, device: Device) -> list[BasePredictor]:
        return [
            load(
                archive,
                device=device,
                batch_size=self.batch_size,
                labels=self.labels if archive == ZERO_SHOT else None,
                precision=self.precision,
            )
            for archive in self.archives
        ]

    def compute_fingerprint(self) -> str:
        """Identify the model files and the settings, other than `device` and `batch_size`."""
        models = list(map(_identify_model, self.select_built_in_model().archives))
        settings = [self.labels, self.min_confidence, self.explain, self.language_check]
        return repr([models, resolve_precision(self.precision), settings])


def resolve_model_options(models: ModelOptions | None) -> ModelOptions:
    """Return the validated `models`, or the default options for None."""
    if models is None:
        return ModelOptions()
    if not isinstance(models, ModelOptions):
        raise TypeError(
            f"models has the type {type(models).__name__}; expected ModelOptions, such as "
            'ModelOptions(archives=["default"]). label_frame accepts a loaded predictor'
        )
    models.validate()
    return models


def check_min_confidence(min_confidence: float) -> None:
    if not 0 <= min_confidence <= 1:
        raise InputError(f"--min-confidence is {min_confidence:g}; expected 0 to 1, such as 0.6")


def _identify_model(archive: PathLike) -> object:
    """Return the path, size and modification time of each file, or the name of a remote model."""
    path = DEFAULT_ARCHIVE if archive == DEFAULT else Path(os.path.expanduser(archive))
    if archive == ZERO_SHOT or not os.path.exists(path):
        return os.fspath(archive)
    files = filter(Path.is_file, [path, *sorted(path.glob("*"))])
    return [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
