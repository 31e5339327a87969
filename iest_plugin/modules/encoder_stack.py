"""The layers between token embeddings and a model's output layer."""

from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.modules import FeedForward, Seq2SeqEncoder, Seq2VecEncoder

from iest_plugin.modules.pooling import MaxPool


class EncoderStack(torch.nn.Module):
    """A contextual encoder, optional tag embeddings, a pooler, dropout and hidden layers.

    `emotion_classifier` inherits from it and `emotion_intensity` contains it, because the keys of
    their stored weights are fixed. `build_stack` therefore takes the role of a constructor.
    """

    def build_stack(
        self,
        input_dim: int,
        encoder: Lazy[Seq2SeqEncoder] | None,
        pooler: Lazy[Seq2VecEncoder] | None,
        dropout: float,
        feedforward: Lazy[FeedForward] | None,
        tag_count: int = 0,
        tag_dim: int = 0,
    ) -> None:
        self.encoder = construct_with_input_dim(encoder, input_dim)
        dim = self.encoder.get_output_dim() if self.encoder else input_dim
        self.pos = torch.nn.Embedding(tag_count, tag_dim) if tag_dim else None
        self.pooler = construct_with_input_dim(pooler or Lazy(MaxPool), dim + tag_dim)
        self.pooled_dropout = torch.nn.Dropout(dropout)
        self.feedforward = construct_with_input_dim(feedforward, self.pooler.get_output_dim())
        self.hidden_dim: int = (self.feedforward or self.pooler).get_output_dim()

    def run_stack(
        self,
        states: torch.Tensor,
        mask: torch.Tensor,
        tags: torch.Tensor | None = None,
        encoder_mask: torch.Tensor | None = None,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the pooled vector and the top hidden layer. `states`: (batch, tokens, dim)"""
        if self.encoder:
            # Shape: (batch, tokens, encoder dim)
            states = self.encoder(states, mask if encoder_mask is None else encoder_mask)
        if self.pos:
            states = torch.cat([states, self.pos(tags)], 2)
        # Shape: (batch, pooled dim)
        pooled = self.pooler(states, mask)
        hidden = self.pooled_dropout(pooled)
        return pooled, self.feedforward(hidden) if self.feedforward else hidden


def construct_with_input_dim(component: Lazy | None, input_dim: int) -> Any:
    """Construct `component` for inputs of this width, so that a config states no input size."""
    if component is None:
        return None
    names = ("input_size", "input_dim", "embedding_dim")
    return component.construct(
        **{name: input_dim for name in names if name not in component._params}
    )
