"""Builds a Hugging Face model, from its checkpoint or from the config stored in an archive."""

import json
from typing import Any

import torch

from iest_plugin.archives.encoder_guard import check_encoder_config
from iest_plugin.common.assets import get_or_create_asset, is_restoring
from iest_plugin.common.errors import InputError
from iest_plugin.common.hub import from_pretrained, lock_transformers
from iest_plugin.compat.transformers_api import skip_weight_initialization
from iest_plugin.formats.examples import get_label_key


def load_transformer(
    auto_class: str,
    model_name: str,
    serialization_dir: str | None,
    dropout: float | None,
    config_overrides: dict[str, Any],
) -> tuple[Any, dict[str, Any]]:
    """Return the fp32 model, and the config values that determine its output."""
    import transformers

    auto_model = getattr(transformers, auto_class)
    with get_or_create_asset(
        serialization_dir,
        "encoder",
        model_name,
        lambda directory: _load_config(model_name, config_overrides).save_pretrained(directory),
    ) as directory:
        settings = json.loads((directory / "config.json").read_bytes())
    for key in ("_name_or_path", "transformers_version", "auto_map", "dtype"):
        settings.pop(key, None)
    # Built from plain values, so that an archive cannot name code to fetch.
    values = {key: value for key, value in settings.items() if "implementation" not in key}
    if dropout is not None:
        rates = [key for key, value in values.items() if "dropout" in key and value is not None]
        values.update(dict.fromkeys(rates, float(dropout)))
    check_encoder_config(settings, model_name)
    config = transformers.AutoConfig.for_model(**values)
    if is_restoring():
        with lock_transformers(), skip_weight_initialization():
            model = auto_model.from_config(config)
    else:
        model = _load_weights(auto_model, model_name, config)
    if hasattr(model, "pooler") and model.base_model is model:
        model.pooler = None  # unused, and random in many checkpoints
    return model.float(), settings


def get_output_layer(model: Any) -> torch.nn.Linear:
    """Return the layer of a sequence classification model that computes the logits."""
    encoder_modules = set(model.base_model.modules())
    head = [module for module in model.modules() if module not in encoder_modules]
    return [module for module in head if isinstance(module, torch.nn.Linear)][-1]


def _load_config(model_name: str, overrides: dict[str, Any]) -> Any:
    from transformers import AutoConfig

    config = from_pretrained(AutoConfig, model_name)
    if config.is_encoder_decoder:
        raise InputError(
            f"{model_name} is an encoder-decoder model ({config.model_type}); expected an encoder, "
            "such as FacebookAI/roberta-base"
        )
    config.update(overrides)
    if "id2label" in overrides:
        config.label2id = {label: index for index, label in config.id2label.items()}
    return config


def _load_weights(auto_model: Any, model_name: str, config: Any) -> Any:
    """Only the pooler and the head may be absent from the checkpoint or have another shape."""
    model, report = from_pretrained(
        auto_model,
        model_name,
        config=config,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
    )
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    unloaded = sorted({*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])})
    if missing := [key for key in unloaded if key.startswith(prefix) and "pooler" not in key]:
        raise InputError(
            f"{model_name} lacks {len(missing)} of its encoder's weights, or has them in another "
            f"shape than its config.json states; the first is {missing[0]}"
        )
    if prefix:
        model.untrained_keys = unloaded
        _align_output_layer(model, _load_config(model_name, {}).id2label)
    return model


@torch.no_grad()
def _align_output_layer(model: Any, pretrained_labels: dict[int, str]) -> None:
    """Keep a trained output layer only for the same labels, reordered as the model has them."""
    layer, labels = get_output_layer(model), model.config.id2label
    if sorted(labels.values()) != sorted(pretrained_labels.values()):
        # `positive` in the data matches `POSITIVE` in the checkpoint, as it does in `evaluate`.
        labels, pretrained_labels = (
            {index: get_label_key(label) for index, label in names.items()}
            for names in (labels, pretrained_labels)
        )
    if sorted(labels.values()) == sorted(pretrained_labels.values()):
        indices = {label: index for index, label in pretrained_labels.items()}
        order = [indices[labels[index]] for index in range(len(labels))]
        for parameter in layer.parameters():
            parameter.copy_(parameter[order])
    else:
        layer.weight.normal_(0, 0.02)
        if layer.bias is not None:
            layer.bias.zero_()
