"""Limits the transformers configs that an archive can hold to self-contained text models."""

from typing import Any

from iest_plugin.common.errors import InputError

# Their constructors download CUDA kernels from the Hugging Face hub.
_KERNEL_FETCHING_TYPES = frozenset({"mra", "rwkv", "yoso"})


def check_encoder_config(settings: dict[str, Any], model_name: str) -> None:
    """Raise `InputError` unless `settings`, a parsed `config.json`, is safe to construct.

    A composite config is refused because its parts can name a hub repository or a timm backbone.
    """
    from transformers.models.auto import configuration_auto, modeling_auto

    text_model_types = {
        *modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
        *modeling_auto.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES,
        *modeling_auto.MODEL_FOR_TEXT_ENCODING_MAPPING_NAMES,
    }
    model_type = str(settings.get("model_type"))
    if (
        model_type not in text_model_types - _KERNEL_FETCHING_TYPES
        or configuration_auto.CONFIG_MAPPING[model_type].sub_configs
    ):
        raise InputError(
            f"refusing the encoder {model_name}: its model_type {model_type!r} is not a "
            "self-contained text model; expected one such as 'bert' or 'roberta'"
        )
