"""The configs that each study trains."""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from iest_plugin.common.errors import InputError
from iest_plugin.common.starter import get_starter_directory
from iest_plugin.data.splits import FOLD, parse_slice_path

type Config = dict[str, Any]

STUDIES = ("seeds", "folds", "ablations", "dropout", "data-size", "ladder")
DROPOUTS = (0.1, 0.3, 0.5)
ENCODER_DROPOUTS = (0.0, 0.1, 0.2)
FRACTIONS = (0.2, 0.4, 0.6, 0.8, 1.0)
DEFAULT_FOLD_COUNT = 5
BASE = "base"


class Variant(NamedTuple):
    name: str
    # The values that identify the variant in the study's table.
    columns: dict[str, Any]
    config: Config


def build_variants(
    study: str,
    base: Config,
    config_directory: Path,
    values: Sequence[float] = (),
    fold_count: int | None = None,
) -> list[Variant]:
    """Ablations and a ladder in `config_directory` take precedence over the shipped ones."""
    if study not in STUDIES:
        raise InputError(f"there is no study {study!r}; expected one of {', '.join(STUDIES)}")
    if values and study not in ("dropout", "data-size"):
        raise InputError("only the studies dropout and data-size take --values")
    if fold_count is not None and study != "folds":
        raise InputError("only the study folds takes --folds")
    if not all(0 <= value <= 1 for value in values):
        raise InputError(f"--values is {list(values)}; each must lie between 0 and 1")
    model = base.get("model", {})
    if study == "folds":
        return _build_fold_variants(base, DEFAULT_FOLD_COUNT if fold_count is None else fold_count)
    if study == "ablations":
        has_lstm = "hidden_size" in model.get("seq2seq_encoder", {})
        _check_config(
            has_lstm and model.get("type") == "emotion_classifier", study, "iiidyt_roberta"
        )
        paths = sorted(_find_config_path("ablations", config_directory).glob("*.jsonnet"))
        configs = {
            path.stem: _evaluate_jsonnet(f"{_format_import(path)}(base)", base) for path in paths
        }
        return _name_variants({BASE: base, **configs})
    if study == "ladder":
        _check_config(model.get("type") == "emotion_intensity", study, "iitp_dev")
        rows = _format_import(_find_config_path("ladder.libsonnet", config_directory))
        expression = f"std.mapWithKey(function(_, row) base + row, {rows})"
        return _name_variants(_evaluate_jsonnet(expression, base))
    if study == "dropout":
        if model.get("type") == "sequence_classifier":
            return [_vary_encoder_dropout(base, rate) for rate in values or ENCODER_DROPOUTS]
        _check_config(model.get("type") == "emotion_classifier", study, "iiidyt_roberta")
        return [_vary_dropout(base, *pair) for pair in product(values or DROPOUTS, repeat=2)]
    if study == "data-size":
        return [_vary_fraction(base, fraction) for fraction in values or FRACTIONS]
    return _name_variants({BASE: base})


def _build_fold_variants(base: Config, fold_count: int) -> list[Variant]:
    if fold_count < 2:
        raise InputError(f"--folds is {fold_count}; it must be 2 or more")
    if not isinstance(base.get("train_data_path"), str):
        raise InputError("the folds study needs a config whose train_data_path names a file")
    # A fold is a slice of the training file, so the training reader must read it.
    if base.get("validation_dataset_reader"):
        raise InputError("the folds study needs a config without a validation_dataset_reader")
    test_path = FOLD + parse_slice_path(base["train_data_path"])[1]
    variants = []
    for fold in range(1, fold_count + 1):
        reader = {**base["dataset_reader"], "fold": fold, "fold_count": fold_count}
        config = {**base, "dataset_reader": reader, "test_data_path": test_path}
        variants.append(Variant(f"fold_{fold}", {"fold": fold}, config))
    return variants


def _vary_dropout(base: Config, word_and_dense: float, pooled: float) -> Variant:
    model = {**base["model"], "embedding_dropout": word_and_dense, "pooled_dropout": pooled}
    if model.get("feedforward"):
        model["feedforward"] = {**model["feedforward"], "dropout": word_and_dense}
    columns = {"word_and_dense_dropout": word_and_dense, "pooled_dropout": pooled}
    return Variant(f"dropout_{word_and_dense:g}_{pooled:g}", columns, {**base, "model": model})


def _vary_encoder_dropout(base: Config, rate: float) -> Variant:
    model = {**base["model"], "dropout": rate}
    return Variant(f"dropout_{rate:g}", {"dropout": rate}, {**base, "model": model})


def _vary_fraction(base: Config, fraction: float) -> Variant:
    reader = base["dataset_reader"]
    reader = {**reader, "fraction": fraction * reader.get("fraction", 1.0)}
    # `share` is the documented name of the column and of the run directories.
    return Variant(f"share_{fraction:g}", {"share": fraction}, {**base, "dataset_reader": reader})


def _name_variants(configs: dict[str, Config]) -> list[Variant]:
    return [Variant(name, {"variant": name}, config) for name, config in configs.items()]


def _check_config(is_compatible: bool, study: str, example: str) -> None:
    if not is_compatible:
        raise InputError(f"the {study} study needs a config shaped like {example}.jsonnet")


def _find_config_path(name: str, config_directory: Path) -> Path:
    path = config_directory / name
    return path if path.exists() else get_starter_directory("training_configs") / name


def _format_import(path: Path) -> str:
    return f"(import {json.dumps(str(path.resolve()))})"


def _evaluate_jsonnet(expression: str, base: Config) -> Any:
    import _jsonnet

    try:
        program = f"local base = {json.dumps(base)};\n{expression}"
        return json.loads(_jsonnet.evaluate_snippet("study", program))
    except RuntimeError as error:
        raise InputError(f"cannot apply the study to this config: {error}") from None
