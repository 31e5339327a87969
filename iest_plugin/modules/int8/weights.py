"""The weights of a BERT-family encoder as arrays, under the same names for every family."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from iest_plugin.archives.weights import Weight, dequantize_weight


class Affine(NamedTuple):
    """A linear layer, with `weight` of shape (output dim, input dim), or a layer normalization."""

    weight: Weight
    bias: np.ndarray


class LayerWeights(NamedTuple):
    query: Affine
    key: Affine
    value: Affine
    context_linear: Affine
    context_norm: Affine
    inner_linear: Affine
    output_linear: Affine
    output_norm: Affine


class EncoderWeights(NamedTuple):
    word_embeddings: Weight
    # Row 0 is the first subword's position. Each row includes the embedding of token type 0.
    position_embeddings: np.ndarray
    embedding_norm: Affine
    layers: list[LayerWeights]
    head_count: int
    norm_epsilon: float


# Module names in `transformers`, in the order of the fields of `LayerWeights`.
_BERT_MODULES = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT_MODULES = (
    *("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    *("attention.out_lin", "sa_layer_norm"),
    *("ffn.lin1", "ffn.lin2", "output_layer_norm"),
)


def get_affine(weights: Mapping[str, Weight], module_name: str) -> Affine:
    return Affine(
        weights[f"{module_name}.weight"], dequantize_weight(weights[f"{module_name}.bias"])
    )


def collect_encoder_weights(
    config: Mapping[str, Any], weights: Mapping[str, Weight]
) -> EncoderWeights:
    """Arrange the state dict of a `transformers` base model that has this `config`."""
    positions = dequantize_weight(weights["embeddings.position_embeddings.weight"])
    if config["model_type"] == "distilbert":
        stack_name, module_names = "transformer", _DISTILBERT_MODULES
        layer_count, head_count = config["n_layers"], config["n_heads"]
    else:
        stack_name, module_names = "encoder", _BERT_MODULES
        layer_count, head_count = config["num_hidden_layers"], config["num_attention_heads"]
        token_types = dequantize_weight(weights["embeddings.token_type_embeddings.weight"])
        # RoBERTa's family numbers positions from the padding index.
        first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        positions = positions[first_position:] + token_types[0]
    layers = [
        LayerWeights._make(
            get_affine(weights, f"{stack_name}.layer.{index}.{name}") for name in module_names
        )
        for index in range(layer_count)
    ]
    return EncoderWeights(
        weights["embeddings.word_embeddings.weight"],
        positions,
        get_affine(weights, "embeddings.LayerNorm"),
        layers,
        head_count,
        config.get("layer_norm_eps", 1e-12),
    )
