"""The layers of BERT-family encoders, on packed subwords: linear layers never see padding."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F

Linear = Callable[[torch.nn.Linear, torch.Tensor], torch.Tensor]

_BERT_FAMILY = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert")


def has_bert_layers(config: Any) -> bool:
    return (
        config.model_type in _BERT_FAMILY
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
    )


def apply_linear(layer: torch.nn.Linear, rows: torch.Tensor) -> torch.Tensor:
    return layer(rows)


class BertLayer(torch.nn.Module):
    """The submodules of one `transformers` layer, shared with it, under the same names for all."""

    def __init__(self, layer: Any, head_count: int) -> None:
        super().__init__()
        self.head_count = head_count
        if hasattr(layer, "ffn"):  # DistilBERT
            attention, feedforward = layer.attention, layer.ffn
            self.query, self.key, self.value = attention.q_lin, attention.k_lin, attention.v_lin
            self.context_linear, self.context_norm = attention.out_lin, layer.sa_layer_norm
            self.context_dropout = torch.nn.Identity()
            self.inner_linear, self.activation = feedforward.lin1, feedforward.activation
            self.output_linear, self.output_norm = feedforward.lin2, layer.output_layer_norm
            self.output_dropout = feedforward.dropout
        else:
            attention, context, inner = (
                layer.attention.self,
                layer.attention.output,
                layer.intermediate,
            )
            self.query, self.key, self.value = attention.query, attention.key, attention.value
            self.context_linear, self.context_norm = context.dense, context.LayerNorm
            self.context_dropout = context.dropout
            self.inner_linear, self.activation = inner.dense, inner.intermediate_act_fn
            self.output_linear, self.output_norm = layer.output.dense, layer.output.LayerNorm
            self.output_dropout = layer.output.dropout
        self.attention_dropout = attention.dropout

    def get_attention_dropout_rate(self) -> float:
        return self.attention_dropout.p if self.attention_dropout.training else 0.0

    def forward(
        self, context: torch.Tensor, states: torch.Tensor, linear: Linear = apply_linear
    ) -> torch.Tensor:
        """Run all that follows attention. Shapes: (subwords, dim) twice -> (subwords, dim)"""
        states = self.context_norm(
            self.context_dropout(linear(self.context_linear, context)) + states
        )
        inner = linear(self.inner_linear, states)
        if type(self.activation).__name__ == "GELUActivation" and not inner.requires_grad:
            inner = torch.ops.aten.gelu_(
                inner
            )  # a copy of the widest tensor would exceed the cache
        else:
            inner = self.activation(inner)
        return self.output_norm(self.output_dropout(linear(self.output_linear, inner)) + states)


def build_bert_layers(model: Any) -> list[BertLayer]:
    """Wrap the layers of a `transformers` model whose config passes `has_bert_layers`."""
    base = model.base_model
    stack = base.transformer if model.config.model_type == "distilbert" else base.encoder
    return [BertLayer(layer, model.config.num_attention_heads) for layer in stack.layer]


def run_layers(
    layers: Sequence[BertLayer],
    states: torch.Tensor,
    mask: torch.Tensor,
    output_mask: torch.Tensor,
    linear: Linear = apply_linear,
) -> torch.Tensor:
    """Shapes: (subwords, dim), (batch, positions) twice -> (output subwords, dim)"""
    flat_indices = mask.flatten().nonzero().squeeze(1)
    # Attention needs padded input. A padding position repeats the previous subword and is masked.
    subword_indices = mask.flatten().cumsum(0) - 1

    def compute_attention(layer: BertLayer, states: torch.Tensor) -> torch.Tensor:
        shape = (*mask.shape, layer.head_count, -1)
        # Shape: (batch, heads, positions, head dim)
        query, key, value = (
            linear(projection, states).index_select(0, subword_indices).view(shape).transpose(1, 2)
            for projection in (layer.query, layer.key, layer.value)
        )
        context = F.scaled_dot_product_attention(
            query, key, value, mask[:, None, None], layer.get_attention_dropout_rate()
        )
        # Shape: (subwords, dim)
        return context.transpose(1, 2).reshape(mask.numel(), -1).index_select(0, flat_indices)

    output_indices, text_indices = output_mask[mask].nonzero()[:, 0], output_mask.nonzero()[:, 0]
    for layer in layers[:-1]:
        states = layer(compute_attention(layer, states), states, linear)
    # After the last layer's attention, only the output subwords are needed.
    layer, output_states = layers[-1], states[output_indices]
    if layer.attention_dropout.training or len(output_indices) > 2 * len(mask):
        context = compute_attention(layer, states)[output_indices]
    else:
        text_states = states[subword_indices.view_as(mask)[text_indices]]
        context = _compute_sparse_attention(layer, output_states, text_states, mask[text_indices])
    return layer(context, output_states, linear)


def _compute_sparse_attention(
    layer: BertLayer, query_states: torch.Tensor, text_states: torch.Tensor, mask: torch.Tensor
) -> torch.Tensor:
    """Attention for few queries: the key and value weights multiply the query and the result.

    Shapes: (queries, dim), (queries, positions, dim), (queries, positions) -> (queries, dim)
    """
    head_shape = (layer.head_count, layer.query.out_features // layer.head_count)
    query = layer.query(query_states).unflatten(1, head_shape) / head_shape[1] ** 0.5
    # The key bias adds one constant to all of a query's scores, which the softmax cancels.
    query = torch.einsum("qhs,hsd->qhd", query, layer.key.weight.unflatten(0, head_shape))
    weights = (query @ text_states.mT).masked_fill(~mask[:, None], -torch.inf).softmax(2)
    value = layer.value.weight.unflatten(0, head_shape)
    return torch.einsum("qhd,hsd->qhs", weights @ text_states, value).flatten(1) + layer.value.bias
